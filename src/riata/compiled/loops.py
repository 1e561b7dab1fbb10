"""The loops around an author's formula. All have the signature that the engine calls.

They are templates: each kernel gets a copy with its own values for the four names below.
"""

from typing import Any

import numba
from numba.extending import intrinsic

from riata.compiled.arguments import unpack
from riata.compiled.native import untyped

formula: Any = None
LAYOUT = ""
#: Whether y, and η, have several columns. If either has, their counts are the first parameters.
WIDE_Y = WIDE_ETA = False


@untyped(intrinsic)
def _triple(_: Any, result: Any) -> Any:
    """Lets only three numbers compile. A list or a None would otherwise fail unseen, when run."""
    wanted = numba.types.UniTuple(numba.float64, 3)
    if isinstance(result, numba.types.BaseTuple) and len(result) == 3:
        return wanted(wanted), lambda context, builder, signature, values: values[0]
    return None


def each_row(n: int, a: Any, eta: Any, weight: Any, given: Any, score: Any, bend: Any) -> float:
    values, total = unpack(given, LAYOUT), 0.0
    parameters = values[2:] if WIDE_Y else values
    y = numba.carray(a, (n, int(given[0]))) if WIDE_Y else a
    for i in range(n):
        value, first, second = _triple(formula(y[i], eta[i], *parameters))
        counts = weight[i] > 0  # a row that is left out may well overflow
        total += weight[i] * value if counts else 0.0
        score[i] = weight[i] * first if counts else 0.0
        bend[i] = weight[i] * second if counts else 0.0
    return total


def each_coefficient(
    n: int, size: Any, level: Any, factor: Any, given: Any, slope: Any, bend: Any
) -> float:
    parameters, total = unpack(given, LAYOUT), 0.0
    for j in range(n):
        value, slope[j], bend[j] = _triple(formula(size[j], level[j], *parameters))
        total += value
    return total


def all_at_once(n: int, a: Any, b: Any, c: Any, given: Any, first: Any, second: Any) -> float:
    values = unpack(given, LAYOUT)
    shape = (n, int(given[1])) if WIDE_ETA else n
    y = numba.carray(a, (n, int(given[0]))) if WIDE_Y else numba.carray(a, n)
    if WIDE_ETA:  # the engine keeps each output's η together
        eta, slopes = (
            numba.farray(b, shape),
            (numba.farray(first, shape), numba.farray(second, shape)),
        )
    else:
        eta, slopes = numba.carray(b, n), (numba.carray(first, n), numba.carray(second, n))
    for i in range(eta.size):  # so that a formula may add to them
        first[i] = second[i] = 0.0
    parameters = values[2:] if WIDE_Y else values[2:] if WIDE_ETA else values
    return formula(y, eta, numba.carray(c, n), slopes[0], slopes[1], *parameters)


def map_errors(
    n: int, errors: Any, step: Any, weight: Any, given: Any, score: Any, _: Any
) -> float:
    vectors = numba.carray(errors, n), numba.carray(weight, n), numba.carray(score, n)
    return formula(vectors[0], vectors[1], step[0], vectors[2], *unpack(given, LAYOUT))


def map_block(n: int, coef: Any, step: Any, level: Any, given: Any, _: Any, __: Any) -> float:
    return formula(numba.carray(coef, n), level[0], step[0], *unpack(given, LAYOUT))
