"""The states of a descent: the working coefficients, followed by η, which is linear in them."""

from __future__ import annotations

from typing import NamedTuple

from riata.arrays import Floats
from riata.compiled.blas import aligned, padded
from riata.engine.anderson import Anderson

#: The sweeps that are remembered.
MEMORY = 13


class History(NamedTuple):
    """Where a sweep began and where it ended, and the sweeps before it."""

    start: Floats
    image: Floats
    mixture: Floats
    sweeps: Anderson

    @classmethod
    def empty(cls, coefficients: int, rows: int) -> History:
        """Room for states with up to so many coefficients."""
        start, image, mixture = aligned(3, padded(coefficients + rows))
        return cls(start, image, mixture, Anderson.empty(MEMORY, rows, coefficients, float))
