"""Where fits run: this process, local processes or a Dask cluster, all behind one interface."""

from __future__ import annotations

import math
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

from riata.errors import InputError, RiataError
from riata.study.plan import Plan, Task
from riata.study.worker import Worker, pack
from riata.support.checks import require_whole
from riata.support.parallel import available_cores

MOST_JOBS = 1024
USUAL_TIME_LIMIT = 600.0

#: For each run that this process works for: how to make a worker, and each thread's worker.
_crews: dict[str, tuple[Callable[[], Worker], dict[int, Worker]]] = {}


class Pool(NamedTuple):
    """Workers that have a plan. ``submit`` takes tasks and promises their rows."""

    submit: Callable[[Sequence[Task]], Future[list[dict[str, Any]]]]
    workers: int
    #: How many batches to hand out at a time, so that no worker waits for its next.
    capacity: int


@dataclass(frozen=True)
class Place:
    """The arguments that say where fits run, and for how long."""

    jobs: int | None = None
    scheduler: str | None = None
    time_limit: float | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None:
            require_whole("jobs", self.jobs, 1, MOST_JOBS)
            if self.scheduler is not None:
                raise InputError("Give jobs or scheduler, not both: a cluster has its own workers.")
        limit = self.time_limit
        if limit is not None and not (isinstance(limit, Real) and limit > 0):
            raise InputError(f"time_limit must be a positive number of seconds, not {limit!r}.")

    @property
    def is_here(self) -> bool:
        """Whether fits run in this process, where nothing can end them."""
        return self.jobs == 1 and self.time_limit is None

    @property
    def limit(self) -> float | None:
        """The seconds that a fit may take."""
        seconds = math.inf if self.is_here else float(self.time_limit or USUAL_TIME_LIMIT)
        return seconds if seconds < threading.TIMEOUT_MAX else None

    def pool(self, plan: Plan) -> AbstractContextManager[Pool]:
        """The workers that the arguments ask for."""
        if self.is_here:
            return _in_process(plan)
        token, make = f"riata-{uuid.uuid4().hex}", partial(Worker, pack(plan), self.limit)
        if self.scheduler is not None:
            return _cluster(token, make, self.scheduler)
        return _processes(token, make, min(self.jobs or available_cores(), plan.size))


@contextmanager
def _in_process(plan: Plan) -> Iterator[Pool]:
    def submit(tasks: Sequence[Task]) -> Future[list[dict[str, Any]]]:
        future: Future[list[dict[str, Any]]] = Future()
        future.set_result([plan.perform(task) for task in tasks])
        return future

    yield Pool(submit, workers=1, capacity=1)


@contextmanager
def _processes(token: str, make: Callable[[], Worker], workers: int) -> Iterator[Pool]:
    threads = ThreadPoolExecutor(workers, "riata-study")  # each only waits for its process
    _join(token, make)
    try:
        yield Pool(lambda tasks: threads.submit(_perform, token, tasks), workers, 2 * workers)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        _leave(token)


@contextmanager
def _cluster(token: str, make: Callable[[], Worker], scheduler: str) -> Iterator[Pool]:
    try:
        import distributed
    except ImportError:
        raise InputError("A scheduler needs Dask: pip install distributed.") from None

    class Delivery(distributed.WorkerPlugin):
        """Reaches every worker, also one that joins or restarts later."""

        def setup(self, worker: Any) -> None:
            _join(token, make)

        def teardown(self, worker: Any) -> None:
            _leave(token)

    try:
        client = distributed.Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler!r}: {error}") from None
    with client:
        client.register_plugin(Delivery(), name=token)
        try:
            client.wait_for_workers(1)
            workers = sum(client.nthreads().values())
            submit = partial(client.get_executor(pure=False).submit, _perform, token)
            yield Pool(submit, workers, 2 * workers)
        except distributed.KilledWorker as error:
            raise RiataError(
                "The cluster's workers keep dying, perhaps for lack of memory. A study with a "
                "folder has kept its finished work: run it again to resume."
            ) from error
        finally:
            if client.status == "running":
                client.unregister_worker_plugin(token)


def _join(token: str, make: Callable[[], Worker]) -> None:
    _crews.setdefault(token, (make, {}))


def _leave(token: str) -> None:
    _, workers = _crews.pop(token, (None, {}))
    for worker in list(workers.values()):
        worker.close()


def _perform(token: str, tasks: Sequence[Task]) -> list[dict[str, Any]]:
    make, workers = _crews[token]
    if (thread := threading.get_ident()) not in workers:
        workers[thread] = make()
    return workers[thread].perform(tasks)
