"""Digests of a function with all that it depends on, so that a change to any of it is noticed."""

import hashlib
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

DEPENDENCIES = sys.stdlib_module_names - {"__main__"} | {"llvmlite", "numba", "numpy", "scipy"}
ModuleTest = Callable[[str], bool]


def is_dependency(module: str) -> bool:
    """Whether a module is Python's, or that of a library that riata compiles with."""
    return module.partition(".")[0] in DEPENDENCIES


def is_library(module: str) -> bool:
    """Whether a module is a dependency or riata itself, and so no author's."""
    return is_dependency(module) or module.partition(".")[0] == "riata"


def _without_address(value: Any) -> str:
    return re.sub(r" at 0x\w+", "", repr(value))


def cache_key(
    root: Any, fixed: ModuleTest = is_dependency, other: Callable[[Any], str] = _without_address
) -> str:
    """A digest of a function's code and every value that it reads, and the same for those it calls.

    ``root`` may also be a NamedTuple class, whose methods count, or a list of these. Calls into
    ``fixed`` modules are only named. ``other`` describes a value that is no function, module, array
    or container.
    """
    walk = _Walk(fixed, other)
    parts = walk.function(root) if isinstance(root, FunctionType) else walk.value(root, ())
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


@cache
def sources_key(folder: Path, pattern: str = "*.py") -> str:
    """A digest of the Python files in a folder."""
    sources = (file.read_bytes() for file in sorted(folder.glob(pattern)) if file.is_file())
    return hashlib.sha256(b"".join(sources)).hexdigest()[:8]


#: This package decides what machine code any function becomes.
COMPILER_KEY = sources_key(Path(__file__).parent)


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
            yield from self.value(getattr(value, "targetoptions", None), ())
            yield from self.function(function)
        elif isinstance(value, type) and hasattr(value, "_fields") and value not in self.seen:
            self.seen.add(value)
            yield from self.value((value.__name__, value._fields, methods_of(value)), ())
        elif isinstance(value, set | frozenset):
            yield _text(frozenset(value))
        elif isinstance(value, tuple | list | dict):
            for each in value.items() if isinstance(value, dict) else value:
                yield from self.value(each, names)
        elif isinstance(value, np.ndarray) and value.dtype.kind != "O":
            yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
        else:
            name = getattr(value, "__name__", None)
            yield name if isinstance(name, str) else self.other(value)


def methods_of(cls: type) -> dict[str, FunctionType]:
    """The methods of a NamedTuple that compiled code may call."""
    functions = {name: each for name, each in vars(cls).items() if isinstance(each, FunctionType)}
    return {name: each for name, each in functions.items() if not name.startswith("_")}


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
    """The Python function that a value is or that numba has wrapped, unless it is a library's."""
    by_numba = type(value).__module__.partition(".")[0] == "numba"
    function = getattr(value, "__wrapped__", None) if by_numba else value
    if not isinstance(function, FunctionType) or fixed(function.__module__ or ""):
        return None
    return function
