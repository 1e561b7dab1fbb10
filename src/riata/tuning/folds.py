"""Dealing rows into folds and subsamples."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from riata.arrays import Floats, Indices, Mask
from riata.errors import InputError
from riata.model.folds import Folds
from riata.tuning.units import numbered, sampling_units

if TYPE_CHECKING:
    from riata.model.problem import Problem


def make_folds(problem: Problem, folds: Any, rng: np.random.Generator) -> Folds:
    """So many folds, as ``fold_labels`` deals them; or those of a label for each row.

    Raises ``InputError`` for labels that are missing, all alike, or that split a cluster.

    >>> make_folds(problem, 4, rng).weights.shape
    (4, 100)
    """
    data = problem.data
    if not np.ndim(folds):
        return Folds.of(data.weights, fold_labels(problem, folds, rng))
    labels = numbered(folds, "folds", data.weights)
    if data.clusters is not None:
        _check_whole_clusters(labels, data.clusters)
    return Folds.of(data.weights, labels)


def fold_labels(problem: Problem, count: int, rng: np.random.Generator) -> Indices:
    """Each row's fold, from 0, or -1 for a row without weight.

    Whole ``sampling_units`` are dealt out at random, so a cluster stays together. If the loss has
    ``strata``, such as classes or events, they are dealt in that order, so that even rare ones are
    spread evenly. With fewer units than ``count``, each is a fold.

    >>> np.bincount(fold_labels(problem, 4, rng))
    array([25, 25, 25, 25])
    """
    units = sampling_units(problem)
    turn = rng.permutation(units.max() + 1)
    if (strata := problem.loss.strata(problem.data.y)) is not None:
        turn = np.argsort(np.lexsort((turn, _unit_means(strata, problem.data.weights, units))))
    return np.append(turn % count, -1)[units]


def subsample(units: Indices, share: float, rng: np.random.Generator) -> Mask:
    """The rows of a random share of the ``sampling_units``. Raises ``InputError`` below 4 units.

    >>> int(subsample(np.arange(12) // 2, 0.5, np.random.default_rng(0)).sum())
    6
    """
    count = int(units.max()) + 1
    if count < 4:
        raise InputError(f"Subsampling needs at least 4 different rows or clusters, not {count}.")
    chosen = np.zeros(count + 1, bool)
    chosen[rng.choice(count, max(round(share * count), 2), replace=False)] = True
    return chosen[units]


def _unit_means(values: Floats, weights: Floats, units: Indices) -> Floats:
    """Each unit's mean, rounded so that equal sums tie in whatever order they were added."""
    used = units >= 0
    totals = np.bincount(units[used], (weights * values)[used])
    return np.round(totals / np.bincount(units[used], weights[used]), 9)


def _check_whole_clusters(labels: Indices, clusters: Indices) -> None:
    used = np.flatnonzero(labels >= 0)
    fold = np.empty(clusters.max() + 1, np.intp)
    fold[clusters[used]] = labels[used]
    if len(split := used[fold[clusters[used]] != labels[used]]):
        raise InputError(
            f"folds splits the cluster of row {split[0]}. Give each cluster one fold, or give a "
            "number of folds."
        )
