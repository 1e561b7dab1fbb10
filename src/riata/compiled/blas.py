"""Dense linear algebra, in place on the leading k x k corner of C-ordered matrices.

The routines are SciPy's. They are linked by name, so that code calling them can be cached.
Fortran sees a C-ordered matrix transposed: its "lower" triangle is our upper one.
"""

from ctypes import addressof, c_char
from typing import Any

import llvmlite.binding
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic

from riata.arrays import Floats
from riata.compiled.native import data_pointer, inner

LOWER, PLAIN = map(ord, "LN")


def padded(length: int, multiple: int = 8) -> int:
    """A row length that keeps every row on a cache line."""
    return -(-length // multiple) * multiple


def aligned(rows: int, length: int, dtype: type = float) -> Any:
    """An empty matrix that starts on a cache line. Vector loads that straddle two cost double."""
    size = rows * length * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    first = -addressof(c_char.from_buffer(raw.data)) % 64
    return np.ndarray((rows, length), dtype, raw, first)


def square(size: int) -> Floats:
    """Room for a square matrix, in rows of an odd number of cache lines, which share no sets."""
    return aligned(size, padded(size) | 8)


def _routine(library: str, name: str) -> Any:
    """A Fortran routine that takes a tuple of arguments and returns the last, its status."""
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    llvmlite.binding.add_symbol(f"riata_{name}", address)

    def by_reference(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            return data_pointer(context, builder, kind, value)
        if isinstance(kind, types.Integer):  # a letter is the low byte of an integer
            value = context.cast(builder, value, kind, types.int32)
        return cgutils.alloca_once_value(builder, value)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(signature.args[0], cgutils.unpack_tuple(builder, values[0]), strict=True)
        pointers = [by_reference(context, builder, *pair) for pair in pairs]
        kind = ir.FunctionType(ir.VoidType(), [pointer.type for pointer in pointers])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"riata_{name}"), pointers
        )
        return builder.load(pointers[-1])

    return intrinsic(lambda _, arguments: (types.int32(arguments), generate))


dsyrk = _routine("blas", "dsyrk")
dpotrf, dgetrf, dgetri = (_routine("lapack", name) for name in ("dpotrf", "dgetrf", "dgetri"))


@inner
def dot(a: Floats, b: Floats) -> float:
    """Σ aᵢbᵢ over the length of a."""
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@inner
def add_scaled(target: Floats, scale: float, source: Floats) -> None:
    """target += scale · source, over the length of target."""
    for i in range(len(target)):
        target[i] += scale * source[i]


@inner
def assign(target: Floats, scale: float, source: Floats) -> None:
    """target = scale · source, over the length of target."""
    for i in range(len(target)):
        target[i] = scale * source[i]


@inner
def clear(target: Floats) -> None:
    """target = 0."""
    for i in range(len(target)):
        target[i] = 0.0


@inner
def add_outer_products(upper: Floats, k: int, sign: float, panel: Floats, rows: int) -> None:
    """upper += sign · panel[:rows]ᵀ panel[:rows]."""
    dsyrk((LOWER, PLAIN, k, rows, sign, panel, panel.shape[1], 1.0, upper, upper.shape[1]))


@inner
def factorise(upper: Floats, k: int) -> bool:
    """Overwrite A with U, where UᵀU = A. False if A is not positive definite."""
    return dpotrf((LOWER, k, upper, upper.shape[1], 0)) == 0


@inner
def invert(matrix: Floats, k: int, pivots: Any, scratch: Floats) -> bool:
    """Overwrite a matrix with its inverse. False if it is singular."""
    stride = matrix.shape[1]
    if dgetrf((k, k, matrix, stride, pivots, 0)) != 0:
        return False
    return dgetri((k, matrix, stride, pivots, scratch, len(scratch), 0)) == 0
