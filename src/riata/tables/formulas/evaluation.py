"""Handing columns to formulaic, with their types intact."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from formulaic.errors import FormulaicError

from riata.errors import InputError
from riata.support.checks import listing
from riata.tables.formulas.expressions import expressions_in
from riata.tables.formulas.transforms import FUNCTIONS
from riata.tables.frames import as_numbers, declared_in, level_codes, level_name, levels_of

#: Missing cells are dealt with beforehand, and a NaN that a transform makes is refused afterwards.
OPTIONS: dict[str, Any] = {"output": "numpy", "na_action": "ignore"}


@contextmanager
def explained() -> Iterator[None]:
    """Turn formulaic's errors into riata's."""
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError:
        raise
    except (FormulaicError, SyntaxError, ValueError, TypeError) as error:
        raise InputError(f"Cannot use the formula. {error}") from error


def model_matrix(spec: Any, typed: pd.DataFrame) -> Any:
    """formulaic's matrix of some rows. It sees their columns and none of the caller's variables."""
    with explained():
        return spec.get_model_matrix(typed, context=FUNCTIONS)


@dataclass(frozen=True)
class Types:
    """Which columns hold categories, and what those are. The other columns hold numbers."""

    #: The names of the levels that were fitted.
    levels: dict[str, list[str]]
    #: The values of all levels of a categorical dtype, in its order.
    declared: dict[str, list[Any]]
    #: The columns whose categories compare by that order.
    ordered: Sequence[str]

    @classmethod
    def of(cls, terms: Any, frame: pd.DataFrame) -> Self:
        """The types of a frame's columns. ``C()`` vouches for text that would be refused."""
        vouched = {name for each in expressions_in(terms) for name in each.categorised()}
        text = [name for name in vouched if name in frame and frame[name].dtype.kind == "O"]
        frame = frame.copy(deep=False)
        for name in text:
            frame[name] = frame[name].astype("category")
        declared = declared_in(frame)
        ordered = [name for name in declared if frame[name].astype("category").cat.ordered]
        types = cls(levels_of(frame), declared, ordered)
        types._check_equalities(terms, frame)
        return types

    def _check_equalities(self, terms: Any, frame: pd.DataFrame) -> None:
        """Refuse a comparison that no cell can meet, which would give a column of zeros."""
        for name, constant in (p for each in expressions_in(terms) for p in each.equalities()):
            known = self.declared.get(name, self.levels.get(name))
            if known is not None and constant not in known:
                raise InputError(
                    f"The formula compares {name!r} with {constant!r}, which is not among its "
                    f"levels: {listing(map(repr, known))}."
                )
            if known is None and name in frame and isinstance(constant, str):
                raise InputError(f"The formula compares the numbers {name!r} with {constant!r}.")

    def typed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Complete columns as floats and categories, so that all rows are coded alike."""
        names = [name for name in frame.columns.tolist() if name not in self.levels]
        numbers = pd.DataFrame(as_numbers(frame[names]), columns=names, dtype=float)
        others = {name: self._categories(frame[name]) for name in self.levels if name in frame}
        return pd.concat([numbers, pd.DataFrame(others, numbers.index)], axis=1)

    def _categories(self, column: pd.Series) -> pd.Categorical:
        """A column with the fitted levels, and those of the other declared ones that it has."""
        fitted = self.levels[column.name]
        values = self.declared.get(column.name, fitted)
        names = pd.Index(map(level_name, values), dtype=object)
        codes = level_codes(column, names.tolist())
        absent = ~names.isin(fitted) & (np.bincount(codes, minlength=len(names)) == 0)
        categories = pd.Categorical.from_codes(codes, values, column.name in self.ordered)
        return categories.set_categories(categories.categories[~absent])
