"""The intervals that riata's are held against. Each gives (lower, upper) for every column."""

import warnings
from importlib.util import find_spec

import numpy as np
from scipy.special import expit, stdtrit

HAS_HIDIMSTAT = find_spec("hidimstat") is not None


def naive_refit(sample, selected):
    """Textbook 95% intervals on the selected columns alone. The others are taken to be zero."""
    X, y = np.column_stack([sample.X[:, selected], np.ones(len(sample.y))]), sample.y
    df = max(len(y) - X.shape[1], 1)
    if set(y) == {0, 1}:
        coef = np.zeros(X.shape[1])
        for _ in range(25):
            chance = expit(X @ coef)
            covariance = np.linalg.pinv(X.T * (chance * (1 - chance)) @ X)
            coef += covariance @ X.T @ (y - chance)
    else:
        coef = np.linalg.lstsq(X, y)[0]
        covariance = np.linalg.pinv(X.T @ X) * np.sum((y - X @ coef) ** 2) / df
    margin = stdtrit(df, 0.975) * np.sqrt(np.abs(covariance.diagonal()))
    bounds = np.zeros((2, sample.X.shape[1]))
    bounds[:, selected] = (coef - margin)[:-1], (coef + margin)[:-1]
    return bounds


def desparsified(X, y, documented=False):
    """hidimstat's desparsified lasso for every column.

    Its manual regresses each column on the others at a hundredth of the largest useful penalty.
    Version 0.4.0 does so only if told as here. By default it uses a penalty of 1, which on columns
    of unit variance selects none, so that its intervals take no account of correlation.
    """
    from hidimstat import DesparsifiedLasso

    options = {"preconfigure_model_x_path": None} if documented else {}
    with warnings.catch_warnings(action="ignore"):
        found = DesparsifiedLasso(random_state=0, **options)
        found.fit_importance(X, y)
    return np.array([found.confidence_bound_min_, found.confidence_bound_max_])
