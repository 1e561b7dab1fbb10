"""Time and peak memory at a usual size, at ten times n, and at ten times p."""

from collections.abc import Iterator
from functools import partial

import riata
from parity.benchmarks.harness import Options, attempt, extra_memory
from parity.benchmarks.inputs import normal, simulated
from parity.benchmarks.tables import Cell, size, times

METHODS = [
    *("default", "lasso", "huber_lasso", "lad_lasso"),
    *("adaptive_huber_lasso", "sparse_lts", "trex"),
]
USUAL, *LARGER = (500, 100), (5000, 100), (500, 1000)
MOST = 15  # linear growth, with room for a logarithm and for leaving a cache
GROWTH = f"with its growth from {size(USUAL)} in brackets. The aim is at most {MOST}×"
PATIENCE = 4  # times the usual limit, since these calls are meant to be long


def run(options: Options) -> Iterator[Cell]:
    for method in METHODS:
        row, usual = {"Method": f"`{method}`"}, {}
        wanted = options.shapes(method, LARGER)
        for shape in [USUAL, *wanted] if wanted else []:
            work = partial(riata.fit, *simulated(partial(normal, *shape)), method, progress=False)
            took = attempt(work, PATIENCE * options.limit)
            if took.outcome:
                yield Cell(f"Time, {GROWTH}", row, size(shape), str(took), True, took.reason)
                if shape == USUAL:
                    break
                continue
            peak = extra_memory(work)
            for title, value, text in (
                (f"Time, {GROWTH}", took.seconds, str(took)),
                (f"Peak memory besides X, {GROWTH}", peak, f"{peak / 1e6:.1f} MB"),
            ):
                if shape == USUAL:
                    usual[title] = value
                    yield Cell(title, row, size(shape), text)
                else:
                    growth = value / usual[title]
                    yield Cell(title, row, size(shape), f"{text} ({times(growth)})", growth > MOST)
