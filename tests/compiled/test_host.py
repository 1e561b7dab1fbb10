"""riata leaves the process that hosts it as it found it."""

import errno
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from riata.support import blas_threads
from riata.support.files import atomic_path


def limits():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def overlapping(read):
    """Two threads enter in turn, and the first leaves first. What each then reads, in order."""
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        holds = {pool: blas_threads.one_blas_thread() for pool in (first, second)}
        for pool, hold in holds.items():
            pool.submit(hold.__enter__).result()
        seen = []
        for pool, hold in holds.items():
            seen.append(pool.submit(read).result())
            pool.submit(hold.__exit__, None, None, None).result()
        return [*seen, first.submit(read).result(), second.submit(read).result()]


def test_blas_is_held_until_the_last_fit_ends():
    blas_threads._libraries()
    with threadpool_limits(2, "blas"):
        before = limits()
        assert overlapping(limits)[:2] == [{1}, {1}]
        assert limits() == before


def test_a_blas_with_a_limit_for_each_thread_is_restored_in_each(monkeypatch):
    class OpenMP(threading.local):
        limit = 4

        def get_num_threads(self):
            return self.limit

        def set_num_threads(self, limit):
            self.limit = limit

    library = blas_threads._Library(OpenMP())
    monkeypatch.setattr(blas_threads, "_libraries", lambda: [library])
    assert overlapping(library.controller.get_num_threads) == [1, 1, 4, 4]


def test_a_failed_write_names_the_target(tmp_path):
    with pytest.raises(OSError, match=r"No space.*model\.json'$"):  # noqa: SIM117
        with atomic_path(tmp_path / "model.json") as temporary:
            raise OSError(errno.ENOSPC, f"Failed on {temporary}", str(temporary))
