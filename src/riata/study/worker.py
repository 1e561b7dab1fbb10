"""Fits made in a child process, so that a crash or a hang costs one fit."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import cloudpickle

from riata.errors import InputError, RiataError
from riata.registry import discovery as registry
from riata.study.plan import Plan, Task, told
from riata.support import child

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def pack(plan: Plan) -> bytes:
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
            "With jobs=1 and no time_limit nothing is sent."
        ) from error


class Worker:
    """A child process that has a packed plan. It is replaced when it dies or runs out of time."""

    def __init__(self, parcel: bytes, limit: float | None) -> None:
        self.parcel, self.limit, self.closed = parcel, limit, False
        self.crashed: set[str] = set()
        # Not by PYTHONPATH, which R's Python would inherit.
        start = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
        command = [sys.executable, "-c", start, *map(str, sys.path)]
        self.child = child.Child(command, {**os.environ, **ONE_THREAD})

    def perform(self, tasks: Sequence[Task]) -> list[dict[str, Any]]:
        """One row of results for each task."""
        return [self._row(task) for task in tasks]

    def close(self) -> None:
        """End the process, and with it any ``perform`` in another thread."""
        self.closed = True
        self.child.close()

    def _row(self, task: Task) -> dict[str, Any]:
        try:
            if task.method not in self.crashed:
                with suppress(child.ChildDiedError):  # it may have been killed from outside
                    return self._fit(task)
            return self._fit(task)
        except child.TimeLimitError as error:
            return task._asdict() | {"seconds": self.limit, "error": told(error)}
        except child.ChildDiedError as error:
            self.crashed.add(task.method)
            return task._asdict() | {"seconds": 0.0, "error": told(error)}
        except child.ChildError as error:
            raise RiataError(str(error)) from None

    def _fit(self, task: Task) -> dict[str, Any]:
        if self.closed:
            raise RiataError("The run has ended.")
        if self.child.process is None:
            try:
                self.child.call("receive", self.parcel)
            except child.ChildError as error:
                raise RiataError(f"A worker could not start. {error}") from None
        return self.child.call("perform", task, limit=self.limit)


def serve() -> None:
    """The child's side."""
    plans: list[Plan] = []
    requests: dict[str, Any] = {
        "receive": lambda parcel: plans.append(_unpack(parcel)),
        "perform": lambda task: plans[0].perform(task),
    }
    child.serve(requests)


def _unpack(parcel: bytes) -> Plan:
    plan, registered, versions = cloudpickle.loads(parcel)
    for plugin, version in registry.installed().versions.items():
        if versions.get(plugin, version) != version:
            raise RiataError(f"It has {version}, but this run has {versions[plugin]}.")
    for component in registered:
        registry.register(component)
    from riata.compiled.jit import while_compiling  # imports numba

    while_compiling(child.pause)
    return plan
