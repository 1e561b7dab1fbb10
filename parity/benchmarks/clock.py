"""Repeats and time limits. R's process imports this too, so it needs only the standard library."""

import os
import pickle
import signal
from collections.abc import Callable
from time import perf_counter
from typing import Any

#: The seconds of repeats for one timing, and the seconds from which a call is timed only once.
BUDGET, LONG = 0.15, 0.5


class Overtime(BaseException):
    """A call passed its limit. Like an interrupt, it gets past handlers of ordinary errors."""


class PeerError(Exception):
    """A peer raised an error, or crashed."""


def timed(work: Callable[[], Any], limit: float = 0) -> tuple[float, Any]:
    """The seconds and the result of one call. After ``limit`` seconds, if not 0, SIGALRM comes."""
    signal.setitimer(signal.ITIMER_REAL, limit, 0.1)
    try:
        start, result = perf_counter(), work()
        return perf_counter() - start, result
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def shortest(first: float, again: Callable[[], float], budget: float = BUDGET) -> float:
    """The least of a first time and as many more as are cheap."""
    times = [first, again()] if first < LONG else [first]
    while sum(times[1:]) + times[-1] < budget and len(times) < 200:
        times.append(again())
    return min(times)


def race(work: Callable[[], Any], limit: float, read: Callable[[Any], Any]) -> tuple[float, Any]:
    """The seconds of a peer's call, and what ``read`` makes of its result.

    The call is tried in a fork, which the limit ends even inside compiled code, while all that
    this process has loaded and compiled survives. A fork is slowed by copying pages, so a call
    that ends is timed again here.
    """
    source, sink = os.pipe()
    child = os.fork()
    if not child:
        try:
            with open(sink, "wb") as pipe:
                pickle.dump(_trial(work, limit, read), pipe)
        finally:
            os._exit(0)
    os.close(sink)
    with open(source, "rb") as pipe:
        message = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if -status in (signal.SIGALRM, signal.SIGVTALRM):
        raise Overtime
    reply = pickle.loads(message) if message else PeerError(f"crashed with status {status}")
    if isinstance(reply, PeerError):
        raise reply
    tried, answer = reply
    return min(tried, shortest(timed(work)[0], lambda: timed(work)[0])), answer


def _trial(work: Callable[[], Any], limit: float, read: Callable[[Any], Any]) -> Any:
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    # The limit is on user time, which leaves out the copying. The wall clock is a backstop.
    signal.setitimer(signal.ITIMER_VIRTUAL, limit)
    try:
        seconds, result = timed(work, 3 * limit + 1)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        return seconds, read(result)
    except Exception as error:
        return PeerError(str(error) or type(error).__name__)
