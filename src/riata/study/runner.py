"""Runs the fits that a folder still lacks."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, contextmanager
from functools import cached_property
from importlib.metadata import version
from itertools import islice, product
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow.compute as pc
from tqdm import tqdm

from riata.errors import InputError
from riata.study.fingerprint import fingerprint
from riata.study.plan import Plan, Task, told
from riata.study.pools import Place, Pool
from riata.study.r_call import RCall
from riata.study.store import FORMAT, Store
from riata.support.child import TimeLimitError
from riata.support.files import FileName
from riata.support.r_session import MISSING, has_r
from riata.support.version import __version__

#: The work that is saved at once: long enough to repay a file, and short enough not to be missed.
BATCH_SECONDS = 0.5
LEAST_SECONDS = 2e-4  # what a fit costs the runner, however quick the method is


@contextmanager
def started(
    plan: Plan, description: dict[str, Any], out: FileName | None, place: Place, progress: bool
) -> Iterator[Run]:
    """A run that holds a folder, or a temporary one."""
    for label, method in plan.methods.items():
        if isinstance(method, RCall) and place.scheduler is None and not has_r():
            raise InputError(f"methods: {label} calls R. {MISSING}")
    families = list(dict.fromkeys(cell.family for cell in plan.cells.values()))
    manifest = {
        "riata_results_format": FORMAT,
        "riata": __version__,
        "libraries": {name: version(name) for name in ("numpy", "scipy", "numba")},
        "seed": int(plan.seed),
        "inference": fingerprint(plan.inference),
        **description,
        "methods": {label: method.definition() for label, method in plan.methods.items()},
        "about": {label: method.about(families) for label, method in plan.methods.items()},
    }
    with ExitStack() as stack:
        if out is None:
            out = stack.enter_context(TemporaryDirectory(prefix="riata-"))
        store = Store(out)
        stack.enter_context(store.claimed(manifest))
        store.forget(_cut_short_by_another_limit(plan, place.limit))
        yield Run(plan, store, lambda: stack.enter_context(place.pool(plan)), progress)


def _cut_short_by_another_limit(plan: Plan, limit: float | None) -> pc.Expression:
    error = pc.coalesce(pc.field("error"), "")
    late = pc.starts_with(error, TimeLimitError.__name__)
    if limit is not None:
        late &= error != told(TimeLimitError.after(limit))
    return late & pc.field("method").isin([*plan.methods]) & pc.field("cell").isin([*plan.cells])


class Run:
    """Hands out batches sized by the measured cost of each method at each shape of data."""

    def __init__(self, plan: Plan, store: Store, hire: Callable[[], Pool], progress: bool) -> None:
        self.plan, self.store, self.hire, self.progress = plan, store, hire, progress
        self.costs: dict[tuple[int, int, str], float] = {}
        self.failures = 0

    @cached_property
    def pool(self) -> Pool:
        """The workers, which start only if there is work."""
        return self.hire()

    def complete(self, replicates: dict[str, int] | None = None) -> None:
        """Make and save every missing fit of so many replicates of each cell, or of the plan's."""
        plan = self.plan
        self.saved = self.store.ledger()
        self.replicates = replicates or dict.fromkeys(plan.cells, plan.replicates)
        missing = {
            (cell, method): count - self.saved.count(cell, count, method)
            for (cell, count), method in product(self.replicates.items(), plan.methods)
        }
        data_sets, total = sum(self.replicates.values()), sum(missing.values())
        size = data_sets * len(plan.methods)
        self._say(
            f"{_counted(data_sets, 'data set')} × {_counted(len(plan.methods), 'method')} = "
            f"{_counted(size, 'fit')}, {size - total:,} already saved."
        )
        if total:
            self._fit(missing)
        self.store.compact()

    def _fit(self, missing: dict[tuple[str, str], int]) -> None:
        total = sum(missing.values())
        probes = self._probes(key for key, count in missing.items() if count)
        with self._bar("Timing each method", len(probes), leave=False) as bar:
            self._work(([task] for task in probes), bar)
        for cell, _, method in probes:
            missing[cell, method] -= 1
        seconds = sum(self._cost(*key) * count for key, count in missing.items() if count)
        workers = _counted(self.pool.workers, "worker")
        self._say(f"Expected time: {_duration(seconds / self.pool.workers)} on {workers}.")
        with self._bar("Fitting", total, initial=len(probes)) as bar:
            self._work(self._batches(set(probes)), bar)

    def _shape(self, cell: str, method: str) -> tuple[int, int, str]:
        return self.plan.cells[cell].n, self.plan.cells[cell].p, method

    def _cost(self, cell: str, method: str) -> float:
        return self.costs[self._shape(cell, method)]

    def _probes(self, unfinished: Iterable[tuple[str, str]]) -> list[Task]:
        """One missing fit of each method at each shape. They are kept like any other."""
        probes = {}
        for cell, method in unfinished:
            if (shape := self._shape(cell, method)) not in probes and shape not in self.costs:
                tasks = (
                    Task(cell, replicate, method) for replicate in range(self.replicates[cell])
                )
                probes[shape] = next(task for task in tasks if task not in self.saved)
        return list(probes.values())

    def _batches(self, probes: set[Task]) -> Iterator[list[Task]]:
        """Replicate by replicate, so that a run that is stopped has covered all cells evenly."""
        batch: list[Task] = []
        seconds = 0.0
        for replicate in range(max(self.replicates.values())):
            cells = [cell for cell, count in self.replicates.items() if replicate < count]
            for cell, method in product(cells, self.plan.methods):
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

    def _work(self, batches: Iterator[list[Task]], bar: tqdm) -> None:
        pool = self.pool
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
