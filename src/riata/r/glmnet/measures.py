"""glmnet's families: their responses, losses and cross-validation measures."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, rel_entr, xlogy

from riata.arrays import Floats
from riata.errors import InputError
from riata.r.arguments import choice

LOSSES = {"gaussian": "squared", "binomial": "binomial", "poisson": "poisson"}


class Measure(NamedTuple):
    """A held-out score: from y, η of shape (K, rows) and the weights, a value for each of η."""

    name: str
    score: Callable[[Floats, Floats, Floats], Floats]
    #: −1 if more is better.
    sign: float = 1.0


def _binomial_deviance(y: Floats, eta: Floats, _: Floats) -> Floats:
    mean = np.clip(expit(eta), 1e-5, 1 - 1e-5)
    return 2 * (rel_entr(y, mean) + rel_entr(1 - y, 1 - mean))


def _poisson_deviance(y: Floats, eta: Floats, _: Floats) -> Floats:
    return 2 * (xlogy(y, y) - y - y * eta + np.exp(eta))


def _area_under_curve(y: Floats, eta: Floats, weights: Floats) -> Floats:
    """The weighted share of (event, non-event) pairs that η puts in order; a tie counts half."""
    events, others = weights * y, weights * (1 - y)
    if not (events.any() and others.any()):
        raise InputError("type_measure='auc' needs both classes in every fold. Set foldid.")
    areas = np.empty(len(eta))
    for k, scores in enumerate(eta):
        rank = np.unique(scores, return_inverse=True)[1]
        tied = np.bincount(rank, others)
        areas[k] = events @ (np.cumsum(tied) - tied / 2)[rank]
    return np.broadcast_to(areas[:, None] / (events.sum() * others.sum()), eta.shape)


def _errors(mean: Callable[[Floats], Floats], classes: int = 1) -> dict[str, Measure]:
    return {
        "mse": Measure("Mean-Squared Error", lambda y, eta, _: classes * (y - mean(eta)) ** 2),
        "mae": Measure("Mean Absolute Error", lambda y, eta, _: classes * np.abs(y - mean(eta))),
    }


MEASURES = {
    "gaussian": {"deviance": _errors(np.asarray)["mse"], **_errors(np.asarray)},
    "binomial": {
        "deviance": Measure("Binomial Deviance", _binomial_deviance),
        "class": Measure("Misclassification Error", lambda y, eta, _: np.abs(y - (eta > 0))),
        "auc": Measure("AUC", _area_under_curve, sign=-1.0),
        **_errors(expit, classes=2),
    },
    "poisson": {"deviance": Measure("Poisson Deviance", _poisson_deviance), **_errors(np.exp)},
}


def measure_of(family: str, type_measure: str, rows_per_fold: float = np.inf) -> Measure:
    """The measure that cv.glmnet would use."""
    name = choice("type_measure", type_measure, ["default", *MEASURES[family]])
    if name == "auc" and rows_per_fold < 10:
        warnings.warn("Under 10 rows per fold are too few for 'auc'; using deviance.", stacklevel=3)
        name = "deviance"
    return MEASURES[family]["deviance" if name == "default" else name]
