"""Paths to solve: some problems, each on some training sets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from riata.arrays import Floats, Indices
from riata.model.folds import Folds
from riata.model.protocols import Loss
from riata.model.solving.stopping import Stop

if TYPE_CHECKING:
    from riata.model.problem import Problem


class Request(NamedTuple):
    """The arguments of ``riata.tuning.solve_folds``, and those of a race."""

    problems: Sequence[Problem]
    grids: Sequence[Floats]
    folds: Folds
    relative: bool
    stop: Stop
    score: Loss | None
    predictions: bool
    paths: bool
    #: By problem, the held-out loss beyond which a λ is of no interest.
    bars: Floats
    #: In a race, the least held-out loss so far. It is a bar to every problem.
    best: float | None

    def take(self, problems: Indices | None, folds: Indices | None = None) -> Request:
        """The request for some of the problems on some of the folds. None stands for all."""
        if folds is None and (problems is None or len(problems) == len(self.problems)):
            return self
        which = np.arange(len(self.problems)) if problems is None else problems
        return self._replace(
            problems=[self.problems[s] for s in which],
            grids=[self.grids[s] for s in which],
            folds=self.folds if folds is None else self.folds.take(folds),
            stop=self.stop_of(
                which[:, None], np.arange(len(self.folds)) if folds is None else folds
            ),
            bars=self.bars[which],
        )

    def stop_of(self, problems: Any, folds: Any) -> Stop:
        """The stopping rule, with any arrays in it read at these positions."""
        shape = len(self.problems), len(self.folds)
        read = {
            name: np.broadcast_to(value, shape)[problems, folds]
            for name, value in zip(Stop._fields, self.stop, strict=True)
            if isinstance(value, np.ndarray)
        }
        return self.stop._replace(**read) if read else self.stop
