"""Finding components by name."""

from __future__ import annotations

import pkgutil
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, partial
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any, NamedTuple

import pluggy

from riata import hooks
from riata.errors import InputError, PluginError, unknown
from riata.registry.named import Named

HOOKS = {
    "loss": "riata_losses",
    "penalty": "riata_penalties",
    "weighting": "riata_weightings",
    "selector": "riata_selectors",
    "method": "riata_methods",
    "inference": "riata_inferences",
}
SESSION = "riata.register"


class Entry(NamedTuple):
    """A component with its default parameters, and the plugin it came from."""

    component: Named
    plugin: str


class Registry:
    """The components of a set of plugins. A broken plugin costs only its own components."""

    def __init__(self) -> None:
        self.manager = _manager()
        self.claims: dict[str, dict[str, list[Entry]]] = {kind: defaultdict(list) for kind in HOOKS}
        self.versions: dict[str, str] = {}  # plugin -> "distribution version"
        self.failures: dict[str, str] = {}  # plugin -> what went wrong

    def load(self, name: str, importer: Callable[[], Any], version: str = "") -> None:
        """Add one plugin. If it is a package, each of its public modules is a plugin too."""
        try:
            plugin = importer()
            offered = _offers(plugin, name)
            self.manager.register(plugin, name)
        except (Exception, SystemExit) as error:
            self.failures[name] = f"{type(error).__name__}: {error}"
            warnings.warn(f"Plugin {name} failed to load. {self.failures[name]}", stacklevel=2)
            return
        self.versions[name] = version
        for component in offered:
            self.claims[component.kind][component.name].append(Entry(component, name))
        for module in pkgutil.iter_modules(getattr(plugin, "__path__", [])):
            if not module.name.startswith("_"):
                child = f"{plugin.__name__}.{module.name}"
                self.load(child, partial(import_module, child), version)

    def add(self, component: Named) -> None:
        """Add one component. Adding its name again, as rerunning a notebook does, replaces it."""
        claims = self.claims[component.kind][component.name]
        installed = [entry for entry in claims if entry.plugin != SESSION]
        if installed:
            raise _clash([*installed, Entry(component, SESSION)])
        claims[:] = [Entry(component, SESSION)]

    def entry(self, kind: str, name: str) -> Entry:
        """The one claim to a name."""
        claims = self.claims[kind].get(name)
        if not claims:
            raise self.missing(kind, name, self.claims[kind])
        if len(claims) > 1:
            raise _clash(claims)
        return claims[0]

    def missing(self, what: str, name: str, known: Iterable[str]) -> InputError:
        """The error for an unknown name, which a plugin that failed to load may have held."""
        broken = [f" Plugin {p} failed to load ({why})." for p, why in self.failures.items()]
        return InputError(f"{unknown(what, name, known)}{''.join(broken)}")


def _manager() -> pluggy.PluginManager:
    manager = pluggy.PluginManager("riata")
    manager.add_hookspecs(hooks)
    return manager


def _offers(plugin: object, name: str) -> list[Named]:
    """A plugin's components. It is tried alone, since pluggy may keep traces of one that fails."""
    manager = _manager()
    manager.register(plugin, name)
    manager.check_pending()
    return [
        _checked(component, kind)
        for kind, hook in HOOKS.items()
        for components in getattr(manager.hook, hook)()
        for component in components
    ]


def _checked(component: Any, kind: str | None = None) -> Named:
    if isinstance(component, type) and issubclass(component, Named):
        component = component()
    if not isinstance(component, Named) or component.kind != (kind or component.kind):
        raise PluginError(f"{component!r} is not a riata {kind or 'component'}.")
    if not component.name:
        raise PluginError(f"{type(component).__name__} needs a name to be registered.")
    return component


def _clash(claims: list[Entry]) -> PluginError:
    first = claims[0].component
    plugins = " and ".join(entry.plugin for entry in claims)
    return PluginError(
        f"The {first.kind} {first.name!r} is claimed by {plugins}. Rename or uninstall one."
    )


@cache
def installed() -> Registry:
    """The registry of this process: every entry point in the group ``riata``."""
    registry = Registry()
    for point in entry_points(group="riata"):
        version = f"{point.dist.name} {point.dist.version}" if point.dist else ""
        registry.load(point.value, point.load, version)
    return registry


def register(component: Any) -> Any:
    """Make a component, or a component class, available by name in this process.

    Registering a name again replaces it, as rerunning a notebook's cell needs.

    Returns:
        Its argument, so that it can decorate a class.

    Raises:
        PluginError: If it is no component, has no name, or an installed plugin has the name.

    Examples:
        >>> riata.register(riata.method("lasso", name="my_lasso", selector="bic")).name
        'my_lasso'
    """
    installed().add(_checked(component))
    return component


def names(kind: str) -> list[str]:
    """The registered names of a kind: loss, penalty, weighting, selector, method or inference.

    Returns:
        The names, in alphabetical order.

    Raises:
        InputError: If there is no such kind.

    Examples:
        >>> "huber" in names("loss")
        True
    """
    if kind not in HOOKS:
        raise unknown("kind", kind, HOOKS)
    return sorted(installed().claims[kind])


def resolve(kind: str, which: str | Named, /, **parameters: Any) -> Any:
    """The component with this name, or the one given, with some parameters changed."""
    component = installed().entry(kind, which).component if isinstance(which, str) else which
    if not isinstance(component, Named) or component.kind != kind:
        raise InputError(f"{kind} must be a name or a riata {kind}, not {which!r}.")
    return component.replace(**parameters) if parameters else component
