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
from riata.tuning import tall
from riata.tuning.choice import first_minimum, within_one_error
from riata.tuning.overfitting import MANY_ROWS, ROUGH
from riata.tuning.scores import Validation
from riata.tuning.validation import cross_validate

if TYPE_CHECKING:
    from riata.model.path import Path
    from riata.model.problem import Problem

#: A close solve has at most this tolerance, and at most the second times its λ's share of the first
#: λ. Its scores are more accurate than a tie in ``first_minimum``.
CLOSE, CLOSE_PER_LAMBDA = 1e-7, 1e-5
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
        return replace(self, guesses=guesses, known_path=path)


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

    The choice is that of exact folds. Away from it, the scores of a likelihood or of a large
    problem are approximate. Raises ``ConvergenceError`` if a fold does.

    >>> search(problem, np.array([4.0, 0.1]), [folds]).chosen
    1
    """
    everywhere = np.arange(len(lambdas))
    if all(tall.suits(problem, folds) for folds in repeats):
        path = problem.path(lambdas)
        found = [tall.cross_validate(problem, path, each, context, criterion) for each in repeats]
        return Search(problem, lambdas, rule, everywhere, found, known_path=path)

    def validate(tolerance: float | None, points: Indices) -> list[Validation]:
        posed, some = problem.replace(tolerance=tolerance), lambdas[points]
        return [cross_validate(posed, some, each, context, criterion=criterion) for each in repeats]

    if not _repays_two_passes(problem) or len(lambdas) < 10:
        return Search(problem, lambdas, rule, everywhere, validate(problem.tolerance, everywhere))
    points = thinned(lambdas) if criterion == "loss" and _is_smooth(problem) else everywhere
    if len(points) < len(lambdas):
        result = Search(problem, lambdas, rule, points, validate(ROUGH / 5, points))._interpolated()
    else:
        result = Search(problem, lambdas, rule, points, validate(ROUGH, points))
    rough, settled, seen = result.score, np.zeros(len(lambdas), bool), 0.0
    while (doubtful := result._in_doubt(seen) & ~settled).any():
        # Neighbours cost less now than starting all folds again for them would.
        neighbours = np.ones(3 if result.guesses is None else 5)
        points = np.flatnonzero((np.convolve(doubtful, neighbours, "same") > 0) & ~settled)
        share = lambdas[points[-1]] / lambdas[0] if lambdas[0] > 0 else 0.0
        result = result._with(points, validate(min(CLOSE, CLOSE_PER_LAMBDA * share), points))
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
    by_row = kernel is not None and not kernel.joint
    return by_row and weights.sum() ** 2 >= MANY_ROWS * (weights @ weights)


def _cubic(points: Indices, knots: Indices, values: Floats) -> Floats:
    """At each point, the polynomial through the values at the four nearest knots."""
    first = np.clip(knots.searchsorted(points) - 2, 0, len(knots) - 4)
    near = first[:, None] + np.arange(4)
    powers = (knots[near] - points[:, None])[..., None] ** np.arange(4.0)
    return np.linalg.solve(powers, values[near][..., None])[:, 0, 0]
