"""Paths that halt at their T-th dummy, run side by side so that they share passes over X."""

from functools import partial

import numpy as np

from riata.arrays import Floats
from riata_plugins.protection.columns import Columns
from riata_plugins.trex.dummies import Dummies
from riata_plugins.trex.segments import Knot, Segment, find_ends

#: While some paths still lack their T-th dummy, the others use the same passes to get ahead.
LEAD = 2


class Experiment:
    """The path over the real columns and one set of dummies."""

    def __init__(self, start: Segment, dummies: list[Dummies], steps: int, to_end: bool) -> None:
        """With ``to_end``, the segment that a dummy opens is walked before the path halts."""
        self.segment, self.dummies, self.steps_left = start, dummies, steps
        self.to_end = to_end or start.solver == "lasso"
        #: The real variables that were active at the first, second, ... dummy.
        self.candidates: list[list[int]] = []
        #: The segment of the latest halt and, with ``to_end``, the level at its end.
        self.halt = start, 0.0

    def lacks(self, count: int) -> bool:
        """Whether the path can go on and has yet to halt at this many dummies."""
        return self.steps_left > 0 and len(self.candidates) < count

    def candidates_at(self, count: int) -> list[int]:
        """The candidates at this many dummies, or the last ones if the path ended before."""
        reached = count <= len(self.candidates)
        return self.candidates[count - 1] if reached else self.segment.variables()

    def walk(self, count: int) -> None:
        """Go on to this many dummies, or until a pass over X is needed."""
        while self.lacks(count) and (knot := self.segment.end) is not None:
            for dummies in self.dummies:
                knot = dummies.join(self.segment, knot)
            self._pass(knot)
        for dummies in self.dummies:
            dummies.release()

    def _pass(self, knot: Knot) -> None:
        self.halt = self.segment, knot.level
        self._note_candidates(knot.leaving)
        if knot.level <= 0:
            self.steps_left = 0
            return
        self.segment = self.segment.after(knot)
        self.steps_left -= 1
        if not self.to_end:
            self._note_candidates(None)

    def _note_candidates(self, leaving: int | None) -> None:
        if self.segment.dummies > len(self.candidates):
            self.candidates.append(self.segment.variables(without=leaving))

    def coefficients(self, p: int, unit: float) -> tuple[Floats, Floats]:
        """The p real and p dummy coefficients at the halt, for columns of length ``unit``."""
        segment, level = self.halt
        real, dummy = np.zeros(p), np.zeros(p)
        for knot, value in zip(segment.active, segment.coefficients(level), strict=True):
            if knot.variable < 0:
                dummy[~knot.variable] = value / (knot.norm or unit)
            else:
                real[knot.variable] = value / unit
        return real, dummy


class Experiments:
    """K experiments with the same number of dummies."""

    def __init__(self, columns: Columns, members: list[Experiment]) -> None:
        self.columns, self.members = columns, members

    def candidates(self, count: int) -> list[list[int]]:
        """The candidates of each experiment at this many dummies."""
        goal = count + LEAD if count > 1 else 1
        while any(member.lacks(count) for member in self.members):
            walking = [member for member in self.members if member.lacks(goal)]
            unknown = dict.fromkeys(m.segment for m in walking if m.segment.end is None)
            if unknown:
                find_ends(list(unknown), self.columns)
            # Short steps are mostly Python, which threads would only slow.
            cells = walking[0].segment.basis.size + sum(d.cells for d in walking[0].dummies)
            size = max(cells / 10, 2 * self.columns.n)
            self.columns.context.map(partial(Experiment.walk, count=goal), walking, "", size)
        return [member.candidates_at(count) for member in self.members]
