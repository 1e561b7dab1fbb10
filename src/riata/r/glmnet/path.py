"""glmnet's objective, grid and early stop, in the engine's terms.

With weights v that sum to 1, factors w that sum to p and 1/n deviations s, glmnet minimises

    Σ vᵢ·deviance(yᵢ, ηᵢ)/2 + λ·Σ wⱼ[α|sⱼβⱼ| + (1 − α)(sⱼβⱼ)²/(2·s_y)],

where s_y is the deviation of y for the gaussian family, and 1 for the others. That is the engine's
elastic net at λ·s_y, with the scales s/s_y.
"""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from riata.arrays import Floats, Indices
from riata.errors import ConvergenceError, InputError
from riata.model import lookup
from riata.model.data import Data
from riata.model.path import Path
from riata.model.problem import Problem
from riata.model.protocols import Penalty
from riata.model.solving.solver import Solver
from riata.r import folds, grids
from riata.r.glmnet.measures import LOSSES

#: The automatic grid starts as if α were at least this.
SMALLEST_ALPHA = 1e-3


@dataclass(frozen=True)
class Sample:
    """The whole data or a training set, with what glmnet works out afresh for each."""

    problem: Problem
    family: str
    standardize: bool
    rows: int
    #: s_y, by which the problem's scales are already divided.
    y_scale: float
    #: The mean loss of the intercept and offset alone.
    null_loss: float

    @classmethod
    def of(cls, data: Data, family: str, standardize: bool = True) -> Self:
        """The sample of all rows."""
        problem = Problem.of(data, lookup.loss(LOSSES[family]), lookup.penalty("lasso"))
        return cls._measured(problem, family, standardize, len(data.y))

    def without(self, rows: Indices) -> Self:
        """The training set of a fold."""
        problem = self.problem.with_data(weights=folds.without(self.problem.data.weights, rows))
        return self._measured(problem, self.family, self.standardize, self.rows - len(rows))

    @classmethod
    def _measured(cls, problem: Problem, family: str, standardize: bool, rows: int) -> Self:
        data = problem.data
        design = problem.design
        known = data.intercept and data.weights is design.weights
        scales = design.scale if known else design.deviations(data.weights)
        if not standardize:
            scales = np.sign(scales) if data.intercept else np.ones(len(scales))
        y_scale = 1.0
        if family == "gaussian":
            null_loss = _variance(data) / 2
            y_scale = (2 * null_loss) ** 0.5 or 1.0
        else:
            if family == "binomial":
                _check_classes(data.y[data.weights > 0])
            null_loss = _null_loss(problem)
        problem = problem.replace(scales=scales / y_scale)
        return cls(problem, family, standardize, rows, y_scale, null_loss)

    def explained(self, path: Path) -> Floats:
        """The share of the null deviance that each model explains."""
        return (1 - path.loss / (self.null_loss or 1.0)) * path.values.any(axis=1)


def _check_classes(y: Floats) -> None:
    if not 2 <= np.count_nonzero(y) <= len(y) - 2:
        raise InputError("Each class of y needs at least 2 rows, in every training set too.")


def _null_loss(problem: Problem) -> float:
    """A likelihood's mean loss without any column. With no offset, the mean of y gives its fit."""
    data, loss = problem.data, problem.loss
    if data.offset is None:
        eta = loss.start(data.y, data.weights) * data.intercept
        if abs(eta) < 10:  # a start is held away from infinity
            return float(loss.value(data.y, np.full((1, len(data.y)), eta), data.weights)[0])
    empty = problem.with_data(factors=np.full(len(data.factors), np.inf))
    return float(empty.solver().solve(grids.NULL).loss[0])


def _variance(data: Data) -> float:
    y = data.response
    shares = data.weights / data.weights.sum()
    if data.intercept:
        y = y - y[shares.argmax()]  # so that a constant gives exactly 0
        y -= shares @ y
    return float(shares @ y**2)


class Stops(NamedTuple):
    """When a path ends early. The names and defaults are those of glmnet.control."""

    fdev: float = 1e-5
    devmax: float = 0.999
    mnlam: int = 5
    dfmax: int | None = None
    pmax: int | None = None


@dataclass(frozen=True)
class Net:
    """The settings of a glmnet path."""

    alpha: float
    #: The number of columns that sets the default ``ratio``, dropped ones included.
    p: int
    nlambda: int = 100
    ratio: float | None = None
    #: A descending grid to use in place of the automatic one.
    lambdas: Floats | None = None
    stops: Stops = field(default_factory=Stops)

    def path(self, sample: Sample, read_down_to: float | None = None) -> Path:
        """The solutions, labelled with glmnet's λ. A fold says how far down it will be read."""
        solver = sample.problem.replace(penalty=self._penalty).solver()
        lambdas = self.lambdas
        if lambdas is None:
            ratio = self.ratio or (0.01 if sample.rows < self.p else 1e-4)
            first = grids.null_gradient(solver, self.alpha) / max(self.alpha, SMALLEST_ALPHA)
            lambdas = grids.geometric(first / sample.y_scale, ratio, self.nlambda)
            if read_down_to is not None:
                lambdas = lambdas[: np.count_nonzero(lambdas > read_down_to) + 1]
        targets = lambdas * sample.y_scale
        if self.lambdas is None and read_down_to is not None and self.alpha < SMALLEST_ALPHA:
            targets[0] = np.inf  # a fold's first point also stands for every larger λ
        if self.lambdas is None:
            path = self._until_stop(solver, sample, targets)
        else:
            path = _unless_separated(sample, solver.solve(targets, max_size=self.stops.dfmax))
        path = self._within_pmax(path)
        return replace(path, lambdas=lambdas[: len(path.lambdas)])

    @cached_property
    def _penalty(self) -> Penalty:
        return grids.elastic_net(self.alpha)

    def fold_path(self, sample: Sample, lambdas: Floats) -> Path:
        """A training set's own path, read at the λs of the whole data."""
        return grids.interpolate(self.path(sample, read_down_to=lambdas[-1]), lambdas)

    def _until_stop(self, solver: Solver, sample: Sample, targets: Floats) -> Path:
        # Points past the stop are cheap, unless the fit nears separation or interpolation.
        cheap = sample.family == "gaussian" and (sample.rows > self.p or self.ratio is None)
        dfmax = self.stops.dfmax
        path = solver.solve(targets[: len(targets) if cheap else 32], max_size=dfmax)
        while (end := self._end(sample, path)) is None and len(path.lambdas) < len(targets):
            step = self._steps_to_end(sample, path)
            more = solver.solve(targets[len(path.lambdas) :][:step], max_size=dfmax)
            path = Path.join([path, more])
        return path if end is None else path.take(slice(end))

    def _steps_to_end(self, sample: Sample, path: Path) -> int:
        """A guess, from the rate at which the gains in deviance are dying away."""
        before, now = -np.diff(path.loss[-9:])[[0, -1]] / (sample.null_loss or 1.0)
        if not before > now > self.stops.fdev > 0:
            return 16
        return int(np.clip(7 * np.log(now / self.stops.fdev) / np.log(before / now), 4, 24))

    def _end(self, sample: Sample, path: Path) -> int | None:
        """The length of the path, if one of its points so far ends it."""
        fdev, devmax, mnlam, dfmax, _ = self.stops
        family, explained = sample.family, sample.explained(path)
        ends = explained > devmax
        if dfmax is not None:
            ends |= path.sizes > dfmax
        if fdev:
            lag = max(mnlam - 1, 1) if family == "poisson" else 1
            now = explained[lag:]
            least = (
                fdev if family == "binomial" else (10 if family == "poisson" else 1) * fdev * now
            )
            ends[lag:] |= now - explained[:-lag] < least
        ends[: mnlam - 1] = False
        return int(ends.argmax()) + 1 if ends.any() else None

    def _within_pmax(self, path: Path) -> Path:
        pmax = self.stops.pmax
        if pmax is None or len(path.support) <= pmax:
            return path
        ever_active = np.logical_or.accumulate(path.values != 0).sum(axis=1)
        kept = np.count_nonzero(ever_active <= pmax)
        if not kept:
            raise InputError(f"The first model already has more than pmax={pmax} variables.")
        if kept < len(ever_active):
            warnings.warn(f"More than pmax={pmax} variables; the path ends early.", stacklevel=2)
        return path.take(slice(kept))


def refitted(sample: Sample, path: Path) -> Path:
    """Each model's variables fitted without a penalty.

    A model of more than n − 3 variables, or one that separates the classes, borrows the refit
    before it.
    """
    values, intercept, loss = path.values.copy(), path.intercept.copy(), path.loss.copy()
    first_with: dict[bytes, int] = {}
    for k, active in enumerate(path.values != 0):
        source = first_with.setdefault(active.tobytes(), k)
        if source == k and active.any():
            columns = path.support[active]
            refit = _unpenalised(sample, columns) if len(columns) <= sample.rows - 3 else None
            if refit is None:
                source = max(k - 1, 0)
            else:
                values[k, active] = refit.coef_at(0)
                intercept[k], loss[k] = refit.intercept[0], refit.loss[0]
        values[k], intercept[k], loss[k] = values[source], intercept[source], loss[source]
    return replace(path, values=values, intercept=intercept, loss=loss)


def _unpenalised(sample: Sample, columns: Indices) -> Path | None:
    problem = sample.problem
    small = Problem.of(problem.data.take(columns), problem.loss, problem.penalty)
    try:
        path = small.replace(scales=problem.scales[columns]).solver().solve(np.zeros(1))
        return _unless_separated(sample, path)
    except ConvergenceError as error:
        warnings.warn(f"{error} The relaxed fit before it is used instead.", stacklevel=2)
        return None


def _unless_separated(sample: Sample, path: Path) -> Path:
    """Separation drives the gradient to zero too, but not at any finite coefficients."""
    if sample.family == "binomial" and path.lambdas[-1] == 0 and path.loss[-1] < 1e-8:
        raise ConvergenceError("The variables separate the classes, so lambda = 0 has no solution.")
    return path


def blend(path: Path, refit: Path | None, gamma: float) -> Path:
    """γ times the penalised models plus 1 − γ times their refits. As in R, γ is at least 1e-5."""
    if refit is None or gamma == 1:
        return path
    share = 1 - max(gamma, 1e-5)
    return replace(
        path,
        intercept=path.intercept + share * (refit.intercept - path.intercept),
        values=path.values + share * (refit.values - path.values),
    )
