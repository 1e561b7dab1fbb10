"""Reading a fitted path at the λs that a user asks for."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from riata.arrays import Floats
from riata.model.path import Path
from riata.r import arguments as check
from riata.r.grids import interpolate
from riata.r.inputs import in_model

#: λs that differ by less than this share are the same to someone who copies a printed one.
PRINTED = 1e-3


def read_at(path: Path, asked: Any, name: str, factors: Floats, remedy: str) -> Path:
    """The models at some λs, interpolated as in R.

    Beyond the path R gives the model at its end. So does this, but it warns, unless that model has
    no penalised variable and so is right for any larger λ.
    """
    lambdas, first = check.numbers(name, asked), path.lambdas.argmax()
    low, high = path.lambdas.min(), path.lambdas[first]
    null = not path.values[first, factors[path.support] > 0].any()
    beyond = (lambdas < low * (1 - PRINTED)) | ((lambdas > high * (1 + PRINTED)) & (not null))
    if beyond.any():
        warnings.warn(
            f"{name}={lambdas[beyond][0]:g} is beyond the path, which runs from {high:g} down to "
            f"{low:g}. As in R, the model at its end is used instead. {remedy}",
            stacklevel=4,
        )
    return interpolate(path, lambdas)


def per_lambda(values: Any, asked: Any) -> Any:
    """Drop the last axis, that of λ, if a single number was asked for."""
    return np.take(values, 0, axis=-1) if _single(asked) else values


def by_output(path: Path) -> list[Path]:
    """A path for each class or response."""
    pairs = zip(path.intercept.T, np.moveaxis(path.values, 2, 0), strict=True)
    return [replace(path, intercept=intercept, values=values) for intercept, values in pairs]


def coefficients(path: Path, asked: Any, intercept: bool = True) -> Floats:
    """The intercepts over the coefficients. Several outputs make a first axis."""
    table = np.concatenate([path.intercept.T[None], path.coef]) if intercept else path.coef
    return per_lambda(table.swapaxes(0, -2), asked)


def nonzero(path: Path, asked: Any) -> Any:
    """The positions of each model's variables."""
    positions = [path.support[active] for active in in_model(path)]
    return positions[0] if _single(asked) else positions


def _single(asked: Any) -> bool:
    return asked is not None and np.ndim(asked) == 0
