"""Cross-validation."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import riata
from riata import tuning
from riata.arrays import Floats, require_room
from riata_plugins.selectors._folds import Fold
from riata_plugins.selectors._grid import GridSelector
from riata_plugins.selectors._scouting import last_promising, may_overfit, scouted_path

#: How many λs the folds go beyond the last that promises well.
MARGIN = 6


class CrossValidation(GridSelector):
    """Chooses the model that best predicts held-out rows.

    ``folds`` is a number, or a label for each row. Rows of one of ``groups``, or else of one of
    the data's clusters, stay together, and classes and events are spread evenly. ``criterion`` is
    "loss" (the method's own), "squared", "absolute", "tau" or "trimmed". The rule "min" takes the
    best λ, and "1se" the largest within one standard error.

    Unless ``lambdas`` are given, the end of the grid is left out if both the path of all rows and
    the folds' curve show that the models there only overfit.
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
        best, least = None, np.inf
        for problem in problems:
            trials, score = self.search(problem, repeats, context)
            if best is None or score.min() < least - 1e-11 * abs(least):
                best, least = (problem, trials, score), score.min()
        assert best is not None
        problem, trials, score = best
        chosen, error = tuning.first_minimum(score), np.mean([each.error for each in trials], 0)
        if self.rule == "1se":
            chosen = tuning.within_one_error(score, error, chosen)
        label = (
            problem.loss.name + " loss" if self.criterion == "loss" else self.criterion + " error"
        )
        path = problem.path(trials[0].lambdas)
        curve = riata.Curve(f"cross-validated {label}", path.lambdas, score, error, chosen)
        return problem.estimate(path, chosen, curve=curve)

    def search(
        self, problem: riata.Problem, repeats: list[tuning.Folds], context: riata.Context
    ) -> tuple[list[tuning.Validation], Floats]:
        """Each repeat's validation, and their mean criterion, as far down the grid as they go."""
        lambdas = self.grid(problem)
        cells = self.repeats * len(lambdas) * len(problem.data.y)
        require_room("The held-out predictions", cells, "Lower count or repeats.")
        count = len(lambdas)
        if self.lambdas is None and self.criterion == "loss" and may_overfit(problem):
            count = min(last_promising(problem, scouted_path(problem, lambdas)) + 1 + MARGIN, count)
        while True:
            trials = [
                tuning.cross_validate(
                    problem, lambdas[:count], folds, context, criterion=self.criterion
                )
                for folds in repeats
            ]
            score = np.mean([trial.score for trial in trials], axis=0)
            if count == len(lambdas) or tuning.first_minimum(score) < count - MARGIN // 2:
                return trials, score
            count = len(lambdas)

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

    def partitions(self, problem: riata.Problem, rng: np.random.Generator) -> list[list[Fold]]:
        """The folds of each repeat, one by one."""
        return [list(map(Fold, each.held_out, each.weights)) for each in self.deal(problem, rng)]


@riata.hookimpl
def riata_selectors() -> list[riata.Selector]:
    return [CrossValidation()]
