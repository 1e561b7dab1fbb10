"""Adaptive weights (Zou 2006)."""

from collections.abc import Sequence

import numpy as np

import riata
from riata.arrays import Floats


def reweighted(problem: riata.Problem, coef: Floats, exponent: float) -> riata.Problem:
    """Multiply the penalty factors by (largest / |sⱼβⱼ|) to a power. A zero drops its column."""
    factors = problem.data.factors
    penalised = factors > 0
    sizes = problem.sizes(coef)[penalised]
    adapted = factors.copy()
    with np.errstate(divide="ignore", over="ignore"):
        adapted[penalised] *= ((sizes.max(initial=0.0) or 1.0) / sizes) ** exponent
    if len(sizes) and not sizes.any():
        problem = problem.noted(
            "The pilot fit kept no penalised column, so the adaptive weights leave them all out."
        )
    return problem.with_data(factors=adapted)


class Adaptive(riata.Weighting):
    """Penalises each column by 1/|β̃ⱼ| to a power, where β̃ is a pilot's standardised estimate.

    The pilot is any method; by default, the same loss and penalty tuned by cross-validation.
    Under a penalty that acts on groups, the size is that of the column's group.
    Given several exponents, the selector chooses among them.
    """

    name = "adaptive"
    pilot: str | riata.Method | None = None
    exponent: float | Sequence[float] = 1.0

    def __post_init__(self) -> None:
        exponents = np.ravel(self.exponent)
        self.require(len(exponents) and np.all(exponents > 0), "exponent", "positive")

    def variants(self, problem: riata.Problem, context: riata.Context) -> list[riata.Problem]:
        if self.pilot is None:
            pilot = riata.selector("cv").select([problem], context)
        else:
            pilot = context.pilot(self.pilot, problem.data)
        return [
            reweighted(problem, pilot.coef, exponent).tuned(exponent=exponent)
            for exponent in np.ravel(self.exponent).astype(float).tolist()
        ]


@riata.hookimpl
def riata_weightings() -> list[riata.Weighting]:
    return [Adaptive()]
