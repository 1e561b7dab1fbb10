"""Signs of life on standard error, from work that takes more than a moment."""

import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")

#: The seconds before anything is shown, and between two updates of the clock.
DELAY, TICK = 2.0, 1.0

_local = threading.local()


class _Clock(threading.Thread):
    """One line with a fit's time so far and its stage. Compiled code lets this thread run."""

    def __init__(self) -> None:
        super().__init__(name="riata progress", daemon=True)
        self.stage, self.finished = "", threading.Event()

    def run(self) -> None:
        if self.finished.wait(DELAY):
            return
        from tqdm import tqdm

        with tqdm(bar_format="Fitting: {n:.0f} s{postfix}", initial=DELAY, leave=False) as line:
            while True:
                line.n = DELAY + line.format_dict["elapsed"]
                line.set_postfix_str(self.stage)
                # A log file keeps every update, so it gets ever fewer.
                if self.finished.wait(TICK if sys.stderr.isatty() else max(TICK, line.n / 4)):
                    return


@contextmanager
def showing_progress(wanted: bool) -> Iterator[None]:
    """Show a running clock once the block has taken two seconds. An inner block adds none."""
    if not wanted or getattr(_local, "clock", None):
        yield
        return
    clock = _local.clock = _Clock()
    clock.start()
    try:
        yield
    finally:
        _local.clock = None
        clock.finished.set()
        clock.join()


def counted(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """The items, with their count on the running clock or else on a bar of their own."""
    if not (clock := getattr(_local, "clock", None)):
        from tqdm import tqdm

        yield from tqdm(items, desc=label, total=total, delay=DELAY, leave=False)
        return
    outer, clock.stage = clock.stage, f"{label} 0/{total}"
    try:
        for done, item in enumerate(items, 1):
            clock.stage = f"{label} {done}/{total}"
            yield item
    finally:
        clock.stage = outer
