"""How riata and its plugins compile: once, to disk, and without the GIL."""

import gc
import hashlib
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}


class _FirstCompilation(event.Listener):
    """Explains the wait when a solver is not in the cache, and shortens it."""

    announced = collecting = False

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"] not in _solvers:
            return
        # numba makes millions of objects that live on. Searching them for cycles is wasted.
        self.collecting = gc.isenabled()
        gc.disable()
        if not self.announced:
            self.announced = True
            print("riata is compiling a solver. Later runs will not need to.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        if ended.data["dispatcher"] in _solvers and self.collecting:
            if not gc.get_freeze_count():  # this pair moves them to the oldest generation unread
                gc.freeze()
                gc.unfreeze()
            gc.enable()


_solvers: list[Any] = []
event.register("numba:compile", _FirstCompilation())


def announced(function: Function) -> Function:
    """Mark a compiled function as slow enough to compile that the user should be told."""
    _solvers.append(function)
    return function


@overload
def jit(function: Function, /) -> Function: ...
@overload
def jit(**options: Any) -> Callable[[Function], Function]: ...
def jit(function: Any = None, /, **options: Any) -> Any:
    """``numba.njit`` that releases the GIL and caches on disk wherever it can.

    The cache is renewed when any file in the function's folder changes, since numba by itself
    overlooks a change to a function that is called from another file.
    """

    def decorate(function: Function) -> Function:
        function.__qualname__ += folder_stamp(function.__code__.co_filename)
        defaults: dict[str, Any] = OPTIONS | {"nogil": True, "no_cfunc_wrapper": True}
        return cast(Function, cached(numba.njit(**defaults | options)(function)))

    return decorate if function is None else decorate(function)


def cached(compiled: Any) -> Any:
    """Turn on numba's disk cache, unless there is no source file or no folder to write to."""
    with suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


@cache
def folder_stamp(filename: str) -> str:
    """A suffix that changes with the compiled sources beside a file."""
    folder, own = Path(filename).parent, Path(__file__).parent
    files = sorted(folder.glob("*.py"))
    if (engine := own.parent / "engine") in Path(filename).parents:
        files = sorted([*files, *engine.glob("*.py"), *own.glob("*.py")])
        if folder == engine:
            files = sorted(
                [
                    *files,
                    *(
                        f
                        for name in ("design", "newton", "simplex")
                        for f in (engine / name).glob("*.py")
                    ),
                ]
            )
    sources = [file.read_bytes() for file in files]
    compiled = [text for text in sources if re.search(b"jit|@inner|@record|@untyped", text)]
    return "_" + hashlib.sha256(b"".join(compiled)).hexdigest()[:8]
