"""Robust sparse regression and variable selection.

Names load on first use, so that importing riata costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from riata.support.lazy import lazy_names
from riata.support.version import __version__ as __version__

_HOMES = {
    "api": ["fit", "fit_formula", "path"],
    "compiled.jit": ["jit"],
    "compiled.kernels": [
        "joint_loss_kernel",
        "joint_penalty_kernel",
        "loss_kernel",
        "penalty_kernel",
        "proximal_loss_kernel",
        "proximal_penalty_kernel",
    ],
    "engine.design.design": ["Design"],
    "errors": ["ConvergenceError", "InputError", "PluginError", "RiataError"],
    "hooks": ["hookimpl"],
    "model.data": ["Data"],
    "model.estimate": ["Curve", "Estimate", "HeldOut"],
    "model.inference": ["Inference", "Intervals", "Question"],
    "model.lookup": ["inference", "loss", "method", "penalty", "selector", "weighting"],
    "model.method": ["Context", "Method"],
    "model.path": ["Path"],
    "model.problem": ["Problem"],
    "model.protocols": ["Component", "Loss", "Penalty", "Selector", "Weighting"],
    "model.solving.search": ["searched_path"],
    "model.solving.solver": ["Solver"],
    "registry.discovery": ["names", "register"],
    "results.fit": ["Fit"],
    "results.storage": ["load"],
    "study.comparison": ["compare"],
    "tables.intake": ["as_data"],
    "tables.survival": ["survival"],
}
_SUBMODULES = (
    "arrays",
    "errors",
    "hooks",
    "kit",
    "r",
    "sklearn",
    "stats",
    "study",
    "tables",
    "tuning",
)


_load_name = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return sorted([*(name for names in _HOMES.values() for name in names), *_SUBMODULES])


def _load(name: str) -> Any:
    return import_module(f"riata.{name}") if name in _SUBMODULES else _load_name(name)


if TYPE_CHECKING:
    from riata._public import *  # noqa: F403
else:
    __getattr__ = _load
