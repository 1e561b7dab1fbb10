"""One path at a time: set a start, walk along λ, and read the results."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from riata.arrays import Floats
from riata.engine.batch import NO_BATCH
from riata.engine.design.design import design_of
from riata.engine.log import JOB
from riata.model.path import Path
from riata.model.protocols import Loss
from riata.model.solving import ridge, threshold
from riata.model.solving.formulation import formulate
from riata.model.solving.intercepts import restore_intercepts
from riata.model.solving.stalls import stall_error
from riata.model.solving.stopping import NO_STOP, Stop
from riata.model.solving.terms import loss_term
from riata.model.solving.workspace import Workspace

if TYPE_CHECKING:
    from riata.model.problem import Problem


class Solver:
    """Solves a problem at one λ after another, each time starting from the last solution."""

    def __init__(self, problem: Problem) -> None:
        self._pose(problem, careful=False)
        self.restart(*((problem.start.intercept, problem.start.coef) if problem.start else ()))

    def _pose(self, problem: Problem, careful: bool) -> None:
        self.problem, self._careful = problem, careful
        self._space = Workspace(problem, formulate(problem, careful), careful)

    def restart(self, intercept: float | None = None, coef: Floats | None = None) -> None:
        """Forget the last solution, and start from this model or else from the null model.

        The simplex starts at a vertex, so always from the null model.
        """
        self._start = intercept, coef
        self._space.restart(intercept, coef)

    def set_factors(self, factors: Floats) -> None:
        """Change the penalty factors, and start from the null model."""
        self.problem = self.problem.with_data(factors=factors)
        self._space.set_penalty(self.problem)
        self.restart()

    def set_loss(self, loss: Loss) -> None:
        """Change the parameters of a loss with a kernel, keeping the solution as the start."""
        space = self._space
        self.problem = space.problem = self.problem.replace(loss=loss)
        space.loss = loss_term(loss, space.loss.y, space.loss.weights, space.loss.origin)
        space.point.tally["restarted"] = True

    @property
    def eta(self) -> Floats:
        """The linear predictor of the last solution, offset included."""
        data, design, space = self.problem.data, self.problem.design, self._space
        if space.gram:
            coef = space.point.coef[:-1] * design.inverse_scale
            intercept = space.point.coef[-1] + space.form.guess - design.centre @ coef
            return data.linear_predictor(intercept, coef)
        return space.point.eta + (data.y - space.loss.y)

    def lambda_max(self) -> float:
        """The smallest λ at which the null model is stationary, bounds aside. Goes there."""
        self._walk_to_null()
        space = self._space
        terms = space.loss, space.penalty
        return threshold.lambda_max(
            self.problem, *terms, space.point, space.screen.bound, space.gram
        )

    def solve(self, lambdas: Floats, max_size: int | None = None) -> Path:
        """The solution at each λ, up to the first with more than ``max_size`` non-zero slopes.

        An infinite λ gives the null model. Raises ``ConvergenceError`` if a model cannot be made
        to meet its optimality condition.
        """
        lambdas = np.array(lambdas, float, ndmin=1)
        infinite = (lambdas == np.inf).nonzero()[0]
        if len(infinite):
            before, after = lambdas[: infinite[0]], lambdas[infinite[0] + 1 :]
            parts = [self.solve(before)] if len(before) else []
            parts.append(self._walk_to_null())
            return Path.join(parts + ([self.solve(after, max_size)] if len(after) else []))
        return self.solve_until(lambdas, NO_STOP if max_size is None else Stop(max_size))

    def solve_until(self, lambdas: Floats, stop: Stop) -> Path:
        """The solution at each of some finite λs, up to the first that meets a stopping rule."""
        closed = ridge.solve(self.problem, self._space.penalty, lambdas)
        return stop.cut(closed) if closed else self._walk(lambdas, stop)

    def _walk_to_null(self) -> Path:
        if not self._space.point.tally["at_null"]:
            self.restart()
        return self._walk(np.array([np.inf]), NO_STOP)

    def _walk(self, lambdas: Floats, stop: Stop) -> Path:
        space = self._space
        jobs = np.array([(*stop, 1.0, len(lambdas), space.form.constant, 0, 0, np.inf)], JOB)
        if log := space.run(jobs, np.array([lambdas]), NO_BATCH):
            count = jobs["end"][0]
            path = space.path(log, log.models[0, :count], 0, lambdas[:count])
            return restore_intercepts(self.problem, path)
        if self._careful:
            level = lambdas[space.point.tally["index"]]
            raise stall_error(self.problem, space.loss, space.point, level)
        self._start_over()
        return self._walk(lambdas, stop)

    def _start_over(self) -> None:
        """Pose the problem again, with no work borrowed from rows that it leaves out.

        A problem with local minima goes back to its start, and any other to the null model.
        """
        problem, data = self.problem, self.problem.data
        start = () if self._space.point.tally["convex"] else self._start
        design = design_of(data.X, data.weights, problem.standardize, data.intercept)
        self._pose(problem.replace(design=design), careful=True)
        self.restart(*start)
