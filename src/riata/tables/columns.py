"""Arguments with a value for each column: penalty factors, bounds and groups."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from riata.arrays import Floats, Indices
from riata.errors import InputError, unknown
from riata.model.data import Data
from riata.support.checks import as_array, as_floats, is_missing, refuse
from riata.tables.coding import Coding


def per_column(given: Any, name: str, coding: Coding, default: float) -> Floats:
    """One number for each column of the matrix: zero, or of the default's sign."""
    if given is None:
        return np.full(len(coding.columns), default)
    if hasattr(given, "items"):
        given = _by_label(given, name, coding, [default] * len(coding.columns))
    values = _in_order(as_floats(given, name).astype(float), name, coding)
    refuse(np.isnan(values), f"{name} is NaN", "column", coding.columns)
    wanted, found = ("more", "negative") if default > 0 else ("less", "positive")
    fault = f"{name} must be 0 or {wanted}, but is {found}"
    refuse(np.sign(default) * values < 0, fault, "column", coding.columns)
    return values


def as_groups(given: Any, coding: Coding) -> Indices | None:
    """The group of each column of the matrix, or None if each is alone.

    Unless the user says otherwise, the columns that one category or term gave are a group.
    """
    if given is None:
        shared = coding.names and len(set(coding.sources)) < len(coding.sources)
        return _numbered(coding.sources) if shared else None
    if hasattr(given, "items"):
        terms = [(coding.__class__, source) for source in coding.sources]  # no user's label
        return _numbered(_by_label(given, "column_groups", coding, terms))
    labels = as_array(given, "column_groups")
    if labels.ndim == 0:
        raise InputError(f"column_groups must have a label for each column, not be {given!r}.")
    labels = _in_order(labels, "column_groups", coding)
    refuse(is_missing(labels), "column_groups is missing", "column", coding.columns)
    return _numbered(labels.tolist())


def _numbered(labels: Iterable[Hashable]) -> Indices:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], dtype=np.intp)


def _by_label(given: Any, name: str, coding: Coding, defaults: list[Any]) -> list[Any]:
    """A level's own value comes before that of its column."""
    given = dict(given.items())
    known = {*coding.columns, *coding.sources}
    for label in given.keys() - known:
        raise unknown(f"column in {name}:", label, map(str, known))
    columns = zip(coding.columns, coding.sources, defaults, strict=True)
    return [given.get(column, given.get(source, default)) for column, source, default in columns]


def _in_order(values: Any, name: str, coding: Coding) -> Any:
    """One value for all columns, for each of the matrix's, or for each of the user's."""
    p = len(coding.columns)
    if values.ndim == 0:
        return np.full(p, values)
    if values.shape == (p,):
        return values
    sources = _numbered(coding.sources)
    if values.shape != (count := sources.max() + 1,):
        raise InputError(f"X has {count} columns, but {name} has the shape {values.shape}.")
    return values[sources]


def baselines(data: Data, coding: Coding, intercept: bool) -> list[int]:
    """The columns to hold at zero, so that the unpenalised levels of a category are identified.

    The indicators of all levels add up to 1, as does an intercept or another such category. With
    no penalty or bound to choose among the equal fits, the first level becomes the baseline.
    """
    if not coding.levels:
        return []
    free = (data.factors == 0) & np.isinf(data.lower) & np.isinf(data.upper)
    members = defaultdict(list)
    for j in np.flatnonzero(free).tolist():
        members[str(coding.sources[j])].append(j)
    whole = [js[0] for name, js in members.items() if len(js) == len(coding.levels.get(name, ()))]
    return whole if intercept else whole[1:]
