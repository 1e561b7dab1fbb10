"""Turning arguments into float arrays, with errors that say where they went wrong."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np

from riata.arrays import Floats, Mask, Matrix
from riata.errors import InputError, MissingCellsError

Labels = Sequence[Hashable] | None
#: The squares of larger numbers would overflow.
LARGEST = 1e150


def is_frame(value: Any) -> bool:
    """Whether this is a pandas, polars or Arrow table."""
    return hasattr(value, "columns")


def is_whole(value: object) -> bool:
    """Whether a value is an integer, and not a truth value."""
    return isinstance(value, int | Integral) and not isinstance(value, bool)  # Integral is slow


def require_whole(name: str, value: Any, least: int, most: int | None = None) -> None:
    """Refuse an argument that is not a whole number within some limits."""
    if not is_whole(value) or value < least or (most is not None and value > most):
        end = "up" if most is None else f"to {most:,}"
        raise InputError(f"{name} must be a whole number from {least} {end}, not {value!r}.")


def listing(items: Iterable[Any], count: int | None = None, most: int = 8) -> str:
    """The first few items, and how many more there are."""
    if count is None:
        items = list(items)
        count = len(items)
    shown = ", ".join(map(str, islice(items, most)))
    return shown if count <= most else f"{shown} and {count - most} more"


def places(noun: str, mask: Mask, labels: Labels = None) -> str:
    """Where a mask holds, such as "rows 3, 9"."""
    found = np.flatnonzero(mask).tolist()
    names = found if labels is None else (labels[i] for i in found)
    return f"{noun}{'s' * (len(found) > 1)} {listing(names, len(found))}"


def refuse(bad: Mask, fault: str, noun: str, labels: Labels = None) -> None:
    """Raise an error that names the rows or columns at which ``bad`` holds."""
    if bad.any():
        raise InputError(f"{fault} in {places(noun, bad, labels)}.")


def as_array(values: Any, name: str) -> Any:
    """Numbers or labels as an array, in which a masked cell is NaN."""
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(float if values.dtype.kind in "biuf" else object), np.nan)
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"The rows of {name} differ in length.") from None
    # Among strings, numpy would spell a NaN as "nan".
    return np.asarray(values, dtype=object) if array.dtype.kind in "UT" else array


def as_floats(values: Any, name: str) -> Any:
    """A float32 or float64 array as it is, and other numbers as float64. Missing becomes NaN."""
    array = as_array(values, name)
    if array.dtype in (np.float64, np.float32):
        return array
    if array.dtype.kind in "biuf":
        return array.astype(float)
    if array.dtype.kind not in "OS":
        raise InputError(f"{name} must hold real numbers, not {array.dtype}.")
    return _parsed(array, name)


def _parsed(array: Any, name: str) -> Floats:
    import pandas as pd

    cells = array.astype(object).ravel()
    numbers = np.asarray(pd.to_numeric(cells, errors="coerce"))
    if numbers.dtype.kind == "c":
        raise InputError(f"{name} must hold real numbers, not complex ones.")
    for index in np.flatnonzero(pd.isna(numbers) & ~pd.isna(cells))[:1]:
        position = ", ".join(map(str, np.unravel_index(index, array.shape)))
        cell = f"{name}[{position}]" if position else "it"
        raise InputError(f"{name} must hold numbers, but {cell} is {cells[index]!r:.60}.")
    return np.where(pd.isna(cells), np.nan, cells).astype(float).reshape(array.shape)


def as_matrix(X: Any, rows: Labels = None, columns: Labels = None) -> Matrix:
    """A finite float matrix, dense or CSC. A vector is one column."""
    matrix = as_unchecked_matrix(X)
    check_cells(matrix, rows, columns)
    return matrix


def as_unchecked_matrix(X: Any) -> Matrix:
    """A float matrix, dense or CSC, whose cells may be missing or infinite."""
    if hasattr(X, "tocsc"):
        return _as_csc(X)
    X = as_floats(X, "X")
    if X.ndim not in (1, 2):
        raise InputError(f"X must have rows and columns, not the shape {X.shape}.")
    return X[:, None] if X.ndim == 1 else X


def is_usable(X: Matrix) -> bool:
    """Whether the cells' squares have a finite sum. It takes one pass, and no copy of X."""
    cells = X if isinstance(X, np.ndarray) else X.data
    with np.errstate(all="ignore"):
        axes = list(range(cells.ndim))
        return float(np.einsum(cells, axes, cells, axes, [])) < LARGEST**2


def check_cells(X: Matrix, rows: Labels = None, columns: Labels = None) -> None:
    """Refuse cells that are NaN, infinite or too large to square."""
    if not is_usable(X):
        _refuse_non_finite(X, rows, columns)
        _refuse_huge(X, columns)


def _as_csc(X: Any) -> Matrix:
    from scipy.sparse import csc_array

    X = csc_array(X.reshape(-1, 1) if X.ndim == 1 else X)
    X.data = as_floats(X.data, "X")
    if not X.has_canonical_format:
        X = X.copy()  # the arrays may still be the caller's
        X.sum_duplicates()
    return X


def _refuse_non_finite(X: Matrix, rows: Labels, columns: Labels) -> None:
    with np.errstate(all="ignore"):  # x·0 is NaN just where x is not finite
        in_row = np.isnan(X @ np.zeros(X.shape[1], X.dtype))
        in_column = np.isnan(np.zeros(X.shape[0], X.dtype) @ X)
    if in_row.any():
        missing = np.isnan(X if isinstance(X, np.ndarray) else X.data).any()
        raise (MissingCellsError if missing else InputError)(
            f"X has NaN or infinity in {places('column', in_column, columns)}, "
            f"at {places('row', in_row, rows)}."
        )


def _refuse_huge(X: Matrix, columns: Labels) -> None:
    ends = [X.max(axis=0), -X.min(axis=0)]
    sizes = np.max([end.toarray() if hasattr(end, "toarray") else end for end in ends], axis=0)
    refuse(sizes.ravel().astype(float) > LARGEST, f"X is beyond ±{LARGEST:g}", "column", columns)


def as_column(values: Any, name: str, count: int, rows: Labels = None) -> Any:
    """One number or label for each row, as an array or a Categorical. Some may be missing."""
    _check_order(values, name, rows)
    if hasattr(values, "to_pandas"):  # polars and Arrow, whose categories have an order too
        values = values.to_pandas()
    if hasattr(values, "iloc") and values.shape[1:] == (1,):
        values = values.iloc[:, 0]
    if hasattr(getattr(values, "dtype", None), "categories"):
        column = getattr(values, "array", values)
    else:
        column = as_array(values, name)
    if column.shape[1:] == (1,):
        column = column[:, 0]
    if column.ndim != 1:
        raise InputError(f"{name} must have one number per row, not the shape {column.shape}.")
    if len(column) != count:
        raise InputError(f"X has {count} rows, but {name} has {len(column)}.")
    return column


def is_missing(column: Any) -> Mask:
    """Where a column of numbers or labels has no value."""
    if column.dtype.kind in "biuf":
        return np.isnan(column)
    import pandas as pd

    return pd.isna(column)


def refuse_missing(column: Any, name: str, rows: Labels = None) -> None:
    """Refuse a column of labels of which some are missing."""
    if (missing := is_missing(column)).any():
        raise MissingCellsError(f"{name} is missing in {places('row', missing, rows)}.")


def per_row(values: Any, name: str, count: int, rows: Labels = None) -> Floats:
    """A finite copy with one number for each row."""
    vector = np.array(as_floats(as_column(values, name, count, rows), name), dtype=float)
    if not (np.abs(vector) <= LARGEST).all():
        if (bad := ~np.isfinite(vector)).any():
            error = MissingCellsError if np.isnan(vector).any() else InputError
            raise error(f"{name} has NaN or infinity in {places('row', bad, rows)}.")
        refuse(np.abs(vector) > LARGEST, f"{name} is beyond ±{LARGEST:g}", "row", rows)
    return vector


def row_labels(values: Any) -> Any:
    """The index of a pandas frame or series. Nothing else has row labels."""
    return values.index if hasattr(values, "iloc") else None


def _check_order(values: Any, name: str, rows: Any) -> None:
    index = row_labels(values)
    if index is None or not hasattr(rows, "equals") or index.equals(rows):
        return
    if len(index) == len(rows) and set(index) == set(rows):
        raise InputError(
            f"{name} has the row labels of X in another order. Pass {name}.loc[X.index] to match "
            f"rows by label, or {name}.to_numpy() to match them by position."
        )
