"""Other packages' ways to do a job, in R and in Python, and how they are timed."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from scipy import sparse

from parity import rsession
from parity.benchmarks.clock import race
from parity.benchmarks.inputs import dense

#: The seconds, and the models in the units of the data: intercepts in the first row.
Lap = tuple[float, np.ndarray | None]


@dataclass(frozen=True)
class InR:
    """R code, of x, y and lambdas. ``models`` is code that reads the models of its ``fit``."""

    name: str
    code: str
    takes_sparse: bool = False
    models: str = "coef(fit)"

    def installed(self) -> bool:
        return bool(rsession.version(self.code.partition("::")[0]))

    def warm_up(self, x: Any, y: np.ndarray, lambdas: np.ndarray) -> None:
        self._prepare(x, y, lambdas)()

    def time(self, x: Any, y: np.ndarray, lambdas: np.ndarray, limit: float, read: bool) -> Lap:
        self._prepare(x, y, lambdas)
        seconds, values = rsession.race(limit, f"list(models = {self.models if read else 0})")
        return seconds, values["models"].reshape(x.shape[1] + 1, -1) if read else None

    def _prepare(self, x: Any, y: np.ndarray, lambdas: np.ndarray) -> Callable[[], float]:
        inputs = {"x": x if self.takes_sparse else dense(x), "y": y, "lambdas": lambdas}
        return rsession.prepare(f"set.seed(1); fit <- {self.code}", inputs)


@dataclass(frozen=True)
class InPython:
    """A function of x, y and λs. A path returns the last two arguments of ``in_data_units``."""

    name: str
    module: str
    solve: Callable[..., Any]
    takes_sparse: bool = True

    def installed(self) -> bool:
        return find_spec(self.module) is not None

    def warm_up(self, x: Any, y: np.ndarray, lambdas: np.ndarray) -> None:
        with warnings.catch_warnings(action="ignore"):
            self.solve(x if self.takes_sparse else dense(x), y, lambdas)

    def time(self, x: Any, y: np.ndarray, lambdas: np.ndarray, limit: float, read: bool) -> Lap:
        x = x if self.takes_sparse else dense(x)

        with warnings.catch_warnings(action="ignore"):
            work = partial(self.solve, x, y, lambdas)
            return race(work, limit, lambda result: in_data_units(x, *result) if read else None)


def in_data_units(x: Any, slopes: Any, intercepts: Any) -> np.ndarray:
    """The models that were fitted to ``standardised(x)``, with intercepts in the first row."""
    mean, scale = moments(x)
    coef = dense(slopes) / scale[:, None]
    return np.vstack([intercepts - (0 * mean if sparse.issparse(x) else mean) @ coef, coef])


def moments(x: Any) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the standard deviation of each column. A constant one gets 1."""
    mean = np.asarray(x.mean(axis=0)).ravel()
    squares = x.power(2).sum(axis=0) if sparse.issparse(x) else np.einsum("ij,ij->j", x, x)
    variance = np.asarray(squares).ravel() / x.shape[0] - mean**2
    return mean, np.sqrt(np.where(variance > 0, variance, 1))


def standardised(x: Any) -> Any:
    """What a peer that does not standardise needs first. A sparse X is only scaled."""
    mean, scale = moments(x)
    if sparse.issparse(x):
        return x @ sparse.diags(1 / scale, format="csc")
    z = x - mean
    z /= scale
    return z


def _centred_path(path: Callable[..., Any], x: Any, y: np.ndarray, **options: Any) -> Any:
    """A path function that has no intercept, but centres a sparse X if told its means."""
    z, mean = standardised(x), np.zeros(x.shape[1])
    if sparse.issparse(z):
        mean = moments(z)[0]
        options |= {"X_offset": mean, "X_scale": np.ones(len(mean))}
    slopes = path(z, y - y.mean(), **options)[1]
    return slopes, y.mean() - (mean @ slopes if mean.any() else 0)


def scikit_learn(x: Any, y: np.ndarray, lambdas: np.ndarray, alpha: float = 1.0) -> Any:
    from sklearn.linear_model import enet_path

    options = {"copy_X": False, "precompute": False if sparse.issparse(x) else "auto"}
    return _centred_path(enet_path, x, y, alphas=lambdas, l1_ratio=alpha, **options)


def scikit_learn_ridge(x: np.ndarray, y: np.ndarray, lambdas: np.ndarray) -> Any:
    """One decomposition serves all the λs if each has its own copy of y."""
    from sklearn.linear_model import ridge_regression

    copies = np.broadcast_to((y - y.mean())[:, None], (len(y), len(lambdas)))
    return ridge_regression(standardised(x), copies, len(y) * lambdas, solver="svd").T, y.mean()


def scikit_learn_lad(x: Any, y: np.ndarray, lambdas: np.ndarray) -> Any:
    from sklearn.linear_model import QuantileRegressor

    fit = QuantileRegressor(alpha=lambdas.item()).fit(standardised(x), y)
    return fit.coef_[:, None], fit.intercept_


def scikit_learn_cv(x: Any, y: np.ndarray, lambdas: np.ndarray) -> Any:
    from sklearn.linear_model import LassoCV

    return LassoCV(alphas=lambdas, cv=10).fit(standardised(x), y)


def celer(x: Any, y: np.ndarray, lambdas: np.ndarray, alpha: float = 1.0) -> Any:
    from celer import celer_path

    return _centred_path(celer_path, x, y, pb="lasso", alphas=lambdas, l1_ratio=alpha)


def celer_cv(x: Any, y: np.ndarray, lambdas: np.ndarray) -> Any:
    """celer's own LassoCV cannot be built with scikit-learn 1.9, so this folds its path."""
    errors = np.zeros(len(lambdas))
    for out in np.arange(len(y)) % 10 == np.arange(10)[:, None]:
        models = in_data_units(x[~out], *celer(x[~out], y[~out], lambdas))
        errors += np.sum((y[out, None] - models[0] - x[out] @ models[1:]) ** 2, axis=0)
    return celer(x, y, lambdas[[errors.argmin()]])


def _adelie_problem(x: Any, y: np.ndarray, family: str) -> tuple[Any, Any]:
    import adelie as ad

    matrix = ad.matrix.sparse(x) if sparse.issparse(x) else ad.matrix.dense(x)
    return ad.matrix.standardize(matrix), getattr(ad.glm, family)(y)


def adelie(
    x: Any, y: np.ndarray, lambdas: np.ndarray, alpha: float = 1.0, family: str = "gaussian"
) -> Any:
    from adelie import grpnet

    options = {"alpha": alpha, "lmda_path": lambdas, "early_exit": False, "progress_bar": False}
    fit = grpnet(*_adelie_problem(x, y, family), **options)
    shift = fit.betas @ np.divide(*moments(x)) if sparse.issparse(x) else 0
    return fit.betas.T, fit.intercepts - shift


def adelie_cv(x: Any, y: np.ndarray, lambdas: np.ndarray) -> Any:
    from adelie import cv_grpnet

    problem, ratio = _adelie_problem(x, y, "gaussian"), lambdas[-1] / lambdas[0]
    tuned = cv_grpnet(*problem, min_ratio=ratio, n_folds=10, seed=1, progress_bar=False)
    return tuned.fit(*problem, progress_bar=False)


def glum(
    x: Any, y: np.ndarray, lambdas: np.ndarray, alpha: float = 1.0, family: str = "gaussian"
) -> Any:
    from glum import GeneralizedLinearRegressor

    options = {"alpha": list(lambdas), "l1_ratio": alpha, "family": family, "alpha_search": True}
    fit = GeneralizedLinearRegressor(**options).fit(standardised(x), y)
    return fit.coef_path_.T, fit.intercept_path_


def _skglm_parts(loss: tuple, penalty: tuple) -> tuple[Any, Any, Any]:
    """Each part is a class's name and its arguments."""
    from skglm import datafits, penalties, solvers

    datafit = getattr(datafits, loss[0])(*loss[1:])
    return datafit, getattr(penalties, penalty[0])(1.0, *penalty[1:]), solvers.AndersonCD()


def skglm(
    x: Any,
    y: np.ndarray,
    lambdas: np.ndarray,
    loss: tuple = ("Quadratic",),
    penalty: tuple = ("L1",),
) -> Any:
    *parts, solver = _skglm_parts(loss, penalty)
    models = solver.path(standardised(x), y, *parts, lambdas)[1]
    return models[:-1], models[-1]


def skglm_cv(x: Any, y: np.ndarray, lambdas: np.ndarray, loss: tuple) -> Any:
    from skglm.cv import GeneralizedLinearEstimatorCV

    search = GeneralizedLinearEstimatorCV(*_skglm_parts(loss, ("L1",)), lambdas, cv=10)
    return search.fit(standardised(x), y)
