"""A base for losses whose slope falls back towards zero."""

import riata
from riata.arrays import Floats
from riata_plugins.losses.huber import Huber
from riata_plugins.scales import residual_scale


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
        for k in range(len(lambdas)):
            solver.restart(starts.intercept[k], starts.coef_at(k))
            points.append(solver.solve(lambdas[k : k + 1]))
        return riata.Path.join(points)
