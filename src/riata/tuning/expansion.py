"""Cross-validating a smooth loss on tall data, by Newton steps from the fit of all rows.

A fold's fit stays close to that of all rows, so a Hessian from there serves it, and serves nearby
λs too. Each step is then a lasso on a small matrix, and its gradient is all that needs the rows.
Those of every fold and λ come from one pass over X, as matrix products.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from riata import stats
from riata.arrays import Floats, Mask
from riata.model.folds import Folds
from riata.model.path import Path
from riata.model.protocols import Loss
from riata.support.parallel import share, stop_if_cancelled
from riata.tuning.scores import Validation, needs_predictions

if TYPE_CHECKING:
    from riata.model.problem import Problem

#: The fewest rows, and rows for each column, for which a fold's fit is close enough.
ROWS, ROWS_PER_COLUMN = 5000, 50
#: λs share a Hessian while their rows' curvatures differ by less than this share on average.
ALIKE = 0.1
#: The most that a step may be of the one before it. Folds that do worse go to the engine.
CONTRACTION = 0.5
#: Cells of a panel of rows, and of the Hessians that are solved with at a time.
PANEL, HESSIAN_CELLS = 1 << 16, 1 << 22


def suits(problem: Problem, folds: Folds) -> bool:
    """Whether the loss is a smooth sum over many rows, in folds that split them.

    Least squares has no need of this: its Gram matrices stand in for the rows.
    """
    data, loss, (_, p) = problem.data, problem.loss, problem.data.X.shape
    if not isinstance(data.X, np.ndarray) or len(data.y) < ROWS:
        return False
    if loss.kernel is None or loss.kernel.joint or loss.kink or loss.quadratic:
        return False
    if problem.proximal or not problem.penalty.convex or problem.tolerance is not None:
        return False
    if loss.convex and type(loss).path is not Loss.path:  # its models may be no minima
        return False
    if stats.kish_rows(data.weights) < max(ROWS, ROWS_PER_COLUMN * p):
        return False
    plain = folds.scales is None and folds.lambda_units is None
    return plain and len(folds) * (p + 1) ** 2 <= HESSIAN_CELLS and folds.split(data.weights)


class Expansion:
    """One problem's rows, fold by fold. A model is its standardised slopes and its intercept."""

    def __init__(self, problem: Problem, folds: Folds, criterion: str) -> None:
        self.criterion = criterion
        self.problem, self.folds, data, design = problem, folds, problem.data, problem.design
        untested = np.ones(len(data.y), bool)
        untested[folds.rows] = False
        groups = [*folds.held_out, np.flatnonzero(untested & (data.weights > 0))]
        rows, ends = np.concatenate(groups), np.cumsum([len(each) for each in groups]).tolist()
        #: The rows of each fold, and last those in none.
        self.groups = [range(*pair) for pair in pairwise([0, *ends])]
        self.y, self.weights = data.y[rows], data.weights[rows]
        self.offset = None if data.offset is None else data.offset[rows]
        self.call = problem.loss.bind(self.y, self.weights)
        self.Z = np.empty((len(rows), data.X.shape[1] + 1))

        def fill(group: range) -> None:
            for span in _panels(group, self.Z.shape[1]):
                self.Z[span, :-1] = (data.X[rows[span]] - design.centre) * design.inverse_scale
                self.Z[span, -1] = 1.0

        share(fill, self.groups)

    def cross_validate(self, whole: Path, errors: Floats) -> tuple[Validation, Mask]:
        """The folds at the λs of a path of all rows, with held-out losses within ``errors``.

        λs at which the steps do not converge quickly are left out. The mask shows the others.
        """
        design, solved = self.problem.design, np.zeros(len(errors), bool)
        intercepts = whole.intercept + design.centre @ whole.coef
        centres = np.column_stack([whole.coef.T * design.scale, intercepts])
        models = np.empty((len(centres), len(self.folds), centres.shape[1]))
        for run in self._runs(centres):
            models[run], solved[run] = self._descend(centres[run], whole.lambdas[run], errors[run])
        return self._validation(models[solved], whole.lambdas[solved]), solved

    def _descend(self, centres: Floats, lambdas: Floats, errors: Floats) -> tuple[Floats, Mask]:
        """Each fold's model at each λ, (λs, folds, p + 1), and the λs at which all converged."""
        from riata.model.solving.quadratics import minimise_quadratics  # imports numba

        count, totals = len(self.folds), self.folds.weights.sum(axis=1)
        odds = totals / np.maximum(
            self.folds.held_weights(self.problem.data.weights), 1e-9 * totals
        )
        hessians = self._hessians(centres[len(centres) // 2])
        hessians = (hessians.sum(axis=0) - hessians[:count]) / totals[:, None, None]
        models, solved = centres[:, None].repeat(count, axis=1), np.full(len(centres), True)
        at, fold = np.indices(models.shape[:2]).reshape(2, -1)
        sums, first, last = self._gradients(centres)[:, at], None, np.full(len(at), np.inf)
        while len(at):
            stop_if_cancelled()
            sums[fold, np.arange(len(at))] = 0.0
            gradients, matrices = sums.sum(axis=0) / totals[fold, None], hessians[fold]
            targets = np.einsum("kij,kj->ki", matrices, models[at, fold]) - gradients
            better = minimise_quadratics(self.problem, matrices, targets, lambdas[at])
            if better is None:
                return models, np.full(len(centres), False)
            steps, models[at, fold] = better - models[at, fold], better
            length = np.sqrt(np.abs(np.einsum("ki,kij,kj->k", steps, matrices, steps)))
            # What is left is about the step times its share of the one before. The held-out loss's
            # gradient is the first step times the odds of a row's being fitted, not held out.
            left = length if first is None else length * np.minimum(length / last, 1.0)
            first = length if first is None else first
            unsure = ~(odds[fold] * first * left <= errors[at])
            solved[at[unsure & ~(length < CONTRACTION * last)]] = False
            unsure &= solved[at]
            at, fold, first, last = at[unsure], fold[unsure], first[unsure], length[unsure]
            sums = self._gradients(models[at, fold]) if len(at) else sums
        return models, solved

    def _eta(self, models: Floats, span: slice) -> Floats:
        eta = models @ self.Z[span].T
        return eta if self.offset is None else eta + self.offset[span]

    def _derivatives(self, models: Floats, span: slice) -> tuple[Floats, Floats]:
        """The weighted scores and curvatures of some rows, (models, rows)."""
        eta = self._eta(models, span)
        return self.call.evaluate(self.y[span], eta, self.weights[span], len(models))[1:]

    def _gradients(self, models: Floats) -> Floats:
        """The sum of the rows' gradients in each group, (groups, models, p + 1)."""

        def add_up(group: range) -> Floats:
            total = np.zeros(models.shape)
            for span in _panels(group, sum(models.shape)):
                total += self._derivatives(models, span)[0] @ self.Z[span]
            return total

        return np.array(share(add_up, self.groups))

    def _hessians(self, model: Floats) -> Floats:
        """The sum of the rows' Hessians in each group, (groups, p + 1, p + 1)."""

        def add_up(group: range) -> Floats:
            total = np.zeros((len(model), len(model)))
            for span in _panels(group, len(model)):
                curvature, block = self._derivatives(model[None], span)[1], self.Z[span]
                total += (block.T * curvature) @ block
            return total

        return np.array(share(add_up, self.groups))

    def _runs(self, centres: Floats) -> Iterator[slice]:
        """The models in runs whose Hessians are alike, as a sample of the rows shows."""
        sample = slice(None, None, 1 + len(self.y) // ROWS)
        traces = self._derivatives(centres, sample)[1] * (self.Z[sample] ** 2).sum(axis=1)
        first, most = 0, HESSIAN_CELLS // (len(self.folds) * centres.shape[1] ** 2)
        while first < len(centres):
            gaps = np.abs(traces[first : first + most] - traces[first]).sum(axis=1)
            count = int(np.argmax(np.append(gaps > ALIKE * np.abs(traces[first]).sum(), True)))
            yield slice(first, first := first + count)

    def _validation(self, models: Floats, lambdas: Floats) -> Validation:
        folds, loss = self.folds, self.problem.loss
        eta, losses = np.empty((len(lambdas), len(folds.rows))), np.zeros(models.shape[:2])

        def score(k: int) -> None:
            span = folds.spans[k]
            eta[:, span] = own = self._eta(models[:, k], span)
            if self.weights[span].any():
                losses[:, k] = loss.value(self.y[span], own, self.weights[span])

        share(score, range(len(folds)))
        kept = eta if needs_predictions(loss, self.criterion) else None
        return Validation(self.problem, folds, lambdas, self.criterion, losses, kept)


def _panels(rows: range, width: int) -> list[slice]:
    """Some rows in pieces that stay in the cache, with so many numbers for each."""
    height = max(PANEL // width, 64)
    return [slice(first, min(first + height, rows.stop)) for first in rows[::height]]
