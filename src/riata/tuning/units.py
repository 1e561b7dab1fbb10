"""Sampling units: the rows that go into a fold or a subsample together."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from riata import stats
from riata.arrays import Floats, Indices
from riata.errors import InputError

if TYPE_CHECKING:
    from riata.model.problem import Problem


def numbered(labels: Any, name: str, weights: Floats) -> Indices:
    """Any labels, one per row, as 0, 1, 2 and so on in their order. Rows without weight get -1.

    Raises ``InputError``, which calls them ``name``, unless every row has a label and two differ.

    >>> numbered(["b", "a", "c", "b"], "folds", np.array([1.0, 1.0, 0.0, 1.0]))
    array([ 1,  0, -1,  1])
    """
    labels = np.asarray(labels)
    if labels.shape != weights.shape:
        raise InputError(f"{name} has {labels.size} labels, but X has {len(weights)} rows.")
    if labels.dtype.kind not in "iub":
        missing = [row for row, label in enumerate(labels) if label is None or label != label]
        if missing:
            raise InputError(f"{name}[{missing[0]}] is missing.")
    numbers, used = np.full(len(labels), -1), weights > 0
    labels = labels.astype(str) if labels.dtype == object else labels
    numbers[used] = np.unique(labels[used], return_inverse=True)[1]
    if numbers.max() < 1:
        raise InputError(f"{name} needs at least two different labels.")
    return numbers


def sampling_units(problem: Problem) -> Indices:
    """Each row's unit, from 0: its cluster or, without clusters, as in ``distinct_rows``.

    Units are numbered by their content, so neither the order of the rows nor the names of the
    clusters matter. Rows without weight get -1. Raises ``InputError`` if there is only one cluster.

    >>> len(set(sampling_units(problem.with_data(clusters=np.arange(100) // 4))))
    25
    """
    data, rows = problem.data, distinct_rows(problem)
    if data.clusters is None:
        return rows
    clusters, used = numbered(data.clusters, "clusters", data.weights), data.weights > 0
    first, last = np.full(clusters.max() + 1, len(rows)), np.zeros(clusters.max() + 1, np.intp)
    np.minimum.at(first, clusters[used], rows[used])
    np.maximum.at(last, clusters[used], rows[used])
    return np.append(np.argsort(np.lexsort((last, first))), -1)[clusters]


def distinct_rows(problem: Problem) -> Indices:
    """Number the rows by their content, so that copies share a number. No weight gives -1.

    Folds dealt by these numbers do not depend on the order of the rows, treat an integer weight
    as repeated rows, and never test a model on a copy of a row it was fitted to. Where X is so
    discrete that its rows recur with other values of y, equal rows are no copies, and holding them
    out together would take a value out of its cell. Then each row has a number of its own.

    >>> len(set(distinct_rows(problem)))
    100
    """
    data, used = problem.data, np.flatnonzero(problem.data.weights)
    y = data.y if data.y.ndim == 1 else np.unique(data.y, axis=0, return_inverse=True)[1].ravel()
    order = used[np.argsort(y[used])]
    new = np.diff(y[order]) != 0
    if not new.all():
        mixture = problem.design.inverse_scale * np.sin(np.arange(1.0, data.X.shape[1] + 1) ** 1.5)
        key = data.X @ mixture.astype(data.X.dtype)
        order = used[np.lexsort((key[used], y[used]))]
        rounding = 16 * np.finfo(key.dtype).eps * np.abs(key[used]).max()
        new |= np.abs(np.diff(key[order])) > rounding
        new |= np.count_nonzero(np.diff(np.sort(key[used])) > rounding) < 0.8 * new.sum()
    distinct = new.sum() + 1
    # Very discrete data has few kinds of row, and a model needs to see every kind.
    if distinct < 3 or (distinct < 50 and stats.effective_rows(data.weights) > 10 * distinct):
        new[:] = True
    numbers = np.full(len(y), -1)
    numbers[order] = np.append(0, np.cumsum(new))
    return numbers
