"""Cross-validation."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats, Indices, require_room
from riata_plugins.selectors._criteria import CRITERIA
from riata_plugins.selectors._folds import deal, distinct_rows, labels_by_row
from riata_plugins.selectors._grid import GridSelector, first_minimum


class Fold(NamedTuple):
    held_out: Indices
    training_weights: Floats


class CrossValidation(GridSelector):
    """Chooses the model that best predicts held-out rows.

    ``folds`` is a number, or a label for each row. Rows that share one of ``groups`` stay
    together. ``criterion`` is "loss" (the method's own), "squared", "absolute", "tau" or
    "trimmed". The rule "min" takes the best λ, and "1se" the largest within one standard error.
    """

    name = "cv"
    folds: Any = 10
    groups: Any = None
    repeats: int = 1
    rule: str = "min"
    criterion: str = "loss"

    def __post_init__(self) -> None:
        super().__post_init__()
        labelled = np.ndim(self.folds) == 1
        counted = isinstance(self.folds, int | np.integer) and self.folds > 1
        self.require(labelled or counted, "folds", "an integer from 2 up, or a label for each row")
        self.require_count("repeats")
        self.require(not labelled or self.repeats == 1, "repeats", "1 when the folds are given")
        self.require(not labelled or self.groups is None, "groups", "None when the folds are given")
        self.require(self.rule in ("min", "1se"), "rule", "'min' or '1se'")
        choices = ["loss", *CRITERIA]
        self.require(self.criterion in choices, "criterion", f"one of {choices}")

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        partitions = self.partitions(problems[0], context.rng)
        best, least = None, np.inf
        for problem in problems:
            lambdas = self.grid(problem)
            cells = self.repeats * len(lambdas) * len(problem.data.y)
            require_room("The held-out predictions", cells, "Lower count or repeats.")
            etas = [self.predict(problem, lambdas, folds, context) for folds in partitions]
            score = np.mean([self.score(problem, eta) for eta in etas], axis=0)
            if best is None or score.min() < least - 1e-11 * abs(least):
                best, least = (problem, lambdas, score, etas), score.min()
        assert best is not None
        problem, lambdas, score, etas = best
        chosen = first_minimum(score)
        errors = [self.error(problem, *pair, chosen) for pair in zip(etas, partitions, strict=True)]
        error = np.mean(errors, axis=0)
        if self.rule == "1se":
            chosen = int(np.argmax(score <= score[chosen] + error[chosen]))
        label = (
            problem.loss.name + " loss" if self.criterion == "loss" else self.criterion + " error"
        )
        curve = riata.Curve(f"cross-validated {label}", lambdas, score, error, chosen)
        return problem.estimate(problem.path(lambdas), chosen, curve=curve)

    def partitions(self, problem: riata.Problem, rng: np.random.Generator) -> list[list[Fold]]:
        """The folds of each repeat."""
        data = problem.data
        if np.ndim(self.folds):
            dealt = [labels_by_row(self.folds, "folds", data)]
        else:
            grouped = self.groups is not None
            units = (
                labels_by_row(self.groups, "groups", data) if grouped else distinct_rows(problem)
            )
            cells = self.repeats * min(self.folds, int(units.max()) + 1) * len(data.y)
            require_room("The folds' row weights", cells, "Lower folds or repeats.")
            dealt = [deal(units, self.folds, rng) for _ in range(self.repeats)]
        return [
            [Fold(np.flatnonzero(at == f), data.weights * (at != f)) for f in range(at.max() + 1)]
            for at in dealt
        ]

    def predict(
        self, problem: riata.Problem, lambdas: Floats, folds: list[Fold], context: riata.Context
    ) -> Floats:
        """Each row's η at each λ, from the models that did not see it."""
        data = problem.data
        eta = np.zeros((len(lambdas), len(data.y)))

        def fill(fold: Fold) -> None:
            path = problem.with_data(weights=fold.training_weights).path(lambdas)
            eta[:, fold.held_out] = path.fitted(data, fold.held_out)

        context.map(fill, folds, "Cross-validation", np.prod(data.X.shape))
        return eta

    def score(self, problem: riata.Problem, eta: Floats) -> Floats:
        """The criterion at each λ."""
        data = problem.data
        if self.criterion == "loss":
            return problem.loss.value(data.y, eta, data.weights)
        return self.costs(problem, eta) @ data.weights / data.weights.sum()

    def costs(self, problem: riata.Problem, eta: Floats) -> Floats:
        """Each row's cost at each λ, under a criterion other than the loss."""
        data = problem.data
        return CRITERIA[self.criterion](data.y - problem.loss.mean(eta), data.weights)

    def error(self, problem: riata.Problem, eta: Floats, folds: list[Fold], best: int) -> Floats:
        """The criterion's standard error, from its spread over the folds."""
        loss, y, weights = problem.loss, problem.data.y, problem.data.weights
        parts = [fold.held_out for fold in folds]
        if self.criterion != "loss":
            costs = self.costs(problem, eta)
            means = [costs[:, rows] @ weights[rows] / weights[rows].sum() for rows in parts]
        else:
            if loss.residual and not loss.quadratic:
                # An outlier costs every model alike, and should not make them all look equal.
                reach = 4 * stats.spread(y - eta[best], weights)
                y = np.clip(y, eta.min(axis=0) - reach, eta.max(axis=0) + reach)
            means = [loss.value(y[rows], eta[:, rows], weights[rows]) for rows in parts]
        shares = np.array([weights[rows].sum() for rows in parts]) / weights.sum()
        return np.sqrt(shares @ (means - shares @ means) ** 2 / (len(parts) - 1))


@riata.hookimpl
def riata_selectors() -> list[riata.Selector]:
    return [CrossValidation()]
