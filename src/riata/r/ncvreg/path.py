"""ncvreg's paths and held-out deviances, in the engine's terms.

For the gaussian family it minimises RSS/(2n) + Σ P(|sⱼβⱼ|; αλwⱼ, γ) + (1 − α)λwⱼ(sⱼβⱼ)²/2, with
1/n deviations s. For the others, see ``rescaling``.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from riata import tuning
from riata.arrays import Floats, Indices
from riata.model import lookup
from riata.model.data import Data
from riata.model.method import Context
from riata.model.path import Path
from riata.model.problem import Problem
from riata.r import grids
from riata.r.ncvreg.rescaling import Rescaled
from riata.r.random import Stream

LOSSES = {"gaussian": "squared", "binomial": "binomial", "poisson": "poisson", "cox": "cox"}


class Shape(NamedTuple):
    """A penalty's default γ, and the value that γ must exceed."""

    gamma: float
    least: float


SHAPES = {"MCP": Shape(3.0, 1.0), "SCAD": Shape(3.7, 2.0), "lasso": Shape(3.0, 0.0)}


def lasso_of(data: Data, family: str) -> Problem:
    """The lasso of some data. For Cox, R lets tied times happen in the order of the rows."""
    if family == "cox":
        turns = np.argsort(np.argsort(data.y[:, 0], kind="stable"))
        data = data.replace(y=np.column_stack([turns + 1.0, data.y[:, 1]]))
    return Problem.of(data, lookup.loss(LOSSES[family]), lookup.penalty("lasso"))


def default_ratio(lasso: Problem) -> float:
    """Where R's grid ends, as a share of its start."""
    return 1e-3 if len(lasso.data.y) > np.count_nonzero(lasso.scales) else 0.05


def lasso_grid(lasso: Problem, ratio: float, count: int = 100) -> Floats:
    """R's λs for α = 1. A ratio of 0 ends them at 0."""
    first = lasso.lambda_max()
    if not first:
        return np.zeros(1)
    grid = tuning.geometric(first, ratio or 1e-3, count - (not ratio))
    grid[0] *= 1 if lasso.data.factors[lasso.scales > 0].all() else 1.000001
    return grid if ratio else np.append(grid, 0.0)


@dataclass(frozen=True)
class Concave:
    """The settings of an ncvreg path."""

    #: One of ``SHAPES``.
    penalty: str
    gamma: float
    alpha: float
    dfmax: float = np.inf

    def problem(self, lasso: Problem) -> Problem:
        """The problem with this penalty."""
        if self.penalty == "lasso":
            return lasso.replace(penalty=grids.elastic_net(self.alpha))
        concave = lookup.penalty(self.penalty.lower(), gamma=self.gamma, alpha=self.alpha)
        return lasso.replace(penalty=concave)


def paths(
    settings: Sequence[Concave], lasso: Problem, lambdas: Sequence[Floats], warn: bool = False
) -> list[Path]:
    """The path of each setting at its λs, until it is saturated or larger than ``dfmax``."""
    problems, dfmax = [each.problem(lasso) for each in settings], settings[0].dfmax
    if not lasso.loss.quadratic:
        pairs = zip(problems, lambdas, strict=True)
        return [Rescaled(problem).path(grid, dfmax, warn) for problem, grid in pairs]
    whole, stop = tuning.Folds.untested(lasso.data.weights), tuning.Stop(max_size=dfmax)
    fits = tuning.solve_folds(problems, lambdas, whole, stop=stop, paths=True)
    return [each.paths[0] for each in fits]


def held_out(
    settings: Sequence[Concave],
    lasso: Problem,
    lambdas: Sequence[Floats],
    labels: Indices,
    context: Context | None = None,
) -> list[Floats]:
    """For each setting, η of each row by the fold that left it out, at the λs that all reached."""
    data, dfmax = lasso.data, settings[0].dfmax
    folds = tuning.Folds.of(data.weights, labels)
    scales = np.array([lasso.design.deviations(weights) for weights in folds.weights])
    folds = folds.in_units(scales, np.ones(len(folds)))
    problems = [each.problem(lasso) for each in settings]

    def rescaled(problem: Problem, grid: Floats) -> tuning.FoldFits:
        def solve(k: int) -> Path:
            return Rescaled(folds.training(problem, k)).path(grid, dfmax)

        return tuning.predict_folds(solve, len(grid), data, folds, context)

    if lasso.loss.quadratic:
        stop = tuning.Stop(max_size=dfmax)
        fits: Any = tuning.solve_folds(
            problems, lambdas, folds, context, stop=stop, predictions=True
        )
    else:
        fits = map(rescaled, problems, lambdas)
    order = np.argsort(folds.rows)
    return [each.eta[: each.lengths.min(), order] for each in fits]


def deviances(lasso: Problem, eta: Floats) -> Floats:
    """Each row's deviance under each model, (K, rows). For Cox, only the events have one."""
    y, family = lasso.data.y, lasso.loss.family
    if family == "cox":
        order = np.argsort(-y[:, 0])
        ordered = eta[:, order]
        return 2 * (np.logaddexp.accumulate(ordered, axis=1) - ordered)[:, y[order, 1] > 0]
    if family == "binomial":
        return 2 * np.logaddexp(0, np.clip((1 - 2 * y) * eta, logit(1e-5), -logit(1e-5)))
    if family == "poisson":
        return 2 * np.maximum(y * (np.log(np.where(y > 0, y, 1)) - eta - 1) + np.exp(eta), 0)
    return (y - eta) ** 2


def dealt(stream: Stream, y: Floats, nfolds: int) -> Indices:
    """ncvreg's folds. If y has two values, each one's rows are dealt out on their own.

    For Cox, R deals by the events in the order of time, and gives the rows those folds in turn.
    """
    if y.ndim > 1:
        y = y[np.argsort(y[:, 0], kind="stable"), 1]
    first = y == y[0] if len(np.unique(y)) == 2 else np.ones(len(y), bool)
    count = int(np.count_nonzero(first))
    labels = np.empty(len(y), dtype=np.intp)
    labels[first] = stream.sample(count) % nfolds
    labels[~first] = (count + stream.sample(len(y) - count)) % nfolds
    return labels
