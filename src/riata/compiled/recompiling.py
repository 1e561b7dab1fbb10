"""Compiling an author's function anew, since numba freezes the values that it reads."""

from types import CellType, FunctionType
from typing import Any

import numba
from numba.extending import is_jitted

from riata.compiled.cache_keys import authored, described
from riata.compiled.jit import OPTIONS

_OPTIONS: dict[str, Any] = OPTIONS | {"no_cpython_wrapper": True, "forceinline": True}


def fresh_copy(function: FunctionType, suffix: str, made: dict[Any, Any]) -> Any:
    """The function and its helpers as new numba functions, which read today's values."""

    def renewed(value: Any) -> Any:
        helper = authored(value)
        if helper and hasattr(value, "ufunc"):
            return numba.vectorize(fresh_copy(helper, suffix, made).py_func)
        if helper and (helper is value or is_jitted(value)):
            return fresh_copy(helper, suffix, made)
        return value

    if function not in made:
        scope, cells = dict(function.__globals__), function.__closure__ or ()
        closure = tuple(CellType() for _ in cells)
        copy = FunctionType(function.__code__, scope, None, function.__defaults__, closure)
        copy.__qualname__ += suffix  # machine code from two caches must not share a symbol
        made[function] = numba.njit(**_OPTIONS)(copy)
        _, names = described(copy.__code__)
        scope |= {name: renewed(scope[name]) for name in names if name in scope}
        for new, old in zip(closure, cells, strict=True):
            new.cell_contents = renewed(old.cell_contents)
    return made[function]
