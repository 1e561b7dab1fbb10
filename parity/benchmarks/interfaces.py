"""What the other interfaces add to the time of riata.fit."""

import io
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.csv

import riata
from parity.benchmarks.harness import Options, Timing, attempt
from parity.benchmarks.inputs import dense, regression, samples
from parity.benchmarks.tables import Cell, duration, size
from riata.cli import main
from riata.sklearn import SparseRegressor
from riata.study import Sample, Scenario, Study

MODERATE = (200, 20)
ALL_METHODS = f"The time over that of `riata.fit`, for all methods at {size(MODERATE)}"
ALL_INPUTS = (
    "The time of `riata.fit`, and what each interface adds. Formulas, the command line and "
    "studies get a sparse X as a dense copy, and studies draw other folds"
)
Calls = dict[str, Callable[[str], Any]]


def command_line(file: Path, method: str) -> None:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        if main(["fit", str(file), "--target", "y", "--method", method]):
            raise riata.RiataError(errors.getvalue())


def study(x: np.ndarray, y: np.ndarray, method: str) -> None:
    sample = Sample(x, y, coef=np.zeros(x.shape[1]))  # a study needs a truth to score against
    cell = Scenario(n=x.shape[0], p=x.shape[1], generator=lambda *_: sample)
    results = Study(cells=[cell], methods=[method], replicates=1).run(jobs=1, progress=False)
    if results.succeeded.empty:
        raise riata.RiataError(results.fits["error"].item())


def interfaces(x: Any, y: np.ndarray, file: Path) -> Calls:
    """A function of the method's name for each interface, with its data ready."""
    frame = pd.DataFrame(dense(x)).add_prefix("x").assign(y=y)
    pyarrow.csv.write_csv(pyarrow.Table.from_pandas(frame), file)
    return {
        "`riata.fit`": partial(riata.fit, x, y, progress=False),
        "Formula": partial(riata.fit_formula, "y ~ .", frame, progress=False),
        "scikit-learn": lambda method: SparseRegressor(method).fit(x, y),
        "Command line": partial(command_line, file),
        "Study": partial(study, dense(x), y),
    }


def extras(calls: Calls, method: str, limit: float) -> Iterator[tuple[str, Timing]]:
    """The time of the first call and then, if it has one, the others' times less that."""
    (name, first), *others = calls.items()
    base = attempt(partial(first, method), limit)
    yield name, base
    for name, call in others if base.seconds else []:
        took = attempt(partial(call, method), limit + base.seconds)
        yield name, took._replace(seconds=took.seconds and took.seconds - base.seconds)


def all_methods(options: Options, file: Path) -> Iterator[Cell]:
    calls, found = interfaces(*regression(*MODERATE), file), defaultdict(dict)
    for method in riata.names("method"):
        if not options.shapes(method, [MODERATE]):
            continue
        for name, took in extras(calls, method, options.limit):
            if took.outcome:
                row = {"Method": f"`{method}`"}
                yield Cell(
                    f"Unfinished at {size(MODERATE)}", row, name, str(took), True, took.reason
                )
            else:
                found[name][method] = took.seconds
    for name, extra in list(found.items())[1:]:
        worst, row = max(extra, key=extra.get), {"Interface": name}
        yield Cell(ALL_METHODS, row, "Median", duration(median(extra.values())))
        yield Cell(ALL_METHODS, row, "Worst", f"{duration(extra[worst])} (`{worst}`)")


def all_inputs(options: Options, file: Path) -> Iterator[Cell]:
    for column, (x, y), wanted in samples(options, ("default", "lasso")):
        calls = interfaces(x, y, file)
        like_r = {"`riata.r.cv_glmnet`": lambda _, x=x, y=y: riata.r.cv_glmnet(x, y)}
        for method in wanted:
            offered = calls | like_r if method == "lasso" else calls
            for position, (name, took) in enumerate(extras(offered, method, options.limit)):
                sign = "+" if position and (took.seconds or 0) > 0 else ""
                row = {"Method": f"`{method}`", "Interface": name}
                yield Cell(ALL_INPUTS, row, column, f"{sign}{took}", took.missed, took.reason)


def run(options: Options) -> Iterator[Cell]:
    with tempfile.TemporaryDirectory() as folder:
        for part in (all_methods, all_inputs):
            yield from part(options, Path(folder, "table.csv"))
