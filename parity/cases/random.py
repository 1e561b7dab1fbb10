"""R's random stream."""

import numpy as np

from riata import r
from riata.r import ParityCase, Tolerance

R = """
set.seed(seed)
list(uniform = runif(50, -1, 3), normal = rnorm(200, 1:2, c(2, 0, 1)),
     permutation = sample(70) - 1, replaced = sample(7, 40, TRUE) - 1,
     two_digits = sample(70000, 30) - 1, huge_pool = sample(2e7, 30) - 1,
     items = sample(c(3, 5, 8, 13), 3), after = runif(1))
"""


def draws(seed):
    r.set_seed(seed)
    return {
        "uniform": r.runif(50, -1, 3),
        "normal": r.rnorm(200, [1, 2], [2, 0, 1]),
        "permutation": r.sample(70),
        "replaced": r.sample(7, 40, replace=True),
        "two_digits": r.sample(70000, 30),
        "huge_pool": r.sample(20_000_000, 30),
        "items": r.sample([3, 5, 8, 13], 3),
        "after": r.runif(1),
    }


EXACT = ("permutation", "replaced", "two_digits", "huge_pool", "items", "after")
CASES = [
    ParityCase(
        function="base::set.seed",
        name=f"seed{seed}",
        inputs=lambda seed=seed: {"seed": seed},
        r=R,
        python=draws,
        tolerances={"uniform": 1e-15, "normal": 1e-14} | dict.fromkeys(EXACT, 0),
    )
    for seed in (0, 1, -7, 2**31 - 1)
]


def draw_case(function, name, *arguments, count=20_000):
    """The first draws, the sum of many, and the uniform after them, which any slip would move."""

    def python(arguments):
        r.set_seed(3)
        values = getattr(r, function)(*arguments.values()).ravel("F") + (function == "sample")
        return {"first": values[:50], "sum": np.arctan(values).sum(), "after": r.runif(1)}

    given = (arguments[0], count, *arguments[1:]) if function == "sample" else (count, *arguments)
    return ParityCase(
        function=f"{'base' if function == 'sample' else 'stats'}::{function}",
        name=name,
        inputs=lambda: {"arguments": {f"a{k}": value for k, value in enumerate(given)}},
        r=f"""set.seed(3)
            values <- do.call({function}, unname(arguments))
            list(first = values[1:50], sum = sum(atan(values)), after = runif(1))""",
        python=python,
        tolerances=dict.fromkeys(["first", "sum"], Tolerance(1e-11, "relative")) | {"after": 0},
    )


TIED = np.resize([3.0, 1, 1, 0, 2, 3, 1], 500)
CASES += [
    draw_case("rexp", "rates", [1, 0.2, 30]),
    draw_case("rgamma", "shapes", [0.3, 1, 2.5, 0, 7, 40], 2),
    draw_case("rchisq", "df", [1, 5, 30], count=3000),
    draw_case("rt", "df", [1, 2, 3.5, 10, 50]),
    draw_case("rcauchy", "shifted", [0, 3], [1, 2, 0.1], count=1000),
    draw_case("rweibull", "shapes", [0.5, 2], 3, count=1000),
    draw_case("rpois", "means", [0.2, 3, 9.9, 0, 10, 14.5, 200, 3e5]),
    draw_case("rbinom", "small", [1, 5, 0, 50], [0.3, 0.5, 0.95, 0, 1]),
    draw_case("rbinom", "large", [100, 400, 3000, 1e6], [0.31, 0.5, 0.8]),
    draw_case("rmultinom", "classes", 200, [1, 0, 3, 0.1, 2, 0], count=1000),
    draw_case("sample", "prob", 30, True, TIED[:30], count=1000),
    draw_case("sample", "prob-alias", 500, True, TIED, count=1000),
    draw_case("sample", "prob-once", 500, False, TIED, count=300),
]
