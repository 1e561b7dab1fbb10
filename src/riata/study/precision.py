"""Adding replicates until the Monte Carlo error is small enough."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import pyarrow.compute as pc

from riata.errors import InputError, unknown
from riata.study.contestants import NULL
from riata.study.metrics import METRICS
from riata.study.results import AVERAGES, Results
from riata.study.runner import Run
from riata.support.checks import require_whole

#: A standard error from fewer replicates is too rough to stop on.
FEWEST = 20
#: A round aims a tenth past the estimated need, but at most multiplies the replicates by 4.
MARGIN, GROWTH = 1.1, 4


@dataclass(frozen=True)
class Precision:
    """The largest standard error for each of some metrics. None stands for the main one."""

    limits: dict[str | None, float]
    most: int
    average: str

    @classmethod
    def of(cls, mc_error: Any, most: int, average: str) -> Precision | None:
        """The goal that the arguments of a study set, if any."""
        require_whole("max_replicates", most, 1)
        if mc_error is None:
            return None
        limits = dict(mc_error) if isinstance(mc_error, Mapping) else {None: mc_error}
        if not (limits and all(isinstance(e, Real) and float(e) > 0 for e in limits.values())):
            raise InputError(
                f"mc_error must be a positive number or a dict of them, not {mc_error}."
            )
        for metric in limits.keys() - {None, *METRICS}:
            raise unknown("entry of mc_error:", metric, METRICS)
        return cls(limits, most, average)

    def reach(self, run: Run) -> None:
        """Each round follows from the replicates before it, so a resumed run ends at the same."""
        first = max(run.plan.replicates, min(FEWEST, self.most))
        counts, short = dict.fromkeys(run.plan.cells, first), []
        while counts:
            run.complete(counts)
            needs = {c: need for c, need in self._needs(run, counts).items() if need > counts[c]}
            short += [cell for cell in needs if counts[cell] >= self.most]
            counts = {
                cell: min(math.ceil(MARGIN * need), GROWTH * counts[cell], self.most)
                for cell, need in needs.items()
                if cell not in short
            }
        if short:
            message = (
                f"After max_replicates = {self.most:,}, the Monte Carlo error is above mc_error in "
                f"{len(short):,} of the cells, such as {short[0]}."
            )
            warnings.warn(message, RuntimeWarning, stacklevel=3)

    def _needs(self, run: Run, counts: dict[str, int]) -> dict[str, float]:
        """The replicates at which each cell's largest standard error would be at its limit."""
        table = run.store.read()
        cells = pc.index_in(table["cell"], value_set=pc.cast(list(counts), "string"))
        wanted = pc.less(table["replicate"], pc.take(list(counts.values()), cells))
        table = table.filter(wanted).filter(pc.field("method").isin([*run.plan.methods]))
        results = Results(run.store.manifest(), table)
        limits = {metric or results.main_metric: limit for metric, limit in self.limits.items()}
        if len(counts) < len(run.plan.cells):  # the cells that have a metric may all be done
            limits = {metric: limits[metric] for metric in limits.keys() & results.metrics}
        summary = results.summary(list(limits))
        summary = summary[summary["method"] != NULL]
        excess = summary[AVERAGES[self.average]] / summary["metric"].map(limits)
        worst = excess.groupby(summary["cell"]).max().dropna()
        return {cell: counts[cell] * ratio**2 for cell, ratio in worst.items()}
