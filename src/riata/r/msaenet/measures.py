"""How well an msaenet fit selects and predicts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from riata.arrays import Floats, Indices
from riata.errors import InputError
from riata.r import arguments as check
from riata.support.checks import per_row, row_labels

if TYPE_CHECKING:
    from riata.r.msaenet.fit import MsaenetFit


def msaenet_nzv(fit: MsaenetFit) -> Indices:
    """The positions of the selected variables."""
    return np.flatnonzero(fit.beta)


def msaenet_nzv_all(fit: MsaenetFit) -> list[Indices]:
    """The positions of the variables that each stage keeps."""
    return [np.flatnonzero(beta) for beta in fit.beta_list]


def msaenet_tp(fit: MsaenetFit, true_idx: Any) -> int:
    """How many of the true positions are selected."""
    return int(np.count_nonzero(fit.beta[_truth(fit, true_idx)]))


def msaenet_fp(fit: MsaenetFit, true_idx: Any) -> int:
    """How many other positions are selected."""
    return len(msaenet_nzv(fit)) - msaenet_tp(fit, true_idx)


def msaenet_fn(fit: MsaenetFit, true_idx: Any) -> int:
    """How many of the true positions are missed."""
    return len(_truth(fit, true_idx)) - msaenet_tp(fit, true_idx)


def msaenet_mse(yreal: Any, ypred: Any) -> float:
    """The mean squared error.

    >>> msaenet_mse([1, 2], [1, 4])
    2.0
    """
    return float(np.mean(np.subtract(*_paired(yreal, ypred)) ** 2))


def msaenet_rmse(yreal: Any, ypred: Any) -> float:
    """The root of the mean squared error."""
    return msaenet_mse(yreal, ypred) ** 0.5


def msaenet_mae(yreal: Any, ypred: Any) -> float:
    """The mean absolute error."""
    return float(np.mean(np.abs(np.subtract(*_paired(yreal, ypred)))))


def msaenet_rmsle(yreal: Any, ypred: Any) -> float:
    """The root mean squared error of log(1 + y). Raises ``InputError`` for a value up to −1."""
    pair = np.array(_paired(yreal, ypred))
    if pair.min() <= -1:
        raise InputError("yreal and ypred must be above -1, since log(1 + y) is taken.")
    return msaenet_rmse(*np.log1p(pair))


def _truth(fit: MsaenetFit, true_idx: Any) -> Indices:
    return np.unique(check.positions("true_idx", true_idx, len(fit.beta)))


def _paired(yreal: Any, ypred: Any) -> tuple[Floats, Floats]:
    count, rows = len(check.vector("yreal", yreal)), row_labels(yreal)
    return per_row(yreal, "yreal", count), per_row(ypred, "ypred", count, rows)
