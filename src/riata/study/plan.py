"""What a run consists of, and how each of its fits is made."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple, Protocol

import numpy as np

from riata.errors import InputError, RiataError
from riata.model import lookup
from riata.model.data import Data
from riata.model.method import Context, Method
from riata.model.parts import PARTS
from riata.study.metrics import score
from riata.study.scenario import Sample, Scenario
from riata.support.parallel import using_threads

MAX_FITS = 10**8
Methods = Sequence[str | Method] | Mapping[str, str | Method]


class Cell(Protocol):
    """A source of data sets: a scenario, or the splits of a real table."""

    @property
    def n(self) -> int: ...
    @property
    def p(self) -> int: ...
    @property
    def label(self) -> str: ...
    def draw(self, random_state: np.random.Generator) -> Sample: ...


class Task(NamedTuple):
    """One fit."""

    cell: str
    replicate: int
    method: str


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Every method on every replicate of every cell."""

    cells: dict[str, Cell]
    methods: dict[str, Method]
    replicates: int
    seed: int
    #: Whether all cells draw the same random numbers, as the copies of one table do.
    common_stream: bool = False
    _warmed: set[str] = field(default_factory=set, repr=False)

    def __post_init__(self) -> None:
        if self.size > MAX_FITS:
            raise InputError(f"That would be {self.size:,} fits. The limit is {MAX_FITS:,}.")

    @property
    def size(self) -> int:
        """The number of fits."""
        return len(self.cells) * len(self.methods) * self.replicates

    def perform(self, tasks: Sequence[Task]) -> list[dict[str, Any]]:
        """One row of results for each task."""
        rows = []
        with using_threads():
            for (cell, replicate), fits in groupby(tasks, lambda task: task[:2]):
                sample = self._draw(cell, replicate)
                rows += [task._asdict() | self._fit(task, sample) for task in fits]
        return rows

    def _draw(self, cell: str, replicate: int) -> Sample:
        try:
            return self.cells[cell].draw(self._stream(cell, replicate, 0))
        except Exception as error:
            raise RiataError(f"The data of {cell} could not be drawn. {_told(error)}") from error

    def _stream(self, cell: str, replicate: int, purpose: int) -> np.random.Generator:
        return stream(self.seed, "" if self.common_stream else cell, replicate, purpose)

    def _fit(self, task: Task, sample: Sample) -> dict[str, Any]:
        self._warm_up(task.method)
        # Each method gets its own copy, so that a careless one cannot change what the next sees.
        data = Data.of(deepcopy(sample.X), sample.y.copy())
        context = Context(self._stream(task.cell, task.replicate, 1), threads=1)
        started = time.thread_time()
        try:
            estimate = self.methods[task.method].estimate(data, context)
            return {"seconds": time.thread_time() - started} | score(sample, estimate)
        except Exception as error:
            return {"seconds": time.thread_time() - started, "error": _told(error)}

    def _warm_up(self, method: str) -> None:
        """Fit a toy problem once, so that loading and compiling are not in the method's time."""
        if method not in self._warmed:
            self._warmed.add(method)
            toy = Scenario(n=40, p=6).draw(0)
            with suppress(Exception):  # the real fit will report it
                self.methods[method].estimate(Data.of(toy.X, toy.y), Context(threads=1))


def stream(seed: int, label: str, replicate: int, purpose: int = 0) -> np.random.Generator:
    """The random numbers of one replicate's data (purpose 0) or of each fit to them (1)."""
    cell = int.from_bytes(hashlib.sha256(label.encode()).digest()[:8])
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(cell, replicate, purpose)))


def labelled(methods: Methods) -> dict[str, str | Method]:
    """Methods by the label that they have in results."""
    if isinstance(methods, str | Method):
        methods = [methods]
    if isinstance(methods, Mapping):
        pairs = list(methods.items())
    else:
        pairs = [(getattr(method, "name", method), method) for method in methods]
    labels = [label for label, _ in pairs]
    if not labels:
        raise InputError("methods must hold at least one method.")
    for label, method in pairs:
        if not isinstance(method, str | Method):
            raise InputError(f"methods must hold names or riata methods, not {method!r}.")
        if not label or not isinstance(label, str) or labels.count(label) > 1:
            raise InputError(f"methods must each have a name of their own, unlike {label!r}.")
    return dict(pairs)


def resolved(methods: Methods) -> dict[str, Method]:
    """Labelled methods as objects, once they and all their parts are known to exist."""
    found = {}
    for label, method in labelled(methods).items():
        try:
            found[label] = lookup.method(method)
            for kind in PARTS:
                found[label].part(kind)
        except InputError as error:
            raise InputError(f"methods: {error}") from None
    return found


def _told(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
