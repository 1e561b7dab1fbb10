"""Scores of predictions for test rows, by the kind of response."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from riata.arrays import Floats
from riata.errors import ConvergenceError
from riata.model.families import likelihood
from riata.study.sample import CLASSES, Sample
from riata.tuning.concordance import auc, concordance

TRIM = 0.2
#: The least probability that a class is taken to have been given, as in cv.glmnet. A predicted
#: count or amount is at least this share of the mean of y.
FLOOR = 1e-5
#: The power of the mean that the variance grows with. Its deviance is proper for the mean whatever
#: the true variance is, so all counts are scored as Poisson, and need no dispersion.
POWERS = {"poisson": 1, "quasipoisson": 1, "negative_binomial": 1, "tweedie": 1}
POWERS |= {"gamma": 2, "inverse_gaussian": 3}


def proper_score(family: str, quantile: float | None = None) -> str:
    """The name of the score that the true mean, probability or quantile makes least."""
    if quantile is not None:
        return "test_quantile_loss"
    if family in CLASSES:
        return "test_log_loss"
    return "test_deviance" if family in (*POWERS, "cox") else "test_rmse"


def clean(metric: str) -> str:
    """The name of a score without the rows that have gross errors."""
    return metric.replace("test_", "test_clean_")


def prediction_scores(sample: Sample, predictions: Any) -> dict[str, float]:
    """Every score that suits the sample's response."""
    y = sample.y_test
    if y is None or not len(y):
        return {}
    predicted = _checked(predictions, y.shape[:1] if sample.family == "cox" else y.shape)
    weights = np.ones(len(y)) if sample.test_weights is None else sample.test_weights
    scores = _scores(sample, y, predicted, weights)
    if sample.test_outliers is not None and (kept := ~sample.test_outliers).any():
        name = proper_score(sample.family, sample.quantile)
        scores[clean(name)] = _scores(sample, y[kept], predicted[kept], weights[kept])[name]
    return scores


def _checked(predictions: Any, shape: tuple[int, ...]) -> Floats:
    predicted = np.asarray(predictions, dtype=float)
    if predicted.squeeze().shape != np.empty(shape).squeeze().shape:
        raise ConvergenceError(f"The predictions have the shape {predicted.shape}, not {shape}.")
    if not np.isfinite(predicted).all():
        raise ConvergenceError("A prediction is NaN or infinite.")
    return predicted.reshape(shape)


def _scores(sample: Sample, y: Floats, predicted: Floats, weights: Floats) -> dict[str, float]:
    def mean(costs: Floats) -> float:
        return float(np.mean(weights @ costs) / weights.sum())

    if sample.family == "cox":
        return _survival_scores(y, predicted, weights)
    if sample.family in CLASSES:
        return _class_scores(y, predicted.clip(0, 1), weights)
    errors = y - predicted
    scores = {"test_rmse": math.sqrt(mean(errors**2)), "test_mae": mean(np.abs(errors))}
    if y.ndim == 1:
        squares = np.sort(errors**2)
        scores["test_trimmed_rmse"] = math.sqrt(squares[: len(y) - trimmed(len(y))].mean())
    if sample.quantile is not None:
        scores["test_quantile_loss"] = mean(errors * (sample.quantile - (errors < 0)))
    if sample.family in POWERS:
        least = FLOOR * (sample.y.mean() or 1.0)
        costs = _deviances(y, np.maximum(predicted, least), POWERS[sample.family])
        scores["test_deviance"] = mean(costs)
    return scores


def _deviances(y: Floats, mean: Floats, power: int) -> Floats:
    """2·∫ (y − t)/t^power dt, from the mean to y."""
    if power == 1:
        return 2 * (y * np.log(np.where(y > 0, y, 1) / mean) - y + mean)
    if power == 2:
        return 2 * (y / mean - np.log(y / mean) - 1)
    return (y - mean) ** 2 / (y * mean**2)


def _class_scores(y: Floats, chances: Floats, weights: Floats) -> dict[str, float]:
    """y may hold shares of trials, and each trial is scored."""
    is_pair = y.ndim == 1
    shares, given = (np.c_[1 - y, y], np.c_[1 - chances, chances]) if is_pair else (y, chances)
    if not np.allclose(given.sum(axis=1), 1, atol=1e-4):
        raise ConvergenceError("The probabilities of the classes do not sum to 1.")
    costs = {
        "test_log_loss": -shares * np.log(np.maximum(given, FLOOR)),
        "test_brier": (shares * (1 - given) ** 2 + (1 - shares) * given**2) / (1 + is_pair),
    }
    scores = {key: float(np.average(c.sum(axis=1), weights=weights)) for key, c in costs.items()}
    if is_pair:
        scores["test_auc"] = auc(y, chances, weights)
        scores["test_rmse"] = math.sqrt(np.average((y - chances) ** 2, weights=weights))
    return scores


def _survival_scores(y: Floats, eta: Floats, weights: Floats) -> dict[str, float]:
    """The deviance is −2/n times the log of the partial likelihood of the test rows alone."""
    if not y[:, 1].any():
        return {"test_deviance": math.nan}
    loss = likelihood("cox").value(np.ascontiguousarray(y), (eta - eta.mean())[None], weights)
    return {"test_deviance": 2 * loss.item(), "test_concordance": concordance(y, eta, weights)}


def trimmed(count: int) -> int:
    """How many of so many values trimming drops from one end."""
    return int(TRIM * count + 1e-9)
