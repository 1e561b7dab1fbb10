"""How glmnet scores predictions, for each family."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, rel_entr, xlogy

from riata.arrays import Floats
from riata.errors import InputError
from riata.r.arguments import choice
from riata.r.glmnet.families import Family, family_of
from riata.tuning.concordance import auc, concordance

#: Each kind of family's measures. The first is its default.
KINDS = {
    "gaussian": ["mse", "mae"],
    "binomial": ["deviance", "class", "auc", "mse", "mae"],
    "poisson": ["deviance", "mse", "mae"],
    "cox": ["deviance", "C"],
    "multinomial": ["deviance", "class", "mse", "mae"],
    "mgaussian": ["mse", "mae"],
    "GLM": ["deviance", "mse", "mae"],
}
#: Probabilities are held this far from 0 and 1 in a deviance.
MARGIN = 1e-5


class Measure(NamedTuple):
    """A score of K models on some rows, from their y, η as (K, rows, ...) and their weights."""

    name: str
    #: Each row's cost, (K, rows), if ``by_row``; or else the score of them all, (K,).
    score: Callable[[Floats, Floats, Floats], Floats]
    by_row: bool = True
    #: −1 if more is better.
    sign: float = 1.0

    def mean(self, y: Floats, eta: Floats, weights: Floats) -> Floats:
        """The score of each model."""
        scores = self.score(y, eta, weights)
        return (scores * weights).sum(axis=1) / weights.sum() if self.by_row else scores


def glmnet_measures(family: str = "all") -> Any:
    """R's ``glmnet.measures``: the ``type_measure``s of a family, or a dict of them for "all".

    >>> glmnet_measures("cox")
    ['deviance', 'C']
    """
    kind = choice("family", family, ["all", *KINDS])
    return {name: list(names) for name, names in KINDS.items()} if kind == "all" else [*KINDS[kind]]


def measure_of(family: str | Family, type_measure: str, rows_per_fold: float = np.inf) -> Measure:
    """The measure that cv.glmnet would use."""
    model = family_of(family)
    names = KINDS[model.kind]
    name = choice("type_measure", type_measure, dict.fromkeys(["default", "deviance", *names]))
    if name == "auc" and rows_per_fold < 10:
        warnings.warn("Under 10 rows per fold are too few for 'auc'; using deviance.", stacklevel=3)
        name = "deviance"
    return _MAKERS[name if name in names else names[0]](model)


def _deviance(model: Family) -> Measure:
    def binomial(y: Floats, eta: Floats, _: Floats) -> Floats:
        mean = np.clip(expit(eta), MARGIN, 1 - MARGIN)
        return 2 * (rel_entr(y, mean) + rel_entr(1 - y, 1 - mean))

    def multinomial(y: Floats, eta: Floats, _: Floats) -> Floats:
        return 2 * rel_entr(y, np.clip(model.loss.mean(eta), MARGIN, 1 - MARGIN)).sum(axis=2)

    def poisson(y: Floats, eta: Floats, _: Floats) -> Floats:
        return 2 * (xlogy(y, y) - y - y * eta + np.exp(eta))

    def of_loss(y: Floats, eta: Floats, weights: Floats) -> Floats:
        return 2 * loss.value(y, eta, weights)

    if own := {"binomial": binomial, "multinomial": multinomial, "poisson": poisson}.get(
        model.kind
    ):
        return Measure(f"{model.kind.title()} Deviance", own)
    # R scores a Cox model with Breslow's ties, whichever it was fitted with.
    loss = family_of("cox").loss if model.kind == "cox" else model.loss
    name = "Partial Likelihood" if model.kind == "cox" else "GLM"
    return Measure(f"{name} Deviance", of_loss, by_row=False)


def _errors(name: str, size: Callable[[Floats], Floats]) -> Callable[[Family], Measure]:
    def measure(model: Family) -> Measure:
        def score(y: Floats, eta: Floats, _: Floats) -> Floats:
            sizes = size(y - model.loss.mean(eta))
            if model.kind == "binomial":  # both classes count
                return 2 * sizes
            return sizes.sum(axis=2) if sizes.ndim > 2 else sizes

        return Measure(name, score)

    return measure


def _wrong_class(y: Floats, eta: Floats, _: Floats) -> Floats:
    if y.ndim == 1:
        return np.abs(y - (eta > 0))
    return 1 - y[np.arange(len(y)), eta.argmax(axis=2)]


def _ranking(name: str, index: Callable[..., float]) -> Measure:
    def score(y: Floats, eta: Floats, weights: Floats) -> Floats:
        scores = np.array([index(y, each, weights) for each in eta])
        if name == "AUC" and np.isnan(scores).any():
            raise InputError("type_measure='auc' needs both classes in every fold. Set foldid.")
        return scores

    return Measure(name, score, by_row=False, sign=-1.0)


def _harrell(y: Floats, risks: Floats, weights: Floats) -> float:
    """As in R, rows of different strata are compared too."""
    return concordance(y * [1, 1, 1, 0], risks, weights)


_MAKERS: dict[str, Callable[[Family], Measure]] = {
    "deviance": _deviance,
    "mse": _errors("Mean-Squared Error", np.square),
    "mae": _errors("Mean Absolute Error", np.abs),
    "class": lambda _: Measure("Misclassification Error", _wrong_class),
    "auc": lambda _: _ranking("AUC", auc),
    "C": lambda _: _ranking("C-index", _harrell),
}
