"""A kernel's parameters, numbers and arrays alike, in one vector of doubles.

Every kernel thus has one signature, and the engine can call any of them by address. The vector
starts with a header: a number stands there itself, and an array as its position and its shape.
The arrays' entries follow. A layout such as "f0 i1" tells the types: a float, then a vector of
integers.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from riata.arrays import Floats
from riata.compiled.native import untyped


class Form(NamedTuple):
    """A kernel's types: its parameters', and whether y and η are matrices."""

    layout: str
    wide_y: bool = False
    wide_eta: bool = False


def pack(values: Sequence[Any]) -> tuple[str, Floats]:
    """The layout of some numbers and arrays, and the vector that holds them."""
    if all(isinstance(value, float | int) for value in values):
        return " ".join(["f0"] * len(values)), np.array(values, float)
    arrays = [np.asarray(value) for value in values]
    position = sum(1 + array.ndim for array in arrays)
    codes, header, contents = [], [], []
    for array in arrays:
        whole = array.ndim > 0 and array.dtype.kind in "biu"
        codes.append(f"{'i' if whole else 'f'}{array.ndim}")
        if array.ndim:
            header += [float(position), *array.shape]
            contents.append(array.astype(np.int64 if whole else float).ravel().view(float))
            position += array.size
        else:
            header.append(float(array))
    return " ".join(codes), np.concatenate([header, *contents])


def types_of(layout: str) -> list[Any]:
    """The numba types that a layout stands for."""
    scalars = {"f": types.float64, "i": types.int64}
    return [
        types.Array(scalars[kind], int(axes), "C") if int(axes) else scalars[kind]
        for kind, axes in map(tuple, layout.split())
    ]


@untyped(intrinsic(prefer_literal=True))
def unpack(_: Any, pointer: Any, layout: Any) -> Any:
    """The values of a packed vector, as a tuple. Its arrays are views."""
    kinds = types_of(layout.literal_value)

    def generate(context: Any, builder: Any, call: Any, values: Any) -> Any:
        items, slot = [], 0
        for kind in kinds:
            slots = range(slot, slot + 1 + getattr(kind, "ndim", 0))
            header = [builder.load(cgutils.gep(builder, values[0], at)) for at in slots]
            is_array = isinstance(kind, types.Array)
            items.append(
                _view(context, builder, kind, values[0], header) if is_array else header[0]
            )
            slot = slots.stop
        return context.make_tuple(builder, call.return_type, items)

    return types.Tuple(kinds)(pointer, layout), generate


def _view(context: Any, builder: Any, kind: Any, pointer: Any, header: list[Any]) -> Any:
    position, *shape = (builder.fptosi(number, cgutils.intp_t) for number in header)
    strides = [cgutils.intp_t(8)]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    data = builder.bitcast(builder.gep(pointer, [position]), array.data.type)
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=cgutils.intp_t(8), meminfo=None
    )
    return array._getvalue()
