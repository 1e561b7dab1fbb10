"""What to time, and how: warm, as the shortest of repeated calls."""

import re
import signal
import sys
import tracemalloc
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

import riata
from parity import rsession
from parity.benchmarks.clock import Overtime, shortest, timed
from parity.benchmarks.tables import Shape, duration, size

BUDGET = 1.0  # seconds of repeats for each side of a row


@dataclass(frozen=True)
class Options:
    """The command's options."""

    #: Regular expressions, which must all be found in a cell's job and input.
    only: Sequence[str] = ()
    limit: float = 5.0
    data: Path | None = None

    def wants(self, job: str, name: str = "") -> bool:
        return all(re.search(text, f"{job}, {name}", re.IGNORECASE) for text in self.only)

    def shapes(self, job: str, shapes: Iterable[Shape]) -> list[Shape]:
        return [
            shape for shape in shapes if self.wants(job, f"{shape[0]}x{shape[1]}, {size(shape)}")
        ]


class Timing(NamedTuple):
    """A call's seconds and result, or else what happened to it."""

    seconds: float | None = None
    result: Any = None
    outcome: str = ""
    reason: str = ""

    def __str__(self) -> str:
        return self.outcome or duration(self.seconds)

    @property
    def missed(self) -> bool:
        return self.outcome not in ("", "refused")


def attempt(work: Callable[[], Any], limit: float) -> Timing:
    """Time a call of riata's, which may be refused, fail or pass the limit."""
    previous = signal.signal(signal.SIGALRM, _interrupt)
    try:
        first, result = _warm(work, limit)
        return Timing(shortest(first, lambda: timed(work)[0]), result)
    except Overtime:
        return Timing(outcome=f"> {limit:.3g} s")
    except Exception as error:
        outcome = "refused" if isinstance(error, riata.InputError) else "failed"
        return Timing(outcome=outcome, reason=f"{type(error).__name__}: {gist(error)}")
    finally:
        signal.signal(signal.SIGALRM, previous)


def _interrupt(*_: Any) -> None:
    if not global_compiler_lock.is_locked():  # else the next tick will, with the work kept
        raise Overtime


def _warm(work: Callable[[], Any], limit: float) -> tuple[float, Any]:
    """The first call that has nothing to import, compile or load from numba's cache."""
    while True:
        modules = len(sys.modules)
        with event.install_recorder("numba:compiler_lock") as compiled:
            try:
                found = timed(work, limit)
            except Overtime:
                if not compiled.buffer:
                    raise
        if not compiled.buffer and len(sys.modules) == modules:
            return found


def gist(error: BaseException) -> str:
    """An error's message on one short line."""
    return " ".join(str(error).split())[:160]


def seconds(work: Callable[[], Any]) -> float:
    """The warm time of a Python call."""
    return _after_one(lambda: timed(work)[0])


def seconds_in_r(package: str, code: str, **inputs: Any) -> float | None:
    """The warm time of some R code, apart from copying its inputs. None without the package."""
    return _after_one(rsession.prepare(code, inputs)) if rsession.version(package) else None


def _after_one(run: Callable[[], float]) -> float:
    run()  # it may compile or load
    return shortest(run(), run, BUDGET)


def extra_memory(work: Callable[[], Any]) -> int:
    """The peak of a call's allocations, in bytes. The engine allocates only through NumPy."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
