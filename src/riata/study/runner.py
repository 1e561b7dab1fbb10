"""Runs the fits that a folder still lacks."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import nullcontext
from importlib.metadata import version
from itertools import islice, product
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
from tqdm import tqdm

from riata.errors import InputError
from riata.study.fingerprint import fingerprint
from riata.study.parity import parity_status
from riata.study.plan import Plan, Task
from riata.study.pools import Pool, pool_for
from riata.study.store import FORMAT, Store
from riata.support.checks import require_whole
from riata.support.files import FileName
from riata.support.version import __version__

#: The work that is saved at once: long enough to repay a file, and short enough not to be missed.
BATCH_SECONDS = 0.5
LEAST_SECONDS = 2e-4  # what a fit costs the runner, however quick the method is
MOST_JOBS = 1024


def execute(
    plan: Plan,
    description: dict[str, Any],
    out: FileName | None,
    jobs: int | None,
    scheduler: str | None,
    progress: bool,
) -> tuple[dict[str, Any], pa.Table]:
    """Complete the plan in a folder, or in a temporary one. Returns its manifest and fits."""
    if jobs is not None:
        require_whole("jobs", jobs, 1, MOST_JOBS)
        if scheduler is not None:
            raise InputError("Give jobs or scheduler, not both: a cluster has its own workers.")
    manifest = {
        "riata_results_format": FORMAT,
        "riata": __version__,
        "libraries": {name: version(name) for name in ("numpy", "scipy", "numba")},
        "seed": int(plan.seed),
        **description,
        "methods": fingerprint(plan.methods),
        "parity": {label: parity_status(method) for label, method in plan.methods.items()},
    }
    with TemporaryDirectory(prefix="riata-") if out is None else nullcontext(out) as folder:
        store = Store(folder)
        with store.claimed(manifest):
            Run(plan, store, progress).complete(jobs, scheduler)
            store.compact()
            return store.manifest(), store.read()


class Run:
    """Hands out batches sized by the measured cost of each method at each shape of data."""

    def __init__(self, plan: Plan, store: Store, progress: bool) -> None:
        self.plan, self.store, self.progress = plan, store, progress
        self.saved = store.ledger()
        self.costs: dict[tuple[int, int, str], float] = {}
        self.failures = 0

    def complete(self, jobs: int | None, scheduler: str | None) -> None:
        """Make and save every missing fit."""
        plan = self.plan
        missing = {
            (cell, method): plan.replicates - self.saved.count(cell, plan.replicates, method)
            for cell, method in product(plan.cells, plan.methods)
        }
        total = sum(missing.values())
        self._say(
            f"{_counted(len(plan.cells) * plan.replicates, 'data set')} × "
            f"{_counted(len(plan.methods), 'method')} = {_counted(plan.size, 'fit')}, "
            f"{plan.size - total:,} already saved."
        )
        if not total:
            return
        probes = self._probes(key for key, count in missing.items() if count)
        with pool_for(plan, jobs, scheduler) as pool:
            with self._bar("Timing each method", len(probes), leave=False) as bar:
                self._work(pool, ([task] for task in probes), bar)
            for cell, _, method in probes:
                missing[cell, method] -= 1
            seconds = sum(self._cost(*key) * count for key, count in missing.items() if count)
            workers = _counted(pool.workers, "worker")
            self._say(f"Expected time: {_duration(seconds / pool.workers)} on {workers}.")
            with self._bar("Fitting", total, initial=len(probes)) as bar:
                self._work(pool, self._batches(set(probes)), bar)

    def _shape(self, cell: str, method: str) -> tuple[int, int, str]:
        return self.plan.cells[cell].n, self.plan.cells[cell].p, method

    def _cost(self, cell: str, method: str) -> float:
        return self.costs[self._shape(cell, method)]

    def _probes(self, unfinished: Iterable[tuple[str, str]]) -> list[Task]:
        """One missing fit of each method at each shape. They are kept like any other."""
        probes = {}
        for cell, method in unfinished:
            if (shape := self._shape(cell, method)) not in probes:
                tasks = (Task(cell, replicate, method) for replicate in range(self.plan.replicates))
                probes[shape] = next(task for task in tasks if task not in self.saved)
        return list(probes.values())

    def _batches(self, probes: set[Task]) -> Iterator[list[Task]]:
        """Replicate by replicate, so that a run that is stopped has covered all cells evenly."""
        batch: list[Task] = []
        seconds = 0.0
        for replicate in range(self.plan.replicates):
            for cell, method in product(self.plan.cells, self.plan.methods):
                task = Task(cell, replicate, method)
                if task in self.saved or task in probes:
                    continue
                cost = self._cost(cell, method)
                if batch and seconds + cost > BATCH_SECONDS:
                    yield batch
                    batch, seconds = [], 0.0
                batch.append(task)
                seconds += cost
        if batch:
            yield batch

    def _work(self, pool: Pool, batches: Iterator[list[Task]], bar: tqdm) -> None:
        running: set[Future[list[dict[str, Any]]]] = set()
        while running := running | {
            *map(pool.submit, islice(batches, pool.capacity - len(running)))
        }:
            finished, running = wait(running, return_when=FIRST_COMPLETED)
            for future in sorted(finished, key=lambda future: future.exception() is not None):
                self._record(future.result(), bar)

    def _record(self, rows: list[dict[str, Any]], bar: tqdm) -> None:
        self.store.append(rows)
        for row in rows:
            shape, cost = self._shape(row["cell"], row["method"]), row["seconds"] + LEAST_SECONDS
            self.costs[shape] = 0.8 * self.costs.get(shape, cost) + 0.2 * cost
            self.failures += "error" in row
        if self.failures:
            bar.set_postfix(failed=self.failures, refresh=False)
        bar.update(len(rows))

    def _bar(self, title: str, total: int, **options: Any) -> tqdm:
        interval = 0.2 if sys.stderr.isatty() else 10  # a log keeps every line
        shown = {"disable": not self.progress, "mininterval": interval, "smoothing": 0}
        return tqdm(desc=title, total=total, unit="fit", **shown, **options)

    def _say(self, line: str) -> None:
        if self.progress:
            print(line, file=sys.stderr, flush=True)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.1f} {unit}"
    return f"{max(seconds, 1):.0f} s"
