"""The candidates of one stage: glmnet's nets for each α, or ncvreg's for each γ and α."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from riata import tuning
from riata.arrays import Floats
from riata.model.method import Context
from riata.model.path import Path
from riata.model.problem import Problem
from riata.r import folds
from riata.r.glmnet.held_out import curves
from riata.r.glmnet.path import Net, paths
from riata.r.glmnet.sample import Sample
from riata.r.ncvreg import path as ncvreg
from riata.r.random import Stream


class Validation(NamedTuple):
    """What a stage's folds are drawn from and solved on."""

    draws: Stream
    nfolds: int
    context: Context


@dataclass(frozen=True)
class Nets:
    """Elastic nets."""

    candidates: list[Net]

    def paths(self, sample: Sample) -> list[Path]:
        """Each candidate's path."""
        return paths(self.candidates, sample)

    def curves(
        self, sample: Sample, grids: list[Floats], cv: Validation
    ) -> list[tuple[Floats, Floats]]:
        """Each candidate's held-out deviance along its grid, and the standard error of that."""
        labels = folds.dealt(cv.draws, sample.rows, cv.nfolds)
        parts = tuning.Folds.of(sample.problem.data.weights, labels)
        return curves(self.candidates, sample, parts, grids, cv.context)

    def deviances(self, sample: Sample, path: Path) -> Floats:
        """What the information criteria start from."""
        return 2 * sample.problem.data.weights.sum() * path.loss

    def unit(self, factors: Floats, least: float) -> float:
        """R's λ over that of factors which are R's divided by ``least``. glmnet rescales R's."""
        return float(factors.mean())


@dataclass(frozen=True)
class ConcaveNets:
    """SCAD or MCP nets. The methods are those of ``Nets``."""

    candidates: list[ncvreg.Concave]
    ratio: float

    def paths(self, sample: Sample) -> list[Path]:
        lasso = _lasso(sample)
        grid = ncvreg.lasso_grid(lasso, self.ratio)
        return ncvreg.paths(self.candidates, lasso, [grid / each.alpha for each in self.candidates])

    def curves(
        self, sample: Sample, grids: list[Floats], cv: Validation
    ) -> list[tuple[Floats, Floats]]:
        lasso = _lasso(sample)
        labels = ncvreg.dealt(cv.draws, lasso.data.y, cv.nfolds)
        etas = ncvreg.held_out(self.candidates, lasso, grids, labels, cv.context)
        scores = [ncvreg.deviances(lasso, eta).mean(axis=1) for eta in etas]
        return [(score, np.zeros(len(score))) for score in scores]  # the rule is always the minimum

    def deviances(self, sample: Sample, path: Path) -> Floats:
        """For a likelihood, msaenet takes ncvreg's loss for the deviance. It is half of that."""
        return (2 if sample.family == "gaussian" else 1) * sample.rows * path.loss

    def unit(self, factors: Floats, least: float) -> float:
        return 1 / least


def _lasso(sample: Sample) -> Problem:
    return ncvreg.lasso_of(sample.problem.data, sample.family)


Search = Nets | ConcaveNets
