"""The rows that a fit kept, standardised, and unpenalised fits to some of their columns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

import riata
from riata.arrays import MOST_COPIED, Floats, Indices, dense, require_room
from riata_plugins.inferences._cox import cox_score
from riata_plugins.inferences._scores import Score, robust_score, smooth_score
from riata_plugins.inferences._trimming import steadiness

FEWEST_ROWS, FEWEST_CLUSTERS = 8, 4


@dataclass(frozen=True)
class Model:
    """The question's data on the rows with weight. Its columns have unit standard deviation."""

    problem: riata.Problem
    #: What turns a coefficient of this data into one of the user's.
    units: Floats
    #: How many independent rows each row stands for.
    copies: Floats
    #: The linear predictor of the fit that the question is about.
    pilot: Floats
    #: The share of the curvature that is left once rows are set aside by their residuals.
    steadiness: float

    @classmethod
    def of(cls, question: riata.Question, weights: Floats) -> Self:
        data, estimate, rows = question.data, question.estimate, np.flatnonzero(weights)
        loss = estimate.problem.loss
        design = data.reweighted(weights).design("classical")
        if isinstance(data.X, np.ndarray):
            require_room("The copy of X", data.X.size, "Use fewer rows or columns.", MOST_COPIED)
            X = dense(data.X[rows])
            X -= design.centre
            X *= design.inverse_scale
        else:
            X = (data.X[rows] * design.inverse_scale).tocsc()
        kept = riata.Data.of(
            X,
            data.y[rows],
            weights=weights[rows],
            factors=np.where(
                (design.scale > 0) & (data.factors < np.inf), data.factors > 0, np.inf
            ),
            offset=None if data.offset is None else data.offset[rows],
            intercept=data.intercept,
            clusters=None if data.clusters is None else _renumbered(data.clusters[rows]),
        )
        # A proportion or a rate is one draw, however many trials are behind it.
        averaged = loss.family in ("binomial", "poisson") and (kept.y % 1).any()
        counted = question.counted and not averaged
        copies = np.maximum(data.weights[rows], 1.0) if counted else np.ones(len(rows))
        _check_size(kept, copies)
        loss.check_response(kept.y)
        pilot = data.linear_predictor(estimate.intercept, estimate.coef)
        slope = steadiness(question) if loss.quadratic else 1.0
        problem = riata.Problem.of(kept, loss, riata.penalty("lasso"))
        return cls(problem, design.inverse_scale, copies, pilot[rows], slope)

    @property
    def data(self) -> riata.Data:
        return self.problem.data

    @property
    def loss(self) -> riata.Loss:
        return self.problem.loss

    @cached_property
    def usable(self) -> Indices:
        """The columns of the model with every column."""
        return np.flatnonzero(self.data.factors < np.inf)

    @property
    def information(self) -> float:
        """The number of rows or, if that is what limits the fit, of events."""
        y, weights, rows = self.data.y, self.data.weights, float(self.copies.sum())
        match self.loss.family:
            case "binomial":
                return min(rows, float(weights @ y), float(weights @ (1 - y)))
            case "poisson":
                return min(rows, float(weights @ y))
            case "cox":
                return min(rows, float(weights @ y[:, 1]))
        return rows

    @property
    def has_intercept(self) -> bool:
        return self.data.intercept and self.loss.family != "cox"

    def block(self, columns: Indices) -> Floats:
        """Some columns, then the intercept's."""
        block = dense(self.data.X[:, columns])
        return np.column_stack([block, np.ones(len(block))]) if self.has_intercept else block

    def score(self, eta: Floats, columns: Indices) -> Score:
        """The derivatives at a fit to some columns."""
        if self.loss.family == "cox":
            return cox_score(self.loss, self.data, eta)
        if self.loss.quadratic or not self.loss.residual:
            score = smooth_score(self.loss, self.data, eta)
            return replace(score, curvature=score.curvature * self.steadiness)
        return robust_score(self.loss, self.data, eta, self.block(columns))

    def refit(self, columns: Indices, eta: Floats) -> tuple[Floats, Floats]:
        """The coefficients and η that minimise the loss on some columns, from a fit near η."""
        data = self.data
        factors = np.full(len(data.factors), np.inf)
        factors[columns] = 0.0
        problem = self.problem.with_data(factors=factors)
        if not self.loss.convex:
            target = eta if data.offset is None else eta - data.offset
            nearest, coef = np.linalg.lstsq(self.block(columns), target)[0], np.zeros(len(factors))
            coef[columns] = nearest[: len(columns)]
            intercept = float(nearest[len(columns) :].sum())
            start = riata.Estimate(intercept=intercept, coef=coef, problem=problem)
            problem = problem.replace(start=start)
        path = problem.solver().solve(np.zeros(1))
        return path.coef_at(0), path.fitted(data)[0]

    def steadied(self, size: int) -> Self:
        """A binomial y with one more average row for each coefficient (Clogg et al. 1991).

        That keeps a small sample from being separated, and takes off its bias away from zero.
        """
        if self.loss.family != "binomial":
            return self
        y, share = self.data.y, (size + 1) / (self.data.weights.sum() + size + 1)
        shrunk = y + share * (np.average(y, weights=self.data.weights) - y)
        return replace(self, problem=self.problem.with_data(y=shrunk))


def _renumbered(labels: Indices) -> Indices:
    return np.unique(labels, return_inverse=True)[1]


def _check_size(data: riata.Data, copies: Floats) -> None:
    if copies.sum() < FEWEST_ROWS:
        raise riata.InputError(f"Intervals need at least {FEWEST_ROWS} rows that the fit kept.")
    if data.clusters is not None and data.clusters.max() + 1 < FEWEST_CLUSTERS:
        raise riata.InputError(
            f"Intervals need at least {FEWEST_CLUSTERS} clusters, since only their differences "
            "show how far to trust a fit."
        )
