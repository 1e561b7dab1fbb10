"""Keeping machine code on disk for as long as all that it was compiled from stays the same.

numba itself watches only a function's own file, not its callees or the constants that it imports.
It names its files after the function, so a digest of those is added to that name.
"""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import types

from riata.compiled.cache_keys import COMPILER_KEY, cache_key, sources_key
from riata.compiled.guard import USE_INTERNALS


def cached(compiled: Any) -> Any:
    """Turn on numba's disk cache, unless there is no source file or no folder to write to."""
    with suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


def cached_by_content(dispatcher: Any) -> Any:
    """Cache a jitted function under a key that changes when its machine code would."""
    function = dispatcher.py_func
    if not USE_INTERNALS:  # the key must be known now, so any edit to the package changes it
        function.__qualname__ += f"_{cache_key(function)}{_package_key(function)}{COMPILER_KEY}"
    if cached(dispatcher).stats.cache_path and USE_INTERNALS:
        dispatcher._cache = _CacheBySignature(function, dispatcher._cache)
    return dispatcher


def _package_key(function: Any) -> str:
    package = sys.modules.get(str(function.__module__).partition(".")[0])
    folders = getattr(package, "__path__", ())
    return "".join(sources_key(Path(folder), "**/*.py") for folder in folders)


class _CacheBySignature:
    """One of numba's caches for each signature, keyed by what the function then reaches.

    That includes the methods of the records passed in, so each solver has a key of its own.
    """

    def __init__(self, function: Any, plain: Any) -> None:
        self.function, self.name = function, function.__qualname__
        self.cache_path, self.new_cache = plain.cache_path, type(plain)
        self.caches: dict[Any, Any] = {}

    def load_overload(self, signature: Any, context: Any) -> Any:
        classes = list(_record_classes(getattr(signature, "args", signature)))
        key = cache_key([self.function, classes, str(signature), COMPILER_KEY])
        self.function.__qualname__ = f"{self.name}_{key}"  # it also names the machine code
        self.caches[signature] = self.new_cache(self.function)
        return self.caches[signature].load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        self.caches[signature].save_overload(signature, result)

    def flush(self) -> None:
        for cache in self.caches.values():
            cache.flush()


def _record_classes(kinds: Any) -> Iterator[type]:
    """The NamedTuple classes among some numba types, at any depth."""
    for each in kinds:
        kind = getattr(each, "target", each)  # a reference to a record
        if isinstance(kind, types.NamedTuple | types.NamedUniTuple):
            yield kind.instance_class
        if isinstance(kind, types.BaseTuple):
            yield from _record_classes(kind)
