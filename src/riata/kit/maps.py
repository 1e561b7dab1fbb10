"""Checks of a proximal map against the values that it returns, and against its class's flags."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from riata import stats
from riata.arrays import Floats
from riata.compiled.kernels import Call
from riata.kit.blocks import BlockPenalty
from riata.kit.minimising import least_value
from riata.kit.trial import Inapplicable, Trial, expect


class Case(NamedTuple):
    """One call of a map. ``given`` is a penalty's level, or a loss's weights."""

    call: Call
    point: Floats
    step: float
    given: Floats | float

    @property
    def metric(self) -> Floats | float:
        return self.given if np.ndim(self.given) else 1.0

    def nearest(self, point: Floats) -> Floats:
        return self.call.map(point, self.step, self.given)[0]

    def value(self, at: Floats) -> float:
        return self.call.map(at, 0.0, self.given)[2]

    def costs(self, rows: Floats) -> Floats:
        """What the map minimises, at each row."""
        squares = (self.metric * (rows - self.point) ** 2).sum(axis=1)
        return self.step * np.array([self.value(row) for row in rows]) + squares / 2

    def __str__(self) -> str:
        level = "" if np.ndim(self.given) else f" and level {self.given:g}"
        return f"{_shown(self.point)} at step {self.step:.3g}{level}"


def _shown(values: Floats) -> str:
    return f"[{', '.join(f'{value:.3g}' for value in values)}]"


def _cases(trial: Trial) -> Iterator[Case]:
    problem, rng = trial.problem, np.random.default_rng(0)
    if trial.component.kind == "loss":
        y, weights = trial.data.y[:6], np.array([1.0, 2, 1, 3, 1, 2])
        for step in stats.spread(y) ** (2 - problem.loss.degree) * np.array([0.05, 0.4, 3]):
            yield Case(problem.loss.bind(y, weights), rng.permutation(y), step, weights / 10)
        return
    penalty = BlockPenalty(problem)
    for size in sorted({len(block.columns) for block in penalty.blocks}):
        for step, level in ((0.3, 0.37), (1.0, 0.6), (0.4, 1.9)):
            yield Case(penalty.call, 1.5 * rng.standard_normal(size), step, level)


def minimises(trial: Trial) -> None:
    """The map's result minimises what it should, by the values that the kernel itself returns."""
    for case in _cases(trial):
        nearest, score, value = case.call.map(case.point, case.step, case.given)
        expect(np.isfinite([*nearest, value]).all(), f"The map of {case} is not finite.")
        expect(
            np.isclose(value, case.value(nearest), rtol=1e-9, atol=1e-12),
            f"For {case} the kernel returns {value:.6g}, but at step 0 it gives its result the "
            f"value {case.value(nearest):.6g}. Return the value at the result, without the step.",
        )
        # With several minima, any will do.
        radius = np.abs(case.point).max() * (0.3 if trial.component.convex else 1e-3)
        found = case.costs(nearest[None])[0]
        start = nearest + radius * np.cos(np.arange(len(nearest))) / 3
        best = least_value(case.costs, start, radius)
        expect(
            found <= best + 1e-8 * abs(best) + 1e-12,
            f"The map takes {case} to {_shown(nearest)}, where step·value + distance²/2 is "
            f"{found:.8g}. A search reaches {best:.8g}, so the map or its value is wrong.",
        )
        if trial.component.kind == "loss":
            wanted = case.given * (case.point - nearest) / case.step
            expect(
                np.allclose(score, wanted, atol=1e-9 * np.abs(wanted).max()),
                f"For {case} the score must be weights·(errors − result)/step.",
            )


def convexity(trial: Trial) -> None:
    """The value at a midpoint is never above the mean of those at the ends."""
    if not trial.component.convex:
        raise Inapplicable("it does not claim to be convex")
    for case in _cases(trial):
        for other in (0 * case.point, case.point[::-1], 4 * case.point, np.abs(case.point)):
            ends = (case.value(case.point) + case.value(other)) / 2
            expect(
                case.value((case.point + other) / 2) <= ends + 1e-9 * abs(ends),
                f"The value is not convex between {_shown(case.point)} and {_shown(other)}. "
                "Set convex = False.",
            )


def flags(trial: Trial) -> None:
    """``averages_ties`` and ``sign_invariant`` are true, and a penalty vanishes where it must."""
    part = trial.component
    for case in _cases(trial):
        point, nearest = case.point, case.nearest(case.point)
        if part.averages_ties:
            change = 1e-7 * np.abs(point).max() * np.sin(1.0 + np.arange(len(point)))
            signs = np.sign(nearest) if part.kind == "penalty" else np.ones(len(point))
            ties = np.unique(nearest * signs, return_inverse=True)[1]
            weights = case.metric * np.ones(len(point))
            means = np.bincount(ties, weights * signs * change) / np.bincount(ties, weights)
            moved = case.nearest(point + change) - nearest
            expect(
                np.abs(moved - signs * means[ties]).max() <= 1e-4 * np.abs(change).max(),
                f"Near {case} the map does more than average ties. Set averages_ties = False.",
            )
        if part.kind == "loss":
            continue
        expect(case.value(0 * point) == 0, "The penalty of zeros must be 0.")
        expect(
            np.allclose(case._replace(given=0.0).nearest(point), point),
            "At level 0 the map must change nothing, so that λ = 0 leaves the columns free.",
        )
        expect(
            not part.sign_invariant or np.isclose(case.value(np.abs(point)), case.value(point)),
            "The penalty depends on the signs of the coefficients. Set sign_invariant = False.",
        )
