"""Intervals, against hidimstat's desparsified lasso and against the fit that they follow."""

from functools import partial

import riata
from parity.benchmarks.harness import seconds
from parity.benchmarks.tables import Row
from parity.inference.rivals import HAS_HIDIMSTAT, desparsified
from parity.inference.samples import SHAPES, draw

NAMES = {shape: name for name, shape in SHAPES.items()}


def run(options):
    for shape in options.shapes("Intervals, all columns", [(200, 1000)]):
        X, y, *_ = draw(NAMES[shape], "clean", 0)
        theirs = seconds(partial(desparsified, X, y)) if HAS_HIDIMSTAT else None
        ours = seconds(lambda X=X, y=y: riata.fit(X, y).infer(columns="all"))
        yield Row("Fit and intervals, all columns", shape, "hidimstat", theirs, ours, target=10)
    for kind in ("clean", "t3", "logistic"):
        for shape in options.shapes(work := f"Intervals, selected columns, {kind}", list(NAMES)):
            X, y, *_ = draw(NAMES[shape], kind, 0)
            fits, ours = 3 * seconds(partial(riata.fit, X, y)), seconds(riata.fit(X, y).infer)
            yield Row(work, shape, "3 fits", fits, ours, target=1)
