"""The quadratic model of the objective, minimised one coefficient at a time within a box.

With curvatures h that sum to 1 and z = √h ∘ x, a step δ costs gᵀδ + ‖Zδ‖²/2 + Σ bend·δ²/2. The
intercept follows each move exactly. That centres the columns without filling a sparse one.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats
from riata.compiled.blas import aligned, padded
from riata.compiled.records import record
from riata.engine.coordinate.anderson import MEMORY, Anderson
from riata.engine.coordinate.copies import SPARE_ROWS, Copies

#: The most sweeps on one model.
MOST_SWEEPS = 60
COORDINATE = np.dtype(
    [
        ("gradient", float),  # at a step of 0
        ("bend", float),
        ("mean", float),  # of the column under h, or 0 without an intercept
        ("root", float),  # of the second derivative
        ("inverse", float),  # of the second derivative
        ("low", float),
        ("high", float),
    ],
    align=True,
)


@record
class Quadratic(NamedTuple):
    """Coordinates go by position in ``point.free``. ``unit`` is the size of a typical step."""

    copies: Copies
    coordinates: Any
    steps: Floats  # δ
    roots: Floats  # √h
    image: Any  # Zδ / unit, in single precision
    history: Anderson

    @classmethod
    def around(cls, copies: Copies, n: int, capacity: int) -> Quadratic:
        """A model that uses these copies."""
        image = aligned(1, padded(n, 16) + SPARE_ROWS, np.float32)[0]
        coordinates, history = np.empty(capacity, COORDINATE), Anderson.empty(image, capacity)
        return cls(copies, coordinates, np.empty(capacity), np.empty(n), image, history)

    def relax(self, count: int, unit: float, enough: float) -> int:
        """Sweep until no gradient exceeds ``enough``. Returns the number of sweeps."""
        steps, history, earlier = self.steps[:count], self.history, 0
        for sweeps in range(1, MOST_SWEEPS):
            if self.sweep(steps, unit, history.moves[earlier % MEMORY]) <= enough:
                return sweeps
            if history.remember(earlier, steps, self.image):
                value = self.height(steps, unit)
                history.mix(earlier, steps, self.image)
                self.confine(steps, unit)
                if not self.height(steps, unit) <= value + 1e-5 * abs(value):
                    history.unmix(earlier, steps, self.image)
                    earlier = -1
            earlier += 1
        return MOST_SWEEPS

    def sweep(self, steps: Floats, unit: float, moves: Floats) -> float:
        """Minimise along each coordinate once. Returns the largest gradient that this removed."""
        largest, shift, per_unit = 0.0, self.shift(steps), 1 / unit
        for a in range(len(steps)):
            own = self.coordinates[a]
            gradient = own.gradient + own.bend * steps[a] - own.mean * shift
            gradient += unit * self.copies.copy_dot(a, self.image)
            step = min(max(steps[a] - own.inverse * gradient, own.low), own.high)
            move = step - steps[a]
            moves[a] = move * own.root
            if move != 0:
                self.copies.add_copy(a, np.float32(move * per_unit), self.image)
                steps[a], shift = step, shift + move * own.mean
                largest = max(largest, abs(moves[a]) * own.root)
        return largest

    def confine(self, steps: Floats, unit: float) -> None:
        """Put the steps back in their boxes."""
        for a in range(len(steps)):
            step = min(max(steps[a], self.coordinates[a].low), self.coordinates[a].high)
            if step != steps[a]:
                self.copies.add_copy(a, np.float32((step - steps[a]) / unit), self.image)
                steps[a] = step

    def shift(self, steps: Floats) -> float:
        """The mean of Xδ, which the intercept takes back."""
        total = 0.0
        for a in range(len(steps)):
            total += steps[a] * self.coordinates[a].mean
        return total

    def height(self, steps: Floats, unit: float) -> float:
        """The model's value."""
        value, shift, squares = 0.0, 0.0, 0.0
        for a in range(len(steps)):
            own = self.coordinates[a]
            value += steps[a] * (own.gradient + own.bend * steps[a] / 2)
            shift += steps[a] * own.mean
        for i in range(len(self.image)):
            squares += self.image[i] * self.image[i]
        return value + (unit * unit * squares - shift * shift) / 2
