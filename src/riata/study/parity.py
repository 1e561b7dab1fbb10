"""How far a method is checked against R."""

from __future__ import annotations

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from riata.model.method import Method
from riata.model.parts import PARTS
from riata.model.protocols import Component
from riata.registry import discovery as registry


def parity_status(method: Method) -> str:
    """The R functions that a method and each of its parts have parity cases for."""
    parts = {part.kind: _checked_against(part) for part in (method, *map(method.part, PARTS))}
    checks = [f"{kind}: {', '.join(functions)}" for kind, functions in parts.items() if functions]
    return "; ".join(checks) or "no cases"


@cache
def suite() -> dict[str, dict[str, list[str]]]:
    """What riata's own suite covers, by kind and name."""
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def _checked_against(part: Component) -> list[str]:
    """A plugin's cases count for the components that it registers."""
    plugins = registry.installed()
    claims = plugins.claims[part.kind].get(part.name, ())
    owners = [entry.plugin for entry in claims if type(entry.component) is type(part)]
    functions = set(suite().get(part.kind, {}).get(part.name, ()) if owners else ())
    hooks: list[Any] = plugins.manager.hook.riata_parity_cases.get_hookimpls()
    for hook in hooks:
        if hook.plugin_name in owners:
            functions |= {case.function for case in hook.function() or ()}
    return sorted(functions)
