"""The fits of a study or comparison, and their summaries."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from riata.arrays import Floats
from riata.errors import unknown
from riata.study.contestants import NULL
from riata.study.metrics import HIGHER, METRICS, PROPER
from riata.study.scores import trimmed
from riata.study.store import KEY
from riata.study.verdict import Overlap, Verdict, judge, listed
from riata.support.files import FileName

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Each average in a summary, and the column of its standard error.
AVERAGES = {"mean": "se", "trimmed_mean": "trimmed_se"}
STATISTICS = ["count", "mean", "se", "trimmed_mean", "trimmed_se"]


class Results:
    """One row for each fit. Failed fits are counted, and left out of every average."""

    def __init__(self, manifest: dict[str, Any], table: pa.Table) -> None:
        self.manifest = manifest
        self._table = table

    def __repr__(self) -> str:
        failed = len(self._table) - self._table["error"].null_count
        name = self.manifest["name"]
        return f"<{type(self).__name__} of {name}: {len(self._table):,} fits, {failed:,} failed>"

    @cached_property
    def fits(self) -> pd.DataFrame:
        """Every fit with its cell, replicate, method, error message, metrics and model."""
        table = self._table
        defined = [name for name in table.column_names if table[name].null_count < len(table)]
        fits = table.select(list(dict.fromkeys([*KEY, "error", "seconds", *defined]))).to_pandas()
        methods = [*self.manifest.get("method_order", ()), *self.manifest["methods"]]
        methods.sort(key=lambda label: label == NULL)
        known = {"cell": self.manifest["cells"], "method": methods}
        for key in known:
            present = set(fits[key].unique())
            order = [label for label in dict.fromkeys(known[key]) if label in present]
            fits[key] = pd.Categorical(fits[key], order)
        return fits.sort_values(KEY, ignore_index=True)

    @cached_property
    def succeeded(self) -> pd.DataFrame:
        """The fits that did not fail."""
        return self.fits[self.fits["error"].isna()]

    @cached_property
    def models(self) -> pd.DataFrame:
        """The fits that have coefficients, without those of the null model."""
        fits = self.succeeded
        return fits[fits.reindex(columns=["size"])["size"].notna() & (fits["method"] != NULL)]

    @property
    def methods(self) -> list[str]:
        """The labels of the methods that have fits. The null model is the last."""
        return list(self.fits["method"].cat.categories)

    @property
    def metrics(self) -> list[str]:
        """The metrics that the data define."""
        return [metric for metric in METRICS if metric in self.fits]

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The parameters of each cell that has fits."""
        labels = pd.Index(list(self.fits["cell"].cat.categories), name="cell")
        return pd.DataFrame([self.manifest["cells"][label]["factors"] for label in labels], labels)

    def summary(self, metrics: str | Sequence[str] | None = None) -> pd.DataFrame:
        """Means and 20% trimmed means with Monte Carlo standard errors, by cell and method."""
        return self._summarised(self.succeeded, self._chosen(metrics))

    def differences(
        self, baseline: str | None = None, metrics: str | Sequence[str] | None = None
    ) -> pd.DataFrame:
        """The summary of each method minus the baseline (the first), data set by data set."""
        baseline = self.methods[0] if baseline is None else baseline
        if baseline not in self.methods:
            raise unknown("baseline", baseline, self.methods)
        chosen = self._chosen(metrics)
        fits = self.succeeded[KEY + chosen]
        is_baseline = fits["method"] == baseline
        pairs = fits[~is_baseline].merge(fits[is_baseline], on=KEY[:2], suffixes=("", " baseline"))
        gaps = {metric: pairs[metric] - pairs[f"{metric} baseline"] for metric in chosen}
        return self._summarised(pairs.assign(**gaps), chosen)

    def verdict(self, metric: str | None = None, cell: str | None = None) -> Verdict:
        """Which methods cannot be told from the best, and which beat the null model.

        It rests on mean differences over the data sets that all methods were run on, in one cell or
        with all counting equally. The intervals hold together at 95%, and allow for the rows that
        splits share. A failed fit counts as the worst fit to its data set.

        Raises:
            InputError: If the results have no such metric or cell.
        """
        (metric,) = self._chosen(metric or self.main_metric)
        if cell is not None and cell not in self.cells.index:
            raise unknown("cell", cell, self.cells.index)
        fits = self._ranked_fits() if cell is None else self.fits[self.fits["cell"] == cell]
        costs = self._costs(fits, metric)
        failed = np.isinf(costs).sum()
        notes = self._notes(metric, cell)
        if len(some := failed[(failed > 0) & (failed < len(costs))]):
            counts = listed([f"{count:,} of {label}" for label, count in some.items()])
            notes.append(f"Failed fits, {counts}, count as the worst on their data.")
        if len(costs) and len(lost := failed[failed == len(costs)]):
            notes.append(f"Every fit of {listed(list(lost.index))} failed.")
        return replace(judge(costs, metric, self._overlap(cell)), notes=tuple(notes))

    def _overlap(self, cell: str | None) -> Overlap:
        return Overlap()

    def _notes(self, metric: str, cell: str | None) -> list[str]:
        if metric.startswith("test_clean_"):
            return ["The test rows that were contaminated are left out, for all methods alike."]
        return []

    def ranking(self, metric: str | None = None) -> pd.DataFrame:
        """Each method's mean rank within a data set, 1 being best, with its standard error.

        Cells count equally. Only data sets that all methods were run on count, and a failure ranks
        last. The metric is by default ``main_metric``. The last columns are the ``verdict``'s.
        """
        (metric,) = self._chosen(metric or self.main_metric)
        costs = self._costs(self._ranked_fits(), metric)
        by_cell = costs.rank(axis=1).groupby("cell", observed=True)
        ranking = pd.DataFrame({"mean_rank": by_cell.mean().mean()})
        ranking["se"] = np.sqrt((by_cell.sem() ** 2).mean(skipna=False) / max(by_cell.ngroups, 1))
        ranking["data_sets"] = len(costs)
        marks = judge(costs, metric, self._overlap(None)).table[["among_best", "beats_null"]]
        ranking = ranking.join(marks.reindex(ranking.index, fill_value=False))
        return ranking.sort_values("mean_rank", kind="stable")

    @staticmethod
    def _costs(fits: pd.DataFrame, metric: str) -> pd.DataFrame:
        """A row for each complete data set and a column for each method that has the metric."""
        values = fits[metric] * (-1 if metric in HIGHER else 1)
        costs = fits[KEY].assign(value=values.mask(fits["error"].notna(), np.inf))
        labels = fits["method"]
        lacking = set(labels[fits["error"].isna()]) - set(labels[values.notna()])
        wide = costs[~labels.isin(lacking)].pivot(index=KEY[:2], columns="method", values="value")
        return wide.set_axis(wide.columns.astype(str), axis=1).dropna()

    def _ranked_fits(self) -> pd.DataFrame:
        return self.fits

    @cached_property
    def proper_metric(self) -> str | None:
        """The proper score of predictions that suits the response, if there are test rows."""
        fits = self._ranked_fits()
        known = [metric for metric in PROPER if metric in fits]
        cells = fits.groupby("cell", observed=True)[known].count().gt(0).sum()
        return cells.idxmax() if known and cells.max() else None

    @property
    def main_metric(self) -> str:
        """What methods are ranked by: FPR + FNR if all have it, and otherwise the proper score."""
        has_truth = "selection_error" in self.fits
        if has_truth and self.succeeded["selection_error"].notna().all():
            return "selection_error"
        return self.proper_metric or ("selection_error" if has_truth else "seconds")

    def failures(self) -> pd.DataFrame:
        """How often each method failed with each message, and one place where it did."""
        failed = self.fits[self.fits["error"].notna()]
        groups = failed.groupby(["method", "error"], observed=True)
        first = {"cell": ("cell", "first"), "replicate": ("replicate", "first")}
        table = groups.agg(count=("cell", "size"), **first).reset_index()
        return table.sort_values("count", ascending=False, kind="stable", ignore_index=True)

    def frequencies(self) -> pd.DataFrame:
        """How often each method selects each true signal, in column order, and any one null."""
        columns = {}
        for method, fits in self.models.groupby("method", observed=True):
            hits = fits["found"].explode().dropna().astype(float)
            found = hits.groupby(hits.groupby(level=0).cumcount().to_numpy()).mean()
            columns[method] = {f"signal {k + 1}": share for k, share in enumerate(found)}
            if "fpr" in fits:
                columns[method]["a null"] = fits["fpr"].mean()
        return pd.DataFrame(columns)

    def figures(self) -> dict[str, Figure]:
        """The report's figures by title."""
        from riata.study.report import sections  # imports matplotlib

        return {item.title: item.figure for s in sections(self) for item in s.items if item.figure}

    def report(self, file: FileName) -> Path:
        """Write the report as one self-contained HTML file."""
        from riata.study.report import write

        return write(self, Path(file))

    def export(self, folder: FileName) -> list[Path]:
        """Write each table of the report as CSV and LaTeX, and each figure as PDF and SVG."""
        from riata.study.report import export

        return export(self, Path(folder).expanduser())

    def _chosen(self, metrics: str | Sequence[str] | None) -> list[str]:
        chosen = [metrics] if isinstance(metrics, str) else list(metrics or self.metrics)
        for metric in set(chosen) - set(self.metrics):
            raise unknown("metric", metric, self.metrics)
        return chosen

    def _summarised(self, fits: pd.DataFrame, metrics: list[str]) -> pd.DataFrame:
        values = fits[metrics].to_numpy()
        groups = fits.groupby(["cell", "method"], observed=True).indices
        rows = [
            (cell, method, metric, *_statistics(values[groups[cell, method], column]))
            for cell in self.cells.index
            for method in self.methods
            if (cell, method) in groups
            for column, metric in enumerate(metrics)
        ]
        table = pd.DataFrame(rows, columns=["cell", "method", "metric", *STATISTICS])
        varying = [key for key in self.cells if self.cells[key].map(str).nunique() > 1]
        return table.join(self.cells[varying], on="cell")


def _statistics(values: Floats) -> tuple[int, float, float, float, float]:
    """The trimmed mean's standard error is Yuen's, from the winsorised variance."""
    values = np.sort(values[~np.isnan(values)])
    count, cut = len(values), trimmed(len(values))
    if count < 2:
        only = values[0] if count else math.nan
        return count, only, math.nan, only, math.nan
    kept = values[cut : count - cut]
    spread = values.clip(kept[0], kept[-1]).var() * count
    trimmed_se = math.sqrt(spread / (len(kept) * (len(kept) - 1)))
    return count, values.mean(), values.std(ddof=1) / math.sqrt(count), kept.mean(), trimmed_se
