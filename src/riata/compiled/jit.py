"""How riata and its plugins compile: once, to disk, and without the GIL."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

import numba
from numba.core import event

from riata.compiled.disk_cache import cached_by_content

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
_KEPT = "Later runs will not need to."
_NOT_KEPT = "Every run will, until NUMBA_CACHE_DIR names a folder that it may write to."


class _FirstCompilation(event.Listener):
    """Explains the wait when a solver is not in the cache."""

    announced = False

    def on_start(self, started: Any) -> None:
        dispatcher = started.data["dispatcher"]
        if dispatcher in _solvers and not self.announced:
            self.announced = True
            outlook = _KEPT if dispatcher.stats.cache_path else _NOT_KEPT
            print(f"riata is compiling a solver. {outlook}", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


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

    The cache is renewed when a function that it calls or a constant that it reads has changed, in
    whichever file.

    Returns:
        The compiled function or, given only numba's options, a decorator. Its first call raises
        numba's ``TypingError`` if it cannot be compiled.

    Examples:
        >>> @riata.jit
        ... def total(x):
        ...     return x.sum()
    """

    def decorate(function: Function) -> Function:
        defaults: dict[str, Any] = OPTIONS | {"nogil": True, "no_cfunc_wrapper": True}
        return cast(Function, cached_by_content(numba.njit(**defaults | options)(function)))

    return decorate if function is None else decorate(function)


def while_compiling(notify: Callable[[int], object]) -> None:
    """From now on, call a function with +1 when numba starts to compile, and −1 when it stops."""

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            notify(+1)

        def on_end(self, _: Any) -> None:
            notify(-1)

    event.register("numba:compiler_lock", Listener())
