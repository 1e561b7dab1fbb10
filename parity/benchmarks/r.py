"""riata.r against the R calls it translates, with R at its default tolerances."""

from collections.abc import Iterator
from functools import partial

from parity.benchmarks.harness import Options, seconds, seconds_in_r
from parity.benchmarks.inputs import SHAPES, regression, response
from parity.benchmarks.tables import Row
from riata import r

STEPS = {"init": "ridge", "alphas": 0.5, "nsteps": 10}
#: The work, its R function, its arguments, the target, and the target for the geometric mean.
WORK = [
    ("Gaussian path", "glmnet::glmnet", {}, 2, None),
    ("Gaussian cross-validation", "glmnet::cv.glmnet", {}, 5, None),
    ("Binomial path", "glmnet::glmnet", {"family": "binomial"}, 2, None),
    ("Poisson path", "glmnet::glmnet", {"family": "poisson"}, 2, None),
    ("Huber path", "hqreg::hqreg", {"gamma": 1.345}, 4, 10),
    ("Smoothed quantile path", "hqreg::hqreg", {"method": "quantile"}, 3, None),
    ("Ten adaptive steps", "msaenet::msaenet", STEPS, 10, None),
]


def run(options: Options) -> Iterator[Row]:
    for work, function, arguments, target, mean_target in WORK:
        package, name = function.split("::")
        ours = getattr(r, name.replace(".", "_"))
        code = f"set.seed(1); do.call({function}, c(list(quote(x), quote(y)), arguments))"
        for shape in options.shapes(work, SHAPES[: 2 if package == "msaenet" else None]):
            x, y = regression(*shape)
            y = response(y, arguments.get("family"))
            theirs = seconds_in_r(package, code, x=x, y=y, arguments=arguments)
            time = seconds(partial(ours, x, y, **arguments))
            yield Row(work, shape, name, theirs, time, target, mean_target)
