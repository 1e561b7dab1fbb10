"""The time that a new process takes, against that of importing riata's libraries."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial

from parity.benchmarks.clock import timed
from parity.benchmarks.harness import Options
from parity.benchmarks.tables import Cell, duration, times

TITLE = "A new process"
IMPORT = "import numpy, pandas, scipy.linalg, numba"
FIT = """import numpy as np, riata
rng = np.random.default_rng(0)
X = rng.normal(size=(100, 30))
riata.fit(X, X[:, :4] @ [0.5, 1, 1.5, 2] + rng.standard_t(3, 100))"""
HELP = "from riata.cli import main; main(['--help'])"


def process(code: str, **variables: str) -> float:
    command, env = [sys.executable, "-c", code], os.environ | variables
    return timed(partial(subprocess.run, command, env=env, check=True, capture_output=True))[0]


def warm(code: str) -> float:
    return min(process(code) for _ in range(7))


def cold(code: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return process(code, NUMBA_CACHE_DIR=folder)


#: How each is timed, and the most that it may take, in imports.
WORK = {
    "First default fit, warm cache": (partial(warm, FIT), 2),
    "First default fit, empty cache": (lambda: min(cold(FIT) for _ in range(3)), 15),
    "`riata --help`": (partial(warm, HELP), 1),
}


def run(options: Options) -> Iterator[Cell]:
    if not (wanted := list(filter(options.wants, WORK))):
        return
    unit = warm(IMPORT)
    yield Cell(TITLE, {"Work": f"`{IMPORT}`", "At most": ""}, "Time", duration(unit))
    for work in wanted:
        measure, most = WORK[work]
        took, row = measure(), {"Work": work, "At most": f"{most}×"}
        yield Cell(
            TITLE, row, "Time", f"{times(took / unit)} ({duration(took)})", took > most * unit
        )
