"""What a formula's terms learn from the fitted rows: levels, knots, centres and scales."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from formulaic import ModelSpec, SimpleFormula

from riata.arrays import MOST_COPIED, Matrix, require_room
from riata.errors import InputError
from riata.tables import faults
from riata.tables.formulas.coding import INTERCEPT, FormulaCoding
from riata.tables.formulas.evaluation import OPTIONS, Types, model_matrix
from riata.tables.formulas.expressions import (
    bare_names_in,
    expanded_in,
    expressions_in,
    names_in,
)
from riata.tables.frames import check_size


def learn(
    side: Any, runs: dict[str, list[str]], frame: pd.DataFrame, gaps: bool = False
) -> tuple[Matrix, FormulaCoding]:
    """The matrix of some terms and its coding. ``runs`` are the columns that terms stand in for."""
    plain = [name for term in side for name in runs.get(str(term), ())]
    terms = SimpleFormula([term for term in side if not runs.get(str(term))])
    read = names_in(terms)
    used = frame[[name for name in frame.columns.tolist() if name in read]]
    types = Types.of(terms, used)
    _check_widths(terms, types, used)
    gaps = gaps and bool(frame.isna().any(axis=None))
    typed = types.typed(_filled(used) if gaps else used)
    coded = model_matrix(ModelSpec(terms, **OPTIONS), typed)
    spec = coded.model_spec
    _check_distinct(spec, frame)
    sources = _sources(side, runs, spec)
    names = frame.columns.tolist()
    coding = FormulaCoding(names, types, list(sources), list(sources.values()), plain, spec)
    pooled = [str(term) for term in terms if _pools_rows(term, coded, typed)]
    matrix = coding.matrix(frame, gaps=True) if gaps else coding.assembled(frame, coded)
    return matrix, replace(coding, pooled=pooled)


def _filled(frame: pd.DataFrame) -> pd.DataFrame:
    """Each column's gaps filled with its evenly spaced quantiles, which keeps its distribution."""
    filled = frame.reset_index(drop=True)
    for name in filled.columns[filled.isna().any()]:
        column, missing = filled[name], filled[name].isna().to_numpy()
        known = np.flatnonzero(~missing)
        known = known[np.argsort(pd.factorize(column[known], sort=True)[0], kind="stable")]
        donors = np.arange(len(column))
        shares = (np.arange(missing.sum()) + 0.5) / missing.sum()
        donors[missing] = known[(shares * len(known)).astype(int)]
        filled[name] = column.array[donors]
    return filled


def _pools_rows(term: Any, coded: Any, typed: pd.DataFrame) -> bool:
    """Whether a term changes when the rows at its extremes are coded each by itself."""
    if all(expression.elementwise for expression in expressions_in([term])):
        return False
    spec = coded.model_spec.subset([term])
    together = np.asarray(coded, dtype=float)[:, coded.model_spec.term_indices[term]]
    for row in {0, len(typed) - 1, *together.argmin(axis=0), *together.argmax(axis=0)}:
        try:
            alone = np.asarray(model_matrix(spec, typed.iloc[[row]].reset_index(drop=True)), float)
        except InputError:
            return True
        if (~(np.abs(alone - together[row]) <= 1e-9 * np.abs(together).max(axis=0))).any():
            return True
    return False


def _sources(side: Any, runs: dict[str, list[str]], spec: Any) -> dict[str, str]:
    """The label of each column but the intercept's, in order, and the term that it came from."""
    labels, indices = spec.column_names, spec.term_indices
    sources: dict[str, str] = {}
    for term in side:
        run, text = runs.get(str(term)), str(term)
        pairs = zip(run, run, strict=True) if run else ((labels[j], text) for j in indices[term])
        for label, source in pairs if text != INTERCEPT else ():
            if sources.setdefault(label, source) != source:
                raise InputError(f"{label!r} names both a column and a term. Rename the column.")
    return sources


def _check_widths(terms: Any, types: Types, used: pd.DataFrame) -> None:
    """Refuse columns that label the rows, and more indicators than memory is likely to hold."""
    bare = set(bare_names_in(terms))
    faults.check_not_labels({k: v for k, v in types.levels.items() if k in bare}, len(used))
    vouched = {name for each in expressions_in(terms) for name in each.categorised()}
    counts = {name: used[name].nunique() for name in {*types.levels, *vouched} if name in used}
    widths = {str(term): math.prod(counts.get(n, 1) for n in expanded_in(term)) for term in terms}
    check_size({term: width for term, width in widths.items() if width > 1}, len(used))
    products = sum(widths[str(term)] for term in terms if len(term.factors) > 1)
    what = f"The formula's {products:,} columns of interactions"
    require_room(what, products * len(used), "Use fewer, or build X yourself.", MOST_COPIED)


def _check_distinct(spec: Any, used: pd.DataFrame) -> None:
    """formulaic files a transform's state under a respelt name, which two columns may share."""
    spelt: dict[str, str] = {}
    for name in used.columns.tolist() if spec.transform_state else ():
        if (twin := spelt.setdefault(re.sub(r"\W", "_", name), name)) != name:
            raise InputError(f"A formula's transforms confuse {twin!r} and {name!r}. Rename one.")
