"""Threads, with results that do not depend on how many there are."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

from riata.support.blas_threads import one_blas_thread
from riata.support.progress import counted

Item = TypeVar("Item")
Result = TypeVar("Result")

#: Below this many cells of X, work is mostly Python, which threads cannot share.
THREADED_SIZE = 20_000

_local = threading.local()


def available_cores() -> int:
    """The cores this process may use, at most ``OMP_NUM_THREADS`` if that is set."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores or 1, int(limit)) if limit.isdigit() else cores or 1)


@contextmanager
def using_threads(threads: int = 1) -> Iterator[None]:
    """Let ``share`` use some threads, and hold BLAS at one, so that its sums have one order."""
    outer, _local.threads = getattr(_local, "threads", 1), threads
    try:
        with one_blas_thread():
            yield
    finally:
        _local.threads = outer


def stop_if_cancelled() -> None:
    """End a worker's task if the map it belongs to has failed or was interrupted."""
    if hasattr(_local, "cancelled") and _local.cancelled.is_set():
        raise CancelledError


def share(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Map on the threads of the fit at hand."""
    return map_in_order(work, items, getattr(_local, "threads", 1))


def map_in_order(
    work: Callable[[Item], Result], items: Sequence[Item], threads: int, label: str | None = None
) -> list[Result]:
    """Map on threads, with a progress bar if there is a label. Maps inside workers stay serial."""
    if hasattr(_local, "cancelled"):
        return [work(item) for item in items]
    if threads == 1 or len(items) < 2:
        return _collect(map(work, items), len(items), label)
    cancelled = threading.Event()

    def task(item: Item) -> Result:
        _local.cancelled = cancelled
        stop_if_cancelled()
        with one_blas_thread():
            return work(item)

    futures: list[Future[Result]] = []
    try:
        futures.extend(_pool(threads).submit(task, item) for item in items)
        return _collect(map(Future.result, futures), len(items), label)
    finally:
        cancelled.set()
        wait(futures)


def _pool(threads: int) -> ThreadPoolExecutor:
    """The caller's own threads, so that no fit waits for another's tasks.

    They are kept, since a new thread spends its first milliseconds on getting memory.
    """
    wanted = threads, os.getpid()  # a forked process has none of its parent's threads
    if getattr(_local, "pool_for", None) != wanted:
        _local.pool, _local.pool_for = ThreadPoolExecutor(threads, "riata"), wanted
    return _local.pool


def _collect(results: Iterable[Result], total: int, label: str | None) -> list[Result]:
    if label is None:
        return list(results)
    return list(counted(results, total, label))
