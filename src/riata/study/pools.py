"""Where fits run: this process, local processes or a Dask cluster, all behind one interface."""

from __future__ import annotations

import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any, NamedTuple

import cloudpickle

from riata.errors import InputError, RiataError
from riata.registry import discovery as registry
from riata.study.plan import Plan, Task
from riata.support.parallel import available_cores

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

# A worker is sent each plan once. It unpacks it in its first task, where an error can be reported.
_parcels: dict[str, bytes] = {}
_plans: dict[str, Plan] = {}
_unpacking = threading.Lock()


class Pool(NamedTuple):
    """Workers that have a plan. ``submit`` takes tasks and promises their rows."""

    submit: Callable[[Sequence[Task]], Future[list[dict[str, Any]]]]
    workers: int
    #: How many batches to hand out at a time, so that no worker waits for its next.
    capacity: int


def pool_for(plan: Plan, jobs: int | None, scheduler: str | None) -> AbstractContextManager[Pool]:
    """The workers that the arguments ask for."""
    if scheduler is not None:
        return _cluster(plan, scheduler)
    workers = min(jobs or available_cores(), plan.size)
    return _in_process(plan) if workers == 1 else _processes(plan, workers)


@contextmanager
def _in_process(plan: Plan) -> Iterator[Pool]:
    def submit(tasks: Sequence[Task]) -> Future[list[dict[str, Any]]]:
        future: Future[list[dict[str, Any]]] = Future()
        future.set_result(plan.perform(tasks))
        return future

    yield Pool(submit, workers=1, capacity=1)


@contextmanager
def _processes(plan: Plan, workers: int) -> Iterator[Pool]:
    from loky import ProcessPoolExecutor  # unlike the standard one, it never reruns __main__

    arguments = (_pack(plan), os.getpid())
    pool = ProcessPoolExecutor(workers, initializer=_start, initargs=arguments, env=ONE_THREAD)
    try:
        yield Pool(partial(pool.submit, _perform, "local"), workers, 2 * workers)
    except BrokenExecutor as error:
        raise _worker_lost() from error
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _cluster(plan: Plan, scheduler: str) -> Iterator[Pool]:
    try:
        import distributed
    except ImportError:
        raise InputError("A scheduler needs Dask: pip install 'riata[dask]'.") from None

    class Delivery(distributed.WorkerPlugin):
        """Reaches every worker, also one that joins or restarts later."""

        def setup(self, worker: Any) -> None:
            _receive(token, parcel)

        def teardown(self, worker: Any) -> None:
            _forget(token)

    token, parcel = f"riata-{uuid.uuid4().hex}", _pack(plan)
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
            raise _worker_lost() from error
        finally:
            if client.status == "running":
                client.unregister_worker_plugin(token)


def _worker_lost() -> RiataError:
    return RiataError(
        "A worker died, perhaps for lack of memory or from a crash in a plugin. "
        "A study with a folder has kept its finished work: run it again to resume."
    )


def _pack(plan: Plan) -> bytes:
    """The plan, with the components that ``riata.register`` added to this process."""
    registered = [
        entry.component
        for claims in registry.installed().claims.values()
        for entries in claims.values()
        for entry in entries
        if entry.plugin == registry.SESSION
    ]
    try:
        return cloudpickle.dumps((plan, registered, registry.installed().versions))
    except Exception as error:
        raise InputError(
            f"A method, generator or registered component cannot be sent to workers ({error}). "
            "With jobs=1 nothing is sent."
        ) from error


def _start(parcel: bytes, parent: int) -> None:
    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.getppid() == parent:  # not so behind a launcher, as in a Windows virtual environment
        threading.Thread(target=exit_with_parent, daemon=True).start()
    _receive("local", parcel)


def _receive(token: str, parcel: bytes) -> None:
    _parcels[token] = parcel


def _forget(token: str) -> None:
    _parcels.pop(token, None)
    _plans.pop(token, None)


def _perform(token: str, tasks: Sequence[Task]) -> list[dict[str, Any]]:
    with _unpacking:
        if token not in _plans:
            plan, registered, versions = cloudpickle.loads(_parcels[token])
            for plugin, version in registry.installed().versions.items():
                if versions.get(plugin, version) != version:
                    raise RiataError(
                        f"A worker has {version}, but this run has {versions[plugin]}."
                    )
            for component in registered:
                registry.register(component)
            _plans[token] = plan
    return _plans[token].perform(tasks)
