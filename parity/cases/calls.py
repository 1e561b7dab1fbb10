"""Cases in which both sides get the same arguments."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from parity.datasets import simulated

#: Defines ``run(f, ...)``, which calls f on x, y and the case's arguments under their R names.
RUN = """
names(arguments) <- gsub("_", ".", sub("_$", "", names(arguments)))
if (!is.null(arguments[["exclude"]])) arguments$exclude <- arguments$exclude + 1
run <- function(f, ...) suppressWarnings(do.call(f, c(list(x, y), arguments, list(...))))
"""

#: Defines ``converged(call)``, under which glm converges. ncvreg takes its largest λ from one.
CONVERGED_GLM = """
converged <- function(call) {
  trace("glm.control", quote(epsilon <- 1e-300), print = FALSE, where = stats::glm)
  on.exit(untrace("glm.control", where = stats::glm))
  call
}
"""

TALL = partial(simulated, 80, 10)
WIDE = partial(simulated, 40, 70, 2)
CORRELATED = partial(simulated, 80, 12, 3, correlation=0.9)
DISCRETE = partial(simulated, 90, 12, 4, discrete=True, correlation=0.3)


def with_arguments(data: Callable[[], dict], arguments: dict[str, Any]) -> Callable[[], dict]:
    """The inputs x, y and arguments."""
    return lambda: data() | {"arguments": arguments}


def cycle(length: int, *values: float) -> np.ndarray:
    """Some values, repeated to a length."""
    return np.resize(np.array(values, dtype=float), length)
