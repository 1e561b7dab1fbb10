"""Which dummies each experiment gets as their number grows."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np

import riata
from riata.arrays import Floats, Matrix, require_room
from riata_plugins.protection.columns import Columns, Rows
from riata_plugins.trex.laws import Law
from riata_plugins.trex.rotation import Padded, RotatedSpace, Space
from riata_plugins.trex.segments import Knot, Segment, first_columns
from riata_plugins.trex.virtual import VirtualDummies


class Dummies(Protocol):
    """Some of the dummies of one experiment."""

    @property
    def cells(self) -> int:
        """How many numbers a search reads."""

    def join(self, segment: Segment, knot: Knot) -> Knot:
        """The first dummy to join a segment, or ``knot`` if that comes earlier."""

    def release(self) -> None:
        """Free what can be drawn again."""


class ExplicitDummies:
    """The columns of a matrix, which is kept or else drawn again whenever it is needed."""

    def __init__(self, draw: Callable[[], Matrix], rows: Rows, count: int, keep: bool) -> None:
        self.draw, self.rows, self.keep = draw, rows, keep
        self.cells = count * len(rows.kept)
        self._columns: Columns | None = None

    def join(self, segment: Segment, knot: Knot) -> Knot:
        """The first dummy to join a segment, or ``knot`` if that comes earlier."""
        columns = self._columns = self._columns or Columns(self.draw(), self.rows)
        level, j, sign = first_columns(columns, segment.line[None])[0].tolist()
        if level <= knot.level:
            return knot
        norm = None if len(self.rows.axes) else columns.norms[int(j)]
        return Knot(level, ~int(j), sign, columns.take(np.array([int(j)]))[0], norm)

    def release(self) -> None:
        """Free the matrix, unless it is kept."""
        if not self.keep:
            self._columns = None


class Supply:
    """Deals out dummies in blocks of p. Every block has a seed of its own."""

    def __init__(
        self, law: Law | None, strategy: str, p: int, rows: Rows, rng: np.random.Generator
    ) -> None:
        """Without a law, the dummies are Gaussian and virtual."""
        self.law, self.p = law, p
        self.n = len(rows.kept)
        self.rows = Rows(np.arange(self.n), np.ones(self.n), rows.axes)
        self.keep = not strategy.endswith("seeded")
        self.permuted = strategy.startswith("permutation")
        self.grows = self.permuted or strategy == "hconcat"
        self._seed = int(rng.integers(2**63))
        self._bases: dict[int, Floats] = {}
        self._dealt: dict[tuple[int, int], Dummies] = {}
        self._spaces: list[Space] = []

    def deal(self, multiple: int, experiments: int, columns: Columns) -> list[list[Dummies]]:
        """``multiple``·p dummies for each experiment, in the coordinates of some columns."""
        if not self.p:
            return [[] for _ in range(experiments)]
        if self.law is not None:
            self.check_size(multiple, experiments)
        if not (self.grows and self._spaces):
            self._spaces = [self._space(columns) for _ in range(experiments)]
        if not self.grows:
            return [[self._dummies(multiple, k, multiple * self.p)] for k in range(experiments)]
        for k in range(experiments):
            self._dealt[multiple, k] = self._dummies(multiple, k, self.p)
        return [[self._dealt[i + 1, k] for i in range(multiple)] for k in range(experiments)]

    def _space(self, columns: Columns) -> Space:
        whole = Space(self.rows.axes)
        return RotatedSpace(whole.dimension, columns) if isinstance(columns, Padded) else whole

    def check_size(self, multiple: int, experiments: int) -> None:
        """Refuse explicit dummies that would not fit in memory."""
        cells = multiple * self.p * self.n * (experiments if self.keep and not self.permuted else 1)
        remedy = "Use riata.fit(X, y, 'trex'), whose dummies are virtual, or strategy='seeded'."
        require_room("Explicit dummies", cells, remedy)

    def matrix(self, step: int, k: int, count: int) -> Floats:
        """The n × count dummies that experiment k gains at a step."""
        assert self.law is not None
        return self.law(self._rng(step, k), (count, self.n)).T

    def _rng(self, step: int, k: int) -> np.random.Generator:
        return np.random.default_rng((self._seed, step, k))

    def _dummies(self, step: int, k: int, count: int) -> Dummies:
        if self.law is None:
            return VirtualDummies(count, self._spaces[k], self._rng(step, k))
        if not self.permuted:
            return ExplicitDummies(
                partial(self.matrix, step, k, count), self.rows, count, self.keep
            )
        rows = self.rows._replace(kept=self._rng(0, k).permutation(self.n)) if k else self.rows
        if not self.keep:
            return ExplicitDummies(partial(self.matrix, step, 0, count), rows, count, keep=False)
        if step not in self._bases:
            self._bases[step] = self.matrix(step, 0, count)
        return stored(self._bases[step], rows)


def stored(matrix: Matrix, rows: Rows) -> Dummies:
    """The columns of a matrix as dummies."""
    return ExplicitDummies(lambda: matrix, rows, matrix.shape[1], keep=True)


def given(source: Callable[..., Floats], multiple: int, k: int, shape: tuple[int, int]) -> Floats:
    """The dummies that a user's function supplies for experiment k."""
    matrix = np.asarray(source(multiple, k, shape), dtype=float)
    if matrix.shape != shape or not np.isfinite(matrix).all():
        raise riata.InputError(f"dummies must return a finite matrix of shape {shape}.")
    return matrix
