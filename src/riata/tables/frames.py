"""Data frames as matrices: numbers stay, and categories become indicator columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass, field
from difflib import get_close_matches
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from riata.arrays import MOST_COPIED, Indices, Mask, Matrix
from riata.errors import InputError
from riata.support.checks import is_frame, listing, places
from riata.tables import faults
from riata.tables.coding import Positions, as_label, check_block

NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
TEXT = {"string", "mixed", "mixed-integer", "categorical"}


def is_table(X: Any) -> bool:
    """Whether ``as_pandas`` can take this."""
    return is_frame(X) or isinstance(X, dict) or hasattr(X, "to_frame")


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
    names = np.array([*map(level_name, found), None], dtype=object)  # missing has code -1
    return pd.Series(names[codes], column.index, name=column.name, dtype=object)


def level_name(value: Any) -> str:
    """A category as text."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _not_plain_numbers(frame: pd.DataFrame) -> list[pd.Series]:
    """The columns of another dtype, each named by its label as text."""
    labels, dtypes = frame.columns.tolist(), frame.dtypes.tolist()
    others = (j for j, dtype in enumerate(dtypes) if dtype.kind not in "biuf")
    return [frame.iloc[:, j].rename(str(labels[j])) for j in others]


def _is_categorical(column: pd.Series) -> bool:
    return str(column.dtype).startswith(("category", "dictionary"))


def declared_in(frame: pd.DataFrame) -> dict[str, list[Any]]:
    """The categories that each categorical dtype declares, as numbers if they are numbers."""
    declared = {}
    for column in filter(_is_categorical, _not_plain_numbers(frame)):
        categories = column.astype("category").cat.categories.tolist()
        by_name = {level_name(value): value for value in categories}
        declared[column.name] = [_plain(value, name) for name, value in by_name.items()]
    return declared


def _plain(value: Any, name: str) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, int | float) and np.isfinite(float(value)) else name


def levels_of(frame: pd.DataFrame) -> dict[str, list[str]]:
    """The levels that occur in each categorical or text column."""
    levels = {}
    for whole in _not_plain_numbers(frame):
        column = whole.dropna()
        kind = infer_dtype(column)
        if _is_categorical(column):
            found = column.astype("category").cat.remove_unused_categories().cat.categories
            levels[column.name] = list(dict.fromkeys(map(level_name, found)))
        elif kind in TEXT:
            text = as_text(column)
            faults.check_not_numbers(text)
            faults.check_spelling(text)
            levels[column.name] = sorted(text.unique())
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


def level_codes(column: pd.Series, levels: list[str], declared: Sequence[Any] = ()) -> Indices:
    """The position of each cell among the levels; −1 if it is missing, or is only declared."""
    text = as_text(column)
    codes = pd.Index(levels, dtype=object).get_indexer(text)
    if (codes < 0).any() and (unseen := is_unknown(text, levels, declared)).any():
        raise InputError(
            f"Column {column.name!r} has a level that the fit never saw: "
            f"{listing(map(repr, text[unseen].unique()))} in {places('row', unseen, text.index)}. "
            f"It knows {listing(map(repr, levels))}."
        )
    return codes


def is_unknown(text: pd.Series, levels: list[str], declared: Sequence[Any]) -> Mask:
    """Where a column has a level that was neither fitted nor declared."""
    return (text.notna() & ~text.isin([*levels, *map(level_name, declared)])).to_numpy()


def as_numbers(frame: pd.DataFrame) -> Matrix:
    """A frame of numbers as an array, NaN where missing: a view, if it is one block of floats."""
    others = _not_plain_numbers(frame)
    for column in others:
        if infer_dtype(column.dropna().astype(object)) not in NUMBERS:
            raise faults.not_numbers(as_text(column.dropna()))
    if others:
        frame = frame.astype(object).where(frame.notna(), np.nan)
    single = all(dtype == np.float32 for dtype in set(frame.dtypes))
    return frame.to_numpy(np.float32 if single else float)


@dataclass(frozen=True)
class FrameCoding:
    """The coding of a frame, whose columns are known by name.

    Every level gets an indicator, so that the selection does not depend on a choice of baseline.
    Only for two levels and an intercept is the first left out, since it mirrors the second.
    A level that is declared, but that no fitted row has, gets no effect of its own.
    """

    names: Sequence[Hashable]
    levels: dict[str, list[str]]
    intercept: bool
    declared: dict[str, list[Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, frame: pd.DataFrame, intercept: bool) -> Self:
        """The coding that a frame's column types imply."""
        names = frame.columns.tolist()
        coding = cls(names, levels_of(pick(frame, names)), bool(intercept), declared_in(frame))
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
    def _origins(self) -> Indices:
        """For each column of the matrix, the position of its name."""
        widths = [len(self._expansion(name)) for name in self.names] if self.levels else 1
        return np.arange(len(self.names)).repeat(widths)

    @cached_property
    def sources(self) -> Sequence[Hashable]:
        return [self.names[j] for j in self._origins.tolist()]

    def inputs(self, needed: Mask) -> Sequence[Hashable]:
        return [self.names[j] for j in np.unique(self._origins[needed]).tolist()]

    def matrix(self, X: Any, needed: Mask | None = None, gaps: bool = False) -> Matrix:
        if not is_table(X):
            if self.levels:
                raise InputError("The model has categorical columns, so X must be a data frame.")
            return Positions(len(self.names)).matrix(X, needed, gaps)
        read = np.unique(self._origins if needed is None else self._origins[needed])
        names = [self.names[j] for j in read.tolist()]
        frame = pick(as_pandas(X), names)
        if not gaps:
            faults.check_complete(frame)
        plain = np.array([str(name) not in self.levels for name in names], dtype=bool)
        numeric = frame if plain.all() else frame.iloc[:, plain]
        numbers = as_numbers(numeric)
        check_block(numbers, frame.index, numeric.columns, gaps)
        if plain.sum() == len(self.names):
            return numbers
        matrix = np.zeros((len(frame), len(self.columns)), order="F")
        starts = np.searchsorted(self._origins, read)
        matrix[:, starts[plain]] = numbers
        for j in np.flatnonzero(~plain).tolist():
            self._indicate(frame.iloc[:, j].rename(str(names[j])), matrix[:, starts[j] :])
        return matrix

    def _indicate(self, column: pd.Series, block: Matrix) -> None:
        """Write a column's indicators into the first columns of a block of zeros."""
        levels = self.levels[column.name]
        skipped = self._skipped(levels)
        codes = level_codes(column, levels, self.declared.get(column.name, ()))
        indicated = codes >= skipped
        block[indicated, codes[indicated] - skipped] = 1
        if skipped:  # a third level lies between the two, whichever of them comes first
            block[codes < 0, 0] = 0.5
        block[column.isna().to_numpy(), : len(levels) - skipped] = np.nan

    def to_json(self) -> dict[str, Any]:
        return {"kind": "frame", **asdict(self)}

    @classmethod
    def from_json(cls, names: list[Any], **fields: Any) -> Self:
        return cls([as_label(name) for name in names], **fields)
