"""What bounded losses of a fixed width share: a pilot to start from, and a way along λ."""

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats


class FromPilot(riata.Loss):
    """A bounded loss, whose estimate is the local minimum that is reached from a robust pilot.

    A subclass gives ``width`` and ``widened``. Its ``variants`` sets the width, and puts the
    pilot's estimate in the problem's ``start``.
    """

    convex = False
    pilot: str | riata.Method = "robust_subset"

    @property
    def width(self) -> float:
        """The residual scale that the loss is made for."""
        raise NotImplementedError

    def widened(self, factor: float) -> "FromPilot":
        """The same loss for residuals that are this many times as large."""
        raise NotImplementedError

    def lambda_max(self, problem: riata.Problem) -> float:
        # At the null model a narrow loss rejects most rows and its gradient says nothing, so the
        # gradient is taken with a loss as wide as y, and scaled back.
        factor = max(stats.spread(problem.data.response, problem.data.weights) / self.width, 1.0)
        return super().lambda_max(problem.replace(loss=self.widened(factor))) / factor

    def path(self, problem: riata.Problem, lambdas: Floats) -> riata.Path:
        # A walk from the null model would leave the pilot's basin for good. So two walks set out
        # from the pilot, up and down, at a λ that barely keeps noise out.
        rows, columns = stats.effective_rows(problem.data.weights), len(problem.scales)
        units = problem.scales * problem.design.inverse_scale
        levels = np.where(units > 0, problem.data.factors, 0.0) * units
        used = levels < np.inf
        if problem.start is not None:
            used &= problem.start.coef != 0
        pivot = self.width * np.sqrt(np.log(columns + 1) / rows) / 2
        pivot /= levels[used].max(initial=0.0) or 1.0
        order = np.argsort(lambdas)
        below = int(np.sum(lambdas <= pivot))
        walks = [walk for walk in (order[:below][::-1], order[below:]) if len(walk)]
        paths = [problem.solver().solve(lambdas[walk]) for walk in walks]
        return riata.Path.join(paths).take(np.argsort(np.concatenate(walks)))
