"""What a run consists of, and how each of its fits is made."""

from __future__ import annotations

import hashlib
import time
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from riata.errors import InputError, RiataError
from riata.model.inference import Inference
from riata.model.method import Context
from riata.study.contestants import Contestant, Native
from riata.study.coverage import interval_scores
from riata.study.metrics import score
from riata.study.sample import Sample
from riata.support.child import paused
from riata.support.parallel import using_threads

MAX_FITS = 10**8


class Cell(Protocol):
    """A source of data sets: a scenario, or the splits of a real table."""

    @property
    def n(self) -> int: ...
    @property
    def p(self) -> int: ...
    @property
    def family(self) -> str: ...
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
    methods: dict[str, Contestant]
    replicates: int
    seed: int
    #: Whether all cells draw the same random numbers, as the copies of one table do.
    common_stream: bool = False
    #: The way to infer whose intervals are scored, for riata's methods.
    inference: Inference | None = None
    _warmed: set[tuple[str, str]] = field(default_factory=set, repr=False)
    _latest: dict[tuple[str, int], Sample] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if self.size > MAX_FITS:
            raise InputError(f"That would be {self.size:,} fits. The limit is {MAX_FITS:,}.")

    @property
    def size(self) -> int:
        """The number of fits."""
        return len(self.cells) * len(self.methods) * self.replicates

    def perform(self, task: Task) -> dict[str, Any]:
        """The task's row of results."""
        with using_threads():
            return task._asdict() | self._fit(task, self._sample(task.cell, task.replicate))

    def _sample(self, cell: str, replicate: int) -> Sample:
        if (cell, replicate) not in self._latest:
            self._latest.clear()
            try:
                with paused():
                    sample = self.cells[cell].draw(self._stream(cell, replicate, 0))
            except Exception as error:
                message = f"The data of {cell} could not be drawn. {told(error)}"
                raise RiataError(message) from error
            self._latest[cell, replicate] = sample
        return self._latest[cell, replicate]

    def _stream(self, cell: str, replicate: int, purpose: int) -> np.random.Generator:
        return stream(self.seed, "" if self.common_stream else cell, replicate, purpose)

    def _fit(self, task: Task, sample: Sample) -> dict[str, Any]:
        method, started = self.methods[task.method], time.process_time()
        try:
            self._warm_up(task.method, sample.family)
            # Each gets its own copy, so that a careless one cannot change what the next sees.
            own, rng = deepcopy(sample), self._stream(task.cell, task.replicate, 1)
            started = time.process_time()
            model = method.fit(own, rng)
            seconds = time.process_time() - started if model.seconds is None else model.seconds
            row = {"seconds": seconds} | score(sample, model)
            if self.inference and isinstance(method, Native) and model.estimate:
                fitted = method.in_family(sample.family), model.estimate, own
                row |= interval_scores(self.inference, *fitted, Context(rng, threads=1))
            return row
        except (Exception, SystemExit) as error:
            return {"seconds": time.process_time() - started, "error": told(error)}

    def _warm_up(self, method: str, family: str) -> None:
        """Keep loading and compiling out of the method's time."""
        if (method, family) not in self._warmed:
            with paused():
                self.methods[method].prepare()
            self.methods[method].warm_up(family)
            self._warmed.add((method, family))


def stream(seed: int, label: str, replicate: int, purpose: int = 0) -> np.random.Generator:
    """The random numbers of one replicate's data (purpose 0) or of each fit to them (1)."""
    cell = int.from_bytes(hashlib.sha256(label.encode()).digest()[:8])
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(cell, replicate, purpose)))


def told(error: BaseException) -> str:
    """An error as it is recorded."""
    return f"{type(error).__name__}: {error}"
