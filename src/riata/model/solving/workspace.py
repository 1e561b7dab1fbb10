"""The engine's memory, and the loop that gives compiled code more of it on request."""

from __future__ import annotations

import gc
from typing import TYPE_CHECKING, Any

import numpy as np

from riata.arrays import Floats, Indices
from riata.engine.batch import Batch
from riata.engine.design.columns import Columns
from riata.engine.log import Log
from riata.engine.screening import NO_SCREEN, Screen
from riata.engine.state import NEEDS_COLUMNS, NEEDS_ROOM, NEW_PATH, SOLVED, STALLED, Point
from riata.engine.walk import walk
from riata.model.path import Path
from riata.model.solving.algorithms import Algorithms
from riata.model.solving.formulation import Formulation
from riata.model.solving.terms import penalty_term
from riata.support.parallel import stop_if_cancelled

if TYPE_CHECKING:
    from riata.model.problem import Problem


def step_limit(size: int) -> int:
    """The most steps at one λ, for models of up to this size."""
    return 2000 + 200 * size


def _walk(*arguments: Any) -> int:
    """``walk``. Its first call compiles, a tenth faster if no garbage is collected meanwhile."""
    if getattr(walk, "overloads", None) or not gc.isenabled():
        return walk(*arguments)
    gc.disable()
    try:
        return walk(*arguments)
    finally:
        gc.enable()


class Workspace:
    """A problem in the engine's terms, the current point, and the algorithm in use."""

    def __init__(self, problem: Problem, form: Formulation, careful: bool = False) -> None:
        self.problem, self.form, self.loss = problem, form, form.loss
        self.gram = form.gram is not None
        self.columns: Columns | None = form.gram
        self.algorithms = Algorithms(problem, form, careful)
        self.set_penalty(problem)
        self.point = Point.null(len(form.loss.y), len(self.penalty.entry))

    def set_penalty(self, problem: Problem) -> None:
        """Take the penalty and its factors from a problem. A restart must follow."""
        self.penalty = penalty_term(problem)
        #: The most columns that a model can have, the intercept's included.
        self.usable = int(np.count_nonzero(self.penalty.entry < np.inf))

    def restart(self, intercept: float | None = None, coef: Floats | None = None) -> None:
        """Go to this model, or else to the null model. The simplex can only do the latter."""
        n, penalty, design = len(self.loss.y), self.penalty, self.problem.design
        point = self.point = self.point.cleared()
        screening = not self.gram and design.repays_screening(self.usable)
        self.screen = Screen.blank(n, len(point.coef)) if screening else NO_SCREEN
        point.listed[:] = penalty.entry < np.inf
        tally, at_null = point.tally, coef is None or self.algorithms.linear
        if coef is not None and not at_null:
            start, lower, upper = point.coef, penalty.lower, penalty.upper
            np.multiply(coef, design.scale, out=start[:-1], where=point.listed[:-1])
            start[-1] = (intercept or 0.0) + design.centre @ coef - self.form.guess
            np.minimum(np.maximum(start, lower), upper, out=start)
            np.sign(start, out=point.side, where=(lower < start) & (start < upper))
            free = point.side.nonzero()[0]
            point.free[: len(free)], tally["free"] = free, len(free)
        if screening:
            point.listed[:] &= (point.coef != 0) | (penalty.factor == 0)
        listed = point.listed.nonzero()[0]
        point.candidates[: len(listed)], tally["candidates"] = listed, len(listed)
        tally["restarted"], tally["at_null"] = True, at_null
        tally["eta_scale"], tally["score_scale"] = self.form.eta_scale, self.form.score_scale
        tally["convex"] = self.problem.loss.convex and self.problem.penalty.convex
        tally["step_limit"] = step_limit(min(n, self.usable))
        if self.problem.loss.kink is None:
            tally["smooth"], tally["accuracy"] = True, self.problem.tolerance or 0.0
        self.algorithms.reset(tally["free"])

    def run(self, jobs: Any, grids: Floats, batch: Batch, best: float = np.inf) -> Log | None:
        """Solve the jobs. If one stalls, the result is None and the point is where it did."""
        tally, size, status = self.point.tally, len(self.point.coef), NEEDS_COLUMNS
        paths = len(jobs) if batch.logged else 1
        log = Log.empty(
            len(jobs), grids.shape[1], paths * grids.shape[1] * min(self.usable, 64) + size
        )
        tally["job"] = tally["index"] = tally["recorded"] = tally["work"] = 0
        tally["loaded"], tally["best"] = not len(batch.training), best
        while status != SOLVED:
            stop_if_cancelled()
            if status == NEEDS_COLUMNS and not self.gram:
                self.columns = None  # the design may want to free it
                wanted = self.point.candidates[: tally["candidates"]]
                self.columns = self.problem.design.columns(wanted)
            if status == NEW_PATH:
                self.algorithms.current = None
                self.algorithms.reset(0)
            if status == NEEDS_ROOM or self.algorithms.current is None:
                self.algorithms.grow(self.point, self.usable)
            if tally["recorded"] + size > len(log.values):
                log = log.doubled(size)
            assert self.columns is not None
            status = _walk(
                self.algorithms.current, self.columns, self.loss, self.penalty, self.point,
                self.screen, batch, log, jobs, grids,
            )  # fmt: skip
            if status == STALLED:
                if not self.algorithms.fall_back(self.point):
                    return None
                status, tally["steps"] = NEEDS_ROOM, 0
        return log

    def path(self, log: Log, models: Any, first: int, lambdas: Floats) -> Path:
        """Some models of a log, whose slopes start at ``first``, in the units of the data."""
        design = self.problem.design
        sizes: Indices = models["size"]
        support, values = log.table(sizes, first, len(design.scale))
        values *= design.inverse_scale[support]
        intercept = models["intercept"] + self.form.guess - values @ design.centre[support]
        loss, labels = models["loss"].copy(), self.problem.data.columns
        return Path(lambdas, intercept, support, values, loss, len(design.scale), labels)
