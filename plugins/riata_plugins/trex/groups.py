"""The grouped variants, whose ridge term draws correlated variables in together."""

import numpy as np
from scipy import sparse

import riata
from riata import tuning
from riata.arrays import Floats, Indices, Matrix
from riata_plugins.protection.columns import Columns, Rows
from riata_plugins.trex.dependence import check_clusterable, tree

FOLDS = 10


class Groups:
    """Clusters of columns, dummies that are correlated like them, and the ridge term's rows."""

    def __init__(self, columns: Columns, kind: str, correlation: float, ridge: float) -> None:
        """``ridge`` is λ₂ for columns of unit variance."""
        self.kind, self.ridge, self.p = kind, ridge, columns.p
        self.labels = group_labels(columns, correlation)
        self.sizes = np.bincount(self.labels)
        self.values = columns.take(slice(None)).T * np.sqrt(columns.n - 1)
        self._roots = []
        for label in np.flatnonzero(self.sizes > 1):
            members = np.flatnonzero(self.labels == label)
            _, spread, axes = np.linalg.svd(columns.take(members).T, full_matrices=False)
            self._roots.append((members, axes.T * spread))

    def law(self, rng: np.random.Generator, size: tuple[int, int]) -> Floats:
        """Blocks of p normal dummies, each with the covariance of X within the groups."""
        blocks = rng.standard_normal(size).reshape(-1, self.p, size[1])
        for members, root in self._roots:
            blocks[:, members] = root @ blocks[:, members[: root.shape[1]]]
        return blocks.reshape(size)

    def rows(self, multiple: int) -> Rows:
        """The rows of the data and of the ridge term, when there are ``multiple``·p dummies."""
        return Rows.weighted(np.ones(len(self.values) + self._extra_rows(multiple)))

    def _extra_rows(self, multiple: int) -> int:
        return (multiple + 1) * self.p if self.kind == "en" else len(self.sizes)

    def augmented(self, values: Floats, first: int, multiple: int) -> Matrix:
        """Columns ``first``, ``first`` + 1, ... of [X D], above their part of the ridge term."""
        count = values.shape[1]
        if self.kind == "en":
            rows, entries = first + np.arange(count), np.full(count, self.ridge)
        else:
            rows = np.tile(self.labels, count // self.p)
            entries = self.ridge / self.sizes[rows]
        shape = self._extra_rows(multiple), count
        term = sparse.csc_array((np.sqrt(entries), (rows, np.arange(count))), shape=shape)
        return sparse.vstack([sparse.csc_array(values), term], format="csc")


def group_labels(columns: Columns, correlation: float) -> Indices:
    """Groups that are linked by this correlation or more, numbered from 0 by their first column."""
    from scipy.cluster.hierarchy import fcluster

    check_clusterable(columns.p)
    merges = tree(columns, "single")
    labels = fcluster(merges, 1 - correlation, "distance") if len(merges) else np.zeros(1)
    _, first, numbers = np.unique(labels, return_index=True, return_inverse=True)
    return first.argsort().argsort()[numbers]


def cross_validated_ridge(columns: Columns, y: Floats, rng: np.random.Generator) -> float:
    """The largest λ₂, for unit variances, within one standard error of the best in 10-fold CV."""
    X = columns.take(slice(None)).T * np.sqrt(columns.n - 1)
    if not y.any():
        return 1.0
    data = riata.Data.of(X, y / y.std())
    problem = riata.Problem.of(data, riata.loss("squared"), riata.penalty("ridge"), "none")
    lambdas = np.geomspace(1e3, 1e-3, 100)
    folds = tuning.make_folds(problem, FOLDS, rng)
    found = tuning.cross_validate(problem, lambdas, folds, columns.context)
    best = tuning.first_minimum(found.score)
    # λ multiplies half the squared norm beside the mean loss, and λ₂ the norm beside the sum.
    return float(columns.n * lambdas[tuning.within_one_error(found.score, found.error, best)])
