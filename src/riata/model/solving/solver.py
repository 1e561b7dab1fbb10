"""The Python side of the engine: it sets a start, runs the walk and reads its results."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from riata.arrays import Floats
from riata.engine.design.columns import Columns
from riata.engine.screening import Screen
from riata.engine.state import NEEDS_COLUMNS, NEEDS_ROOM, SOLVED, STALLED, Point
from riata.engine.walk import Log, walk
from riata.model.path import Path
from riata.model.protocols import Loss
from riata.model.solving import ridge, threshold
from riata.model.solving.algorithms import Methods
from riata.model.solving.formulation import formulate
from riata.model.solving.stalls import stall_error
from riata.model.solving.terms import loss_term, penalty_term
from riata.support.parallel import stop_if_cancelled

if TYPE_CHECKING:
    from riata.model.problem import Problem


def step_limit(size: int) -> int:
    """The most steps at one λ, for models of up to this size."""
    return 2000 + 200 * size


class Solver:
    """Solves a problem at one λ after another, each time starting from the last solution."""

    def __init__(self, problem: Problem) -> None:
        self._pose(problem, careful=False)
        self.restart(*((problem.start.intercept, problem.start.coef) if problem.start else ()))

    def _pose(self, problem: Problem, careful: bool) -> None:
        self.problem, self._careful = problem, careful
        self._form = formulate(problem, careful)
        self._loss, self._gram = self._form.loss, self._form.gram is not None
        self._columns: Columns | None = self._form.gram
        self._penalty = penalty_term(problem)
        self._usable = (self._penalty.entry < np.inf).nonzero()[0]
        self._methods = Methods(problem, self._form, careful)

    def restart(self, intercept: float | None = None, coef: Floats | None = None) -> None:
        """Forget the last solution, and start from this model or else from the null model.

        The simplex starts at a vertex, so always from the null model.
        """
        self._start = intercept, coef
        n, penalty, usable = len(self._loss.y), self._penalty, self._usable
        point = self._point = Point.null(n, len(penalty.entry))
        screening = not self._gram and self.problem.design.repays_screening(len(usable))
        self._screen = Screen.blank(n, len(point.coef) * screening)
        free = np.empty(0, np.intp)
        if coef is not None and not self._methods.linear:
            design = self.problem.design
            point.coef[:-1] = coef * design.scale
            point.coef[-1] = (intercept or 0.0) + design.centre @ coef - self._form.guess
            np.clip(point.coef, penalty.lower, penalty.upper, out=point.coef)
            inside = (penalty.lower < point.coef) & (point.coef < penalty.upper)
            free = np.flatnonzero(inside & (point.coef != 0))
            point.free[: len(free)], point.side[free] = free, np.sign(point.coef[free])
        listed = usable
        if screening:
            listed = usable[(point.coef[usable] != 0) | (penalty.factor[usable] == 0)]
        point.candidates[: len(listed)], point.listed[listed] = listed, True
        tally = point.tally
        tally["free"], tally["candidates"], tally["restarted"] = len(free), len(listed), True
        tally["eta_scale"] = self._form.eta_scale
        tally["score_scale"] = self._form.score_scale
        tally["convex"] = self.problem.loss.convex and self.problem.penalty.convex
        tally["step_limit"] = step_limit(min(n, len(usable)))
        tally["barred"] = coef is None or self._methods.linear
        self._methods.reset(len(free))

    def set_factors(self, factors: Floats) -> None:
        """Change the penalty factors, and start from the null model."""
        self.problem = self.problem.with_data(factors=factors)
        self._penalty = penalty_term(self.problem)
        self._usable = (self._penalty.entry < np.inf).nonzero()[0]
        self.restart()

    def set_loss(self, loss: Loss) -> None:
        """Change the parameters of a loss with a kernel, keeping the solution as the start."""
        self.problem = self.problem.replace(loss=loss)
        self._loss = loss_term(loss, self._loss.y, self._loss.weights, self._loss.origin)
        self._point.tally["restarted"] = True

    @property
    def eta(self) -> Floats:
        """The linear predictor of the last solution, offset included."""
        data, design = self.problem.data, self.problem.design
        if self._gram:
            coef = self._point.coef[:-1] * design.inverse_scale
            intercept = self._point.coef[-1] + self._form.guess - design.centre @ coef
            return data.linear_predictor(intercept, coef)
        return self._point.eta + (data.y - self._loss.y)

    def lambda_max(self) -> float:
        """The smallest λ at which the null model is stationary, bounds aside. Goes there."""
        self._walk_to_null()
        terms = self._loss, self._penalty
        return threshold.lambda_max(
            self.problem, *terms, self._point, self._screen.bound, self._gram
        )

    def solve(self, lambdas: Floats, max_size: int | None = None) -> Path:
        """The solution at each λ, up to the first with more than ``max_size`` non-zero slopes.

        An infinite λ gives the null model.
        """
        lambdas = np.array(lambdas, float, ndmin=1)
        infinite = (lambdas == np.inf).nonzero()[0]
        if len(infinite):
            before, after = lambdas[: infinite[0]], lambdas[infinite[0] + 1 :]
            parts = [self.solve(before)] if len(before) else []
            parts.append(self._read(self._walk_to_null(), np.array([np.inf])))
            return Path.join(parts + ([self.solve(after, max_size)] if len(after) else []))
        if max_size is None and (closed := ridge.solve(self.problem, self._penalty, lambdas)):
            return closed
        return self._read(self._walk(lambdas, max_size), lambdas)

    def _walk_to_null(self) -> Log:
        if not self._point.tally["barred"]:
            self.restart()
        return self._walk(np.array([np.inf]), None)

    def _walk(self, lambdas: Floats, max_size: int | None) -> Log:
        count, size = len(lambdas), len(self._point.coef)
        room = count * min(len(self._usable), 64) + min(len(self._usable), 1024)
        log = Log(
            np.empty(room, np.intp), np.empty(room), np.empty(count, np.intp), *np.empty((2, count))
        )
        tally, status = self._point.tally, NEEDS_COLUMNS
        tally["index"] = tally["recorded"] = 0
        while status != SOLVED:
            stop_if_cancelled()
            if status == NEEDS_COLUMNS and not self._gram:
                self._columns = None  # the design may want to free it
                self._columns = self.problem.design.columns(
                    self._point.candidates[: tally["candidates"]]
                )
            if status == NEEDS_ROOM or self._methods.current is None:
                self._methods.grow(self._point, len(self._usable))
            if tally["recorded"] + tally["candidates"] > len(log.values):
                log = _doubled(log, tally["candidates"])
            tally["work"] = 0.0
            assert self._columns is not None
            status = walk(
                self._methods.current, self._columns, self._loss, self._penalty, self._point,
                self._screen, lambdas, size if max_size is None else max_size, log,
            )  # fmt: skip
            if status == STALLED and self._methods.fall_back(self._point):
                status, tally["steps"] = NEEDS_ROOM, 0
            if status == STALLED:
                if self._careful:
                    level = lambdas[tally["index"]]
                    raise stall_error(self.problem, self._loss, self._point, level)
                return self._start_over(lambdas, max_size)
        return log

    def _start_over(self, lambdas: Floats, max_size: int | None) -> Log:
        """Try once more, with no work borrowed from rows that this problem leaves out.

        A problem with local minima goes back to its start, and any other to the null model.
        """
        start = () if self._point.tally["convex"] else self._start
        data = self.problem.data.replace(X=self.problem.data.X)  # naming X drops the work on it
        self._pose(self.problem.replace(design=data.design(self.problem.standardize)), careful=True)
        self.restart(*start)
        return self._walk(lambdas, max_size)

    def _read(self, log: Log, lambdas: Floats) -> Path:
        design, tally = self.problem.design, self._point.tally
        count, recorded = tally["index"], tally["recorded"]
        support, values = log.table(count, recorded, len(design.scale))
        values *= design.inverse_scale[support]
        intercept = log.intercept[:count] + self._form.guess - values @ design.centre[support]
        loss = log.loss[:count]
        if self._gram:
            loss = np.maximum(loss + self._form.constant, 0.0)
        labels = self.problem.data.columns
        return Path(lambdas[:count], intercept, support, values, loss, len(design.scale), labels)


def _doubled(log: Log, extra: int) -> Log:
    room = 2 * len(log.values) + extra
    return log._replace(columns=np.resize(log.columns, room), values=np.resize(log.values, room))
