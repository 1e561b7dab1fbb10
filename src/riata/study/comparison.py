"""Methods compared on repeated splits of one real data set."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from riata.arrays import Floats, Matrix, dense
from riata.errors import InputError, unknown
from riata.study.fingerprint import fingerprint
from riata.study.plan import Methods, Plan, resolved
from riata.study.results import Results
from riata.study.runner import execute
from riata.study.scenario import Sample
from riata.support.checks import require_whole
from riata.support.files import FileName
from riata.tables.intake import Predictors, as_data, as_predictors

ORIGINAL, PERTURBED = "original", "perturbed"
USUAL_METHODS = ("default", "lasso", "elastic_net", "adaptive_lasso", "adaptive_huber_lasso")
TOP = 10


def compare(
    X: Any,
    y: Any,
    methods: Methods | None = None,
    *,
    splits: int = 100,
    train: float = 2 / 3,
    perturbed: tuple[Any, Any] | None = None,
    random_state: int = 0,
    out: FileName | None = None,
    name: str = "Comparison of methods",
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Comparison:
    """Fit each method to the same random training rows, many times, and test it on the rest.

    Args:
        X: The predictors, as for ``fit``.
        y: The response.
        methods: Names or ``Method`` objects, or a dict that labels them.
        splits: The number of splits.
        train: The share of rows to train on.
        perturbed: A changed copy ``(X, y)`` with the same columns, to see how the selections
            move. With as many rows as X, it is split in the same ways.
        random_state: The seed, a whole number.
        out: A folder that keeps the fits, so that a later call can resume or add to them.
        name: The report's title.
        jobs: The number of processes, by default one for each core.
        scheduler: The address of a Dask cluster to use instead.
        progress: Whether to show the size, expected time and progress on standard error.
    """
    require_whole("splits", splits, 1)
    require_whole("random_state", random_state, 0)
    chosen = resolved(USUAL_METHODS if methods is None else methods)
    predictors = as_predictors(X)
    cells = {ORIGINAL: Splits.of(ORIGINAL, predictors, y, train)}
    if perturbed is not None:
        cells[PERTURBED] = _perturbed(perturbed, predictors, train)
    original, columns = cells[ORIGINAL], predictors.coding.columns
    description = {
        "kind": "comparison",
        "name": str(name),
        "summary": f"{len(original.y):,} rows and {original.p:,} predictors. "
        f"Each split trains on {original.n:,} rows and tests on the rest.",
        "average": "mean",
        "metrics": ["test_rmse", "test_trimmed_rmse", "size", "seconds"],
        "columns": list(map(str, columns)),
        "cells": {label: cell.description() for label, cell in cells.items()},
    }
    plan = Plan(
        cells={**cells}, methods=chosen, replicates=splits, seed=random_state, common_stream=True
    )
    manifest, table = execute(plan, description, out, jobs, scheduler, progress)
    return Comparison(manifest, table, original.X, columns)


def _perturbed(copy: Any, like: Predictors, train: float) -> Splits:
    if not isinstance(copy, tuple | list) or len(copy) != 2:
        raise InputError("perturbed must be a pair (X, y).")
    X, y = copy
    try:
        rows = X.index if isinstance(X, pd.DataFrame) else None
        return Splits.of(PERTURBED, Predictors(like.coding.matrix(X), like.coding, rows), y, train)
    except InputError as error:
        raise InputError(f"perturbed: {error}") from None


@dataclass(frozen=True, eq=False)
class Splits:
    """Random divisions of a data set into n training rows and the rest."""

    label: str
    X: Matrix
    y: Floats
    n: int

    @classmethod
    def of(cls, label: str, predictors: Predictors, y: Any, train: float) -> Splits:
        """The splits that train on some share of the rows."""
        data = as_data(predictors, y)
        rows = len(data.y)
        n = round(float(train) * rows) if isinstance(train, Real) and 0 < train < 1 else 0
        if not 2 <= n < rows:
            raise InputError(
                f"train must be a share of the {rows} rows that gives at least 2 to training "
                f"and 1 to testing, not {train!r}."
            )
        return cls(label, data.X, data.y, n)

    @property
    def p(self) -> int:
        return self.X.shape[1]

    def draw(self, random_state: np.random.Generator) -> Sample:
        """One split."""
        train, test = map(np.sort, np.split(random_state.permutation(len(self.y)), [self.n]))
        return Sample(self.X[train], self.y[train], X_test=self.X[test], y_test=self.y[test])

    def description(self) -> dict[str, Any]:
        """The cell's entry in the manifest."""
        X = (self.X.data, self.X.indices, self.X.indptr) if sparse.issparse(self.X) else self.X
        sizes = {"n": self.n, "p": self.p}
        return {"factors": sizes, "definition": sizes | fingerprint({"X": X, "y": self.y})}


class Comparison(Results):
    """The results of ``compare``. Its cells are "original" and, if given, "perturbed"."""

    def __init__(
        self, manifest: dict[str, Any], table: pa.Table, X: Matrix, columns: Sequence[Hashable]
    ) -> None:
        super().__init__(manifest, table)
        self._X = X
        self._columns = pd.Index(columns, name="variable", tupleize_cols=False)

    @cached_property
    def _selections(self) -> pd.DataFrame:
        """A row for each variable of each model."""
        models = self.succeeded.reindex(columns=["cell", "method", "selected", "coef"])
        selections = models.explode(["selected", "coef"]).dropna()
        return selections.astype({"selected": int, "coef": float})

    def _ranked_fits(self) -> pd.DataFrame:
        return self.fits[self.fits["cell"] == ORIGINAL]

    def frequencies(self, cell: str = ORIGINAL) -> pd.DataFrame:
        """The share of splits in which each method selected each variable, most frequent first."""
        if cell not in self.cells.index:
            raise unknown("cell", cell, self.cells.index)
        table = self._shares(cell)
        return table.iloc[np.argsort(-table.mean(axis=1).to_numpy(), kind="stable")]

    def _shares(self, cell: str) -> pd.DataFrame:
        shares = {}
        fits = self.succeeded[self.succeeded["cell"] == cell]
        for method, models in fits.groupby("method", observed=True):
            selected = np.concatenate(list(models["selected"]))
            shares[method] = np.bincount(selected, minlength=len(self._columns)) / len(models)
        return pd.DataFrame(shares, self._columns, dtype=float)

    def shifts(self) -> pd.DataFrame:
        """Perturbed minus original frequencies, the largest change first."""
        if PERTURBED not in self.cells.index:
            raise InputError("Shifts need a comparison with perturbed=(X, y).")
        table = self._shares(PERTURBED).sub(self._shares(ORIGINAL)).reindex(columns=self.methods)
        return table.iloc[np.argsort(-table.abs().max(axis=1).to_numpy(), kind="stable")]

    def top_predictors(self, count: int = TOP) -> pd.DataFrame:
        """The variables of highest mean frequency over the methods.

        With each: its median coefficient and how often that is positive, when it is selected, and
        its variance inflation factor among these variables.
        """
        top = self._top(count)
        selections = self._selections[self._selections["cell"] == ORIGINAL]
        by_variable = selections.assign(positive=selections["coef"] > 0).groupby("selected")
        columns = {
            "frequency": self._shares(ORIGINAL).mean(axis=1).to_numpy()[top],
            "median_coef": by_variable["coef"].median().reindex(top).to_numpy(),
            "positive": by_variable["positive"].mean().reindex(top).to_numpy(),
            "vif": _inflation(self.correlations(count).to_numpy()),
        }
        return pd.DataFrame(columns, self._columns[top])

    def correlations(self, count: int = TOP) -> pd.DataFrame:
        """Pearson's correlations of the top predictors, over all rows of the original data."""
        top = self._top(count)
        return pd.DataFrame(dense(self._X[:, top]), columns=self._columns[top]).corr()

    def _top(self, count: int) -> Any:
        require_whole("count", count, 1)
        pooled = self._shares(ORIGINAL).mean(axis=1).to_numpy()
        top = np.argsort(-pooled, kind="stable")[:count]
        return top[pooled[top] > 0]


def _inflation(correlations: Floats) -> Floats:
    """1 / (1 − R²) of each variable on the others: infinite if they determine it."""
    correlations = np.nan_to_num(correlations)  # a constant column has none
    unexplained = np.empty(len(correlations))
    for j, row in enumerate(correlations):
        others = np.arange(len(row)) != j
        slopes = np.linalg.lstsq(correlations[np.ix_(others, others)], row[others], rcond=1e-12)[0]
        unexplained[j] = row[j] - row[others] @ slopes
    return np.where(unexplained > 1e-10, 1 / np.maximum(unexplained, 1e-10), np.inf)
