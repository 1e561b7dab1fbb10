"""Stability selection."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

import riata
from riata import tuning
from riata.arrays import Indices
from riata_plugins.selectors._frequencies import refit


class Stability(riata.Selector):
    """Keep the columns that are among the first q on the path in most halves of the rows.

    Meinshausen and Bühlmann (2010), with the complementary pairs of Shah and Samworth (2013). If
    the null columns are exchangeable, at most q²/((2·threshold − 1)·p) of them are expected to be
    kept. That does not cover weights that were drawn from all the rows, such as adaptive ones.
    """

    name = "stability"
    #: The number of random divisions into two halves. Clusters stay whole; settings take turns.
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
        units = tuning.sampling_units(problems[0])
        most = self.size or math.ceil(min(p, (units.max() + 1) / 4))
        size = self.size or min(math.ceil(math.sqrt(0.8 * p)), most)
        drawn = np.array([tuning.subsample(units, 0.5, context.rng) for _ in range(self.pairs)])
        turns = [drawn[at :: len(problems)] for at in range(min(len(problems), self.pairs))]
        halves = [tuning.Folds.untested(data.weights * np.vstack([rows, ~rows])) for rows in turns]
        while True:
            entered = [
                columns
                for problem, its_halves in zip(problems, halves, strict=False)
                for columns in _first_to_enter(problem, its_halves, size, context)
            ]
            counts = np.bincount(np.concatenate(entered), minlength=len(data.factors))
            frequency = counts / len(entered)
            full = np.count_nonzero(frequency[data.factors > 0] >= self.threshold) >= size
            if not full or size == most:
                break
            size = min(size + 1 + size // 4, most)
        note = (
            f"Kept the variables that were among the first {size} in at least "
            f"{self.threshold:.0%} of {2 * self.pairs} halves of the rows."
        )
        if full and size < p:
            note += " That fills every place, so there may be more: raise the selector's size."
        return refit(problems[len(problems) // 2], frequency, self.threshold, note)


def _first_to_enter(
    problem: riata.Problem, halves: tuning.Folds, size: int, context: riata.Context
) -> list[Indices]:
    """The columns that each half's path visits until it has visited ``size`` penalised ones."""
    free, entered = problem.data.factors == 0, []
    lambdas = halves.training(problem, 0).grid()
    stop = tuning.Stop(max_size=size + int(free.sum()))
    (fits,) = tuning.solve_folds(
        [problem], [lambdas / lambdas[0]], halves, context,
        relative=True, stop=stop, paths=True, label="Subsamples",
    )  # fmt: skip
    for path in fits.paths:
        used = path.values.reshape(*path.values.shape[:2], problem.outputs).any(axis=2)
        visited = np.logical_or.accumulate(used)
        allowed = visited[:, ~free[path.support]].sum(axis=1) <= size
        entered.append(path.support[visited[allowed].any(axis=0)])
    return entered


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
