"""Choosing λ by cross-validation, with each fold solved only as exactly as the choice needs.

The grid is first solved roughly and, if there are many rows, only at every few λs. The λs that an
error of that size could make the choice are then solved closely. The differences show how large the
errors really are, which may bring more λs into doubt, and so on until none is left.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from riata.arrays import Floats, Indices, Mask
from riata.model.folds import Folds
from riata.model.grids import thinned
from riata.model.method import Context
from riata.model.protocols import Loss
from riata.tuning.choice import first_minimum, within_one_error
from riata.tuning.overfitting import MANY_ROWS, ROUGH, fewer_where_overfit
from riata.tuning.scores import Validation
from riata.tuning.trials import CLOSE, Trial

if TYPE_CHECKING:
    from riata.model.path import Path
    from riata.model.problem import Problem

#: A close solve's tolerance is at most this times its λ's share of the first λ.
CLOSE_PER_LAMBDA = 1e-5
#: A rough score is taken to be off by at most this share of its change to a neighbouring λ, plus
#: this multiple of the largest error that has been seen.
OF_CHANGE, OF_SEEN = 0.5, 3.0
#: Cells of a dense X from which a residual loss repays being solved twice.
LARGE = 100_000


@dataclass(frozen=True, eq=False)
class Search:
    """One problem's cross-validation on each of some sets of folds, and the λ that it chooses."""

    problem: Problem
    lambdas: Floats
    #: "min" takes the best λ, and "1se" the largest within one standard error of it.
    rule: str
    #: The positions of the λs at which the folds were solved, and each set's results there.
    solved: Indices
    trials: Sequence[Validation]
    #: The scores to report for any other λs.
    guesses: Floats | None = None
    known_path: Path | None = None
    #: How much further off the guesses across a wide gap may be.
    leeway: Floats | float = 0.0

    @cached_property
    def score(self) -> Floats:
        """The mean criterion at each λ."""
        score = np.empty(len(self.lambdas)) if self.guesses is None else self.guesses.copy()
        score[self.solved] = np.mean([trial.score for trial in self.trials], axis=0)
        return score

    @cached_property
    def error(self) -> Floats:
        """Its standard error."""
        error = np.mean([trial.error for trial in self.trials], axis=0)
        return np.interp(np.arange(len(self.lambdas)), self.solved, error)

    @cached_property
    def chosen(self) -> int:
        """The position of the chosen λ."""
        best = first_minimum(self.score)
        return best if self.rule == "min" else within_one_error(self.score, self.error, best)

    @cached_property
    def path(self) -> Path:
        """The exact path of all rows."""
        return self.known_path or self.problem.path(self.lambdas)

    def _in_doubt(self, seen: float) -> Mask:
        """The λs whose scores could decide the choice, if errors of this size have been seen."""
        score, least = self.score, self.score.min()
        changes = np.abs(np.diff(score, prepend=score[0], append=score[-1]))
        margin = OF_CHANGE * np.maximum(changes[:-1], changes[1:]) + OF_SEEN * seen
        margin += self.leeway
        doubtful = score - margin <= least + 1e-6 * abs(least)
        if self.rule == "1se":
            threshold = least + self.error[first_minimum(score)]
            doubtful[: self.chosen] |= (np.abs(score - threshold) <= margin)[: self.chosen]
        doubtful[self.chosen] = True
        return doubtful

    def _with(self, points: Indices, better: Sequence[Validation]) -> Self:
        """The search with better results at some λs."""
        solved, source = np.unique(np.append(points, self.solved), return_index=True)
        trials = [new.join(old).take(source) for new, old in zip(better, self.trials, strict=True)]
        return replace(self, solved=solved, trials=trials)

    def _interpolated(self) -> Self:
        """The search with guesses. A held-out loss less that of the fitted rows changes slowly."""
        path, positions = self.path, np.arange(len(self.lambdas))
        optimism = self.score[self.solved] - path.loss[self.solved]
        guesses = path.loss + _cubic(positions, self.solved, optimism)
        gap = np.maximum(self.solved.searchsorted(positions), 1)
        start, end = self.solved[gap - 1], self.solved[gap]
        inside = np.minimum(positions - start, end - positions) / (end - start)
        leeway = OF_CHANGE * inside * np.abs(np.diff(optimism))[gap - 1]
        leeway[end - start <= self.solved[1]] = 0.0
        return replace(self, guesses=guesses, leeway=leeway)


def search(
    problem: Problem,
    lambdas: Floats,
    repeats: Sequence[Folds],
    context: Context | None = None,
    *,
    criterion: str = "loss",
    rule: str = "min",
) -> Search:
    """Cross-validate some descending λs on each set of folds, and choose one.

    If each fold has one minimum, the choice is that of exact folds. Away from it, the scores of a
    likelihood or of a large problem are approximate. Raises ``ConvergenceError`` if a fold does.

    >>> search(problem, np.array([4.0, 0.1]), [folds]).chosen
    1
    """
    trials = [Trial(problem, lambdas, folds, context, criterion) for folds in repeats]
    points = np.arange(len(lambdas))
    merges, expands = all(t.merges for t in trials), all(t.expands for t in trials)

    def solved(points: Indices, tolerance: float | None, path: Path | None) -> Search:
        found = [trial.validate(points, tolerance, path) for trial in trials]
        return Search(problem, lambdas, rule, points, found, known_path=path)

    if expands and not problem.loss.convex:  # among local minima, no choice is the exact one
        return solved(points, ROUGH, problem.path(lambdas))
    if not (merges or expands or (len(lambdas) >= 10 and _repays_two_passes(problem))):
        return solved(points, problem.tolerance, None)
    knots = thinned(lambdas) if criterion == "loss" and _is_smooth(problem) else points
    if len(knots) < len(points):
        path = problem.path(lambdas)
        knots = knots if merges or expands else fewer_where_overfit(problem, path, knots)
        return _settled(solved(knots, ROUGH / 5, path)._interpolated(), trials)
    result = solved(points, ROUGH, problem.path(lambdas) if merges or expands else None)
    return result if merges else _settled(result, trials)


def _settled(result: Search, trials: Sequence[Trial]) -> Search:
    """A rough search, with close solves at every λ that is in doubt."""
    lambdas, path = result.lambdas, result.known_path
    rough, settled, seen = result.score, np.zeros(len(lambdas), bool), 0.0
    while (doubtful := result._in_doubt(seen) & ~settled).any():
        # Neighbours cost less now than starting all folds again for them would.
        reach = 1 if result.guesses is None else 2
        near = np.convolve(doubtful, np.ones(2 * reach + 1))[reach:-reach] > 0
        points = np.flatnonzero(near & ~settled)
        share = lambdas[points[-1]] / lambdas[0] if lambdas[0] > 0 else 0.0
        tolerance = min(CLOSE, CLOSE_PER_LAMBDA * share)
        result = result._with(points, [trial.validate(points, tolerance, path) for trial in trials])
        settled[points], seen = True, float(np.abs(result.score - rough).max())
    return result


def _repays_two_passes(problem: Problem) -> bool:
    """Whether the problem has one minimum, and the last digits take a good share of the work."""
    loss, X = problem.loss, problem.data.X
    smooth = loss.kink is None and loss.kernel is not None and not loss.kernel.proximal
    plain = smooth and type(loss).path is Loss.path and problem.tolerance is None
    if not (plain and loss.convex and problem.penalty.convex):
        return False
    if loss.quadratic and problem.penalty.quadratic:  # it has a closed form
        return False
    if not loss.residual or not isinstance(X, np.ndarray):
        return True
    return X.size >= LARGE and not loss.quadratic


def _is_smooth(problem: Problem) -> bool:
    """Whether the score is a mean over many units, none of which weighs much."""
    data, kernel = problem.data, problem.loss.kernel
    weights = data.weights if data.clusters is None else np.bincount(data.clusters, data.weights)
    by_row = kernel is None or not kernel.joint
    return by_row and weights.sum() ** 2 >= MANY_ROWS * (weights @ weights)


def _cubic(points: Indices, knots: Indices, values: Floats) -> Floats:
    """At each point, the polynomial through the values at the four nearest knots."""
    first = np.clip(knots.searchsorted(points) - 2, 0, len(knots) - 4)
    near = first[:, None] + np.arange(4)
    powers = (knots[near] - points[:, None])[..., None] ** np.arange(4.0)
    return np.linalg.solve(powers, values[near][..., None])[:, 0, 0]
