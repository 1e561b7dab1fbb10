"""Scores of held-out predictions, and their standard errors."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from riata import stats
from riata.arrays import Floats, Indices
from riata.tuning.choice import first_minimum
from riata.tuning.folds import Folds

if TYPE_CHECKING:
    from riata.model.problem import Problem


def squared(errors: Floats, weights: Floats) -> Floats:
    """The mean squared error."""
    return errors**2


def absolute(errors: Floats, weights: Floats) -> Floats:
    """The mean absolute error."""
    return np.abs(errors)


def tau(errors: Floats, weights: Floats) -> Floats:
    """The squared τ-scale (Yohai and Zamar 1988): errors are capped at three times their median."""
    return np.minimum(errors**2, (3 * stats.medians(np.abs(errors), weights)[:, None]) ** 2)


def trimmed(errors: Floats, weights: Floats) -> Floats:
    """The mean of the smallest three quarters of the squared errors."""
    order = np.argsort(errors**2)
    ordered = weights[order]
    room = 0.75 * weights.sum() - (np.cumsum(ordered, axis=1) - ordered)
    kept = np.empty_like(errors)
    np.put_along_axis(kept, order, np.clip(room / np.where(ordered > 0, ordered, 1), 0, 1), 1)
    return errors**2 * kept / 0.75


#: The criteria besides "loss". Each takes errors as (K, rows), and gives every row's cost.
CRITERIA = {function.__name__: function for function in (squared, absolute, tau, trimmed)}


def mean_and_error(scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weighted mean over the last axis, that of the folds or the rows, and its standard error.

    >>> mean_and_error(np.array([[1.0, 3.0]]), np.ones(2))
    (array([2.]), array([1.]))
    """
    shares = weights / weights.sum()
    # Sums, not matrix products: equal models must get exactly equal scores.
    mean = (scores * shares).sum(axis=-1)
    variance = ((scores - mean[..., None]) ** 2 * shares).sum(axis=-1)
    return mean, np.sqrt(variance / max(len(shares) - 1, 1))


def needs_predictions(problem: Problem, criterion: str) -> bool:
    """Whether a ``Validation`` needs more than the mean loss of each fold."""
    return criterion != "loss" or _is_joint(problem) or _is_robust(problem)


def _is_joint(problem: Problem) -> bool:
    return problem.loss.kernel is not None and problem.loss.kernel.joint


def _is_robust(problem: Problem) -> bool:
    return problem.loss.residual and not problem.loss.quadratic


@dataclass(frozen=True, eq=False)
class Validation:
    """How well one problem predicts held-out rows, at each of K λs. Lower is better."""

    problem: Problem
    folds: Folds
    lambdas: Floats
    #: "loss", the problem's own, or one of ``CRITERIA``.
    criterion: str
    #: The mean loss of each fold's held-out rows, (K, folds).
    losses: Floats
    #: Their η, offset included, as (K, rows) for each fold. Empty unless it was needed or kept.
    etas: list[Floats]

    @cached_property
    def eta(self) -> Floats:
        """Each row's η from the model that did not see it, (K, n). NaN if it is in no fold."""
        count, _, *outputs = self.etas[0].shape
        eta = np.full((count, len(self.problem.data.weights), *outputs), np.nan)
        eta[:, self._rows] = np.hstack(self.etas)
        return eta

    @cached_property
    def by_fold(self) -> Floats:
        """The criterion in each fold, (K, folds)."""
        if self.criterion == "loss":
            return self.losses
        data, rows = self.problem.data, self._rows
        errors = data.y[rows] - self.problem.loss.mean(np.hstack(self.etas))
        costs = CRITERIA[self.criterion](errors, data.weights[rows]) * data.weights[rows]
        return np.add.reduceat(costs, self._starts, axis=1) / self.fold_weights

    @cached_property
    def fold_weights(self) -> Floats:
        """The total weight of each fold's held-out rows."""
        return np.add.reduceat(self.problem.data.weights[self._rows], self._starts)

    @cached_property
    def score(self) -> Floats:
        """The criterion over all held-out rows, (K,)."""
        if self.criterion == "loss" and _is_joint(self.problem):
            return self._loss(self.problem.data.y[self._rows], np.hstack(self.etas), self._rows)
        return mean_and_error(self.by_fold, self.fold_weights)[0]

    @cached_property
    def error(self) -> Floats:
        """The standard error of ``score``, from its spread over the folds."""
        clipped = self.criterion == "loss" and _is_robust(self.problem)
        return mean_and_error(self._clipped() if clipped else self.by_fold, self.fold_weights)[1]

    @cached_property
    def _rows(self) -> Indices:
        return np.concatenate(self.folds.held_out)

    @cached_property
    def _starts(self) -> Indices:
        return np.cumsum([0, *map(len, self.folds.held_out[:-1])])

    def _loss(self, y: Floats, eta: Floats, rows: Indices) -> Floats:
        return self.problem.loss.value(y, eta, self.problem.data.weights[rows])

    def _clipped(self) -> Floats:
        """The folds' losses with outliers pulled in.

        An outlier costs every model alike. It would inflate the standard error, and make them all
        look equal.
        """
        data, best = self.problem.data, first_minimum(self.score)
        errors = data.y[self._rows] - np.concatenate([eta[best] for eta in self.etas])
        margin, losses = 4 * stats.spread(errors, data.weights[self._rows]), self.losses.copy()
        for k, (rows, eta) in enumerate(zip(self.folds.held_out, self.etas, strict=True)):
            y = np.clip(data.y[rows], eta.min(axis=0) - margin, eta.max(axis=0) + margin)
            losses[:, k] = self._loss(y, eta, rows)
        return losses
