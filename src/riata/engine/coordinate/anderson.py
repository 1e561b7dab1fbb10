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

#: The sweeps that are remembered. More gain nothing.
MEMORY = 5
ONE: Any = np.float32(1)


@record
class Anderson(NamedTuple):
    """What the last sweeps did and where they ended, in rows that are used in turn."""

    moves: Any
    steps: Any
    images: Any
    products: Floats  # of the moves
    factor: Floats
    shares: Floats

    @classmethod
    def empty(cls, rows: int, capacity: int) -> Anderson:
        """Room for sweeps over so many coordinates."""
        moves, steps = np.empty((2, MEMORY, capacity), np.float32)
        products, factor = np.empty((2, MEMORY, MEMORY))
        images = blas.aligned(MEMORY, rows, np.float32)
        return cls(moves, steps, images, products, factor, np.empty(MEMORY))

    def remember(self, earlier: int, steps: Any, image: Any) -> bool:
        """Take in the sweep whose moves are in row ``earlier`` % MEMORY, and find the shares.

        False if there is nothing to mix it with.
        """
        row, known = earlier % MEMORY, min(earlier + 1, MEMORY)
        blas.assign(self.steps[row, : len(steps)], ONE, steps)
        blas.assign(self.images[row], ONE, image)
        for other in range(known):
            product = blas.dot(self.moves[row, : len(steps)], self.moves[other])
            self.products[row, other] = self.products[other, row] = product
        for a in range(known):
            blas.assign(self.factor[a], 1.0, self.products[a])
            self.factor[a, a] *= 1 + 1e-7
            self.shares[a] = 1.0
        if known == 1 or not blas.factorise(self.factor, known):
            return False
        solve_factored(self.factor, self.shares[:known])
        total = 0.0
        for a in range(known):
            total += self.shares[a]
        blas.assign(self.shares[:known], 1 / total, self.shares)
        return True

    def mix(self, earlier: int, steps: Any, image: Any) -> None:
        """Go from the end of the last sweep to the mixture."""
        row = earlier % MEMORY
        for other in range(min(earlier + 1, MEMORY)):
            if other != row:
                share = np.float32(self.shares[other])
                add_difference(steps, share, self.steps[other], self.steps[row])
                add_difference(image, share, self.images[other], self.images[row])

    def unmix(self, earlier: int, steps: Any, image: Any) -> None:
        """Go back to the end of the last sweep."""
        blas.assign(steps, ONE, self.steps[earlier % MEMORY])
        blas.assign(image, ONE, self.images[earlier % MEMORY])


@inner
def add_difference(target: Any, scale: Any, a: Any, b: Any) -> None:
    """target += scale · (a − b), over the length of target."""
    for i in range(len(target)):
        target[i] += scale * (a[i] - b[i])
