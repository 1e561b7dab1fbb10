"""From the user's arguments to checked ``Data``."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats, Matrix
from riata.errors import InputError, unknown
from riata.model.data import Data
from riata.support.checks import Labels, as_floats, as_matrix, is_frame, per_row, refuse
from riata.tables.coding import Coding, Positions

MIN_ROWS = 2


class Predictors(NamedTuple):
    """X as finite numbers, how it was coded, and its row labels if it has any."""

    matrix: Matrix
    coding: Coding
    rows: Labels = None


def as_predictors(X: Any, intercept: bool = True) -> Predictors:
    """The predictors of an array, a sparse matrix or a data frame."""
    if isinstance(X, Predictors):
        return X
    if is_frame(X) or hasattr(X, "to_frame"):
        from riata.tables.frames import FrameCoding, as_pandas

        frame = as_pandas(X)
        coding = FrameCoding.of(frame, intercept)
        return Predictors(coding.matrix(frame), coding, frame.index)
    matrix = as_matrix(X)
    return Predictors(matrix, Positions(matrix.shape[1]))


def as_data(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    penalty_factor: Any = None,
    lower: Any = None,
    upper: Any = None,
    offset: Any = None,
    intercept: bool = True,
) -> Data:
    """Check the arguments of a fit. A float32 or float64 array is not copied.

    ``penalty_factor``, ``lower`` and ``upper`` are each one number, one for each column, or a
    mapping from column labels.
    """
    matrix, coding, rows = as_predictors(X, intercept)
    n, p = matrix.shape
    response = per_row(y, "y", n, rows)
    if n < MIN_ROWS or p == 0:
        raise InputError(f"X is {n} by {p}. A fit needs at least {MIN_ROWS} rows and 1 column.")
    return Data(
        matrix,
        response,
        weights=np.ones(n) if sample_weight is None else _weights(sample_weight, n, rows),
        factors=_per_column(penalty_factor, "penalty_factor", coding, default=1.0),
        lower=_per_column(lower, "lower", coding, default=-np.inf),
        upper=_per_column(upper, "upper", coding, default=np.inf),
        offset=None if offset is None else per_row(offset, "offset", n, rows),
        intercept=bool(intercept),
        columns=None if isinstance(coding, Positions) else coding.columns,
    )


def _weights(sample_weight: Any, n: int, rows: Labels) -> Floats:
    weights = per_row(sample_weight, "sample_weight", n, rows)
    refuse(weights < 0, "sample_weight is negative", "row", rows)
    if (used := np.count_nonzero(weights)) < MIN_ROWS:
        raise InputError(
            f"sample_weight is zero in all but {used} of the rows. A fit needs at least {MIN_ROWS}."
        )
    return weights


def _per_column(given: Any, name: str, coding: Coding, default: float) -> Floats:
    """One number for each column of the matrix: zero, or of the default's sign."""
    if given is None:
        return np.full(len(coding.columns), default)
    by_label = hasattr(given, "items")
    values = _by_label(given, name, coding, default) if by_label else _in_order(given, name, coding)
    refuse(np.isnan(values), f"{name} is NaN", "column", coding.columns)
    wanted, found = ("more", "negative") if default > 0 else ("less", "positive")
    fault = f"{name} must be 0 or {wanted}, but is {found}"
    refuse(np.sign(default) * values < 0, fault, "column", coding.columns)
    return values


def _by_label(given: Any, name: str, coding: Coding, default: float) -> Floats:
    """A level's own value comes before that of its column."""
    given = dict(given.items())
    known = {*coding.columns, *coding.sources}
    for label in given.keys() - known:
        raise unknown(f"column in {name}:", label, map(str, known))
    pairs = zip(coding.columns, coding.sources, strict=True)
    values = [given.get(column, given.get(source, default)) for column, source in pairs]
    return _in_order(values, name, coding)


def _in_order(given: Any, name: str, coding: Coding) -> Floats:
    values, p = as_floats(given, name).astype(float), len(coding.columns)
    if values.ndim == 0:
        return np.full(p, values)
    if values.shape == (p,):
        return values
    position = {source: j for j, source in enumerate(dict.fromkeys(coding.sources))}
    if values.shape != (len(position),):
        raise InputError(f"X has {len(position)} columns, but {name} has the shape {values.shape}.")
    return values[[position[source] for source in coding.sources]]
