"""Survival responses, and glmnet's functions of the partial likelihood."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from riata.arrays import Floats
from riata.errors import InputError
from riata.model import lookup
from riata.model.protocols import Loss
from riata.r import arguments as check
from riata.r.glmnet.measures import measure_of
from riata.r.inputs import as_survival
from riata.support import checks
from riata.tables.response import as_response
from riata.tables.survival import Survival
from riata.tables.weights import as_weights


def Surv(time: Any, time2: Any = None, event: Any = None) -> Survival:
    """survival's ``Surv(time, event)`` or ``Surv(start, stop, event)``, as the y of a Cox model.

    With a time alone, every row is an event. Index the result to take rows. The fit checks it.

    >>> len(Surv([5, 8, 2], [1, 0, 1])[:2])
    2
    """
    if time2 is not None and event is not None:
        return Survival(_flat(time2), _flat(event), _flat(time))
    status = event if time2 is None else time2
    return Survival(_flat(time), np.ones(len(time)) if status is None else _flat(status))


def stratifySurv(y: Any, strata: Any = None) -> Survival:
    """R's ``stratifySurv``: the response y, with a baseline hazard for each label in ``strata``."""
    return replace(as_survival(y), strata=strata)


def Cindex(pred: Any, y: Any, weights: Any = None) -> Any:
    """R's ``Cindex``: Harrell's chance that, of two rows, the first to have an event has more risk.

    Returns a number, or one for each column of ``pred``.

    >>> Cindex([3.0, 1.0, 2.0], Surv([1, 2, 3], [1, 1, 0]))
    0.6666666666666666
    """
    y, weights = _rows(y, weights)
    return _as_given(measure_of("cox", "C").score(y, _predictions(pred, len(y)), weights), pred)


def coxnet_deviance(
    pred: Any = None,
    y: Any = None,
    x: Any = None,
    offset: Any = None,
    weights: Any = None,
    std_weights: bool = True,
    beta: Any = None,
    cox_ties: str = "breslow",
) -> Any:
    """R's ``coxnet.deviance``: twice the log partial likelihood's distance from its supremum.

    η is ``pred``, or x times ``beta``, or else 0, plus the offset. With ``std_weights`` the weights
    sum to n. Returns a number, or one for each column of ``pred`` or ``beta``.

    >>> round(coxnet_deviance(y=Surv([1, 2], [1, 1])), 4)
    1.3863
    """
    y, weights = _rows(y, weights)
    if pred is None and (x is None) != (beta is None):
        raise InputError("coxnet_deviance needs pred, or both x and beta.")
    if pred is None and x is not None:
        matrix, beta = checks.as_matrix(x), checks.as_floats(beta, "beta")
        if len(beta) != matrix.shape[1]:
            raise InputError(f"beta has {len(beta)} rows, but x has {matrix.shape[1]} columns.")
        pred = matrix @ beta
    eta = _predictions(np.zeros(len(y)) if pred is None else pred, len(y))
    if offset is not None:
        eta = eta + checks.per_row(offset, "offset", len(y), None)
    total = len(y) if std_weights else weights.sum()
    return _as_given(2 * total * _loss(cox_ties).value(y, eta, weights), pred)


def coxgrad(
    eta: Any,
    y: Any,
    w: Any = None,
    std_weights: bool = True,
    diag_hessian: bool = False,
    cox_ties: str = "breslow",
) -> Any:
    """R's ``coxgrad``: the gradient in η of the log partial likelihood.

    With ``std_weights`` the weights sum to 1. With ``diag_hessian`` it returns a pair: the
    gradient and, as in R, the diagonal of the deviance's Hessian, which is −2 times its own.

    >>> coxgrad([0, 0], Surv([1, 2], [1, 1]))
    array([ 0.25, -0.25])
    """
    y, weights = _rows(y, w)
    eta, total = checks.per_row(eta, "eta", len(y), None), 1.0 if std_weights else weights.sum()
    score, curvature = _loss(cox_ties).derivatives(y, eta, weights)
    return (-total * score, 2 * total * curvature) if diag_hessian else -total * score


def _flat(column: Any) -> Any:
    return column.ravel() if isinstance(column, np.ndarray) else column


def _loss(ties: str) -> Loss:
    efron = check.choice("cox_ties", ties, ["breslow", "efron"]) == "efron"
    return lookup.loss("cox", efron=efron)


def _rows(y: Any, weights: Any) -> tuple[Floats, Floats]:
    """y as the loss reads it, and the weights."""
    if isinstance(y, np.ndarray) and y.shape[1:] == (4,):
        _loss("breslow").check_response(values := y)
    else:
        values = as_response(as_survival(y)).values
    count = len(values)
    return values, np.ones(count) if weights is None else as_weights(weights, count, None)


def _predictions(pred: Any, count: int) -> Floats:
    """(K, rows), from a vector or from a column for each model."""
    values = np.asarray(checks.as_floats(pred, "pred"), float)
    if values.ndim not in (1, 2) or len(values) != count or not np.isfinite(values).all():
        raise InputError(f"pred must hold a finite number for each of the {count} rows of y.")
    return values.reshape(count, -1).T


def _as_given(scores: Floats, pred: Any) -> Any:
    return scores if np.ndim(pred) > 1 else float(scores[0])
