"""Nested parameters, such as ``penalty__alpha``, of riata's immutable components."""

from collections.abc import Iterator
from typing import Any

from riata.errors import InputError
from riata.model.protocols import Component
from riata.registry.discovery import HOOKS, resolve

#: The kind of component that a parameter names, when it is given as a string.
KINDS = {kind: kind for kind in HOOKS} | {"pilot": "method"}


def flattened(parameters: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each parameter, and after a part each of its own, by its nested name."""
    for name, value in parameters.items():
        yield prefix + name, value
        if isinstance(value, Component):
            yield from flattened(value.parameters, f"{prefix}{name}__")


def split(params: dict[str, Any]) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """The plain parameters, and the nested ones by the part that they reach into."""
    own: dict[str, Any] = {}
    nested: dict[str, dict[str, Any]] = {}
    for key, value in params.items():
        name, _, rest = key.partition("__")
        if rest:
            nested.setdefault(name, {})[rest] = value
        else:
            own[name] = value
    return own, nested


def changed(component: Component, params: dict[str, Any]) -> Component:
    """A copy of an immutable component, with nested parameters changed."""
    own, nested = split(params)
    for name, changes in nested.items():
        inner = (component.parameters | own).get(name)
        if isinstance(inner, str) and name in KINDS:
            inner = resolve(KINDS[name], inner)
        if not isinstance(inner, Component):
            raise InputError(f"{name} of {component!r} is not a part, so it has no parameters.")
        own[name] = changed(inner, changes)
    return component.replace(**own)
