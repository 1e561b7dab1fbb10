"""Cross-validation."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import riata
from riata import tuning
from riata.arrays import require_room
from riata_plugins.selectors._grid import GridSelector

#: How many λs the folds go beyond the last that promises well, and that on a short grid.
MARGIN, SHORT_MARGIN, SHORT = 6, 4, 50


class CrossValidation(GridSelector):
    """Chooses the model that best predicts held-out rows.

    ``folds`` is a number, or a label for each row. Rows of one of ``groups``, or else of one of
    the data's clusters, stay together, and classes and events are spread evenly. ``criterion`` is
    "loss" (the method's own), "squared", "absolute", "tau" or "trimmed". The rule "min" takes the
    best λ, and "1se" the largest within one standard error.

    Unless ``lambdas`` are given, the end of the grid is left out if both the path of all rows and
    the folds' curve show that the models there only overfit. The model is exact and, if each
    fold has one minimum, so is the choice. For a likelihood or a large problem, the rest of the
    curve comes from rougher fits.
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
        choices = ["loss", *tuning.CRITERIA]
        self.require(self.criterion in choices, "criterion", f"one of {choices}")

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        repeats = self.deal(problems[0], context.rng)
        searches = (self.search(problem, repeats, context) for problem in problems)
        best = next(searches)
        for found in searches:
            if found.score.min() < best.score.min() - 1e-11 * abs(best.score.min()):
                best = found
        problem, path = best.problem, best.path
        label = (
            problem.loss.name + " loss" if self.criterion == "loss" else self.criterion + " error"
        )
        curve = riata.Curve(
            f"cross-validated {label}", path.lambdas, best.score, best.error, best.chosen
        )
        return problem.estimate(path, best.chosen, curve=curve)

    def search(
        self, problem: riata.Problem, repeats: list[tuning.Folds], context: riata.Context
    ) -> tuning.Search:
        """One problem's cross-validation, as far down the grid as is needed."""
        lambdas = self.grid(problem)
        cells = self.repeats * len(lambdas) * len(problem.data.y)
        require_room("The held-out predictions", cells, "Lower count or repeats.")
        options = {"criterion": self.criterion, "rule": self.rule}
        if self.lambdas is None and (self.criterion == "loss" or not problem.loss.convex):
            margin = MARGIN if len(lambdas) >= SHORT else SHORT_MARGIN
            count = tuning.promising_length(problem, lambdas) + margin
            # A guess that falls short gets a second chance, where the curve must rise for longer.
            for length, rise in (count, margin // 2), (count + 3 * margin, 2 * margin):
                if length < len(lambdas):
                    found = tuning.search(problem, lambdas[:length], repeats, context, **options)
                    if tuning.first_minimum(found.score) < length - rise:
                        return found
        return tuning.search(problem, lambdas, repeats, context, **options)

    def deal(self, problem: riata.Problem, rng: np.random.Generator) -> list[tuning.Folds]:
        """The folds of each repeat."""
        weights = problem.data.weights
        if self.groups is not None:
            clusters = tuning.numbered(self.groups, "groups", weights)
            problem = problem.with_data(clusters=np.maximum(clusters, 0))
        if not np.ndim(self.folds):
            cells = self.repeats * min(self.folds, len(weights)) * len(weights)
            require_room("The folds' row weights", cells, "Lower folds or repeats.")
        return [tuning.make_folds(problem, self.folds, rng) for _ in range(self.repeats)]


@riata.hookimpl
def riata_selectors() -> list[riata.Selector]:
    return [CrossValidation()]
