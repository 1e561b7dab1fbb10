"""Holding BLAS at one thread during a fit, and leaving the host's limits as they were."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

_lock = threading.Lock()


@dataclass
class _Library:
    """One BLAS. Its limit is the whole process's (OpenBLAS), or each thread's own (OpenMP)."""

    controller: Any
    per_thread: bool | None = None  # unknown until it is first limited
    holders: int = 0
    process_limit: int = 1

    def hold(self) -> int:
        """Set the limit to 1. Returns what this thread must restore."""
        self.holders += 1
        if (limit := self.controller.get_num_threads() or 1) == 1:
            return 1
        self._set(1)
        if self.per_thread is None:
            with ThreadPoolExecutor(1) as other:
                self.per_thread = other.submit(self.controller.get_num_threads).result() != 1
        if self.per_thread:
            return limit
        self.process_limit = limit
        return 1

    def release(self, thread_limit: int) -> None:
        """Restore this thread's limit, and the process's if no other fit is running."""
        self.holders -= 1
        if thread_limit != 1:
            self._set(thread_limit)
        if not self.holders and self.process_limit != 1:
            self._set(self.process_limit)
            self.process_limit = 1

    def _set(self, limit: int) -> None:
        # From 3.8, threadpoolctl ignores every thread but the one that last set OpenBLAS's limit.
        unclaim = getattr(self.controller, "clear_controlling_thread", lambda force: None)
        unclaim(force=True)
        self.controller.set_num_threads(limit)
        unclaim(force=True)


@cache
def _libraries() -> list[_Library]:
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return list(map(_Library, ThreadpoolController().select(user_api="blas").lib_controllers))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Run BLAS on the calling thread alone. Any number of threads may be inside at once."""
    with _lock:
        held = [(library, library.hold()) for library in _libraries()]
    try:
        yield
    finally:
        with _lock:
            for library, limit in held:
                library.release(limit)
