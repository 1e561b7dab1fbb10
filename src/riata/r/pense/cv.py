"""pense_cv and adapense_cv, and the object they return."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from riata import tuning
from riata.arrays import Floats
from riata.errors import ConvergenceError, InputError
from riata.model.path import Path
from riata.model.problem import Problem
from riata.r import arguments as check
from riata.r import grids
from riata.r.pense.fit import fitted, objective
from riata.r.pense.result import PenseFit
from riata.r.pense.scales import tau_size
from riata.r.printing import coefficient_table
from riata.r.random import stream
from riata.support.parallel import using_threads

METRICS: dict[str, Callable[[Floats], Any]] = {
    "tau_size": tau_size,
    "mape": lambda errors: np.median(np.abs(errors)),
    "rmspe": lambda errors: np.sqrt(np.mean(errors**2)),
}
MOST_REPEATS = 1000


def pense_cv(
    x: Any,
    y: Any,
    *,
    alpha: Any,
    cv_k: int,
    cv_repl: int = 1,
    cv_metric: Any = "tau_size",
    fit_all: Any = True,
    fold_starts: str = "full",
    **arguments: Any,
) -> PenseCvFit:
    """R's ``pense_cv``: ``cv_repl`` rounds of ``cv_k`` folds. Other arguments are ``pense``'s.

    Each round pools its held-out errors into ``cv_metric``: "tau_size", "mape", "rmspe", or a
    function of the errors, or of the predictions and y. A fold descends from a few starts and the
    models of all rows; with ``fold_starts`` "enpy" it searches anew, and with "both" it does both.
    Every λ is fitted, whatever ``fit_all`` says. Returns a ``PenseCvFit``, and raises
    ``InputError`` for bad input.

    >>> from riata import r
    >>> x = r.rnorm(150).reshape(50, 3)
    >>> pense_cv(x, x[:, 0] + r.rt(50, 2), alpha=0.5, cv_k=3, nlambda=5).coef().shape
    (4,)
    """
    name, metric = _metric(cv_metric)
    starts = check.choice("fold_starts", fold_starts, ["full", "enpy", "both"])
    repeats = check.count("cv_repl", cv_repl, 1, MOST_REPEATS)
    with using_threads():
        fit, setup = fitted(x, y, alpha, arguments)
        data, n = setup.problem.data, len(fit.y)
        count = check.count("cv_k", cv_k, 2, n // 2)
        with stream.seeded(int(stream.sample(2**31 - 1, 1)[0]) + 1) as draws:  # as R does
            rounds = [
                tuning.Folds.of(data.weights, draws.sample(n) % count) for _ in range(repeats)
            ]
        scores = np.empty((repeats, len(fit.alpha), len(fit.lambda_[0])))
        for by_alpha, folds in zip(scores, rounds, strict=True):
            training, order = list(map(setup.on, folds.weights)), np.argsort(folds.rows)
            for row, each, path in zip(by_alpha, fit.alpha.tolist(), fit.paths, strict=True):
                solve = partial(_fold_path, training, each, path, starts)
                etas: Any = tuning.predict_folds(solve, len(row), data, folds).eta
                row[:] = [metric(eta[order], data.y) for eta in etas]
    spread = scores.std(axis=0, ddof=1) if repeats > 1 else np.zeros(scores.shape[1:])
    return PenseCvFit(fit, name, repeats, scores.mean(axis=0), spread)


def adapense_cv(
    x: Any, y: Any, alpha: Any, alpha_preliminary: float = 0, exponent: float = 1, **arguments: Any
) -> PenseCvFit:
    """R's ``adapense_cv``: ``pense_cv`` with the loadings |β|^−exponent of a first ``pense_cv``.

    That one has ``alpha_preliminary``, and is kept as ``preliminary``.
    """
    check.refuse("adapense_cv", arguments.keys() & {"penalty_loadings"})
    exponent = check.number("exponent", exponent, ends="(]")
    first = pense_cv(x, y, alpha=alpha_preliminary, **arguments)
    if not (size := np.abs(first.coef()[1:])).any():
        return replace(first, preliminary=first, exponent=exponent)
    with np.errstate(divide="ignore"):
        loadings = size**-exponent
    second = pense_cv(x, y, alpha=alpha, penalty_loadings=loadings, **arguments)
    return replace(second, preliminary=first, exponent=exponent)


def _metric(given: Any) -> tuple[str, Callable[[Floats, Floats], Any]]:
    """A metric's name, and the metric as a function of the predictions and y."""
    if callable(given) and len(inspect.signature(given).parameters) > 1:
        return "user_fun", given
    name = "user_fun" if callable(given) else check.choice("cv_metric", given, METRICS)
    return name, lambda eta, y: METRICS.get(name, given)(eta - y)


def _fold_path(training: list[Problem], alpha: float, whole: Path, starts: str, fold: int) -> Path:
    """At each λ, the better of the fold's own model and the descent from that of all rows.

    The descent alone would stay near a model that has seen the held-out rows, and flatter small λs.
    """
    problem, count = training[fold].replace(penalty=grids.elastic_net(alpha)), len(whole.lambdas)
    own = (problem if starts == "full" else problem.replace(start=None)).path(whole.lambdas)
    if starts == "enpy":
        return own
    solver, points = problem.solver(), []
    for k in range(count):
        try:
            solver.restart(whole.intercept[k], whole.coef_at(k))
            points.append(solver.solve(whole.lambdas[k : k + 1]))
        except ConvergenceError:  # at a cusp of the scale, which the loss's own path rounds off
            points.append(own.take(slice(k, k + 1)))
    both = Path.join([own, *points])
    better = objective(problem, alpha, both).reshape(2, count).argmin(axis=0)
    return both.take(better * count + np.arange(count))


@dataclass(frozen=True, repr=False, eq=False)
class PenseCvFit:
    """Cross-validated PENSE paths. The fields of ``fit`` are attributes too."""

    fit: PenseFit
    cv_measure: str
    cv_repl: int
    #: The metric's mean and deviation over the rounds, with a row for each α.
    cvavg: Floats
    cvse: Floats
    preliminary: PenseCvFit | None = None
    exponent: float | None = None

    def __getattr__(self, name: str) -> Any:
        if name not in ("alpha", "lambda_", "bdp", "estimates"):
            raise AttributeError(f"A pense_cv fit has no field {name!r}.")
        return getattr(self.fit, name)

    @property
    def cvres(self) -> Any:
        """A data frame of lambda, alpha, cvavg and cvse."""
        import pandas as pd

        alphas = self.fit.alpha.repeat(self.cvavg.shape[1])
        columns = {"lambda": self.lambda_, "alpha": alphas, "cvavg": self.cvavg, "cvse": self.cvse}
        return pd.DataFrame({name: np.ravel(values) for name, values in columns.items()})

    def coef(self, lambda_: Any = "min", alpha: float | None = None, se_mult: float = 1) -> Floats:
        """The intercept, then the coefficients, at "min", "se", such as "2-se", or a given λ."""
        return self.fit.coef(*self._chosen(lambda_, alpha, se_mult))

    def predict(
        self,
        newdata: Any = None,
        lambda_: Any = "min",
        alpha: float | None = None,
        se_mult: float = 1,
    ) -> Floats:
        """Predictions for new rows, or without any for the training rows."""
        return self.fit.predict(newdata, *self._chosen(lambda_, alpha, se_mult))

    def residuals(
        self, lambda_: Any = "min", alpha: float | None = None, se_mult: float = 1
    ) -> Floats:
        """y less the fitted values."""
        return self.fit.residuals(*self._chosen(lambda_, alpha, se_mult))

    def plot(
        self,
        ax: Any = None,
        what: str = "cv",
        alpha: float | None = None,
        se_mult: float = 1,
        **graphical: Any,
    ) -> Any:
        """Draw the metric ("cv") or the "coef.path" against log λ, by default for the best α."""
        from riata.r import plots

        alpha = self._chosen("min", alpha, se_mult)[1]
        if check.choice("what", what, ["cv", "coef.path"]) != "cv":
            return self.fit.plot(ax, alpha, **graphical)
        row = self.fit.position(alpha)
        score, margin = self.cvavg[row], se_mult * self.cvse[row]
        axis, band = plots.lambda_axis(self.lambda_[row]), (score - margin, score + margin)
        marked = [self._point(row, multiple) for multiple in (0, se_mult)]
        return plots.curve(ax, axis, self.cv_measure, score, band, graphical, marked=marked)

    def summary(self, lambda_: Any = "min", alpha: float | None = None, se_mult: float = 1) -> str:
        """The chosen λ and α, and the non-zero coefficients."""
        level, alpha = self._chosen(lambda_, alpha, se_mult)
        title = f"PENSE, tuned by {self.cv_measure}: Lambda {level:.4g}, alpha {alpha:g}"
        return coefficient_table(title, self.fit.coef(level, alpha), self.fit.paths[0].columns)

    def _point(self, row: int, multiple: float) -> int:
        """The start of the unbroken run, up to the minimum, within so many standard errors."""
        score = self.cvavg[row]
        best = int(score.argmin())
        outside = np.flatnonzero(score[:best] > score[best] + multiple * self.cvse[row, best])
        return int(outside.max(initial=-1)) + 1

    def _chosen(self, lambda_: Any, alpha: float | None, se_mult: float) -> tuple[Any, Any]:
        """The λ and α of a rule. Among several αs, that whose choice scores best."""
        if not isinstance(lambda_, str):
            return lambda_, self.fit.alpha[self.fit.position(alpha)]
        if not (rule := re.fullmatch(r"min|(?:(\d+\.?\d*)-)?se", lambda_)):
            raise InputError(f"lambda_ must be a number, 'min', 'se' or '2-se', not {lambda_!r}.")
        multiple = 0 if lambda_ == "min" else check.number("se_mult", float(rule[1] or se_mult))
        rows = range(len(self.cvavg)) if alpha is None else [self.fit.position(alpha)]
        row, k = min(((row, self._point(row, multiple)) for row in rows), key=self.cvavg.item)
        return self.lambda_[row][k], self.fit.alpha[row]

    def __repr__(self) -> str:
        return self.summary()


def prediction_performance(
    *fits: PenseCvFit, lambda_: str = "min", se_mult: float = 1, **named: PenseCvFit
) -> Any:
    """R's ``prediction_performance``: a data frame of each fit and α at a rule's λ, best first.

    A fit is named by its keyword, or else by its position.
    """
    import pandas as pd

    rows = []
    for name, fit in [*enumerate(fits), *named.items()]:
        if not isinstance(fit, PenseCvFit):
            raise InputError(f"Fit {name!r} does not come from pense_cv or adapense_cv.")
        for row, alpha in enumerate(fit.alpha):
            level = fit._chosen(lambda_, alpha, se_mult)[0]
            k = np.abs(fit.lambda_[row] - level).argmin()
            score = fit.cvavg[row, k], fit.cvse[row, k], fit.fit.paths[row].sizes[k]
            rows.append((name, *score, level, alpha, fit.exponent))
    columns = ["name", "cvavg", "cvse", "model_size", "lambda", "alpha", "exponent"]
    return pd.DataFrame(rows, columns=columns).sort_values("cvavg", ignore_index=True)
