"""The dependency-aware variants: a variable loses votes if a neighbour has about as many."""

import math
from collections.abc import Callable

import numpy as np

import riata
from riata.arrays import Floats, Indices
from riata_plugins.protection.columns import Columns

#: Clustering holds all p² correlations: 3.2 GB at this many columns.
MOST_CLUSTERED = 20_000


class Neighbours:
    """k is a neighbour of j at each of the ascending ``cuts`` that ``closeness(j)[k]`` reaches."""

    def __init__(
        self, closeness: Callable[[int], Floats], cuts: Floats, correlation: float | None = None
    ) -> None:
        """Without one ``correlation`` for all columns, the cuts are an axis of the search."""
        self.closeness, self.cuts, self.correlation = closeness, cuts, correlation
        self.grid = cuts if correlation is None else None
        self.reference = round(0.75 * len(cuts)) - 1
        self._reach: dict[int, np.ndarray] = {}

    def penalties(self, variables: Indices, phi: Floats) -> Floats:
        """δ = 2 − min |Φⱼ − Φₖ| over the neighbours, or 2 without any, by (cut, variable)."""
        gaps = np.full((len(variables), len(self.cuts) + 1), np.inf)
        for gap, j, own in zip(gaps, variables.tolist(), phi, strict=True):
            reach = self._reached(j)
            np.minimum.at(gap, reach[variables], np.abs(phi - own))
            unvoted = reach.copy()
            unvoted[variables] = 0
            gap[unvoted.max()] = min(gap[unvoted.max()], own)
        nearest = np.minimum.accumulate(gaps[:, :0:-1], axis=1)[:, ::-1].T
        return 2 - np.where(np.isfinite(nearest), nearest, 0)

    def _reached(self, j: int) -> np.ndarray:
        if j not in self._reach:
            reach = np.searchsorted(self.cuts, self.closeness(j), side="right")
            reach[j] = 0
            self._reach[j] = reach.astype(np.min_scalar_type(len(self.cuts)))
        return self._reach[j]


def autoregressive(columns: Columns, correlation: float, threshold: float) -> Neighbours:
    """Columns are neighbours up to the lag at which their correlation falls to the threshold."""
    size = min(max(abs(correlation), 1e-300), 1 - 1e-16)
    window = max(1, math.ceil(math.log(threshold) / math.log(size)))
    positions = np.arange(columns.p, dtype=float)
    return Neighbours(lambda j: -np.abs(positions - j), np.array([-float(window)]), correlation)


def equicorrelated(columns: Columns, correlation: float) -> Neighbours:
    """All columns are neighbours."""
    return Neighbours(lambda _: np.zeros(columns.p), np.zeros(1), correlation)


def nearest(columns: Columns, levels: int) -> Neighbours:
    """Columns are neighbours if their absolute correlation reaches a level."""
    return Neighbours(
        lambda j: np.abs(columns.products(columns.take(np.array([j])))[0]),
        np.linspace(0, 1, levels),
    )


def clustered(columns: Columns, levels: int, linkage: str) -> Neighbours:
    """Columns are neighbours if they share a branch of the tree, cut at a level."""
    from scipy.cluster.hierarchy import cophenet
    from scipy.spatial.distance import squareform

    merges = tree(columns, linkage)
    heights = squareform(cophenet(merges)) if len(merges) else np.zeros((1, 1))
    positions = np.round(np.linspace(1, columns.p, levels)).astype(int) - 1
    return Neighbours(lambda j: 1 - heights[j], np.append(1 - merges[::-1, 2], 1)[positions])


def check_clusterable(p: int) -> None:
    """Refuse more columns than ``tree`` can hold."""
    if p > MOST_CLUSTERED:
        raise riata.InputError(
            f"This variant clusters at most {MOST_CLUSTERED} columns, and X has {p}. "
            "Leave out variant, or use 'nn'."
        )


def tree(columns: Columns, linkage: str) -> Floats:
    """SciPy's linkage matrix for the distance 1 − |correlation|."""
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    if columns.p == 1:
        return np.empty((0, 4))
    correlations = squareform(columns.products(columns.take(slice(None))), checks=False)
    return hierarchy.linkage(np.maximum(1 - np.abs(correlations), 0), linkage)


def mean_correlation(columns: Columns) -> float:
    """The mean correlation of two different columns."""
    total = np.sum(columns.map(lambda block: columns.take(block).sum(0), taken=True), axis=0)
    count = columns.varying
    return float((total @ total - count) / max(count * (count - 1), 1))


def serial_correlation(columns: Columns) -> float:
    """The size of the mean, over rows, of the maximum-likelihood AR(1) coefficient."""

    def sums(block: slice) -> Floats:
        values = columns.take(slice(block.start, block.stop + 1))
        own = values[: block.stop - block.start]
        return np.array([(own**2).sum(0), (values[1:] * values[:-1]).sum(0)])

    squares, lagged = np.sum(columns.map(sums, taken=True), axis=0)
    inner = squares - (columns.take(np.array([0, columns.p - 1])) ** 2).sum(0)
    rho = np.zeros(columns.n)
    for step in 0.5 ** np.arange(1, 45):  # bisection on the slope of the profile likelihood
        residual = squares - 2 * rho * lagged + rho**2 * inner
        rho += step * np.sign(columns.p * (lagged - rho * inner) * (1 - rho**2) - rho * residual)
    return float(abs(rho.mean()))
