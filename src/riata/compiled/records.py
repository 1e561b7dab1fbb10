"""NamedTuples that compiled code passes by reference, and whose methods it can call.

numba passes a tuple word by word. The engine's hold dozens of arrays, so that most of the code to
compile, and much of a small step's time, would go to copying them.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    models,
    overload_method,
    register_model,
)

from riata.compiled.cache_keys import methods_of
from riata.compiled.native import ENGINE_OPTIONS, untyped

Class = TypeVar("Class", bound=type)

_methods: dict[str, dict[type, Callable[..., Any]]] = defaultdict(dict)


class Reference(types.Type):
    """The numba type of a pointer to a NamedTuple."""

    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"&{target}")


@register_model(Reference)
class _Pointer(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, manager[kind.target].get_value_type().as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:  # type: ignore[override]
        field = dict(zip(kind.target.fields, kind.target, strict=True)).get(name)
        return Reference(field) if isinstance(field, types.BaseNamedTuple) else field


@lower_getattr_generic(Reference)
def _field(context: Any, builder: Any, kind: Reference, pointer: Any, name: str) -> Any:
    position = kind.target.fields.index(name)
    address = cgutils.gep_inbounds(builder, pointer, 0, position)
    if isinstance(kind.target[position], types.BaseNamedTuple):
        return address
    return _load_constant(builder, address)


def _load_constant(builder: Any, address: Any) -> Any:
    """A tuple never changes. Knowing that, LLVM can move the load out of a loop."""
    value = builder.load(address)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@untyped(intrinsic)
def by_reference(_: Any, kind: Any) -> Any:
    """A reference to a NamedTuple. It lasts until the calling function returns."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        copy = cgutils.alloca_once_value(builder, values[0])
        # An empty barrier, so that no load that takes the copy for constant precedes its making.
        identity = ir.FunctionType(copy.type, [copy.type])
        return builder.asm(identity, "", "=r,0,~{memory}", [copy], side_effect=True)

    return Reference(kind)(kind), generate


def record(cls: Class) -> Class:
    """Let compiled code call a NamedTuple's methods, through a reference to it.

    Callers compile once per class they meet. Methods of one name must have the same arguments in
    every record.
    """
    for name, method in methods_of(cls).items():
        if name not in _methods:
            options = {"jit_options": ENGINE_OPTIONS, "strict": False}
            untyped(overload_method)(Reference, name, **options)(
                wraps(method)(_chooser(_methods[name]))
            )
        _methods[name][cls] = method
    return cls


def _chooser(by_class: dict[type, Callable[..., Any]]) -> Callable[..., Any]:
    return lambda self, *arguments: by_class.get(self.target.instance_class)
