"""Two workers against one, and what one data set of the 2021 study costs in riata and in R.

The cost is for the nine methods that R has packages for, with 10 exponents. R searches three
exponents, and that time is scaled to ten.
"""

from collections.abc import Iterator
from functools import partial
from timeit import timeit

import numpy as np

import riata
from parity import rsession
from parity.benchmarks.harness import Options, seconds
from parity.benchmarks.inputs import regression
from parity.benchmarks.tables import Row
from riata_plugins.methods.multach import GRID, study_2021

WORKERS, DATA_SET = "2112 fits on two workers", "One data set, nine methods"
PLAIN = "for (alpha in c(1, 0.5, 0)) glmnet::cv.glmnet(x, y, alpha = alpha, lambda = grid)"
ADAPTIVE = """
    b <- as.numeric(coef(glmnet::glmnet(x, y, alpha = 0, lambda = 1)))[-1]
    capture.output(for (nu in c(0.03, 0.3, 3)) {
        for (alpha in c(1, 0.5)) {
            glmnet::cv.glmnet(x, y, alpha = alpha, lambda = grid, penalty.factor = abs(b)^-nu)
            for (method in c("huber", "quantile"))
                hqreg::cv.hqreg(x, y, method = method, gamma = 1.345, alpha = alpha, lambda = grid,
                                penalty.factor = abs(b)^-nu, type.measure = "mse")
        }
        try(msaenet::msaenet(x, y, init = "ridge", alphas = 0.5, nsteps = 10, scale = nu), TRUE)
    })"""


def workers() -> Row:
    study = riata.study.load("multach2021")
    run = partial(study.run, where={"group": "distributions"}, replicates=8, progress=False)
    one, two = (timeit(partial(run, jobs=jobs), number=1) for jobs in (1, 2))
    return Row(WORKERS, (100, 30), "one worker", one, two, target=1.8)


def data_set(shape: tuple[int, int]) -> Row:
    x, y = regression(*shape)
    methods = [method for method in study_2021() if "shifted" not in method.name]
    ours = seconds(lambda: [riata.fit(x, y, method, progress=False) for method in methods])
    theirs = None
    if all(map(rsession.version, ("glmnet", "hqreg", "msaenet"))):
        rsession.prepare('for (name in c("hqreg", "msaenet")) loadNamespace(name)', {})()
        inputs = {"x": x, "y": y, "grid": np.flip(GRID)}
        theirs = rsession.prepare(PLAIN, inputs)() + rsession.prepare(ADAPTIVE, inputs)() * 10 / 3
    return Row(DATA_SET, shape, "R", theirs, ours, target=2)


def run(options: Options) -> Iterator[Row]:
    if options.wants(WORKERS):
        yield workers()
    yield from map(data_set, options.shapes(DATA_SET, [(100, 8), (100, 30), (200, 1000)]))
