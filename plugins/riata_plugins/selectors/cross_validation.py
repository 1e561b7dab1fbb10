"""Cross-validation."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from operator import call
from typing import Any

import numpy as np

import riata
from riata.arrays import Floats, require_room
from riata_plugins.selectors._criteria import CRITERIA
from riata_plugins.selectors._folds import Fold, deal, distinct_rows, labels_by_row
from riata_plugins.selectors._grid import GridSelector, first_minimum
from riata_plugins.selectors._held_out import HeldOut
from riata_plugins.selectors._scouting import last_promising, may_overfit, scouted_path

#: How many λs the folds go beyond the last that promises well.
MARGIN = 6


class CrossValidation(GridSelector):
    """Chooses the model that best predicts held-out rows.

    ``folds`` is a number, or a label for each row. Rows that share one of ``groups`` stay
    together. ``criterion`` is "loss" (the method's own), "squared", "absolute", "tau" or
    "trimmed". The rule "min" takes the best λ, and "1se" the largest within one standard error.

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
        choices = ["loss", *CRITERIA]
        self.require(self.criterion in choices, "criterion", f"one of {choices}")

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        partitions = self.partitions(problems[0], context.rng)
        best, least = None, np.inf
        for problem in problems:
            path, trials, score = self.search(problem, partitions, context)
            if best is None or score.min() < least - 1e-11 * abs(least):
                best, least = (problem, path, trials, score), score.min()
        assert best is not None
        problem, path, trials, score = best
        chosen = first_minimum(score)
        error = np.mean([trial.error(chosen) for trial in trials], axis=0)
        if self.rule == "1se":
            chosen = int(np.argmax(score <= score[chosen] + error[chosen]))
        label = (
            problem.loss.name + " loss" if self.criterion == "loss" else self.criterion + " error"
        )
        path = path.take(slice(len(score)))
        curve = riata.Curve(f"cross-validated {label}", path.lambdas, score, error, chosen)
        return problem.estimate(path, chosen, curve=curve)

    def search(
        self, problem: riata.Problem, partitions: list[list[Fold]], context: riata.Context
    ) -> tuple[riata.Path, list[HeldOut], Floats]:
        """The path of all rows, each repeat's predictions, and the criterion as far as it goes."""
        lambdas = self.grid(problem)
        cells = self.repeats * len(lambdas) * len(problem.data.y)
        require_room("The held-out predictions", cells, "Lower count or repeats.")
        path, count = None, len(lambdas)
        if self.lambdas is None and self.criterion == "loss" and may_overfit(problem):
            path = scouted_path(problem, lambdas)
            count = min(last_promising(problem, path) + 1 + MARGIN, count)

        def run(tasks: list[Callable[[], Any]]) -> list[Any]:
            return context.map(call, tasks, "Cross-validation", math.prod(problem.data.X.shape))

        while True:
            trials = [HeldOut(problem, folds, self.criterion) for folds in partitions]
            tasks: list[Callable[[], Any]] = [
                partial(trial.predict, k, lambdas[:count])
                for trial in trials
                for k in range(len(trial.folds))
            ]
            if path is None or len(path.lambdas) < count:
                path = run([partial(problem.path, lambdas[:count]), *tasks])[0]
            else:
                run(tasks)
            score = np.mean([trial.score() for trial in trials], axis=0)
            if count == len(lambdas) or first_minimum(score) < count - MARGIN // 2:
                return path, trials, score
            count = len(lambdas)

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


@riata.hookimpl
def riata_selectors() -> list[riata.Selector]:
    return [CrossValidation()]
