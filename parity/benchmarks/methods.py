"""Every registered method through riata.fit, on every input."""

from collections.abc import Iterator
from functools import partial

import riata
from parity.benchmarks.harness import Options, attempt
from parity.benchmarks.inputs import samples
from parity.benchmarks.tables import Cell


def run(options: Options) -> Iterator[Cell]:
    for name, sample, wanted in samples(options, riata.names("method")):
        for method in wanted:
            took = attempt(partial(riata.fit, *sample, method, progress=False), options.limit)
            row = {"Method": f"`{method}`"}
            yield Cell("The time of `riata.fit`", row, name, str(took), took.missed, took.reason)
