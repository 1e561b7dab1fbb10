"""How one fit is scored."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from riata.errors import ConvergenceError

if TYPE_CHECKING:
    from riata.model.estimate import Estimate
    from riata.study.scenario import Sample

TRIM = 0.2
#: Every metric and its title. Lower is better for all but ``tpp``.
METRICS = {
    "selection_error": "FPR + FNR",
    "fpr": "False positive rate",
    "fnr": "False negative rate",
    "fdp": "False discovery proportion",
    "tpp": "True positive proportion",
    "coef_error": "Coefficient error",
    "signal_mse": "MSE of the signals",
    "test_rmse": "Test RMSE",
    "test_trimmed_rmse": "Trimmed test RMSE",
    "null_model": "Null-model rate",
    "size": "Model size",
    "seconds": "CPU seconds",
}


def score(sample: Sample, estimate: Estimate) -> dict[str, Any]:
    """The model and those of its metrics that the sample defines."""
    coef = np.asarray(estimate.coef, dtype=float)
    if coef.shape != sample.X.shape[1:] or not np.isfinite(coef.sum() + estimate.intercept):
        raise ConvergenceError("The method did not give one finite coefficient for each column.")
    selected = np.flatnonzero(coef)
    row: dict[str, Any] = {
        "selected": selected.tolist(),
        "coef": coef[selected].tolist(),
        "intercept": float(estimate.intercept),
        "size": len(selected),
        "null_model": float(len(selected) == 0),
    }
    if sample.X_test is not None and sample.y_test is not None and len(sample.y_test):
        eta = estimate.intercept + sample.X_test[:, selected] @ coef[selected]
        squares = np.sort((sample.y_test - estimate.problem.loss.mean(eta)) ** 2)
        row["test_rmse"] = math.sqrt(squares.mean())
        row["test_trimmed_rmse"] = math.sqrt(squares[: len(squares) - trimmed(len(squares))].mean())
    if sample.coef is not None:
        errors, signals = coef - sample.coef, sample.support
        found = coef[signals] != 0
        hits = int(found.sum())
        false, nulls = len(selected) - hits, len(coef) - len(signals)
        row |= {"found": found.tolist(), "coef_error": math.sqrt(errors @ errors)}
        row["fdp"] = false / max(len(selected), 1)
        if nulls:
            row["fpr"] = false / nulls
        if len(signals):
            row |= {"tpp": hits / len(signals), "fnr": (len(signals) - hits) / len(signals)}
            row["signal_mse"] = float(np.mean(errors[signals] ** 2))
        row["selection_error"] = row.get("fpr", 0.0) + row.get("fnr", 0.0)
    return row


def trimmed(count: int) -> int:
    """How many of so many values trimming drops from one end."""
    return int(TRIM * count + 1e-9)
