"""ncvreg's gaussian SCAD and MCP paths, which msaenet builds on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from riata.arrays import Floats, Indices
from riata.model import lookup
from riata.model.path import Path
from riata.model.solving.solver import Solver
from riata.r import grids
from riata.r.glmnet.path import Sample
from riata.r.random import Stream


@dataclass(frozen=True)
class Concave:
    """The settings of a path of RSS/(2n) + Σ P(|sⱼβⱼ|; αλwⱼ, γ) + (1 − α)λwⱼ(sⱼβⱼ)²/2."""

    #: "scad" or "mcp".
    penalty: str
    gamma: float
    alpha: float
    #: The number of columns that sets the default ``ratio``, dropped ones included.
    p: int
    ratio: float | None = None

    def path(self, sample: Sample) -> Path:
        """The solutions on ncvreg's grid."""
        solver = self._solver(sample)
        first = grids.null_gradient(solver, self.alpha) / self.alpha
        lambdas = grids.geometric(
            first, self.ratio or (1e-3 if sample.rows > self.p else 0.05), 100
        )
        return solver.solve(lambdas)

    def fold_path(self, sample: Sample, lambdas: Floats) -> Path:
        """A training set's solutions at the λs of the whole data."""
        return self._solver(sample).solve(lambdas)

    def _solver(self, sample: Sample) -> Solver:
        penalty = lookup.penalty(self.penalty, gamma=self.gamma, alpha=self.alpha)
        scales = sample.problem.scales * sample.y_scale  # unlike glmnet, ncvreg leaves y unscaled
        return sample.problem.replace(penalty=penalty, scales=scales).solver()


def stratified(stream: Stream, y: Floats, nfolds: int) -> Indices:
    """ncvreg's folds for a y of two values: each value's rows are dealt out on their own."""
    first = y == y[0]
    count = np.count_nonzero(first)
    labels = np.empty(len(y), dtype=np.intp)
    labels[first] = stream.sample(count) % nfolds
    labels[~first] = (count + stream.sample(len(y) - count)) % nfolds
    return labels
