"""The quadratic model of the objective, minimised one coefficient at a time within a box.

With curvatures h that sum to 1 and z = √h ∘ x, a step δ costs gᵀδ + ‖Zδ‖²/2 + Σ bend·δ²/2. The
intercept follows each move exactly. That centres the columns without filling a sparse one.
All is in single precision, and so in units of the largest gradient.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats
from riata.compiled import blas
from riata.compiled.blas import aligned, padded
from riata.compiled.records import record
from riata.engine.anderson import Anderson
from riata.engine.coordinate.copies import SPARE_ROWS, Copies

#: The most sweeps on one model, and those that are remembered. More gain nothing.
MOST_SWEEPS, MEMORY = 60, 5
#: The rows of ``Quadratic.table``, with an entry for each coordinate: δ, the gradient at δ = 0, the
#: penalty's bend, the column's mean under h (0 without an intercept), the root and the inverse of
#: the second derivative, and the box.
STEP, GRADIENT, BEND, MEAN, ROOT, INVERSE, LOW, HIGH = range(8)


@record
class Quadratic(NamedTuple):
    """Coordinates go by position in ``point.free``."""

    copies: Copies
    table: Any
    roots: Floats  # √h
    image: Any  # Zδ
    history: Anderson

    @classmethod
    def around(cls, copies: Copies, n: int, capacity: int) -> Quadratic:
        """A model that uses these copies."""
        image = aligned(1, padded(n, 16) + SPARE_ROWS, np.float32)[0]
        table = np.empty((8, capacity), np.float32)
        history = Anderson.empty(MEMORY, len(image), capacity, np.float32)
        return cls(copies, table, np.empty(n), image, history)

    def relax(self, count: int, enough: float) -> int:
        """Sweep until no gradient exceeds ``enough``. Returns the number of sweeps."""
        steps, history, earlier = self.table[STEP, :count], self.history, 0
        for sweeps in range(1, MOST_SWEEPS):
            if self.sweep(steps, history.moves[earlier % MEMORY]) <= enough:
                return sweeps
            if history.remember(earlier, steps, self.image):
                value = self.height(steps)
                history.mix(earlier, steps, self.image)
                self.confine(steps)
                if not self.height(steps) <= value + 1e-4 * abs(value):
                    history.unmix(earlier, steps, self.image)
                    earlier = -1
            earlier += 1
        return MOST_SWEEPS

    def sweep(self, steps: Any, moves: Any) -> Any:
        """Minimise along each coordinate once. Returns the largest gradient that this removed."""
        table, largest, shift = self.table, np.float32(0), np.float32(self.shift(steps))
        for a in range(len(steps)):
            old, mean, root = steps[a], table[MEAN, a], table[ROOT, a]
            gradient = table[GRADIENT, a] + table[BEND, a] * old - mean * shift
            gradient += self.copies.copy_dot(a, self.image)
            new = min(max(old - table[INVERSE, a] * gradient, table[LOW, a]), table[HIGH, a])
            steps[a], moves[a] = new, (new - old) * root
            if new != old:
                self.copies.add_copy(a, new - old, self.image)
                shift += (new - old) * mean
                largest = max(largest, abs(new - old) * root * root)
        return largest

    def confine(self, steps: Any) -> None:
        """Put the steps back in their boxes."""
        low, high = self.table[LOW], self.table[HIGH]
        for a in range(len(steps)):
            if (steps[a] < low[a]) | (steps[a] > high[a]):
                inside = min(max(steps[a], low[a]), high[a])
                self.copies.add_copy(a, inside - steps[a], self.image)
                steps[a] = inside

    def shift(self, steps: Any) -> float:
        """The mean of Xδ, which the intercept takes back."""
        return blas.dot(steps, self.table[MEAN])

    def height(self, steps: Any) -> float:
        """The model's value."""
        gradient, bend, value = self.table[GRADIENT], self.table[BEND], 0.0
        for a in range(len(steps)):
            value += steps[a] * (gradient[a] + np.float32(0.5) * bend[a] * steps[a])
        return value + (blas.dot(self.image, self.image) - self.shift(steps) ** 2) / 2
