"""The combined model that Multach (2021) proposes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

import riata
from riata import tuning
from riata.arrays import Mask
from riata_plugins.selectors._frequencies import refit


class Combined(riata.Selector):
    """Keep the columns that several methods select most often over random training sets.

    The pool of methods is the dissertation's. The rule for how many columns to keep, and the
    refit with this method's own loss, are riata's reading.
    """

    name = "combined"
    #: By default the adaptive Huber and LAD lasso and elastic net, and the multi-step adaptive
    #: elastic net with 3, 5 and 10 steps.
    methods: Sequence[str | riata.Method] | None = None
    splits: int = 20
    train: float = 2 / 3
    #: The least share of all the fits that must select a column.
    threshold: float = 0.5
    #: Keeps this many of the most frequent columns instead.
    size: int | None = None

    def __post_init__(self) -> None:
        self.require_count("splits")
        if self.size is not None:
            self.require_count("size", most=None)
        self.require(0 < self.train < 1, "train", "between 0 and 1")
        self.require(0 < self.threshold <= 1, "threshold", "above 0 and at most 1")
        listed = isinstance(self.methods, list | tuple) and self.methods
        self.require(self.methods is None or listed, "methods", "a list of methods")

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        problem, data = problems[0], problems[0].data
        units = tuning.sampling_units(problem)
        pool = [riata.method(method) for method in self.methods or _proposed()]

        def selections(seed: int) -> list[Mask]:
            own = riata.Context(np.random.default_rng(seed), threads=1)
            rows = tuning.subsample(units, self.train, own.rng)
            split = data.reweighted(data.weights * rows)
            return [method.estimate(split, own).coef != 0 for method in pool]

        seeds = context.rng.integers(2**63, size=self.splits).tolist()
        selected = context.map(selections, seeds, "Splits", len(data.y) * len(data.factors))
        note = f"Kept what {len(pool)} methods selected most often on {self.splits} splits."
        return refit(problem, np.mean(selected, axis=(0, 1)), self.threshold, note, self.size)


def _proposed() -> list[str | riata.Method]:
    multistep = riata.method("multistep_adaptive_elastic_net")
    return [
        *(
            f"adaptive_{loss}_{net}"
            for loss in ("huber", "lad")
            for net in ("lasso", "elastic_net")
        ),
        *(
            multistep.replace(selector=multistep.part("selector").replace(steps=steps))
            for steps in (3, 5, 10)
        ),
    ]


@riata.hookimpl
def riata_selectors() -> list[riata.Selector]:
    return [Combined()]


@riata.hookimpl
def riata_methods() -> list[riata.Method]:
    return [
        riata.Method(
            name="combined",
            loss="huber",
            selector="combined",
            standardize="robust",
            summary="The variables that seven adaptive methods select most often over splits.",
            source="Multach (2021)",
            job="replay",
        )
    ]
