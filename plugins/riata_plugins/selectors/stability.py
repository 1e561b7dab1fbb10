"""Stability selection."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

import riata
from riata.arrays import Indices
from riata_plugins.selectors._folds import distinct_rows
from riata_plugins.selectors._frequencies import refit, subsample


class Stability(riata.Selector):
    """Keep the columns that are among the first q on the path in most halves of the rows.

    Meinshausen and Bühlmann (2010), with the complementary pairs of Shah and Samworth (2013). If
    the null columns are exchangeable, at most q²/((2·threshold − 1)·p) of them are expected to be
    kept. That does not cover weights that were drawn from all the rows, such as adaptive ones.
    """

    name = "stability"
    #: The number of random divisions into two halves.
    pairs: int = 50
    threshold: float = 0.6
    #: q. By default √(0.8p), and more while the kept columns fill every place, up to n/4.
    size: int | None = None

    def __post_init__(self) -> None:
        self.require_count("pairs")
        if self.size is not None:
            self.require_count("size", most=None)
        self.require(0.5 < self.threshold <= 1, "threshold", "above 0.5 and at most 1")

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        data = problems[0].data
        p = np.count_nonzero((data.factors > 0) & np.isfinite(data.factors))
        units = distinct_rows(problems[0])
        most = self.size or math.ceil(min(p, (units.max() + 1) / 4))
        size = self.size or min(math.ceil(math.sqrt(0.8 * p)), most)
        halves = []
        for pair in range(self.pairs):
            problem = problems[pair % len(problems)]  # tuning values take turns
            half = subsample(units, 0.5, context.rng)
            halves += [(problem, half), (problem, ~half)]

        def first_in(half: tuple[riata.Problem, np.ndarray]) -> Indices:
            problem, rows = half
            return _first_to_enter(problem.with_data(weights=problem.data.weights * rows), size)

        while True:
            entered = context.map(first_in, halves, "Subsamples", math.prod(data.X.shape))
            counts = np.bincount(np.concatenate(entered), minlength=len(data.factors))
            frequency = counts / len(halves)
            full = np.count_nonzero(frequency[data.factors > 0] >= self.threshold) >= size
            if not full or size == most:
                break
            size = min(size + 1 + size // 4, most)
        note = (
            f"Kept the variables that were among the first {size} in at least "
            f"{self.threshold:.0%} of {len(halves)} halves of the rows."
        )
        if full and size < p:
            note += " That fills every place, so there may be more: raise the selector's size."
        return refit(problems[len(problems) // 2], frequency, self.threshold, note)


def _first_to_enter(problem: riata.Problem, size: int) -> Indices:
    """The columns that the path visits before it has visited more than ``size`` penalised ones."""
    free = problem.data.factors == 0
    if problem.loss.convex:
        path = problem.solver().solve(problem.grid(), max_size=size + int(free.sum()))
    else:
        path = problem.path()
    visited = np.logical_or.accumulate(path.values != 0)
    allowed = visited[:, ~free[path.support]].sum(axis=1) <= size
    return path.support[visited[allowed].any(axis=0)]


@riata.hookimpl
def riata_selectors() -> list[riata.Selector]:
    return [Stability()]


@riata.hookimpl
def riata_methods() -> list[riata.Method]:
    source = "Meinshausen and Bühlmann (2010)"
    return [
        riata.Method(
            name="stability_lasso",
            selector="stability",
            summary="The variables that the lasso picks first in most halves of the rows.",
            source=source,
            job="fdr",
        ),
        riata.Method(
            name="stability_huber_lasso",
            loss="huber",
            selector="stability",
            standardize="robust",
            summary="Stability selection that withstands outliers in the response.",
            source=source,
            job="fdr",
        ),
    ]
