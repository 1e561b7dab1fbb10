"""Asking the processor for memory before it is needed."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from riata.compiled.native import data_pointer, untyped


@untyped(intrinsic)
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """Start to load the cache line of an entry of a vector. A position past its end is harmless."""

    def generate(context: Any, builder: Any, call: Any, values: Any) -> None:
        entry = builder.gep(data_pointer(context, builder, call.args[0], values[0]), [values[1]])
        address, word = builder.bitcast(entry, cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        to_read, keep_near, is_data = word(0), word(3), word(1)
        routine = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(routine, [address, to_read, keep_near, is_data])

    return types.void(array, types.uintp), generate
