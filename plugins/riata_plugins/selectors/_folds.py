"""Dealing rows into folds."""

from typing import Any, NamedTuple

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats, Indices


class Fold(NamedTuple):
    held_out: Indices
    training_weights: Floats


def labels_by_row(labels: Any, name: str, data: riata.Data) -> Indices:
    """Any labels, one per row, as 0, 1, 2 and so on. Rows without weight get -1."""
    labels = np.asarray(labels)
    if labels.shape != data.y.shape:
        raise riata.InputError(f"{name} has {labels.size} labels, but X has {len(data.y)} rows.")
    if len(missing := np.flatnonzero([label is None or label != label for label in labels])):
        raise riata.InputError(f"{name}[{missing[0]}] is missing.")
    codes, used = np.full(len(labels), -1), data.weights > 0
    labels = labels.astype(str) if labels.dtype == object else labels
    codes[used] = np.unique(labels[used], return_inverse=True)[1]
    if codes.max() < 1:
        raise riata.InputError(f"{name} needs at least two different labels.")
    return codes


def distinct_rows(problem: riata.Problem) -> Indices:
    """Number the rows by their content, so that copies share a number. No weight gives -1.

    Folds dealt by these numbers do not depend on the order of the rows, treat an integer weight
    as repeated rows, and never test a model on a copy of a row it was fitted to. Where X is so
    discrete that its rows recur with other values of y, equal rows are no copies, and holding them
    out together would take a value out of its cell. Then each row has a number of its own.
    """
    data, used = problem.data, np.flatnonzero(problem.data.weights)
    order = used[np.argsort(data.y[used])]
    new = np.diff(data.y[order]) != 0
    if not new.all():
        mixture = problem.design.inverse_scale * np.sin(np.arange(1.0, data.X.shape[1] + 1) ** 1.5)
        key = data.X @ mixture.astype(data.X.dtype)
        order = used[np.lexsort((key[used], data.y[used]))]
        rounding = 16 * np.finfo(key.dtype).eps * np.abs(key[used]).max()
        new |= np.abs(np.diff(key[order])) > rounding
        new |= np.count_nonzero(np.diff(np.sort(key[used])) > rounding) < 0.8 * new.sum()
    distinct = new.sum() + 1
    # Very discrete data has few kinds of row, and a model needs to see every kind.
    if distinct < 3 or (distinct < 50 and stats.effective_rows(data.weights) > 10 * distinct):
        new[:] = True
    numbers = np.full(len(data.y), -1)
    numbers[order] = np.append(0, np.cumsum(new))
    return numbers


def deal(units: Indices, folds: int, rng: np.random.Generator) -> Indices:
    """Each row's fold. Rows of one unit stay together, and -1 stays -1."""
    return np.append(rng.permutation(units.max() + 1) % folds, -1)[units]
