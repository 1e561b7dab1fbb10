"""A simulation study."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from riata.errors import InputError, unknown
from riata.model.inference import Inference
from riata.registry.discovery import resolve
from riata.study.contestants import Methods, entered, labelled
from riata.study.fingerprint import fingerprint
from riata.study.metrics import METRICS
from riata.study.plan import Plan, stream
from riata.study.pools import Place
from riata.study.precision import Precision
from riata.study.results import AVERAGES, Results
from riata.study.runner import started
from riata.study.scenario import Sample, Scenario
from riata.study.scores import proper_score
from riata.support.checks import require_whole
from riata.support.files import FileName


@dataclass(frozen=True, kw_only=True)
class Study:
    """Methods to compare on replicates of some scenarios, which are its cells."""

    name: str = "study"
    cells: Sequence[Scenario]
    #: Names, ``Method`` objects, estimators, functions or R calls, or a dict that labels them.
    methods: Methods
    replicates: int = 100
    seed: int = 0
    #: Adds replicates to a cell until each method's Monte Carlo standard error is at most this, in
    #: the main metric or in each of a dict's, or until the cell has ``max_replicates``.
    mc_error: float | Mapping[str, float] | None = None
    max_replicates: int = 10_000
    #: A way to infer, such as "debiased". Its intervals give the metrics coverage and width.
    inference: str | Inference | None = None
    #: The seconds that a fit may take, as for ``riata.compare``.
    time_limit: float | None = None
    #: What the report says the study is for, the metrics that it draws, and their average:
    #: "mean" or "trimmed_mean". By default it draws FPR, FNR, coefficient error and a proper score.
    summary: str = ""
    metrics: Sequence[str] | None = None
    average: str = "mean"

    def __post_init__(self) -> None:
        for key in ("name", "summary"):
            if not isinstance(getattr(self, key), str):
                raise InputError(f"{key} must be text, not {getattr(self, key)!r}.")
        require_whole("replicates", self.replicates, 1)
        require_whole("seed", self.seed, 0)
        Precision.of(self.mc_error, self.max_replicates, self.average)
        Place(time_limit=self.time_limit)
        for key, kind in (("cells", Scenario), ("metrics", str))[: 1 + (self.metrics is not None)]:
            items = getattr(self, key)
            listed = isinstance(items, list | tuple) and all(isinstance(i, kind) for i in items)
            if not listed or not items:
                raise InputError(f"{key} must be a list of at least one {kind.__name__}.")
        for metric in set(self.metrics or ()) - set(METRICS):
            raise unknown("entry of metrics:", metric, METRICS)
        if str(self.average) not in AVERAGES:
            raise unknown("average", self.average, AVERAGES)
        label, count = Counter(cell.label for cell in self.cells).most_common(1)[0]
        if count > 1:
            raise InputError(f"cells must differ, but {label} appears {count} times.")
        labelled(self.methods)

    def sample(self, cell: Scenario, replicate: int) -> Sample:
        """The data set that the methods see in one replicate, counted from 0."""
        return cell.draw(stream(self.seed, cell.label, replicate))

    def cells_where(self, where: Mapping[str, Any]) -> list[Scenario]:
        """The cells whose parameters have a given value, or one of a list of values."""
        cells = list(self.cells)
        for key, wanted in where.items():
            if key not in self.cells[0].parameters:
                raise unknown("parameter of a cell:", key, self.cells[0].parameters)
            options = list(wanted) if isinstance(wanted, list | tuple | set) else [wanted]
            present = list(dict.fromkeys(getattr(cell, key, None) for cell in cells))
            for option in options:
                if option not in present:
                    raise InputError(
                        f"No chosen cell has {key} = {option!r}. "
                        f"They have {', '.join(map(repr, present))}."
                    )
            cells = [cell for cell in cells if getattr(cell, key, None) in options]
        return cells

    def run(
        self,
        out: FileName | None = None,
        *,
        replicates: int | None = None,
        methods: Methods | None = None,
        where: Mapping[str, Any] | None = None,
        mc_error: float | Mapping[str, float] | None = None,
        time_limit: float | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: bool = True,
    ) -> Results:
        """Make the fits that the folder ``out`` lacks, and return all that it then holds.

        ``methods`` are labels of the study's own methods, or any others. ``where`` picks cells,
        as in ``{"n": [50, 100], "group": "outliers"}``. The fits run in ``jobs`` processes, by
        default one for each core, or on the Dask cluster at the address ``scheduler``. The other
        arguments replace the study's own. The null model always takes part.

        Raises:
            InputError: If an argument cannot be used, or the folder holds another study.

        Warns:
            RuntimeWarning: If ``max_replicates`` did not bring the error down to ``mc_error``.

        Examples:
            >>> study = Study(cells=[Scenario(n=60, p=8)], methods=["lasso"], replicates=8)
            >>> study.run(jobs=1, progress=False).verdict().best[0]
            'lasso'
        """
        replicates = self.replicates if replicates is None else replicates
        require_whole("replicates", replicates, 1)
        place = Place(jobs, scheduler, self.time_limit if time_limit is None else time_limit)
        mc_error = self.mc_error if mc_error is None else mc_error
        precision = Precision.of(mc_error, self.max_replicates, self.average)
        chosen = own = labelled(self.methods)
        if methods is not None:
            chosen = {
                label: own.get(method, method) if isinstance(method, str) else method
                for label, method in labelled(methods).items()
            }
        plan = Plan(
            cells={cell.label: cell for cell in self.cells_where(where or {})},
            methods=entered(chosen),
            replicates=replicates,
            seed=self.seed,
            inference=None if self.inference is None else resolve("inference", self.inference),
        )
        with started(plan, self._description(), out, place, progress) as run:
            if precision is None:
                run.complete()
            else:
                precision.reach(run)
            return Results(run.store.manifest(), run.store.read())

    def _description(self) -> dict[str, Any]:
        cells = {}
        for cell in self.cells:
            definition = fingerprint(cell.replace(group=""))
            factors = fingerprint(cell.parameters | cell.settings)
            cells[cell.label] = {"factors": factors, "definition": definition}
        text = {"name": self.name, "summary": self.summary, "average": self.average}
        proper = dict.fromkeys(proper_score(cell.family, cell.quantile) for cell in self.cells)
        intervals = ["coverage", "width"] if self.inference else []
        metrics = self.metrics or ["fpr", "fnr", "coef_error", *proper, *intervals]
        lists = {"metrics": list(metrics), "method_order": list(labelled(self.methods))}
        return {"kind": "study", **text, **lists, "cells": cells}
