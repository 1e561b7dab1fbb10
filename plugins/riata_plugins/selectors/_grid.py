"""What selectors that search along λ share."""

from collections.abc import Sequence

import numpy as np

import riata
from riata.arrays import Floats


class GridSelector(riata.Selector):
    """Searches the given ``lambdas``, or else ``count`` from λ_max down to ``ratio`` times it."""

    lambdas: Sequence[float] | None = None
    count: int = 100
    ratio: float | None = None

    def __post_init__(self) -> None:
        given = np.ravel(1.0 if self.lambdas is None else self.lambdas)
        self.require(len(given) and np.all(given >= 0), "lambdas", "numbers from 0 up")
        self.require_count("count")
        self.require(self.ratio is None or 0 < self.ratio < 1, "ratio", "between 0 and 1")

    def grid(self, problem: riata.Problem) -> Floats:
        """The λs to try, descending."""
        if self.lambdas is None:
            return problem.grid(self.count, self.ratio)
        return np.sort(np.ravel(self.lambdas).astype(float))[::-1]
