"""makeX and its helpers: a table as a matrix with a column for every level."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse as sp

from riata.arrays import Indices, require_room
from riata.errors import InputError
from riata.r import arguments as check
from riata.r.random import stream
from riata.support.checks import as_floats, listing
from riata.tables.frames import as_pandas


class Matrices(NamedTuple):
    """Training and test rows with the same columns."""

    x: Any
    xtest: Any


def makeX(train: Any, test: Any = None, na_impute: bool = False, sparse: bool = False) -> Any:
    """R's ``makeX``: numbers as they are, and an indicator for each level of the other columns.

    A missing cell stays missing in all its indicators or, with ``na_impute``, becomes the mean of
    ``train``. Returns a data frame of numbers, or with ``sparse`` a sparse matrix; given ``test``,
    a pair with the fields x and xtest. Raises ``InputError`` if the tables' columns differ.

    >>> makeX(pd.DataFrame({"age": [30, 40], "sex": ["f", "m"]})).columns.tolist()
    ['age', 'sexf', 'sexm']
    """
    tables = [as_pandas(table) for table in (train, test) if table is not None]
    if odd := set(tables[0].columns) ^ set(tables[-1].columns):
        raise InputError(f"train and test must have the same columns. Only one has {listing(odd)}.")
    coded = [_coded(name, [table[name] for table in tables]) for name in tables[0].columns]
    names = [name for labels, _ in coded for name in labels]
    matrix, n = sp.hstack([block for _, block in coded], "csc"), len(tables[0])
    if na_impute:
        matrix = na_replace(matrix, _means(matrix[:n]))
    parts = [matrix[:n], matrix[n:]]
    if not sparse:
        require_room("The indicators", matrix.shape[0] * len(names), "Pass sparse=True.")
        pairs = zip(parts, tables, strict=False)
        parts = [pd.DataFrame(part.toarray(), table.index, names) for part, table in pairs]
    return parts[0] if test is None else Matrices(*parts)


def na_replace(x: Any, m: Any = None) -> Any:
    """A copy of x in which each missing cell of column j is m[j], by default the column's mean.

    >>> na_replace(np.array([[1.0], [np.nan], [3.0]])).ravel()
    array([1., 2., 3.])
    """
    filled = sp.csc_array(x, dtype=float, copy=True) if sp.issparse(x) else as_floats(x, "x")
    if filled.ndim != 2:
        raise InputError(f"x must have rows and columns, not the shape {filled.shape}.")
    values = _means(filled) if m is None else check.per_column("m", m, filled.shape[1])
    if sp.issparse(filled):
        by_cell = np.repeat(values, np.diff(filled.indptr))
        filled.data = np.where(np.isnan(filled.data), by_cell, filled.data)
        return filled
    filled = np.where(np.isnan(filled), values, filled)
    return pd.DataFrame(filled, x.index, x.columns) if isinstance(x, pd.DataFrame) else filled


def rmult(p: Any) -> Indices:
    """A class, from 0, for each row of probabilities."""
    chances = as_floats(p, "p")
    if chances.ndim != 2:
        raise InputError(f"p needs a row of probabilities for each draw, not {chances.shape}.")
    return np.array([stream.rmultinom(1, 1, row).argmax() for row in chances], dtype=np.intp)


def _coded(name: Any, pieces: list[pd.Series]) -> tuple[list[Any], sp.csc_array]:
    """The labels and values of one column's part of the matrix, for all tables together."""
    column = pd.concat(pieces, ignore_index=True)
    kind = pd.api.types.infer_dtype(pieces[0].dropna())
    if kind not in ("string", "categorical"):
        values = as_floats(column.to_numpy(), f"Column {name!r}").astype(float)
        return [f"{name}TRUE" if kind == "boolean" else name], sp.csc_array(values[:, None])
    levels = _levels(pieces)
    codes = pd.Index(levels).get_indexer(column)
    known, missing, count = np.flatnonzero(codes >= 0), np.flatnonzero(codes < 0), len(levels)
    rows = np.append(known, missing.repeat(count))
    columns = np.append(codes[known], np.tile(np.arange(count), len(missing)))
    block = (np.where(codes[rows] < 0, np.nan, 1.0), (rows, columns))
    return [f"{name}{level}" for level in levels], sp.csc_array(block, (len(codes), count))


def _levels(pieces: list[pd.Series]) -> list[Any]:
    """A factor's own levels and then any new ones, or else the text in R's order."""
    own = pieces[0].cat.categories.tolist() if pieces[0].dtype == "category" else []
    found = {level for piece in pieces for level in piece.dropna().unique()} - set(own)
    return own + sorted(found, key=lambda text: (str(text).casefold(), str(text).swapcase()))


def _means(matrix: Any) -> Any:
    """Each column's mean over the cells that are not missing."""
    known = sp.csc_array(matrix, dtype=float, copy=True)
    gaps = known.copy()
    gaps.data = np.isnan(known.data) * 1.0
    known.data[np.isnan(known.data)] = 0.0
    counts = matrix.shape[0] - gaps.sum(axis=0)
    if not counts.all():
        raise InputError(f"Column {counts.argmin()} is missing in every row, so it has no mean.")
    return known.sum(axis=0) / counts
