"""What a user's function is made of, as text, so that a change to it is noticed."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

LIBRARIES = sys.stdlib_module_names - {"__main__"} | {"numba", "numpy", "riata", "scipy"}
ModuleTest = Callable[[str], bool]


def is_library(module: str) -> bool:
    """Whether a module's code can be taken as fixed."""
    return module.partition(".")[0] in LIBRARIES


def ingredients(
    function: FunctionType, fixed: ModuleTest = is_library, other: Callable[[Any], str] = repr
) -> str:
    """The function's code and every value that it reads, and the same for those it calls.

    Calls into ``fixed`` modules are only named. ``other`` describes a value that is no function,
    module, array or container.
    """
    return "\n".join(_Walk(fixed, other).function(function))


@dataclass
class _Walk:
    fixed: ModuleTest
    other: Callable[[Any], str]
    seen: set[Any] = field(default_factory=set)

    def function(self, function: FunctionType) -> Iterator[str]:
        self.seen.add(function)
        text, names = described(function.__code__)
        scope, cells = function.__globals__, function.__closure__ or ()
        read = [scope[name] for name in names if name in scope]
        defaults = function.__defaults__, function.__kwdefaults__
        yield text
        yield from self.value((*read, *(cell.cell_contents for cell in cells), defaults), names)

    def value(self, value: Any, names: tuple[str, ...]) -> Iterator[str]:
        if isinstance(value, ModuleType):
            if not self.fixed(value.__name__) and (value, names) not in self.seen:
                self.seen.add((value, names))
                yield from self.value(tuple(map(vars(value).get, names)), names)
            yield value.__name__
        elif (function := authored(value, self.fixed)) and function not in self.seen:
            yield from self.function(function)
        elif isinstance(value, tuple | list | dict):
            for each in value.items() if isinstance(value, dict) else value:
                yield from self.value(each, names)
        elif isinstance(value, np.ndarray) and value.dtype.kind != "O":
            yield f"{value.dtype} {value.shape} {value.tobytes().hex()}"
        else:
            name = getattr(value, "__name__", None)
            yield name if isinstance(name, str) else self.other(value)


@lru_cache(maxsize=1024)
def described(code: CodeType) -> tuple[str, tuple[str, ...]]:
    """Instructions and constants as text, and the names used, inner functions included."""
    parts = [described(c) if isinstance(c, CodeType) else (_text(c), ()) for c in code.co_consts]
    names = code.co_names + tuple(name for _, inner in parts for name in inner)
    return repr((code.co_argcount, code.co_code, names, [text for text, _ in parts])), names


def _text(constant: Any) -> str:
    """A set's own order differs between processes."""
    return repr(sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant)


def authored(value: Any, fixed: ModuleTest = is_library) -> FunctionType | None:
    """The Python function that a value is or wraps, unless it is a library's."""
    function = getattr(value, "py_func", value)
    if not isinstance(function, FunctionType) or fixed(function.__module__ or ""):
        return None
    return function
