"""Which methods cannot be told from the best.

Methods are compared by their mean difference over the same data sets. Simulated data sets are
independent, so the mean of J differences with variance s² has the variance s²/J. Splits of one
table share rows, and that becomes s²·(1/J + test rows/training rows) (Nadeau and Bengio 2003). The
intervals are Student's, and by Bonferroni's rule they hold for all pairs of methods at once.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from riata.arrays import Floats
from riata.study.contestants import NULL
from riata.study.metrics import HIGHER, METRICS

#: The most that the chance of any false claim may be.
ALPHA = 0.05
#: Scores that agree to this share differ by no more than solvers' tolerances do.
ROUNDING = 1e-6


class Overlap(NamedTuple):
    """How far data sets share rows. The default is that they share none."""

    #: Test rows over training rows.
    ratio: float = 0.0
    #: The independent rows, or clusters, that they are all drawn from.
    units: float = math.inf


@dataclass(frozen=True, eq=False)
class Verdict:
    """What the differences in one metric show. It prints as a few sentences."""

    metric: str
    #: For each method, best first: its ``mean``, its ``difference`` from the best with the interval
    #: ``lower`` to ``upper``, whether it is ``among_best``, and whether it ``beats_null``.
    table: pd.DataFrame
    data_sets: int
    #: Sentences on how the metric was chosen, and on who could not take part.
    notes: tuple[str, ...] = ()

    @property
    def best(self) -> list[str]:
        """The method with the best mean, and those that cannot be told from it."""
        return list(self.table.index[self.table["among_best"]])

    @property
    def winner(self) -> str | None:
        """The method that is better than every other, if there is one."""
        return self.best[0] if len(self.best) == 1 < len(self.table) else None

    def __repr__(self) -> str:
        return " ".join(filter(None, [self._on_the_best(), self._on_the_null(), *self.notes]))

    def _on_the_best(self) -> str:
        title = in_sentence(METRICS[self.metric])
        if len(self.table) < 2 or self.data_sets < 2:
            return f"There are too few fits to compare methods by {title}."
        (first, *tied), mean = map(named, self.best), self.table["mean"].iloc[0]
        worse = [named(label) for label in self.table.index if label not in (*self.best, NULL)]
        if not tied:
            second = self.table.iloc[1]
            low, high = sorted(abs(second[end]) for end in ("lower", "upper"))
            return (
                f"By {title}, {first} is the best, at {mean:.4g}. It beats the next, "
                f"{named(second.name)}, by {low:.2g} to {high:.2g}."
            )
        text = (
            f"By {title} there is no single winner: {first} has the best mean, {mean:.4g}, but "
            f"{listed(tied)} cannot be told from it."
        )
        return text + (f" Worse than it {_be(worse)} {listed(worse)}." if worse else "")

    def _on_the_null(self) -> str:
        others = self.table["beats_null"].drop(NULL, errors="ignore")
        if NULL not in self.table.index or others.empty or self.data_sets < 2:
            return ""
        if others.all():
            return "Every method beats the null model."
        if not others.any():
            return "No method clearly beats the null model."
        return f"Not clearly better than the null model: {listed(list(others.index[~others]))}."


def judge(scores: pd.DataFrame, metric: str, overlap: Overlap) -> Verdict:
    """The verdict on costs, lower being better: a column for each method, and a row for each cell
    and replicate. Cells count equally, and a failed fit, which is infinite, costs as much as the
    worst fit to its data set.
    """
    scores = scores.mask(np.isinf(scores))
    scores = scores.dropna(axis=1, how="all").dropna(how="all")
    costs = scores.to_numpy(dtype=float)
    costs = np.where(
        np.isnan(costs), np.fmax.reduce(costs, axis=1, initial=-np.inf)[:, None], costs
    )
    cells = [costs[rows] for rows in scores.groupby(level=0, observed=True).indices.values()]
    labels, sign = pd.Index(list(scores.columns), name="method"), -1 if metric in HIGHER else 1
    if not cells:
        columns = ["mean", "difference", "lower", "upper", "among_best", "beats_null"]
        return Verdict(metric, pd.DataFrame(columns=columns, dtype=bool), 0)
    means = np.mean([cell.mean(axis=0) for cell in cells], axis=0)
    best = int(means.argmin())
    gaps, margins = means - means[best], _margins(cells, best, overlap)
    table = pd.DataFrame({"mean": sign * means, "difference": sign * gaps}, labels)
    table["lower"], table["upper"] = sign * gaps - margins, sign * gaps + margins
    table["among_best"] = gaps <= margins
    table["beats_null"] = pd.array([pd.NA] * len(labels), dtype="boolean")
    if NULL in labels:
        null = labels.get_loc(NULL)
        table["beats_null"] = means[null] - means > _margins(cells, null, overlap)
    return Verdict(metric, table.iloc[np.argsort(means, kind="stable")], len(costs))


def _margins(cells: list[Floats], reference: int, overlap: Overlap) -> Floats:
    """The half-width of the interval for each method minus one of them."""
    from scipy.special import stdtrit

    methods, counts = cells[0].shape[1], np.array([len(cell) for cell in cells])
    margins = np.full(methods, np.inf)
    if methods > 1 and counts.min() > 1:
        tail = ALPHA / (methods * (methods - 1))
        spreads = np.array([(cell - cell[:, [reference]]).var(axis=0, ddof=1) for cell in cells])
        parts = spreads * (1 / counts + overlap.ratio)[:, None] / len(cells) ** 2
        variance, freedoms = parts.sum(axis=0), np.minimum(counts, max(overlap.units, 2)) - 1
        shares = parts / np.where(variance > 0, variance, 1)
        freedom = 1 / np.maximum((shares**2 / freedoms[:, None]).sum(axis=0), 1e-9)  # Welch's
        margins = -stdtrit(freedom, tail) * np.sqrt(variance)
        size = np.mean([np.abs(cell[:, reference]).mean() for cell in cells])
        # A rate can differ by the same amount in a few data sets by chance. Signs decide then.
        if 0.5 ** counts.sum() > tail:
            margins[margins <= ROUNDING * size] = np.inf
        margins = np.maximum(margins, ROUNDING * size)
    margins[reference] = 0
    return margins


def in_sentence(title: str) -> str:
    """A title as it stands within a sentence."""
    return title if title[:2].isupper() else title[:1].lower() + title[1:]


def listed(names: list[str]) -> str:
    """Names joined by commas and "and"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def named(label: str) -> str:
    """A method as a sentence names it."""
    return f"the {NULL}" if label == NULL else label


def _be(names: list[str]) -> str:
    return "is" if len(names) == 1 else "are"
