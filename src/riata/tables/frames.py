"""Data frames as matrices: numbers stay, and categories become indicator columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from riata.arrays import MOST_COPIED, Indices, Matrix
from riata.errors import InputError
from riata.support.checks import as_matrix, is_frame, listing, places
from riata.tables import faults
from riata.tables.coding import Positions, as_label

NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
TEXT = {"string", "mixed", "mixed-integer", "categorical"}


def as_pandas(table: Any) -> pd.DataFrame:
    """A pandas, polars or Arrow table, or one column of one, as a pandas frame."""
    if not is_frame(table) and hasattr(table, "to_frame"):
        table = table.to_frame()
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, dict):
        return pd.DataFrame(table)
    if not hasattr(table, "to_pandas"):
        raise InputError(f"Expected a data frame, not {type(table).__name__}.")
    if set(map(str, set(getattr(table, "dtypes", ())))) == {"Float64"}:  # polars, in one piece
        return pd.DataFrame(table.to_numpy(), columns=table.columns, copy=False)
    return table.to_pandas()


def pick(frame: pd.DataFrame, names: Sequence[Hashable]) -> pd.DataFrame:
    """The columns with these names. Names match as text, since that is how files hold them."""
    present, wanted = list(map(str, frame.columns.tolist())), list(map(str, names))
    counts = Counter(present)
    if absent := [name for name in wanted if not counts[name]]:
        others = f" Also absent: {listing(map(repr, absent[1:]))}." if absent[1:] else ""
        raise InputError(
            f"The table has no column {absent[0]!r}.{_hint(absent[0], present)}{others}"
        )
    if repeated := {name for name in wanted if counts[name] > 1}:
        raise InputError(f"More than one column is named {listing(map(repr, sorted(repeated)))}.")
    if present == wanted:
        return frame
    position = {name: j for j, name in enumerate(present)}
    return frame.iloc[:, [position[name] for name in wanted]]


def _hint(name: str, present: list[str]) -> str:
    near = [other for other in present if other.casefold() == name.casefold()]
    near = near or get_close_matches(name, present, cutoff=0.75)
    return (
        f" Did you mean {', '.join(map(repr, near))}?" if near else f" It has {listing(present)}."
    )


def as_text(column: pd.Series) -> pd.Series:
    """Cells as the names of levels, so that 4, 4.0 and "4" are one level."""
    codes, found = pd.factorize(column)
    names = np.array([*map(_level_name, found), None], dtype=object)  # missing has code -1
    return pd.Series(names[codes], column.index, name=column.name, dtype=object)


def _level_name(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _not_plain_numbers(frame: pd.DataFrame) -> list[pd.Series]:
    dtypes = frame.dtypes.tolist()
    return [frame.iloc[:, j] for j, dtype in enumerate(dtypes) if dtype.kind not in "biuf"]


def levels_of(frame: pd.DataFrame) -> dict[str, list[str]]:
    """The levels that occur in each categorical or text column of a complete frame."""
    levels = {}
    for column in _not_plain_numbers(frame):
        kind = infer_dtype(column)
        if str(column.dtype).startswith(("category", "dictionary")):
            declared = column.astype("category").cat.remove_unused_categories().cat.categories
            levels[str(column.name)] = list(dict.fromkeys(map(_level_name, declared)))
        elif kind in TEXT:
            text = as_text(column)
            faults.check_not_numbers(text)
            faults.check_spelling(text)
            levels[str(column.name)] = sorted(text.unique())
        elif kind not in NUMBERS:
            raise faults.TableError(
                f"Column {column.name!r} holds {kind} values, which are not numbers or categories.",
                "Convert it to one of those, or drop it.",
                f"Add --drop {faults.words([column.name])}.",
            )
    return levels


def check_size(widths: dict[str, int], rows: int) -> None:
    """Refuse more indicator columns, counted by column or term, than memory is likely to hold."""
    if sum(widths.values()) * rows > MOST_COPIED:
        largest = max(widths, key=widths.__getitem__)
        raise faults.TableError(
            f"Indicators would take over {MOST_COPIED:,} cells; {largest!r} has "
            f"{widths[largest]:,} levels.",
            "Merge levels, drop it, or pass a scipy.sparse X.",
            f"Merge levels, or add --drop {faults.words([largest])}.",
        )


def level_codes(column: pd.Series, levels: list[str]) -> Indices:
    """The position of each cell among the levels."""
    text = as_text(column)
    codes = pd.Index(levels, dtype=object).get_indexer(text)
    if (unseen := codes < 0).any():
        raise InputError(
            f"Column {column.name!r} has a level that the fit never saw: "
            f"{listing(map(repr, text[unseen].unique()))} in {places('row', unseen, text.index)}. "
            f"It knows {listing(map(repr, levels))}."
        )
    return codes


def as_numbers(frame: pd.DataFrame) -> Matrix:
    """A complete frame of numbers as an array: a view, if they are one block of floats."""
    for column in _not_plain_numbers(frame):
        if infer_dtype(column.astype(object)) not in NUMBERS:
            raise faults.not_numbers(as_text(column))
    single = all(dtype == np.float32 for dtype in set(frame.dtypes))
    return frame.to_numpy(np.float32 if single else float)


@dataclass(frozen=True)
class FrameCoding:
    """The coding of a frame, whose columns are known by name.

    Every level gets an indicator, so that the selection does not depend on a choice of baseline.
    Only for two levels and an intercept is the first left out, since it mirrors the second.
    """

    names: Sequence[Hashable]
    levels: dict[str, list[str]]
    intercept: bool

    @classmethod
    def of(cls, frame: pd.DataFrame, intercept: bool) -> Self:
        """The coding that a frame's column types imply."""
        names = frame.columns.tolist()
        faults.check_complete(pick(frame, names))
        coding = cls(names, levels_of(frame), bool(intercept))
        faults.check_not_labels(coding.levels, len(frame))
        check_size({name: len(found) for name, found in coding.levels.items()}, len(frame))
        if coding.levels:
            for name, count in Counter(map(str, coding.columns)).most_common(1):
                if count > 1:
                    raise InputError(f"{name!r} names both a column and a level. Rename one.")
        return coding

    def _skipped(self, levels: list[str]) -> int:
        return int(self.intercept and len(levels) == 2)

    def _expansion(self, name: Hashable) -> list[Hashable]:
        levels = self.levels.get(str(name))
        if levels is None:
            return [name]
        return [f"{name}[{level}]" for level in levels[self._skipped(levels) :]]

    @cached_property
    def columns(self) -> Sequence[Hashable]:
        if not self.levels:
            return self.names
        return [column for name in self.names for column in self._expansion(name)]

    @cached_property
    def sources(self) -> Sequence[Hashable]:
        return [name for name in self.names for _ in self._expansion(name)]

    def matrix(self, X: Any) -> Matrix:
        if not (is_frame(X) or isinstance(X, dict) or hasattr(X, "to_frame")):
            if self.levels:
                raise InputError("The model has categorical columns, so X must be a data frame.")
            return Positions(len(self.names)).matrix(X)
        frame = pick(as_pandas(X), self.names)
        faults.check_complete(frame)
        numbers = self._with_indicators(frame) if self.levels else as_numbers(frame)
        return as_matrix(numbers, frame.index, self.columns)

    def _with_indicators(self, frame: pd.DataFrame) -> Matrix:
        matrix = np.zeros((len(frame), len(self.columns)), order="F")
        plain = np.array([str(name) not in self.levels for name in self.names])
        starts = np.cumsum([0, *(len(self._expansion(name)) for name in self.names)])[:-1]
        matrix[:, starts[plain]] = as_numbers(frame.iloc[:, plain])
        for j in np.flatnonzero(~plain).tolist():
            levels = self.levels[str(self.names[j])]
            codes = level_codes(frame.iloc[:, j], levels) - self._skipped(levels)
            matrix[codes >= 0, starts[j] + codes[codes >= 0]] = 1
        return matrix

    def to_json(self) -> dict[str, Any]:
        stored = {"names": self.names, "levels": self.levels, "intercept": self.intercept}
        return {"kind": "frame", **stored}

    @classmethod
    def from_json(cls, names: list[Any], levels: dict[str, list[str]], intercept: bool) -> Self:
        return cls([as_label(name) for name in names], levels, intercept)
