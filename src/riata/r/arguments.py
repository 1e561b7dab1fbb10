"""Checking the arguments of R's calls."""

from __future__ import annotations

import math
from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np

from riata.arrays import Floats, Indices
from riata.errors import InputError
from riata.support.checks import as_floats


def refuse(function: str, unsupported: Collection[str]) -> None:
    """Refuse, by name, the arguments that a call does not take."""
    if unsupported:
        names = " or ".join(map(repr, sorted(unsupported)))
        raise InputError(f"riata.r does not support {names} in {function}.")


def choice(name: str, value: Any, options: Collection[str]) -> str:
    """One of the options. As in R, an unambiguous start of one will do."""
    matches = [each for each in options if isinstance(value, str) and each.startswith(value)]
    if len(matches) != 1 and value not in matches:
        raise InputError(f"{name}={value!r} is not supported. Choose from: {', '.join(options)}.")
    return value if value in matches else matches[0]


def number(
    name: str, value: Any, low: float = 0.0, high: float = np.inf, *, ends: str = "[]"
) -> float:
    """A finite number in an interval, whose ``ends`` are open or closed."""
    if (
        isinstance(value, (float, int, Real))  # the last alone is slow
        and math.isfinite(given := float(value))
        and (low <= given if ends[0] == "[" else low < given)
        and (given <= high if ends[1] == "]" else given < high)
    ):
        return given
    interval = f"{ends[0]}{low:g}, {high:g}{ends[1] if high < np.inf else ')'}"
    raise InputError(f"{name} must be a number in {interval}, not {value!r}.")


def count(name: str, value: Any, low: int = 0, high: float = np.inf) -> int:
    """A whole number from low to high."""
    if number(name, value, low, high) % 1:
        raise InputError(f"{name} must be a whole number, not {value!r}.")
    return int(value)


def vector(name: str, values: Any) -> Floats:
    """One or more numbers."""
    given = np.array(as_floats(values, name), dtype=float, ndmin=1)
    if not 0 < given.size == max(given.shape) or np.isnan(given).any():
        raise InputError(f"{name} must be a number or a vector of numbers, none of them missing.")
    return given.ravel()


def numbers(name: str, values: Any, low: float = 0.0, high: float = np.inf, **ends: str) -> Floats:
    """One or more finite numbers in an interval."""
    given = vector(name, values)
    for extreme in (given.min(), given.max()):
        number(name, float(extreme), low, high, **ends)
    return given


def per_column(name: str, values: Any, p: int, *, recycle: bool = False) -> Floats:
    """A number for each column."""
    given = vector(name, values)
    if len(given) != p and not (recycle and len(given) == 1):
        raise InputError(f"{name} has {len(given)} values, but there are {p} columns.")
    return given.repeat(p) if len(given) < p else given


def positions(name: str, values: Any, length: int) -> Indices:
    """Positions from 0, or a mask, of so many things. There may be none."""
    if not np.size(values):
        return np.empty(0, np.intp)
    if np.asarray(values).dtype == bool:
        return np.flatnonzero(per_column(name, values, length))
    return np.array([count(name, each, 0, length - 1) for each in vector(name, values).tolist()])


def accuracy(**settings: Any) -> None:
    """Check R's tolerances and iteration limits, which a fit run to its optimum has no use for."""
    for name, value in settings.items():
        number(name, value, ends="(]")


def rule(name: str, value: Any, prefix: str) -> str:
    """Which of "min" and "1se" a name like "lambda.min" or "lambda_1se" asks for."""
    dotted = value.replace("_", ".") if isinstance(value, str) else value
    return choice(name, dotted, [f"{prefix}.min", f"{prefix}.1se"]).partition(".")[2]
