"""The one intake, from the user's arguments at any door to checked ``Data``."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from riata.arrays import Floats, Indices, Mask, dense
from riata.errors import InputError, unknown
from riata.model.data import Data
from riata.support.checks import (
    Labels,
    as_column,
    as_unchecked_matrix,
    is_frame,
    is_missing,
    refuse_missing,
    row_labels,
)
from riata.tables.coding import Coding, Positions
from riata.tables.columns import as_groups, per_column
from riata.tables.imputation import Imputation
from riata.tables.offsets import OffsetRule, as_offset, column_of, offset_parts, rule_of
from riata.tables.predictors import Predictors as Predictors
from riata.tables.predictors import as_predictors as as_predictors
from riata.tables.predictors import is_labelled
from riata.tables.response import Response, assembled, blanks_as_missing, parts_of, recognised
from riata.tables.weights import MIN_ROWS, as_weights

DROP, IMPUTE = "drop", "impute"


class Recipe(NamedTuple):
    """Predictors that something other than their column types codes, such as a formula."""

    #: The whole frame, and those of its columns that the predictors are made from.
    frame: Any
    table: Any
    #: A function of some rows of the table and of ``gaps``, like ``as_predictors``.
    code: Callable[..., Predictors]


@dataclass(frozen=True)
class Intake:
    """The checked arguments of a fit, and what predictions and the summary must know of them."""

    #: Its y is ``response.values``, and its weights are as given.
    data: Data
    coding: Coding
    response: Response
    #: The labels of the rows; their positions, if an array has lost some rows.
    rows: Labels = None
    offset: OffsetRule | None = None
    imputation: Imputation | None = None
    #: The labels of the rows that were left out, and the cells of X that were filled, if any.
    dropped: list[Hashable] = field(default_factory=list)
    gaps: Mask | None = None
    #: The column of X that holds the strata of survival times, if one was named.
    strata: str | None = None

    @property
    def imputed(self) -> dict[str, int]:
        """The number of cells that were filled in each of the user's columns, from the most."""
        counts = [] if self.gaps is None else self.gaps.sum(axis=0).tolist()
        by_source = {str(self.coding.sources[j]): count for j, count in enumerate(counts) if count}
        return dict(Counter(by_source).most_common())

    def reweighted(self, weights: Floats) -> Self:
        """A copy with other row weights."""
        return replace(self, data=self.data.replace(weights=weights))

    def data_for(self, family: str) -> Data:
        """The data, with y as the loss of a family reads it. Counts of classes become weights."""
        coded = self.response.coded(family)
        data = self.data if coded.values is self.data.y else self.data.replace(y=coded.values)
        return data if coded.trials is None else data.replace(weights=data.weights * coded.trials)


def take_in(
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    offset: Any = None,
    clusters: Any = None,
    penalty_factor: Any = None,
    lower: Any = None,
    upper: Any = None,
    column_groups: Any = None,
    intercept: bool = True,
    missing: str | None = None,
) -> Intake:
    """Check the arguments of a fit, which mean what they do in ``riata.fit``."""
    if missing not in (None, DROP, IMPUTE):
        raise unknown("value of missing:", missing, (DROP, IMPUTE))
    if y is None:
        raise InputError("y is needed to fit.")
    y = recognised(y, X)
    offsets = offset_parts(offset)
    given = parts_of(y) | {"sample_weight": sample_weight, **offsets, "clusters": clusters}
    table, code, rows, columns = _by_row(X, given, intercept)
    if not missing and is_frame(X):
        _refuse_gaps_at_once(X, [columns[k] for k, v in given.items() if isinstance(v, str)])
    dropped: list[Hashable] = []
    if missing and (out := _incomplete(table, columns, missing)).any():
        labels: Any = np.arange(len(out)) if rows is None else rows
        rows, dropped = labels[~out], labels[out].tolist()
        table, columns = table[~out], {name: column[~out] for name, column in columns.items()}
    matrix, coding, _ = code(table, gaps=missing == IMPUTE)
    n, p = matrix.shape
    if n < MIN_ROWS or p == 0:
        raise InputError(f"X is {n} by {p}. A fit needs at least {MIN_ROWS} rows and 1 column.")
    response = assembled(y, columns, rows)
    weights = np.ones(n) if sample_weight is None else as_weights(columns["sample_weight"], n, rows)
    imputation = Imputation.of(matrix, weights) if missing == IMPUTE else None
    gaps = None
    if imputation and np.isnan(matrix.sum()):
        matrix, gaps = imputation.filled(matrix), np.isnan(dense(matrix))
    data = Data(
        matrix,
        response.values,
        weights=weights,
        factors=per_column(penalty_factor, "penalty_factor", coding, default=1.0),
        lower=per_column(lower, "lower", coding, default=-np.inf),
        upper=per_column(upper, "upper", coding, default=np.inf),
        offset=None if offset is None else _as_offset([columns[k] for k in offsets], n, rows),
        intercept=bool(intercept),
        columns=None if isinstance(coding, Positions) else coding.columns,
        clusters=None if clusters is None else _as_clusters(columns["clusters"], weights, rows),
        groups=as_groups(column_groups, coding),
    )
    strata = given["strata"] if isinstance(given.get("strata"), str) else None
    return Intake(data, coding, response, rows, rule_of(offset), imputation, dropped, gaps, strata)


def as_data(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    penalty_factor: Any = None,
    lower: Any = None,
    upper: Any = None,
    offset: Any = None,
    intercept: bool = True,
    *,
    family: str = "gaussian",
    **others: Any,
) -> Data:
    """Check the arguments of ``riata.fit``, and return the ``Data`` that methods work on.

    A float32 or float64 array is not copied, and the weights stay as given. y is as the losses
    of ``family`` read it: 0 and 1 for "binomial", an indicator of each class for "multinomial", and
    time, event, start and stratum for "cox". ``others`` are ``clusters``, ``column_groups`` and
    ``missing``.

    Returns:
        Finite arrays, with categories as indicators.

    Raises:
        InputError: If an argument cannot be used. The message names its row or column.

    Examples:
        >>> as_data([[1.0], [2.0], [4.0]], ["no", "yes", "no"], family="binomial").y
        array([0., 1., 0.])
    """
    by_row = {"sample_weight": sample_weight, "offset": offset}
    by_column = {"penalty_factor": penalty_factor, "lower": lower, "upper": upper}
    return take_in(X, y, intercept=intercept, **by_row, **by_column, **others).data_for(family)


def _by_row(
    X: Any, given: dict[str, Any], intercept: bool
) -> tuple[Any, Callable[..., Predictors], Labels, dict[str, Any]]:
    """X still to be coded, what codes it, the row labels, and each other argument as a column."""
    named = {argument: name for argument, name in given.items() if isinstance(name, str)}
    whole = X.frame if isinstance(X, Recipe) else X
    given = given | {argument: column_of(whole, name, argument) for argument, name in named.items()}
    table, code, rows = _uncoded(X, set(named.values()), intercept)
    count = table.shape[0]
    match rule_of(given.get("offset")):
        case float(number):
            given["offset"] = np.full(count, number)
        case rule if rule is not None and not isinstance(rule, str):
            given["offset"] = rule.matrix(whole, gaps=True).sum(axis=1)
    order = row_labels(next(iter(given.values()))) if rows is None else rows
    columns = {k: as_column(v, k, count, order) for k, v in given.items() if v is not None}
    return table, code, rows, blanks_as_missing(columns)


def _uncoded(
    X: Any, taken: set[str], intercept: bool
) -> tuple[Any, Callable[..., Predictors], Labels]:
    if isinstance(X, Predictors):
        return X.matrix, lambda matrix, gaps: X._replace(matrix=matrix), X.rows
    if isinstance(X, Recipe):
        return X.table, X.code, X.table.index
    code = partial(as_predictors, intercept=intercept)
    if not is_labelled(X):
        return as_unchecked_matrix(X), code, None
    from riata.tables.frames import as_pandas

    frame = as_pandas(X)
    if taken:
        frame = frame.iloc[:, [str(name) not in taken for name in frame.columns.tolist()]]
    return frame, code, frame.index


def _refuse_gaps_at_once(X: Any, named: list[Any]) -> None:
    """If a column that an argument names has missing cells, name the predictors' with them."""
    if any(is_missing(column).any() for column in named):
        from riata.tables.faults import check_complete
        from riata.tables.frames import as_pandas

        check_complete(as_pandas(X))


def _incomplete(table: Any, columns: dict[str, Any], missing: str) -> Mask:
    """The rows to leave out. Only predictors are ever imputed."""
    out = np.any([is_missing(column) for column in columns.values()], axis=0)
    if is_labelled(table):
        from riata.tables.faults import check_not_empty

        check_not_empty(table if out.all() else table[~out])
    if missing == DROP:
        out |= np.asarray(_gaps(table).sum(axis=1)) > 0
    if out.all():
        raise InputError(f"Every row has a missing cell{_worst(table, columns)}.")
    return out


def _worst(table: Any, columns: dict[str, Any]) -> str:
    labels = table.columns.tolist() if is_labelled(table) else range(table.shape[1])
    counts = zip(labels, np.asarray(_gaps(table).sum(axis=0)).tolist(), strict=True)
    found = {f"column {label!r}": count for label, count in counts}
    found |= {name: is_missing(column).sum() for name, column in columns.items()}
    return f", and {max(found, key=found.__getitem__)} has the most"


def _gaps(table: Any) -> Any:
    """A matrix that is true where a frame, an array or a sparse matrix has no value."""
    return table.isna() if is_labelled(table) else table != table


def _as_offset(columns: list[Any], count: int, rows: Labels) -> Floats:
    return as_offset(columns[0] if len(columns) == 1 else np.transpose(columns), None, count, rows)


def _as_clusters(labels: Any, weights: Floats, rows: Labels) -> Indices:
    """Clusters are numbered in the order of their labels, whatever that of the rows."""
    import pandas as pd

    refuse_missing(labels, "clusters", rows)
    clusters = pd.factorize(labels, sort=True)[0]
    if np.ptp(clusters[weights > 0]) == 0:
        raise InputError("clusters needs at least two different labels.")
    return clusters
