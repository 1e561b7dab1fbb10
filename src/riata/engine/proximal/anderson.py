"""Anderson acceleration of a fixed-point iteration x ← T(x) (Walker and Ni 2011).

The next iterate is the combination of the last few T(x) whose combined residual T(x) − x is
least. A state is the working coefficients followed by η, which is linear in them.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from riata.arrays import Floats, Indices
from riata.compiled.blas import add_scaled, aligned, assign, dot, padded
from riata.compiled.native import inner

MEMORY = 12


class History(NamedTuple):
    """The last steps of the iteration, in a ring."""

    steps: Indices  # one number: the steps since the history was cleared
    start: Floats  # the state x
    state: Floats  # T(x), and then the next iterate
    image: Floats  # the last T(x)
    residual: Floats  # T(x) − x in the coefficients, scaled
    last_residual: Floats
    image_changes: Floats
    residual_changes: Floats
    products: Floats  # of the residual changes with one another
    system: Floats  # scratch

    @classmethod
    def empty(cls, length: int) -> History:
        """Room for states of up to this length."""
        room = aligned(5 + 2 * MEMORY, padded(length))
        start, state, image, residual, last = room[:5]
        changes = room[5 : 5 + MEMORY], room[5 + MEMORY :]
        squares = np.empty((MEMORY, MEMORY)), np.empty((MEMORY, MEMORY + 1))
        return cls(np.zeros(1, np.intp), start, state, image, residual, last, *changes, *squares)


@inner
def extrapolate(history: History, coefficients: int, length: int) -> bool:
    """Record ``state`` and ``residual``, and make ``state`` the next iterate. False if unmoved."""
    state, residual = history.state[:length], history.residual[:coefficients]
    seen = history.steps[0]
    kept, slot = min(seen, MEMORY), (seen - 1) % MEMORY
    if seen:
        image_change, change = history.image_changes[slot], history.residual_changes[slot]
        for i in range(length):
            image_change[i] = state[i] - history.image[i]
        for i in range(coefficients):
            change[i] = residual[i] - history.last_residual[i]
        for k in range(kept):
            product = dot(change[:coefficients], history.residual_changes[k])
            history.products[slot, k] = history.products[k, slot] = product
    assign(history.image[:length], 1.0, state)
    assign(history.last_residual[:coefficients], 1.0, residual)
    history.steps[0] += 1
    if not (kept and least_squares(history, kept, residual)):
        return False
    for k in range(kept):
        add_scaled(state, -history.system[k, kept], history.image_changes[k])
    return True


@inner
def least_squares(history: History, kept: int, residual: Floats) -> bool:
    """Regress the residual on its changes. The solution goes to column ``kept`` of ``system``."""
    system = history.system
    for k in range(kept):
        assign(system[k, :kept], 1.0, history.products[k])
        system[k, k] *= 1 + 1e-9
        system[k, kept] = dot(residual, history.residual_changes[k])
    for k in range(kept):  # Gaussian elimination, which needs no pivoting here
        if not system[k, k] > 0:
            return False
        for row in range(k + 1, kept):
            ratio = system[row, k] / system[k, k]
            for at in range(k + 1, kept + 1):
                system[row, at] -= ratio * system[k, at]
    for k in range(kept - 1, -1, -1):
        system[k, kept] /= system[k, k]
        for row in range(k):
            system[row, kept] -= system[row, k] * system[k, kept]
    return True
