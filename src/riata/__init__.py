"""Robust sparse regression and variable selection.

Names load on first use, so that importing riata costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_HOMES = {
    "api": ["fit", "fit_formula", "path"],
    "comparison": ["compare"],
    "components": ["Component", "Loss", "Penalty", "Selector", "Weighting"],
    "composition": ["Context", "Method"],
    "compiling": ["jit"],
    "engine.data": ["Data"],
    "engine.design": ["Design"],
    "engine.paths": ["Path"],
    "engine.problem": ["Problem"],
    "engine.solver": ["Solver"],
    "errors": ["ConvergenceError", "InputError", "PluginError", "RiataError"],
    "estimate": ["Curve", "Estimate"],
    "hooks": ["hookimpl"],
    "intake": ["as_data"],
    "kernels": ["joint_loss_kernel", "joint_penalty_kernel", "loss_kernel", "penalty_kernel"],
    "registry": ["loss", "method", "names", "penalty", "register", "selector", "weighting"],
    "result": ["Fit"],
    "search": ["searched_path"],
    "storage": ["load"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
_SUBMODULES = ("arrays", "errors", "hooks", "kit", "r", "sklearn", "stats", "study", "tables")


def __dir__() -> list[str]:
    return sorted([*_HOME_OF, *_SUBMODULES])


def _load(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"riata.{name}")
    if name not in _HOME_OF:
        raise AttributeError(f"module 'riata' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"riata.{_HOME_OF[name]}"), name)
    return globals()[name]


if TYPE_CHECKING:
    from riata._public import *  # noqa: F403
else:
    __getattr__ = _load
