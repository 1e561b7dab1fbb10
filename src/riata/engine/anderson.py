"""Anderson's acceleration: the mixture of the last few sweeps whose moves most nearly cancel.

On a linear problem it converges like a Krylov method (Walker and Ni 2011).
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats
from riata.compiled import blas
from riata.compiled.native import inner
from riata.compiled.records import record
from riata.engine.newton.triangular import solve_factored

ONE: Any = np.float32(1)


@record
class Anderson(NamedTuple):
    """What the last sweeps did and where they ended, in rows that are used in turn.

    A sweep ends at some ``steps`` of the coordinates, and an ``image`` that is linear in them.
    """

    moves: Any
    steps: Any
    images: Any
    products: Floats  # of the moves
    factor: Floats
    shares: Floats
    rounded: Any  # the shares, in the precision of the steps
    ridge: float  # keeps the products invertible

    @classmethod
    def empty(cls, memory: int, rows: int, capacity: int, dtype: Any) -> Anderson:
        """Room for some sweeps over so many coordinates."""
        moves, steps = np.empty((2, memory, capacity), dtype)
        products, factor = np.empty((2, memory, memory))
        images, shares = blas.aligned(memory, rows, dtype), np.empty(memory)
        ridge = 1e-7 if dtype is np.float32 else 1e-13
        return cls(moves, steps, images, products, factor, shares, np.empty(memory, dtype), ridge)

    def remember(self, earlier: int, steps: Any, image: Any) -> bool:
        """Take in a sweep after so many others, and find the shares. Its moves are in their row.

        False if there is nothing to mix it with.
        """
        row, known = earlier % len(self.moves), min(earlier + 1, len(self.moves))
        blas.assign(self.steps[row, : len(steps)], ONE, steps)
        blas.assign(self.images[row], ONE, image)
        for other in range(known):
            product = blas.dot(self.moves[row, : len(steps)], self.moves[other])
            self.products[row, other] = self.products[other, row] = product
        for a in range(known):
            blas.assign(self.factor[a], 1.0, self.products[a])
            self.factor[a, a] *= 1 + self.ridge
            self.shares[a] = 1.0
        if known == 1 or not blas.factorise(self.factor, known):
            return False
        solve_factored(self.factor, self.shares[:known])
        total = 0.0
        for a in range(known):
            total += self.shares[a]
        for a in range(known):
            self.rounded[a] = self.shares[a] / total
        return True

    def mix(self, earlier: int, steps: Any, image: Any) -> None:
        """Go from the end of the last sweep to the mixture."""
        row = earlier % len(self.moves)
        for other in range(min(earlier + 1, len(self.moves))):
            if other != row:
                share = self.rounded[other]
                add_difference(steps, share, self.steps[other], self.steps[row])
                add_difference(image, share, self.images[other], self.images[row])

    def unmix(self, earlier: int, steps: Any, image: Any) -> None:
        """Go back to the end of the last sweep."""
        blas.assign(steps, ONE, self.steps[earlier % len(self.moves)])
        blas.assign(image, ONE, self.images[earlier % len(self.moves)])


@inner
def add_difference(target: Any, scale: Any, a: Any, b: Any) -> None:
    """target += scale · (a − b), over the length of target."""
    for i in range(len(target)):
        target[i] += scale * (a[i] - b[i])
