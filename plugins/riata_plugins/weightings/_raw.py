"""Adaptive weights in the units of the data, as in Multach (2018, 2021)."""

import numpy as np

import riata
from riata.arrays import Floats


def exponent_grid(count: int) -> list[float]:
    """The 2021 study's exponents: log-spaced from 0.01 to 10. It has 100."""
    return np.geomspace(0.01, 10, count).tolist()


def raw_factors(problem: riata.Problem, coef: Floats, exponent: float) -> Floats:
    """The user's penalty factors times |β|^−exponent. A zero drops its column."""
    factors = problem.data.factors.copy()
    with np.errstate(divide="ignore", over="ignore"):
        factors[factors > 0] *= np.abs(coef[factors > 0]) ** -exponent
    return factors


class RawAdaptive(riata.Weighting):
    """wⱼ = |bⱼ|^−ν for each of ``exponents`` values of ν, from a pilot's unstandardised slopes.

    With ``rescale``, w is scaled to mean 1 as in glmnet, where a dropped column counts as 1.
    """

    name = "raw_adaptive"
    pilot: str | riata.Method
    exponents: int = 10
    rescale: bool = False

    def __post_init__(self) -> None:
        self.require_count("exponents")

    def variants(self, problem: riata.Problem, context: riata.Context) -> list[riata.Problem]:
        coef, problems = context.pilot(self.pilot, problem.data).coef, []
        for exponent in exponent_grid(self.exponents):
            factors = raw_factors(problem, coef, exponent)
            if self.rescale:
                factors /= np.where(np.isfinite(factors), factors, 1.0).mean() or 1.0
            problems.append(problem.with_data(factors=factors).tuned(exponent=exponent))
        return problems
