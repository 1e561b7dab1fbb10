"""The results of methods on repeated splits of one real data set."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from riata.arrays import Floats, Matrix, dense
from riata.errors import InputError, unknown
from riata.study.results import Results
from riata.study.verdict import Overlap, named
from riata.support.checks import require_whole

ORIGINAL, PERTURBED = "original", "perturbed"
#: How many top predictors are shown, and of how many a folder keeps the correlations.
TOP, KEPT = 10, 30


class Comparison(Results):
    """The results of ``compare``. Its cells are "original" and, if given, "perturbed"."""

    def __init__(
        self,
        manifest: dict[str, Any],
        table: pa.Table,
        X: Matrix | None = None,
        columns: Sequence[Hashable] | None = None,
    ) -> None:
        super().__init__(manifest, table)
        self._X = X
        labels = manifest["columns"] if columns is None else columns
        self._columns = pd.Index(labels, name="variable", tupleize_cols=False)

    def _overlap(self, cell: str | None) -> Overlap:
        sizes = self.manifest["cells"][cell or ORIGINAL]
        return Overlap(sizes["test_units"] / (sizes["units"] - sizes["test_units"]), sizes["units"])

    def _notes(self, metric: str, cell: str | None) -> list[str]:
        sizes = self.manifest["cells"][cell or ORIGINAL]
        if "gross_errors" not in sizes:
            return ["These test rows were not checked for gross errors."]
        if not metric.startswith("test_clean_") or not sizes["gross_errors"]:
            return []
        whole = self.verdict(metric.replace("_clean", ""), cell)
        outcome = "is the best" if whole.winner else "has the best mean, but is no clear winner"
        count = f"{sizes['gross_errors']:,} of the {sizes['rows']:,} rows"
        return [
            f"The score is trimmed: riata's default finds gross errors in {count}, which are left "
            f"out of every method's tests. With them, {named(whole.best[0])} {outcome}."
        ]

    @cached_property
    def _selections(self) -> pd.DataFrame:
        """A row for each variable of each model."""
        models = self.models.reindex(columns=["cell", "method", "selected", "coef"])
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
        fits = self.models[self.models["cell"] == cell]
        for method, models in fits.groupby("method", observed=True):
            selected = np.concatenate(list(models["selected"]))
            shares[method] = np.bincount(selected, minlength=len(self._columns)) / len(models)
        return pd.DataFrame(shares, self._columns, dtype=float)

    def shifts(self) -> pd.DataFrame:
        """Perturbed minus original frequencies, the largest change first."""
        if PERTURBED not in self.cells.index:
            raise InputError("Shifts need a comparison with perturbed=(X, y).")
        table = self._shares(PERTURBED).sub(self._shares(ORIGINAL))
        table = table[[method for method in self.methods if method in table]]
        return table.iloc[np.argsort(-table.abs().max(axis=1).to_numpy(), kind="stable")]

    def top_predictors(self, count: int = TOP) -> pd.DataFrame:
        """The variables of highest mean frequency over the methods.

        With each: its median coefficient and how often that is positive, when it is selected, and
        its variance inflation factor among these variables, if their correlations are known. With
        several outputs, a coefficient is the norm of a column's, and has no sign.
        """
        top, correlations = self._top(count), self._correlations(count)
        selections = self._selections[self._selections["cell"] == ORIGINAL]
        by_variable = selections.assign(positive=selections["coef"] > 0).groupby("selected")
        columns = {
            "frequency": self._shares(ORIGINAL).mean(axis=1).to_numpy()[top],
            "median_coef": by_variable["coef"].median().reindex(top).to_numpy(),
            "positive": by_variable["positive"].mean().reindex(top).to_numpy(),
            "vif": np.nan if correlations is None else _inflation(correlations),
        }
        if not self.manifest.get("signed", True):
            columns["positive"] = np.nan
        return pd.DataFrame(columns, self._columns[top])

    def correlations(self, count: int = TOP) -> pd.DataFrame:
        """Pearson's correlations of the top predictors, over all rows of the original data."""
        if (values := self._correlations(count)) is None:
            raise InputError("The folder lacks these correlations. Give X to riata.study.read.")
        labels = self._columns[self._top(count)]
        return pd.DataFrame(values, labels, labels)

    def _correlations(self, count: int) -> Floats | None:
        top = self._top(count)
        if self._X is not None:
            return pd.DataFrame(dense(self._X[:, top])).corr().to_numpy()
        kept = self.manifest.get("correlations", {"columns": [], "values": []})
        if kept["columns"][: len(top)] != top.tolist():
            return None
        values = np.array(kept["values"], dtype=float).reshape(2 * [len(kept["columns"])])
        return values[: len(top), : len(top)]

    def kept_correlations(self) -> dict[str, Any]:
        """Those that a folder keeps, so that it can be read without its data."""
        values: Any = self._correlations(KEPT)
        known = [[None if np.isnan(value) else value for value in row] for row in values.tolist()]
        return {"columns": self._top(KEPT).tolist(), "values": known}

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
