"""How the user's X becomes a matrix of numbers, for the fit and again for each prediction."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from riata.arrays import Mask, Matrix
from riata.errors import InputError
from riata.support.checks import Labels, as_unchecked_matrix, check_cells, is_usable, row_labels


class Coding(Protocol):
    """What a fit remembers of its predictors."""

    @property
    def names(self) -> Sequence[Hashable]:
        """The user's columns that the matrix is made from. An array's model has none."""

    @property
    def columns(self) -> Sequence[Hashable]:
        """The labels of the matrix's columns."""

    @property
    def sources(self) -> Sequence[Hashable]:
        """For each column of the matrix, the column or term of the user's that it came from."""

    @property
    def levels(self) -> dict[str, list[str]]:
        """The levels of each of the user's columns that holds categories."""

    @property
    def declared(self) -> dict[str, list[Any]]:
        """For columns of categories, the values that new rows may have, fitted or not."""

    def inputs(self, needed: Mask) -> Sequence[Hashable]:
        """Those of ``names`` that the needed columns of the matrix are made from."""

    def matrix(self, X: Any, needed: Mask | None = None, gaps: bool = False) -> Matrix:
        """New rows, coded as the fitted ones were.

        Columns that are not ``needed`` are not read, and may come back holding anything. A missing
        cell is refused unless ``gaps`` is set, and then what is made from it is NaN.
        """

    def to_json(self) -> dict[str, Any]:
        """Plain data that ``from_json`` restores."""


@dataclass(frozen=True)
class Positions:
    """The coding of an array, whose columns are known by position."""

    count: int
    names: Sequence[Hashable] = ()

    @property
    def columns(self) -> Sequence[Hashable]:
        return range(self.count)

    sources = columns

    @property
    def levels(self) -> dict[str, list[str]]:
        return {}

    declared = levels

    def inputs(self, needed: Mask) -> Sequence[Hashable]:
        return ()

    def matrix(self, X: Any, needed: Mask | None = None, gaps: bool = False) -> Matrix:
        matrix = as_unchecked_matrix(X)
        if matrix.shape == (self.count, 1) and np.ndim(X) == 1:
            matrix = matrix.T  # a vector of p values is one row
        if matrix.shape[1] != self.count:
            raise InputError(f"X has {matrix.shape[1]} columns, but the model has {self.count}.")
        if not is_usable(matrix):
            read = np.arange(self.count) if needed is None else np.flatnonzero(needed)
            check_block(matrix[:, read], row_labels(X), read.tolist(), gaps)
        return matrix

    def to_json(self) -> dict[str, Any]:
        return {"kind": "array", "count": self.count}


def check_block(block: Matrix, rows: Labels, columns: Labels, gaps: bool) -> None:
    """Refuse cells that are not finite. With ``gaps``, NaN stands for a missing cell and passes."""
    if gaps:
        block = block.copy()
        cells = block if isinstance(block, np.ndarray) else block.data
        cells[np.isnan(cells)] = 0
    check_cells(block, rows, columns)


def as_label(stored: Any) -> Any:
    """A label as it was before JSON made its tuples lists."""
    return tuple(map(as_label, stored)) if isinstance(stored, list) else stored


def from_json(kind: str, **stored: Any) -> Coding:
    """The coding that ``to_json`` described."""
    from riata.tables.frames import FrameCoding

    if kind == "formula":
        from riata.tables.formulas.coding import FormulaCoding

        return FormulaCoding.from_json(**stored)
    readers: dict[str, Any] = {"frame": FrameCoding.from_json, "array": Positions}
    return readers[kind](**stored)
