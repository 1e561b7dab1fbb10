"""Offsets, which a fit and its predictions take in the same forms."""

from __future__ import annotations

from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from riata.arrays import Floats
from riata.errors import InputError
from riata.support.checks import Labels, as_array, is_frame, per_row, row_labels
from riata.tables.coding import Coding

#: An offset that new rows need not be given: a number, a column's name or a formula's terms.
OffsetRule: TypeAlias = float | str | Coding


def rule_of(offset: Any) -> OffsetRule | None:
    """The offset, unless it is one number for each row."""
    if isinstance(offset, Real) or getattr(offset, "shape", None) == ():
        return float(offset)
    return offset if isinstance(offset, str) or hasattr(offset, "inputs") else None


def offset_parts(offset: Any) -> dict[str, Any]:
    """The offset or, if it has a column for each output, those; by what messages call them."""
    if offset is None or rule_of(offset) is not None:
        return {"offset": offset}
    table = offset if hasattr(offset, "iloc") else as_array(offset, "offset")
    if table.ndim != 2 or table.shape[1] < 2:
        return {"offset": offset}
    cells = getattr(table, "iloc", table)
    return {f"offset[{k}]": cells[:, k] for k in range(table.shape[1])}


def column_of(X: Any, name: str, argument: str) -> Any:
    """The column of a frame that an argument names."""
    if not (is_frame(X) or isinstance(X, dict)):
        raise InputError(f"{argument}={name!r} names a column, so X must be a data frame.")
    from riata.tables.frames import as_pandas, pick

    return pick(as_pandas(X), [name]).iloc[:, 0]


def as_offset(offset: Any, X: Any, count: int, rows: Labels = None) -> Floats:
    """The offset of each of the ``count`` rows of the user's X.

    It is given as one number for each row, as a column of those for each output, or as an
    ``OffsetRule``.
    """
    if "offset" not in (parts := offset_parts(offset)):
        return np.column_stack([as_offset(part, X, count, rows) for part in parts.values()])
    match rule_of(offset):
        case float(number):
            offset = np.full(count, number)
        case str(name):
            offset = column_of(X, name, "offset")
        case rule if rule is not None:
            offset = rule.matrix(X).sum(axis=1)
    return per_row(offset, "offset", count, row_labels(X) if rows is None else rows)
