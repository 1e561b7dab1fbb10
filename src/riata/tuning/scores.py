"""Scores of held-out predictions, and their standard errors."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from riata import stats
from riata.arrays import Floats, Indices
from riata.errors import InputError
from riata.model.folds import Folds
from riata.model.protocols import Loss
from riata.tuning.choice import first_minimum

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
    # Scaling by a power of 2 is exact, and keeps the square of a vast score within a double.
    power = np.frexp(np.abs(scores).max(axis=-1, initial=0.0))[1]
    variance = (np.ldexp(scores - mean[..., None], -power[..., None]) ** 2 * shares).sum(axis=-1)
    return mean, np.ldexp(np.sqrt(variance / max(len(shares) - 1, 1)), power)


def fold_means(costs: Floats, weights: Floats, folds: Folds) -> Floats:
    """Each fold's weighted mean of some costs of ``folds.rows``, (K, folds). 0 if it has none.

    >>> fold_means(np.ones((1, 100)), problem.data.weights, folds)
    array([[1., 1., 1., 1., 1.]])
    """
    totals = folds.held_weights(weights)
    sums = np.add.reduceat(costs * weights[folds.rows], folds.starts[:-1], axis=1)
    return sums / np.where(totals > 0, totals, np.inf)


def needs_predictions(loss: Loss, criterion: str) -> bool:
    """Whether a ``Validation`` needs more than the mean loss of each fold."""
    return criterion != "loss" or _is_joint(loss) or _is_robust(loss)


def _is_joint(loss: Loss) -> bool:
    """Whether the loss is no sum over rows, so that all folds' predictions are scored together."""
    return loss.kernel is not None and loss.kernel.joint and not loss.coupled


def _is_robust(loss: Loss) -> bool:
    return loss.residual and not loss.quadratic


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
    #: η of ``folds.rows``, offset included, (K, rows). None unless it was needed or kept.
    predictions: Floats | None

    def take(self, points: slice | Indices) -> Self:
        """The validation of some of the λs."""
        eta = None if self.predictions is None else self.predictions[points]
        return replace(
            self, lambdas=self.lambdas[points], losses=self.losses[points], predictions=eta
        )

    def join(self, other: Self) -> Self:
        """This validation's λs, and then those of another on the same folds."""
        eta = None if self.predictions is None else np.concatenate([self._eta, other._eta])
        lambdas, losses = np.append(self.lambdas, other.lambdas), (self.losses, other.losses)
        return replace(self, lambdas=lambdas, losses=np.vstack(losses), predictions=eta)

    @cached_property
    def eta(self) -> Floats:
        """Each row's η from the model that did not see it, (K, n). NaN if it is in no fold."""
        count, _, *outputs = self._eta.shape
        eta = np.full((count, len(self.problem.data.weights), *outputs), np.nan)
        eta[:, self.folds.rows] = self._eta
        return eta

    @cached_property
    def by_fold(self) -> Floats:
        """The criterion in each fold, (K, folds)."""
        if self.criterion == "loss":
            return self.losses
        data, rows = self.problem.data, self.folds.rows
        if data.y.ndim > 1 or self._eta.ndim > 2:
            raise InputError(
                f"The criterion {self.criterion} needs one number for each row of y, unlike the "
                f"loss {self.problem.loss.name}. Use the criterion loss."
            )
        errors = data.y[rows] - self.problem.loss.mean(self._eta)
        costs = CRITERIA[self.criterion](errors, data.weights[rows])
        return fold_means(costs, data.weights, self.folds)

    @cached_property
    def fold_weights(self) -> Floats:
        """The total weight of each fold's held-out rows."""
        return self.folds.held_weights(self.problem.data.weights)

    @cached_property
    def score(self) -> Floats:
        """The criterion over all held-out rows, (K,)."""
        data, loss, rows = self.problem.data, self.problem.loss, self.folds.rows
        if self.criterion == "loss" and _is_joint(loss):
            return loss.value(data.y[rows], self._eta, data.weights[rows])
        return (self.by_fold * (self.fold_weights / self.fold_weights.sum())).sum(axis=1)

    @cached_property
    def error(self) -> Floats:
        """The standard error of ``score``, from its spread over the folds."""
        clipped = self.criterion == "loss" and _is_robust(self.problem.loss)
        return mean_and_error(self._clipped() if clipped else self.by_fold, self.fold_weights)[1]

    @property
    def _eta(self) -> Floats:
        if self.predictions is None:
            raise InputError("The held-out predictions were not kept. Pass keep=True.")
        return self.predictions

    def _clipped(self) -> Floats:
        """The folds' losses with outliers pulled in.

        An outlier costs every model alike. It would inflate the standard error, and make them all
        look equal.
        """
        data, rows, eta = self.problem.data, self.folds.rows, self._eta
        y, weights, losses = data.y[rows], data.weights[rows], self.losses.copy()
        ends = eta[[0, first_minimum(self.score)]]  # a search solves these two, but not all
        margin = 4 * stats.spread(y - ends[1], weights)
        clipped = np.clip(y, ends.min(axis=0) - margin, ends.max(axis=0) + margin)
        for k in np.unique(self.folds.owners[(clipped != y).nonzero()[0]]):
            span = self.folds.spans[k]
            losses[:, k] = self.problem.loss.value(clipped[span], eta[:, span], weights[span])
        return losses
