"""What the selectors that count selections over subsamples share."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import riata
from riata.arrays import Floats


@dataclass(frozen=True, eq=False)
class Frequencies:
    """The share of subsamples in which each column was selected."""

    frequency: Floats
    threshold: float
    columns: Sequence[Hashable] | None

    def plot(self, ax: Any = None) -> Any:
        """Draw the highest frequencies against the threshold."""
        from matplotlib import pyplot

        ax = ax or pyplot.subplots(layout="constrained")[1]
        top = np.argsort(-self.frequency, kind="stable")[:20]
        names = [str(j if self.columns is None else self.columns[j]) for j in top]
        ax.barh(range(len(top)), self.frequency[top])
        ax.set_yticks(range(len(top)), names, parse_math=False)
        ax.axvline(self.threshold, color="black", linestyle="--", linewidth=1)
        ax.set(xlim=(0, 1), ylim=(len(top) - 0.5, -0.5), xlabel="Selection frequency")
        return ax


def refit(
    problem: riata.Problem, frequency: Floats, threshold: float, note: str, size: int | None = None
) -> riata.Estimate:
    """The loss refitted to the columns that reach the threshold, or the ``size`` most frequent.

    A millionth of λ_max is left in, so that collinear columns still give one finite answer.
    """
    data = problem.data
    ranked = np.argsort(-frequency, kind="stable")
    ranked = ranked[(data.factors[ranked] > 0) & (frequency[ranked] > 0)]
    kept = ranked[frequency[ranked] >= threshold] if size is None else ranked[:size]
    if size is not None and len(kept):
        threshold = float(frequency[kept[-1]])
    factors = np.where(data.factors == 0, 0.0, np.inf)
    factors[kept] = 1.0
    reduced = problem.with_data(factors=factors)
    estimate = reduced.estimate(reduced.path(reduced.grid(13, 1e-6)), -1, notes=(note,))
    details = Frequencies(frequency, threshold, data.columns)
    return estimate.replace(tuning={"threshold": threshold}, path=None, details=details)
