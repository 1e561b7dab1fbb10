"""A base for losses whose slope falls back towards zero."""

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats
from riata_plugins.losses.huber import Huber
from riata_plugins.scales import residual_scale

#: With so many rows for each column, Huber fits within this share of the scale lead to one minimum.
#: The last solution is then a better start.
MANY_ROWS, NEAR = 1000, 0.02


class FromHuber(riata.Loss):
    """A loss that is near r²/2 for small residuals, and descends from the Huber fit at each λ.

    A walk from the null model would not do: a strong signal puts most rows where they have no pull.
    """

    convex = False
    #: In the units of y. Left out, it is a robust residual scale.
    scale: float | None = None

    def __post_init__(self) -> None:
        self.require(self.scale is None or self.scale > 0, "scale", "positive")

    def variants(self, problem: riata.Problem, context: riata.Context) -> list[riata.Problem]:
        scale = self.scale or residual_scale(problem)
        return [problem.replace(loss=self.replace(scale=scale)).tuned(scale=scale)]

    def uncapped(self, problem: riata.Problem) -> riata.Problem:
        """The convex problem whose solutions the descents start from."""
        assert self.scale is not None
        return problem.replace(loss=Huber(delta=Huber.knee * self.scale))

    def lambda_max(self, problem: riata.Problem) -> float:
        return self.uncapped(problem).lambda_max()

    def path(self, problem: riata.Problem, lambdas: Floats) -> riata.Path:
        starts, solver, points = self.uncapped(problem).path(lambdas), problem.solver(), []
        sizes = starts.values * problem.design.scale[starts.support]
        tall, last = stats.kish_rows(problem.data.weights) >= MANY_ROWS * (1 + sizes.shape[1]), None
        for k in range(len(lambdas)):
            if (
                not tall
                or last is None
                or np.linalg.norm(sizes[k] - last) > NEAR * (self.scale or 0)
            ):
                solver.restart(starts.intercept[k], starts.coef_at(k))
                last = sizes[k]
            points.append(solver.solve(lambdas[k : k + 1]))
        return riata.Path.join(points)
