"""How one fit is scored."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from riata.arrays import Floats, Indices
from riata.study.model import Model, as_model
from riata.study.sample import Sample, sizes
from riata.study.scores import prediction_scores

#: Every metric and its title. Lower is better, but for those of ``HIGHER``.
METRICS = {
    "selection_error": "FPR + FNR",
    "fpr": "False positive rate",
    "fnr": "False negative rate",
    "fdp": "False discovery proportion",
    "tpp": "True positive proportion",
    "set_fdp": "Share of sets without a signal",
    "set_tpp": "Share of signals in a set",
    "set_size": "Size of a set",
    "coef_error": "Coefficient error",
    "signal_mse": "MSE of the signals",
    "coverage": "Coverage of the signals",
    "width": "Width of the intervals",
    "test_quantile_loss": "Test quantile loss",
    "test_clean_log_loss": "Test log loss without gross errors",
    "test_clean_deviance": "Test deviance without gross errors",
    "test_clean_rmse": "Test RMSE without gross errors",
    "test_log_loss": "Test log loss",
    "test_deviance": "Test deviance",
    "test_rmse": "Test RMSE",
    "test_mae": "Test MAE",
    "test_trimmed_rmse": "Trimmed test RMSE",
    "test_brier": "Test Brier score",
    "test_auc": "Test AUC",
    "test_concordance": "Test concordance",
    "null_model": "Null-model rate",
    "size": "Model size",
    "seconds": "CPU seconds",
}
HIGHER = ("tpp", "set_tpp", "coverage", "test_auc", "test_concordance")
#: The proper scores. The first that the data define is the one to rank predictions by.
PROPER = (
    *("test_quantile_loss", "test_clean_log_loss", "test_clean_deviance", "test_clean_rmse"),
    *("test_log_loss", "test_deviance", "test_rmse"),
)


def score(sample: Sample, fitted: Any) -> dict[str, Any]:
    """A model, in any form that ``as_model`` takes, and the metrics that the sample defines."""
    model = as_model(fitted, sample)
    row: dict[str, Any] = prediction_scores(sample, model.predictions)
    if model.coef is None:
        return row
    size = sizes(model.coef)
    selected = np.flatnonzero(size)
    row |= {"selected": selected.tolist(), "coef": size[selected].tolist()}
    row |= {"size": len(selected), "null_model": float(len(selected) == 0)}
    if model.intercept is not None and np.ndim(model.intercept) == 0:
        row["intercept"] = float(model.intercept)
    if sample.coef is not None:
        row |= _selection(selected, sample.support, len(size))
        row |= _sets(model, selected, sample.support) | _accuracy(model.coef, sample.coef, sample)
    return row


def _selection(selected: Indices, signals: Indices, p: int) -> dict[str, Any]:
    found = np.isin(signals, selected)
    hits = int(found.sum())
    false, nulls = len(selected) - hits, p - len(signals)
    row: dict[str, Any] = {"found": found.tolist(), "fdp": false / max(len(selected), 1)}
    if nulls:
        row["fpr"] = false / nulls
    if len(signals):
        row |= {"tpp": hits / len(signals), "fnr": (len(signals) - hits) / len(signals)}
    return row | {"selection_error": row.get("fpr", 0.0) + row.get("fnr", 0.0)}


def _sets(model: Model, selected: Indices, signals: Indices) -> dict[str, float]:
    """The same for ``Fit.signals``, whose sets of columns each claim to hold a signal."""
    claimed = None if model.estimate is None else model.estimate.signals
    sets = [{j} for j in selected.tolist()] if claimed is None else list(map(set, claimed))
    true = set(signals.tolist())
    row = {"set_fdp": sum(map(true.isdisjoint, sets)) / max(len(sets), 1)}
    if true:
        row["set_tpp"] = len(true & set().union(*sets)) / len(true)
    return row | ({"set_size": sum(map(len, sets)) / len(sets)} if sets else {})


def _accuracy(coef: Floats, truth: Floats, sample: Sample) -> dict[str, float]:
    if coef.shape != truth.shape:
        return {}
    errors = coef - truth
    if sample.family == "multinomial":  # adding one vector to every class changes nothing
        errors = errors - errors.mean(axis=1, keepdims=True)
    row = {"coef_error": math.sqrt(np.sum(errors**2))}
    if len(sample.support):
        row["signal_mse"] = float(np.mean(errors[sample.support] ** 2))
    return row
