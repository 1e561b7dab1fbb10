"""glmnet.control: the settings that end a path early."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from riata.r import arguments as check

#: Settings that shape a path.
SHAPING: dict[str, Any] = {
    "thresh": None,
    "fdev": 1e-5,
    "devmax": 0.999,
    "mnlam": 5,
    "eps": 1e-6,
    "dfmax": None,
    "pmax": None,
}
#: R's iteration limits, guards and progress bar. They are checked and kept, and change nothing.
INERT: dict[str, Any] = {
    "maxit": 100_000,
    "epsnr": 1e-6,
    "mxitnr": 25,
    "prec": 1e-10,
    "mxit": 100,
    "big": 9.9e35,
    "pmin": 1e-9,
    "exmx": 250,
    "itrace": 0,
    "trace_it": 0,
}
#: What ``glmnet_control`` has changed.
session: dict[str, Any] = {}


def glmnet_control(*, factory: bool = False, **settings: Any) -> dict[str, Any]:
    """R's ``glmnet.control``: change settings for all later glmnet and msaenet calls.

    fdev, devmax, mnlam, dfmax and pmax end a path early, and eps is the least
    ``lambda_min_ratio``. thresh loosens each solve, which is exact while it is None. R's other
    settings change nothing here. ``factory=True`` restores the defaults. Returns all settings, and
    raises ``InputError`` for an unknown or bad one.

    >>> glmnet_control(fdev=0)["fdev"], glmnet_control(factory=True)["fdev"]
    (0.0, 1e-05)
    """
    changed = _checked(settings)
    if factory:
        session.clear()
    session.update(changed)
    return settings_of({})


def settings_of(control: Mapping[str, Any]) -> dict[str, Any]:
    """Every setting of a call. Its own come before those of the session."""
    return SHAPING | INERT | session | _checked(control)


def _checked(settings: Mapping[str, Any]) -> dict[str, Any]:
    given = {str(name).replace(".", "_"): value for name, value in settings.items()}
    check.refuse("control", given.keys() - SHAPING.keys() - INERT.keys())
    for name, value in given.items():
        if value is None and name in ("dfmax", "pmax", "thresh"):
            continue
        if name in ("dfmax", "pmax"):
            given[name] = check.count(name, value)
        elif name == "mnlam":
            given[name] = check.count(name, value, 1)
        elif name in ("thresh", "maxit"):
            given[name] = check.number(name, value, ends="(]")
        else:
            given[name] = check.number(name, value)
    return given
