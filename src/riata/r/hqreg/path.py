"""hqreg's objective, grid and smoothing, in the engine's terms.

On preprocessed columns, hqreg minimises mean ℓ(r) + λ·Σ wⱼ[α|βⱼ| + (1 − α)βⱼ²/2]. Its Huber loss
is the textbook one divided by γ. Its quantile loss is smoothed over a width δ that shrinks along
the path, so a solution depends on the λs before it.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from riata import tuning
from riata.arrays import Floats
from riata.model import lookup
from riata.model.data import Data
from riata.model.method import Context
from riata.model.path import Path
from riata.model.problem import Problem
from riata.model.protocols import Loss
from riata.model.solving.solver import Solver
from riata.r import grids


@dataclass(frozen=True)
class Hq:
    """The settings of an hqreg path. ``preprocess`` is "none" for hqreg_raw."""

    method: str
    gamma: float
    tau: float
    alpha: float
    preprocess: str
    dfmax: int | None
    nlambda: int
    ratio: float

    def problem(self, data: Data) -> Problem:
        """The problem of some data, still without its scales."""
        return Problem.of(data, self._loss(self.gamma or 1.0), grids.elastic_net(self.alpha))

    def path(self, problem: Problem, lambdas: Floats | None) -> Path:
        """The solutions on the rows of weight 1, at some λs or on the automatic grid."""
        data = problem.data
        problem = problem.replace(scales=self._scales(problem))
        rows = data.weights > 0
        width = self.gamma
        if self.method == "quantile":
            width = self._width(data.y[rows] - self._shift(data.y[rows], data.intercept))
            problem = problem.replace(loss=self._loss(width))
        solver = Solver(problem)
        if lambdas is None:
            first = self._lambda_max(problem, solver, width)
            lambdas = tuning.geometric(first, self.ratio, self.nlambda if first else 1)
            targets = lambdas * self._stretch
            if self.method == "quantile" and (self.alpha or not first):
                targets[0] = np.inf
        else:
            targets = lambdas * self._stretch
        if self.method == "quantile":
            path = self._smoothed(solver, targets, width)
        else:
            path = solver.solve(targets, max_size=self.max_size(data.intercept))
        return replace(path, lambdas=lambdas[: len(path.lambdas)])

    def held_out(
        self, problem: Problem, lambdas: Floats, folds: tuning.Folds, context: Context
    ) -> Floats:
        """η of ``folds.rows`` at the λs that every fold reaches. Each is preprocessed afresh."""
        data, count = problem.data, len(folds)

        def own_path(k: int) -> Path:
            return self.path(folds.training(problem, k), lambdas)

        if self.method == "quantile" or (np.diff(lambdas) > 0).any():  # the batch only descends
            fits = tuning.predict_folds(own_path, len(lambdas), data, folds, context)
        else:
            scales = np.array([self._scales(folds.training(problem, k)) for k in range(count)])
            limit = self.max_size(data.intercept)
            (fits,) = tuning.solve_folds(
                [problem],
                [lambdas * self._stretch],
                folds.in_units(scales, np.ones(count)),
                context,
                stop=tuning.Stop(max_size=np.inf if limit is None else limit),
                predictions=True,
            )
        assert fits.eta is not None
        return fits.eta[: fits.lengths.min()]

    @property
    def _stretch(self) -> float:
        """The engine's λ over hqreg's."""
        return self.gamma if self.method == "huber" else 1.0

    def max_size(self, intercept: bool) -> int | None:
        """The most slopes that let the path go on."""
        if self.dfmax is None or not self.alpha:
            return None
        # hqreg counts the intercept of its shifted y, which is 0 for centred least squares.
        counted = intercept and (self.method, self.preprocess) != ("ls", "standardize")
        return max(self.dfmax - counted, 0)

    def _loss(self, width: float) -> Loss:
        if self.method == "quantile":
            return lookup.loss("smoothed_quantile", tau=self.tau, delta=width)
        return (
            lookup.loss("huber", delta=width) if self.method == "huber" else lookup.loss("squared")
        )

    def _scales(self, problem: Problem) -> Floats:
        data = problem.data
        if self.preprocess == "rescale":
            low, high = _extremes(data)
            return high - low
        if not data.intercept:
            return np.ones(len(data.factors))
        design = problem.design
        deviations = (
            design.scale if data.weights is design.weights else design.deviations(data.weights)
        )
        return deviations if self.preprocess == "standardize" else np.sign(deviations)

    def _shift(self, y: Floats, intercept: bool) -> float:
        """The constant that hqreg starts from."""
        if not intercept:
            return 0.0
        if self.method == "quantile":
            return float(np.quantile(y, self.tau))
        robust = self.method == "huber" and self.gamma <= y.std(ddof=1)
        return float(np.median(y) if robust else y.mean())

    def _lambda_max(self, problem: Problem, solver: Solver, width: float) -> float:
        data = problem.data
        if self.alpha and self.method != "quantile":
            gradient = grids.null_gradient(solver, self.alpha)
            return gradient / self.alpha / self._stretch
        if self.alpha and _has_free_columns(problem):
            residuals = data.y - solver.solve(grids.NULL).fitted(data)[0]
        else:
            residuals = data.y - self._shift(data.y, data.intercept)
        scores = (residuals if self.method == "ls" else np.clip(residuals / width, -1, 1))[None]
        if self.method == "quantile":
            signs = np.sign(residuals) * (np.abs(residuals) > 1e-10 * min(width, 1.0))
            scores = (np.vstack([scores, signs]) + 2 * self.tau - 1) / 2
        return self._largest_gradient(problem, scores) / (self.alpha or 0.1)

    def _largest_gradient(self, problem: Problem, scores: Floats) -> float:
        """The largest |zⱼᵀv|/(n·wⱼ), over the penalised preprocessed columns z and the scores v."""
        data = problem.data
        if self.preprocess == "standardize":
            scores = scores - scores.mean(axis=1, keepdims=True)  # the same as centring z
        products = scores @ data.X
        if self.preprocess == "rescale":
            products -= scores.sum(axis=1, keepdims=True) * _extremes(data)[0]
        usable = (problem.scales > 0) & (data.factors > 0)
        gradients = products[:, usable] / (problem.scales[usable] * data.factors[usable])
        return float(np.abs(gradients).max(initial=0.0)) / len(data.y)

    def _width(self, residuals: Floats) -> float:
        """The δ that has a tenth of the residuals within it, or a hundredth for an extreme τ."""
        rank = len(residuals) // (10 if self._central else 100)
        return max(self._least_width, float(np.partition(np.abs(residuals), rank)[rank]))

    @property
    def _central(self) -> bool:
        return 0.05 <= self.tau <= 0.95

    @property
    def _least_width(self) -> float:
        return 1e-3 if self._central else 1e-4

    def _smoothed(self, solver: Solver, targets: Floats, width: float) -> Path:
        data = solver.problem.data
        limit, rows = self.max_size(data.intercept), np.flatnonzero(data.weights)
        null = solver.solve(grids.NULL)
        if not _has_free_columns(solver.problem):  # then hqreg's null fit is the plain quantile
            null = replace(null, intercept=np.array([self._shift(data.y[rows], data.intercept)]))
        eta = null.fitted(data)[0]
        pieces = [null] if targets[0] == np.inf else []
        for k in range(len(pieces), len(targets)):
            if (narrower := self._width((data.y - eta)[rows])) < width:
                solver.set_loss(self._loss(width := narrower))
            settled = width == self._least_width
            pieces.append(solver.solve(targets[k : None if settled else k + 1], max_size=limit))
            if settled or (limit is not None and pieces[-1].sizes[-1] > limit):
                break
            eta = solver.eta
        return Path.join(pieces)


def _has_free_columns(problem: Problem) -> bool:
    return bool(problem.scales[problem.data.factors == 0].any())


def _extremes(data: Data) -> tuple[Floats, Floats]:
    """Each column's least and greatest value on the rows in use."""
    rows = data.weights > 0
    if sparse.issparse(data.X):
        used = data.X[rows]
        return used.min(axis=0).toarray().ravel(), used.max(axis=0).toarray().ravel()
    return (
        data.X.min(axis=0, where=rows[:, None], initial=np.inf).astype(float),
        data.X.max(axis=0, where=rows[:, None], initial=-np.inf).astype(float),
    )
