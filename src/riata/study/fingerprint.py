"""What a stored result depends on, as JSON, so that a change is noticed on resuming."""

from __future__ import annotations

import hashlib
import sys
from functools import partial
from numbers import Number
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

from riata.compiled.cache_keys import cache_key, is_library
from riata.model.method import Method
from riata.model.parts import PARTS
from riata.model.protocols import Component
from riata.registry import discovery as registry


def fingerprint(value: Any) -> Any:
    """Parameters by value; arrays, and code from outside riata, by digest."""
    if isinstance(value, Component):
        return _component(value)
    if hasattr(value, "get_params") and not isinstance(value, type):
        return _estimator(value)
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        return _digest(
            repr((value.shape, value.dtype.str)).encode(), np.ascontiguousarray(value).data
        )
    if isinstance(value, list | tuple | range | np.ndarray):
        return [fingerprint(item) for item in value]
    if isinstance(value, dict):
        return {str(key): fingerprint(item) for key, item in value.items()}
    if isinstance(value, partial):
        return fingerprint([value.func, value.args, value.keywords])
    if isinstance(value, FunctionType):
        return cache_key(value, _is_installed, _stable_text)
    if isinstance(value, float | np.floating):
        return float(value) if np.isfinite(value) else str(value)
    if isinstance(value, np.generic):
        return value.item()
    return value if value is None or isinstance(value, str | int) else type(value).__qualname__


def _component(component: Component) -> dict[str, Any]:
    parameters = component.parameters
    if isinstance(component, Method):
        parameters |= {kind: component.part(kind) for kind in PARTS}
        del parameters["summary"], parameters["source"], parameters["job"]
    described = {"name": component.name} | fingerprint(parameters)
    plugins = registry.installed()
    for entry in plugins.claims.get(component.kind, {}).get(component.name, ()):
        described["plugin"] = f"{entry.plugin} {plugins.versions.get(entry.plugin, '')}".strip()
    if code := _outside_code(type(component)):
        described["code"] = _digest(repr(code).encode())
    return described


def _estimator(estimator: Any) -> dict[str, Any]:
    cls = type(estimator)
    package = sys.modules.get(cls.__module__.partition(".")[0])
    described = {"name": cls.__qualname__, "version": str(getattr(package, "__version__", ""))}
    if code := _outside_code(cls):
        described["code"] = _digest(repr(code).encode())
    return described | {"parameters": fingerprint(estimator.get_params(deep=False))}


def _outside_code(cls: type) -> list[Any]:
    """The functions and kernels of a user's class, which change with no change of version."""
    functions = [
        (name, _unwrapped(member))
        for base in cls.__mro__
        if base.__module__.partition(".")[0] not in ("riata", "riata_plugins", "sklearn")
        for name, member in sorted(vars(base).items())
        if not name.startswith("__")
    ]
    return [(name, fingerprint(each)) for name, each in functions if isinstance(each, FunctionType)]


def _unwrapped(member: Any) -> Any:
    """The function in a property, a kernel, or a static or class method."""
    wrapped = (getattr(member, name, None) for name in ("fget", "function", "__func__"))
    return next((each for each in wrapped if each is not None), member)


def _is_installed(module: str) -> bool:
    """An installed package may keep state between runs, so its code is not looked into."""
    folders = Path(getattr(sys.modules.get(module), "__file__", None) or "").parts
    in_site = module != "__main__" and not {"site-packages", "dist-packages"}.isdisjoint(folders)
    return in_site or is_library(module) or module.partition(".")[0] == "riata_plugins"


def _stable_text(value: Any) -> str:
    """Any other object's text may hold its address, which differs between runs."""
    return repr(value) if isinstance(value, Number | str) else type(value).__qualname__


def _digest(*contents: bytes | memoryview) -> str:
    digest = hashlib.sha256()
    for content in contents:
        digest.update(content)
    return digest.hexdigest()[:16]
