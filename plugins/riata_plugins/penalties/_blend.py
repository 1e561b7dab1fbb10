"""What penalties with a ridge term share."""

from typing import ClassVar, Self

import riata
from riata_plugins.scales import response_scale


class Blend(riata.Penalty):
    """A sparse term at level alpha·λ·w, plus (1 − alpha)·λ·w·β²/(2·y_scale).

    |β| and β² scale differently with y, so their blend would depend on its units. A method
    therefore sets ``y_scale`` to the scale of y, as glmnet does, and reports it in ``tuning``. A
    bare path leaves it at 1.
    """

    alpha: ClassVar[float]
    y_scale: float | None = None

    def __post_init__(self) -> None:
        self.require(0 <= self.alpha <= 1, "alpha", "from 0 to 1")
        self.require(self.y_scale is None or self.y_scale > 0, "y_scale", "positive")

    @property
    def ridge(self) -> float:
        """The ridge term's curvature at level 1."""
        return (1 - self.alpha) / (self.y_scale or 1.0)

    @property
    def curved(self) -> bool:
        return self.alpha < 1

    def textbook(self) -> Self:
        return self.replace(y_scale=self.y_scale or 1.0) if self.curved else self

    def variants(self, problem: riata.Problem, context: riata.Context) -> list[riata.Problem]:
        if self.alpha == 1:
            return [problem]
        y_scale = self.y_scale or response_scale(problem)
        return [problem.replace(penalty=self.replace(y_scale=y_scale)).tuned(y_scale=y_scale)]
