"""Two threads against one on large inputs. The results must be identical."""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np

import riata
from parity.benchmarks.harness import Options, attempt
from parity.benchmarks.inputs import regression
from parity.benchmarks.scaling import METHODS
from parity.benchmarks.tables import Cell, size, times

SHAPES = [(200_000, 50), (100, 100_000)]
TARGET = 1.7
LIMIT = 60  # seconds
TITLE = f"One thread's time over two threads', with the latter in brackets. The aim is {TARGET}×"


def fit(method: str, x: Any, y: np.ndarray, threads: int) -> np.ndarray:
    found = riata.fit(x, y, method, threads=threads, progress=False)
    return np.append(found.values, found.intercept)


def cv_glmnet(x: Any, y: np.ndarray, threads: int) -> np.ndarray:
    with patch.dict(os.environ, OMP_NUM_THREADS=str(threads)):  # it has no argument for a count
        found = riata.r.cv_glmnet(x, y, foldid=np.arange(len(y)) % 10 + 1, parallel=True)
    return np.append(found.cvm, found.coef())


def run(options: Options) -> Iterator[Cell]:
    calls = {method: partial(fit, method) for method in METHODS} | {"riata.r.cv_glmnet": cv_glmnet}
    for name, call in calls.items():
        for shape in options.shapes(name, SHAPES):
            start, work = (
                (TITLE, {"Method": f"`{name}`"}, size(shape)),
                partial(call, *regression(*shape)),
            )
            one = attempt(partial(work, 1), LIMIT)
            two = one if one.outcome else attempt(partial(work, 2), LIMIT)
            if two.outcome:
                yield Cell(*start, str(two), True, two.reason)
                continue
            ratio, same = one.seconds / two.seconds, np.array_equal(one.result, two.result)
            text = f"{times(ratio)} ({two})" + ("" if same else ", results differ")
            yield Cell(*start, text, ratio < TARGET or not same, f"one thread {one}")
