"""Choosing λ by cross-validation, with each fold solved only as exactly as the choice needs.

All λs are first solved roughly. Those that an error of that size could make the choice are solved
again, closely. The differences show how large the errors really are, which may bring more λs into
doubt, and so on until none is left.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from riata.arrays import Floats, Mask
from riata.model.folds import Folds
from riata.model.method import Context
from riata.model.protocols import Loss
from riata.tuning import tall
from riata.tuning.choice import first_minimum, within_one_error
from riata.tuning.overfitting import ROUGH
from riata.tuning.scores import Validation
from riata.tuning.validation import cross_validate

if TYPE_CHECKING:
    from riata.model.path import Path
    from riata.model.problem import Problem

#: The tolerance of a close solve. Its scores are far more accurate than a tie in ``first_minimum``.
CLOSE = 1e-9
#: A rough score is taken to be off by at most this share of its change to a neighbouring λ, plus
#: this multiple of the largest error that has been seen.
OF_CHANGE, OF_SEEN = 0.5, 4.0
#: Cells of a dense X from which a residual loss repays being solved twice.
LARGE = 100_000


@dataclass(frozen=True, eq=False)
class Search:
    """One problem's cross-validation on each of some sets of folds, and the λ that it chooses."""

    trials: Sequence[Validation]
    #: "min" takes the best λ, and "1se" the largest within one standard error of it.
    rule: str
    solved: Path | None = None

    @cached_property
    def score(self) -> Floats:
        """The mean criterion at each λ."""
        return np.mean([trial.score for trial in self.trials], axis=0)

    @cached_property
    def error(self) -> Floats:
        """Its standard error."""
        return np.mean([trial.error for trial in self.trials], axis=0)

    @cached_property
    def chosen(self) -> int:
        """The position of the chosen λ."""
        best = first_minimum(self.score)
        return best if self.rule == "min" else within_one_error(self.score, self.error, best)

    @cached_property
    def path(self) -> Path:
        """The exact path of all rows."""
        return self.solved or self.trials[0].problem.path(self.trials[0].lambdas)

    def in_doubt(self, seen: float) -> Mask:
        """The λs whose scores could decide the choice, if errors of this size have been seen."""
        score, best = self.score, int(self.score.argmin())
        changes = np.abs(np.diff(score, prepend=score[0], append=score[-1]))
        margin = OF_CHANGE * np.maximum(changes[:-1], changes[1:]) + OF_SEEN * seen
        doubtful = score - margin <= score[best] + 1e-6 * abs(score[best])
        if self.rule == "1se":
            threshold = score[best] + self.error[first_minimum(score)]
            doubtful[: self.chosen + 1] |= (np.abs(score - threshold) <= margin)[: self.chosen + 1]
        doubtful[self.chosen] = True
        return doubtful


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
    problem are those of fits whose gradients are off by up to 5% of λ. Raises ``ConvergenceError``
    if a fold does.
    """
    if all(tall.suits(problem, folds) for folds in repeats):
        path = problem.path(lambdas)
        found = [tall.cross_validate(problem, path, each, context, criterion) for each in repeats]
        return Search(found, rule, path)

    def validate(tolerance: float | None, points: Mask | slice) -> list[Validation]:
        posed, some = problem.replace(tolerance=tolerance), lambdas[points]
        return [cross_validate(posed, some, each, context, criterion=criterion) for each in repeats]

    if not _repays_two_passes(problem):
        return Search(validate(problem.tolerance, slice(None)), rule)
    rough = Search([each.of(problem) for each in validate(ROUGH, slice(None))], rule)
    result, first_scores = rough, rough.score
    settled, seen = np.zeros(len(lambdas), bool), 0.0
    while (points := result.in_doubt(seen) & ~settled).any():
        pairs = zip(result.trials, validate(CLOSE, points), strict=True)
        result = Search([trial.corrected(points, close) for trial, close in pairs], rule)
        settled, seen = settled | points, float(np.abs(result.score - first_scores).max())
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
