"""The rows of one fit, with what glmnet works out afresh for each training set.

With weights v that sum to 1, factors w that sum to p and 1/n deviations s, glmnet minimises

    Σ vᵢ·deviance(yᵢ, ηᵢ)/2 + λ·Σ wⱼ[α|sⱼβⱼ| + (1 − α)(sⱼβⱼ)²/(2·s_y)],

where s_y is the deviation of y for the family "gaussian", and 1 for the others. That is the
engine's elastic net at λ·s_y, with the scales s/s_y. If a column's K coefficients are grouped, |βⱼ|
is their norm, and the engine's λ is smaller by √K.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from riata.arrays import Floats, Indices
from riata.errors import InputError
from riata.model import lookup
from riata.model.data import Data, by_output
from riata.model.folds import Folds
from riata.model.path import Path
from riata.model.problem import Problem
from riata.r.glmnet.families import Family, family_of
from riata.r.grids import NULL


@dataclass(frozen=True)
class Sample:
    """The whole data or a training set."""

    problem: Problem
    model: Family
    standardize: bool
    rows: int
    #: s_y, by which the problem's scales are already divided.
    y_scale: float
    #: The mean loss of the intercept and offset alone.
    null_loss: float
    #: The user's data. The problem's has each response divided by its entry of ``spreads``.
    data: Data
    spreads: Floats | None = None

    @classmethod
    def of(
        cls, data: Data, family: str | Family, standardize: bool = True, responses: bool = False
    ) -> Self:
        """The sample of all rows. Several ``responses`` may be standardised too."""
        model = family_of(family)
        problem = Problem.of(data, model.loss, lookup.penalty("lasso"))
        return cls._measured(problem, model, standardize, len(data.y), responses)

    @classmethod
    def _measured(
        cls, problem: Problem, model: Family, standardize: bool, rows: int, responses: bool
    ) -> Self:
        data, spreads = problem.data, None
        _check_rows(model, data, data.weights)
        if responses:
            y = data.y if data.offset is None else data.y - by_output(data.offset, True)
            spreads = _deviations(y, data.weights[None], True)[0]
            spreads[spreads == 0] = 1.0
            problem = problem.with_data(y=y / spreads, offset=None)
        y_scale = _y_scales(model, data, data.weights[None])[0]
        null_loss = y_scale**2 / 2 if model.kind == "gaussian" else _null_loss(problem)
        scales = _scales(problem, data.weights, standardize) / (y_scale or 1.0)
        problem = problem.replace(scales=scales)
        return cls(problem, model, standardize, rows, y_scale or 1.0, null_loss, data, spreads)

    @property
    def family(self) -> str:
        """The name of the family."""
        return self.model.family

    @property
    def null_deviance(self) -> float:
        """The deviance without any column, in the units of y."""
        loss = self.null_loss
        if self.spreads is not None:
            loss = _null_loss(self.problem.with_data(y=self.data.y, offset=self.data.offset))
        return float(2 * loss * self.data.weights.sum())

    def without(self, rows: Indices, factors: Floats | None = None) -> Self:
        """The training set of a fold, with other penalty factors if it has them."""
        data = self.data
        weights = Folds.leaving_out(
            data.weights, np.isin(np.arange(len(data.y)), rows)[None]
        ).weights
        data = data.replace(
            weights=weights[0], factors=data.factors if factors is None else factors
        )
        problem, scaled = self.problem.replace(data=data), self.spreads is not None
        return self._measured(problem, self.model, self.standardize, self.rows - len(rows), scaled)

    def in_units(self, folds: Folds) -> Folds:
        """Training sets that are each standardised by themselves, and take glmnet's λ."""
        if not len(folds.rows):  # the sample itself
            scales, y_scales = self.problem.scales[None], np.array([self.y_scale])
        else:
            for weights in folds.weights:
                _check_rows(self.model, self.data, weights)
            y_scales = _y_scales(self.model, self.data, folds.weights)
            y_scales[y_scales == 0] = 1.0
            scales = _scales(self.problem, folds.weights, self.standardize) / y_scales[:, None]
        group = self.problem.outputs if self.model.grouped else 1
        return replace(folds, scales=scales, lambda_units=y_scales / group**0.5)

    def restored(self, path: Path) -> Path:
        """A path of the problem, in the units of the user's y."""
        if self.spreads is None:
            return path
        intercept, values = path.intercept * self.spreads, path.values * self.spreads
        return replace(path, intercept=intercept, values=values)

    def explained(self, path: Path) -> Floats:
        """The share of the null deviance that each model explains."""
        return (1 - path.loss / (self.null_loss or 1.0)) * (path.sizes > 0)


def _scales(problem: Problem, weights: Floats, standardize: bool) -> Floats:
    """What each column is divided by, under one set of weights or several. 0 drops it."""
    design, intercept = problem.design, problem.data.intercept
    known = intercept and weights is design.weights
    scales = design.scale if known else design.deviations(weights)
    return scales if standardize else np.sign(scales) if intercept else np.ones(scales.shape)


def _y_scales(model: Family, data: Data, weights: Floats) -> Floats:
    if model.kind != "gaussian":
        return np.ones(len(weights))
    return _deviations(data.response[:, None], weights, data.intercept)[:, 0]


def _deviations(y: Floats, weights: Floats, centred: bool) -> Floats:
    """Of each column of y, under each row of weights. A constant gives exactly 0."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    errors = y[None]
    if centred:
        errors = errors - y[shares.argmax(axis=1), None]
        errors -= shares[:, None] @ errors
    return np.sqrt(shares[:, None] @ errors**2)[:, 0]


def _check_rows(model: Family, data: Data, weights: Floats) -> None:
    if model.family == "cox" and not weights @ data.y[:, 1]:
        raise InputError("y needs an event that has weight, in every training set too.")
    if model.kind in ("binomial", "multinomial"):
        y = data.y[weights > 0]
        if np.count_nonzero(y if y.ndim > 1 else np.array([y, 1 - y]).T, axis=0).min() < 2:
            raise InputError("Each class of y needs at least 2 rows, in every training set too.")


def _null_loss(problem: Problem) -> float:
    """A likelihood's mean loss without any column. With no offset, the mean of y gives its fit."""
    data, loss = problem.data, problem.loss
    start = np.asarray(loss.start(data.y, data.weights)) * data.intercept
    plain = data.offset is None and np.abs(start).max() < 10  # a start is held away from infinity
    if (plain and not loss.residual) or not data.intercept:
        eta = data.linear_predictor(start, np.zeros((len(data.factors), *start.shape)))
        if (null_loss := float(loss.value(data.y, eta[None], data.weights)[0])) == np.inf:
            raise InputError("This link gives the null model no mean. Use intercept=True.")
        return null_loss
    empty = problem.with_data(factors=np.full(len(data.factors), np.inf))
    return float(empty.solver().solve(NULL).loss[0])
