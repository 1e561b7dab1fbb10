"""sparseLTS's search (Alfons, Croux and Gelper 2013), as batches of lassos on subsets of the rows.

On a set H of h rows, Σ_H r² + hλ·Σ dⱼ|βⱼ| is 2h times the engine's lasso at λ/2 with the scales d.
With ``normalize``, dⱼ is the norm of column j on H. From the same stream the search starts from
R's triples of rows, and so it ends at R's subset.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from riata import tuning
from riata.arrays import Floats, Indices, Mask, require_room
from riata.model import lookup
from riata.model.data import Data
from riata.model.path import Path
from riata.model.problem import Problem
from riata.r.random import Stream

#: A row is an outlier beyond this many scales.
CUTOFF = float(ndtri(0.9875))
#: Concentration ends once a step gains less than this share of the objective.
LEAST_GAIN = 1e-12


class Models(NamedTuple):
    """The raw or the reweighted models, and the centre and scale of each one's residuals."""

    path: Path
    center: Floats
    scale: Floats

    def inliers(self, data: Data) -> Mask:
        """The rows within the cutoff of each model, (K, n)."""
        errors = data.y - self.path.fitted(data) - self.center[:, None]
        rounding = 1e-12 * np.abs(data.y).max()
        return np.abs(errors) <= np.maximum(CUTOFF * self.scale[:, None], rounding)


class Solution(NamedTuple):
    """The models at each λ, with the raw ones' rows and objectives."""

    raw: Models
    reweighted: Models
    best: Indices
    objective: Floats


class Lassos(NamedTuple):
    """The lassos of some subsets of the rows."""

    rows: Mask
    path: Path
    objective: Floats

    def take(self, which: Indices) -> Lassos:
        """Some of them."""
        return Lassos(self.rows[which], self.path.take(which), self.objective[which])

    @classmethod
    def join(cls, parts: list[Lassos]) -> Lassos:
        """Several sets, end to end."""
        rows, paths, objectives = zip(*parts, strict=True)
        return cls(np.vstack(rows), Path.join(paths), np.concatenate(objectives))

    def best(self, count: int) -> Lassos:
        """Those with the least objectives, each subset once."""
        return self.take((once := _distinct(self.rows))[np.argsort(self.objective[once])[:count]])


@dataclass(frozen=True)
class Trimming:
    """The settings of a search. ``keep`` is R's alpha."""

    keep: float
    normalize: bool
    starts: int
    #: The steps that every start gets, and the number of starts that then go on to the end.
    steps: int
    finalists: int

    def solve(self, data: Data, lambdas: Floats, draws: Stream) -> Solution:
        """The best subset that is found at each λ, and its reweighted fit."""
        n, problem = len(data.y), Problem.of(data, lookup.loss("squared"), lookup.penalty("lasso"))
        require_room("The starting subsets", self.starts * sum(data.X.shape), "Lower nsamp.")
        h, levels = math.ceil(self.keep * n), lambdas.tolist()
        found = Lassos.join([self._search(problem, level, h, draws) for level in levels])
        residuals = data.y - found.path.fitted(data)
        center = residuals.mean(axis=1, where=found.rows)
        squares = np.sort((residuals - center[:, None]) ** 2)[:, :h].mean(axis=1)
        raw = Models(found.path, center, np.sqrt(squares / _truncated_variance(np.array(h / n))))
        kept = raw.inliers(data)
        pairs = zip(levels, kept, strict=True)
        path = Path.join([self._lassos(problem, level, rows[None]).path for level, rows in pairs])
        residuals = data.y - path.fitted(data)
        variance = residuals.var(axis=1, ddof=1, where=kept) / _truncated_variance(
            kept.mean(axis=1)
        )
        reweighted = Models(path, residuals.mean(axis=1, where=kept), np.sqrt(variance))
        return Solution(raw, reweighted, found.rows.nonzero()[1].reshape(-1, h).T, found.objective)

    def _search(self, problem: Problem, level: float, h: int, draws: Stream) -> Lassos:
        n = len(problem.data.y)
        if h == n:
            return self._lassos(problem, level, np.ones((1, n), bool))
        triples = np.zeros((self.starts, n), bool)
        for rows in triples:
            rows[draws.sample(n, 3)] = True
        first = self._lassos(problem, level, triples)._replace(
            objective=np.full(self.starts, np.inf)
        )
        explored, ended = self._concentrate(problem, level, h, first, 1 + self.steps)
        finalists = Lassos.join([explored, *ended]).best(self.finalists)
        return Lassos.join(self._concentrate(problem, level, h, finalists, math.inf)[1]).best(1)

    def _concentrate(
        self, problem: Problem, level: float, h: int, moving: Lassos, steps: float
    ) -> tuple[Lassos, list[Lassos]]:
        """Refit the h rows that fit best, repeatedly. Returns those moving, and those ended."""
        data, ended = problem.data, []
        while steps and len(moving.rows):
            nearest = np.argpartition(np.abs(data.y - moving.path.fitted(data)), h - 1)[:, :h]
            rows = np.zeros(moving.rows.shape, bool)
            np.put_along_axis(rows, nearest, True, axis=1)
            after = self._lassos(problem, level, rows)
            gaining = after.objective < moving.objective * (1 - LEAST_GAIN)
            ended.append(after.take(np.flatnonzero(~gaining)))
            moving, steps = after.take(np.flatnonzero(gaining)), steps - 1
            moving = moving.take(_distinct(moving.rows))
        return moving, ended

    def _lassos(self, problem: Problem, level: float, rows: Mask) -> Lassos:
        data, weights, size = problem.data, rows.astype(float), int(rows[0].sum())
        if not self.normalize:
            norms = np.ones((len(rows), len(data.factors)))
        elif data.intercept:
            norms = problem.design.deviations(weights) * np.sqrt(size)
        else:
            norms = np.sqrt(weights @ data.X**2)
        subsets = tuning.Folds.untested(weights).in_units(norms, np.ones(len(rows)))
        path = Path.join(tuning.fold_paths(problem, np.array([level / 2]), subsets))
        cost = (np.abs(path.values) * norms[:, path.support]).sum(axis=1)
        return Lassos(
            rows, replace(path, lambdas=2 * path.lambdas), size * (2 * path.loss + level * cost)
        )


def _distinct(rows: Mask) -> Indices:
    """The position of one copy of each subset."""
    return np.array(list({each.tobytes(): k for k, each in enumerate(rows)}.values()), np.intp)


def _truncated_variance(share: Floats) -> Floats:
    """The variance of the central share of a standard normal."""
    edge = np.minimum(ndtri((1 + share) / 2), 40.0)
    return 1 - edge * np.exp(-(edge**2) / 2) * np.sqrt(2 / np.pi) / share
