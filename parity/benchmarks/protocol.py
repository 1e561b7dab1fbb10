"""The adaptive protocol of Multach (2021): a ridge pilot, then 10 folds of 100 λs per exponent.

Both sides find the minimum over the same grid. The wide shape has 10 of the 100 exponents, every
eleventh. R takes minutes, so it is timed once.
"""

from collections.abc import Iterator
from functools import partial

import riata
from parity import rsession
from parity.benchmarks.harness import Options, seconds
from parity.benchmarks.inputs import regression
from parity.benchmarks.tables import Row
from riata_plugins.methods.multach import GRID, study_2021

#: The shape, the number of exponents, and the targets for Huber and LAD.
WORK = [((100, 30), 100, (10, 50)), ((200, 1000), 10, (30, 30))]
SEARCH = """
    set.seed(1)
    ridge <- glmnet::cv.glmnet(x, y, alpha = 0, lambda = grid)
    b <- as.numeric(coef(ridge, s = "lambda.min"))[-1]
    capture.output(errors <- sapply(exp(seq(log(0.01), log(10), length = exponents)), function(nu)
        min(hqreg::cv.hqreg(x, y, method = method, gamma = 1.345, lambda = grid,
                            penalty.factor = abs(b)^-nu, type.measure = "mse")$cve)))
    list(errors = errors)"""


def run(options: Options) -> Iterator[Row]:
    for shape, exponents, targets in WORK:
        x, y = regression(*shape)
        methods = {method.name: method for method in study_2021(exponents)}
        for label, loss, target in zip(
            ("Huber", "LAD"), ("huber", "quantile"), targets, strict=True
        ):
            work = f"Adaptive {label} lasso, {exponents} exponents"
            if not options.shapes(work, [shape]):
                continue
            method, theirs = methods[f"multach2021_adaptive_{label.lower()}_lasso"], None
            if rsession.version("hqreg") and rsession.version("glmnet"):
                rsession.prepare('loadNamespace("glmnet"); loadNamespace("hqreg")', {})()
                inputs = {
                    "x": x,
                    "y": y,
                    "grid": GRID[::-1],
                    "exponents": exponents,
                    "method": loss,
                }
                theirs = rsession.prepare(SEARCH, inputs)()
            ours = seconds(partial(riata.fit, x, y, method, threads=1, progress=False))
            yield Row(work, shape, "cv.hqreg", theirs, ours, target)
