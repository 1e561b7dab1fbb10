"""Tall data in few coordinates.

A path sees only inner products, and a Gaussian dummy looks alike in every orthonormal basis. So
take a basis whose first vectors span X and y. A new dummy has normal coordinates on the vectors in
use, and the rest of it defines the next vector, with a χ-distributed length (Bartlett's
decomposition). The law is exact, and no vector is longer than p + 1 plus the number of dummies.
"""

from collections.abc import Callable

import numpy as np

from riata.arrays import Floats, Indices
from riata_plugins.protection.columns import Columns, Result, Rows

#: With fewer rows, the length of a vector hardly counts.
FEWEST_ROWS = 2000


def repays_rotation(n: int, p: int) -> bool:
    """Whether a p × p matrix is small beside the n-long vectors that the paths would hold."""
    return n >= FEWEST_ROWS and p * p <= 50 * n


class Padded(Columns):
    """Rotated columns, followed by zeros in the coordinates that dummies will take."""

    def __init__(self, X: Floats, original: Columns, length: int) -> None:
        super().__init__(X, Rows.weighted(np.ones(len(X)), False), original.context, scaled=False)
        self.n = length

    def pad(self, vectors: Floats) -> Floats:
        """Vectors, along the last axis, at the full length."""
        padded = np.zeros((*vectors.shape[:-1], self.n))
        padded[..., : len(self.X)] = vectors
        return padded

    def take(self, which: slice | Indices) -> Floats:
        return self.pad(super().take(which))

    def scan(self, vectors: Floats, work: Callable[[slice, Floats], Result]) -> list[Result]:
        return super().scan(vectors[:, : len(self.X)], work)


class Space:
    """Where the dummies of one experiment lie: orthogonal to the rows of ``axes``."""

    def __init__(self, axes: Floats) -> None:
        self.axes = np.ascontiguousarray(axes)
        self.dimension = axes.shape[1] - len(axes)

    def normals(self, rng: np.random.Generator, count: int) -> Floats:
        """Standard normal vectors, before the axes are removed."""
        return rng.standard_normal((count, self.axes.shape[1]))

    def admit(self, rng: np.random.Generator, points: Floats) -> Floats:
        """The points that have become dummies, as paths are to see them."""
        return points


class RotatedSpace(Space):
    """A space of which only the first ``used`` coordinates have been told apart."""

    def __init__(self, dimension: int, columns: Padded) -> None:
        self.axes, self.dimension, self.used = np.empty((0, columns.n)), dimension, len(columns.X)

    def normals(self, rng: np.random.Generator, count: int) -> Floats:
        """The first free coordinate holds the length of each vector on all the free ones."""
        points = np.zeros((count, self.axes.shape[1]))
        points[:, : self.used] = rng.standard_normal((count, self.used))
        points[:, self.used] = np.sqrt(rng.chisquare(self.dimension - self.used, count))
        return points

    def admit(self, rng: np.random.Generator, points: Floats) -> Floats:
        """Give those lengths independent directions, which take one coordinate each."""
        first, count = self.used, len(points)
        directions = np.tril(rng.standard_normal((count, count)), -1)
        free = self.dimension - first - np.arange(count)
        np.fill_diagonal(directions, np.sqrt(rng.chisquare(free)))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        self.used += count
        points[:, first : self.used] = directions * points[:, first, None]
        return points
