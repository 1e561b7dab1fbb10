"""The fits of a study or comparison, and their summaries."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from riata.arrays import Floats
from riata.errors import InputError, unknown
from riata.study.metrics import METRICS, trimmed
from riata.study.store import KEY, Store
from riata.support.files import FileName

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Each average in a summary, and the column of its standard error.
AVERAGES = {"mean": "se", "trimmed_mean": "trimmed_se"}
STATISTICS = ["count", "mean", "se", "trimmed_mean", "trimmed_se"]


def read(folder: FileName) -> Results:
    """The results of the study in a folder, finished or not."""
    store = Store(folder)
    manifest = store.manifest()
    if manifest["kind"] != "study":
        raise InputError(
            f"{folder} holds a comparison, but not its data. "
            "riata.compare with the same arguments returns it without refitting."
        )
    return Results(manifest, store.read())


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

    @property
    def methods(self) -> list[str]:
        """The labels of the methods that have fits."""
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

    def ranking(self, metric: str | None = None) -> pd.DataFrame:
        """Each method's mean rank within a data set, 1 being best, with its standard error.

        Cells count equally. Only data sets that all methods were run on count, and a failure
        ranks last. The metric is by default FPR + FNR or, on real data, the trimmed test RMSE.
        """
        (metric,) = self._chosen(metric or self.main_metric)
        fits = self._ranked_fits()
        values = fits[metric] * (-1 if metric == "tpp" else 1)
        fits = fits[KEY].assign(value=values.mask(fits["error"].notna(), np.inf))
        wide = fits.pivot(index=KEY[:2], columns="method", values="value").dropna()
        by_cell = wide.rank(axis=1).groupby("cell", observed=True)
        ranking = pd.DataFrame({"mean_rank": by_cell.mean().mean()})
        ranking["se"] = np.sqrt((by_cell.sem() ** 2).mean(skipna=False) / max(by_cell.ngroups, 1))
        ranking["data_sets"] = len(wide)
        ranking.index = ranking.index.astype(str)
        return ranking.sort_values("mean_rank", kind="stable")

    def _ranked_fits(self) -> pd.DataFrame:
        return self.fits

    @property
    def main_metric(self) -> str:
        """The metric that methods are ranked by, unless another is asked for."""
        preferred = ("selection_error", "test_trimmed_rmse", "seconds")
        return next(metric for metric in preferred if metric in self.fits)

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
        for method, fits in self.succeeded.groupby("method", observed=True):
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
