"""One set of folds, solved at any λs of a grid in the quickest way that suits the problem."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from riata.arrays import Floats, Indices
from riata.model.folds import Folds
from riata.model.method import Context
from riata.tuning import expansion, merging
from riata.tuning.scores import Validation
from riata.tuning.validation import cross_validate

if TYPE_CHECKING:
    from riata.model.path import Path
    from riata.model.problem import Problem

#: The tolerance of a close solve is at most this. Its scores are more accurate than a tie in
#: ``first_minimum``.
CLOSE = 1e-7
#: A rough score on tall data may be off by this share of the loss that the fullest model saves.
OF_EXCESS = 0.003


@dataclass(frozen=True, eq=False)
class Trial:
    """On tall data the folds are found from the path of all rows. Else the engine solves them."""

    problem: Problem
    lambdas: Floats
    folds: Folds
    context: Context | None
    criterion: str

    @cached_property
    def merges(self) -> bool:
        """Whether the folds come from the rows near a kink. They are exact at any tolerance."""
        return merging.suits(self.problem, self.folds)

    @cached_property
    def expands(self) -> bool:
        """Whether they come from Newton steps that start at the fit of all rows."""
        return expansion.suits(self.problem, self.folds)

    @cached_property
    def _expansion(self) -> expansion.Expansion:
        return expansion.Expansion(self.problem, self.folds, self.criterion)

    def validate(self, points: Indices, tolerance: float | None, path: Path | None) -> Validation:
        """The folds at some of the λs. ``path`` has all of them, and is needed only if it helps."""
        if path is not None and self.merges:
            whole = path.take(points)
            return merging.cross_validate(
                self.problem, whole, self.folds, self.context, self.criterion
            )
        if path is None or tolerance is None or not self.expands:
            return self._by_engine(points, tolerance)
        errors = max(tolerance, CLOSE) / 100 * np.abs(path.loss)
        if tolerance > CLOSE:
            errors += OF_EXCESS * (path.loss - path.loss.min())
        found, solved = self._expansion.cross_validate(path.take(points), errors[points])
        if solved.all():
            return found
        rest = self._by_engine(points[~solved], tolerance)
        return found.join(rest).take(np.argsort(np.argsort(~solved, kind="stable")))

    def _by_engine(self, points: Indices, tolerance: float | None) -> Validation:
        problem, lambdas = self.problem.replace(tolerance=tolerance), self.lambdas[points]
        return cross_validate(problem, lambdas, self.folds, self.context, criterion=self.criterion)
