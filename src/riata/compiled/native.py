"""The engine's glue to numba: inner functions, and calls by address."""

from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, register_jitable

from riata.compiled.guard import USE_INTERNALS
from riata.compiled.jit import OPTIONS

Function = TypeVar("Function", bound=Callable[..., Any])

KERNEL_SIGNATURE = types.float64(types.intp, *[types.CPointer(types.float64)] * 6)
# Python allocates all the memory, so the engine needs no reference counts.
ENGINE_OPTIONS = OPTIONS | {"_nrt": False}
if USE_INTERNALS:
    from riata.compiled.link_time import IRCompiler

    ENGINE_OPTIONS["pipeline_class"] = IRCompiler


def inner(function: Function) -> Function:
    """A function that compiled code may call."""
    return register_jitable(**ENGINE_OPTIONS)(function)


def untyped(decorator: Any) -> Any:
    """Hide a numba decorator from type checkers, which misread what it does to a signature."""
    return decorator


def data_pointer(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    """The address of an array's first element, in generated code."""
    return context.make_array(kind)(context, builder, array).data


@untyped(intrinsic)
def call_kernel(
    _: Any, address: Any, n: Any, a: Any, b: Any, c: Any, d: Any, e: Any, f: Any
) -> Any:
    """Call the kernel at an address with a length and six contiguous arrays."""

    def generate(context: Any, builder: Any, call: Any, values: Any) -> Any:
        arrays = zip(call.args[2:], values[2:], strict=True)
        arguments = [values[1], *(data_pointer(context, builder, *pair) for pair in arrays)]
        kind = ir.FunctionType(ir.DoubleType(), [argument.type for argument in arguments])
        return builder.call(builder.inttoptr(values[0], kind.as_pointer()), arguments)

    return types.float64(types.intp, types.intp, a, b, c, d, e, f), generate
