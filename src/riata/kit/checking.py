"""Running the checks that suit a component."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from riata.errors import InputError, PluginError, RiataError
from riata.kit import behaviour, formulas, inference, maps, solutions
from riata.kit.trial import Inapplicable, Trial
from riata.model.protocols import Component
from riata.registry import discovery as registry

Checks = dict[str, Callable[[Trial], None]]

_KERNEL: Checks = {"derivatives": formulas.derivatives, "convexity": formulas.convexity}
_SOLUTIONS: Checks = {
    "descent": solutions.descent,
    "optimality": solutions.stationarity,
    "independent optimum": solutions.independent_optimum,
}
_OF_KIND: dict[str, Checks] = {
    "loss": _KERNEL
    | {
        "flags": formulas.loss_flags,
        "degree": formulas.degree,
        "left-out rows": formulas.left_out_rows,
        "risk sets": formulas.risk_sets,
    }
    | _SOLUTIONS
    | {"strong signals": solutions.strong_signals},
    "penalty": _KERNEL
    | {"flags": formulas.penalty_flags, "proximal map": solutions.proximal_map}
    | _SOLUTIONS,
}
_MAP: Checks = {
    "proximal map": maps.minimises,
    "convexity": maps.convexity,
    "map's flags": maps.flags,
}
_OF_MAPS: dict[str, Checks] = {
    "loss": _MAP | {name: run for name, run in _OF_KIND["loss"].items() if name not in _KERNEL},
    "penalty": _MAP | _SOLUTIONS,
}
_OF_EVERY_KIND: Checks = {
    "estimate": behaviour.estimate,
    "inputs": behaviour.inputs,
    "seed": behaviour.seed,
    "dropped columns": behaviour.dropped_columns,
    "column units": behaviour.column_units,
    "response units": behaviour.response_units,
    "order": behaviour.order,
    "row weights": behaviour.row_weights,
    "pickling": behaviour.pickling,
}
#: After a failure of one of these, the later checks would only repeat it.
_FOUNDATIONS = ("runs", "derivatives", "proximal map", "estimate", "seed")


class Finding(NamedTuple):
    """The result of one check. ``outcome`` is "ok", "skipped" or "FAILED"."""

    check: str
    outcome: str
    message: str = ""

    def __str__(self) -> str:
        return f"{self.outcome:<8}{self.check}{': ' if self.message else ''}{self.message}"


def check(component: str | Component | type[Component]) -> None:
    """Run every check that suits a component, which is given as an object, a class or a name.

    Raises:
        PluginError: If any check fails. The message lists all that is wrong.
        InputError: If there is no such component.

    Examples:
        >>> check("huber")
    """
    found = _component(component)
    if failures := [str(each) for each in findings(found) if each.outcome == "FAILED"]:
        raise PluginError("\n".join([f"The {found.kind} {found.name} has faults.", *failures]))


def findings(component: str | Component | type[Component]) -> Iterator[Finding]:
    """Run the checks of ``check`` one by one.

    Yields:
        The result of each, up to a failure that the later ones would only repeat.

    Raises:
        InputError: If there is no such component.

    Examples:
        >>> print(next(findings("huber")))
        ok      runs
    """
    trial = Trial.of(_component(component))
    is_map = getattr(getattr(trial.component, "kernel", None), "proximal", False)
    own = (_OF_MAPS if is_map else _OF_KIND).get(trial.component.kind, {})
    checks = {"runs": behaviour.runs} | own | _OF_EVERY_KIND
    if trial.component.kind == "inference":
        checks = inference.CHECKS
    for name, run in checks.items():
        try:
            run(trial)
        except Inapplicable as reason:
            yield Finding(name, "skipped", str(reason))
        except Exception as error:
            yield Finding(name, "FAILED", _told(error))
            if name in _FOUNDATIONS:
                return
        else:
            yield Finding(name, "ok")


def kind_of(name: str) -> str:
    """The kind that has this name. A component comes before a method that is named after it."""
    plugins = registry.installed()
    kinds = [kind for kind, claims in plugins.claims.items() if claims.get(name)]
    if len(parts := [kind for kind in kinds if kind != "method"]) > 1:
        raise InputError(f"{name} is a {' and a '.join(parts)}. Say which kind is meant.")
    if not kinds:
        known = {known for claims in plugins.claims.values() for known in claims}
        raise plugins.missing("component", name, known)
    return kinds[0]


def _component(given: Any) -> Component:
    if isinstance(given, str):
        return registry.resolve(kind_of(given), given)
    component = given() if isinstance(given, type) else given
    if not isinstance(component, Component) or component.kind not in registry.HOOKS:
        raise InputError(f"component must be a riata component or its name, not {given!r}.")
    return component


def _told(error: Exception) -> str:
    """An error, with the line at which it left the author's code."""
    if isinstance(error, RiataError):
        return str(error)
    core = str(Path(__file__).parents[1])
    frames = traceback.extract_tb(error.__traceback__)
    theirs = next((frame for frame in frames if not frame.filename.startswith(core)), None)
    place = f" ({theirs.filename}, line {theirs.lineno})" if theirs else ""
    return f"{type(error).__name__}: {error}{place}"
