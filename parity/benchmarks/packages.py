"""riata.r against ncvreg, pense, robustHD and msaenet's own defaults, at R's default tolerances."""

from collections.abc import Iterator
from functools import partial

from parity.benchmarks.harness import Options, seconds, seconds_in_r
from parity.benchmarks.inputs import regression, response
from parity.benchmarks.tables import Row
from riata import r

SMALL, WIDE = (100, 30), (200, 1000)
#: The work, its R function, its arguments, the shapes and the target.
WORK = [
    ("msaenet at its defaults", "msaenet::msaenet", {}, [SMALL], 20),
    ("msasnet at its defaults", "msaenet::msasnet", {}, [SMALL], 2),
    ("MCP cross-validation", "ncvreg::cv.ncvreg", {}, [SMALL, WIDE], 2),
    (
        "Binomial MCP path",
        "ncvreg::ncvreg",
        {"family": "binomial", "warn": False},
        [SMALL, WIDE],
        2,
    ),
    ("PENSE path", "pense::pense", {"alpha": 0.75}, [SMALL], 2),
    ("Sparse LTS", "robustHD::sparseLTS", {}, [SMALL], 2),
]


def run(options: Options) -> Iterator[Row]:
    for work, function, arguments, shapes, target in WORK:
        package, name = function.split("::")
        ours = getattr(r, name.replace(".", "_"))
        code = f"set.seed(1); do.call({function}, c(list(quote(x), quote(y)), arguments))"
        for shape in options.shapes(work, shapes):
            x, y = regression(*shape)
            y = response(y, arguments.get("family"))
            theirs = seconds_in_r(package, code, x=x, y=y, arguments=arguments)
            yield Row(work, shape, name, theirs, seconds(partial(ours, x, y, **arguments)), target)
