"""glmnet's plot of a path."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from riata.arrays import Floats
from riata.errors import InputError
from riata.model.path import Path
from riata.r import arguments as check
from riata.r import plots, reading


def plot_path(
    ax: Any,
    path: Path,
    explained: Floats,
    names: Any,
    *,
    xvar: str = "lambda",
    label: bool = False,
    sign_lambda: float = -1,
    type_coef: str = "coef",
    **graphical: Any,
) -> Any:
    """What ``GlmnetFit.plot`` draws."""
    axis = {
        "lambda": plots.lambda_axis(path.lambdas, sign=sign_lambda),
        "norm": (np.abs(path.values).reshape(len(explained), -1).sum(axis=1), "L1 norm"),
        "dev": (explained, "Fraction of the deviance explained"),
    }[check.choice("xvar", xvar, ["lambda", "norm", "dev"])]
    norms = check.choice("type_coef", type_coef, ["coef", "2norm"]) == "2norm"
    if path.values.ndim == 2:
        return plots.coefficients(ax, path, axis, graphical, label=label)
    if norms:
        path = replace(path, values=np.linalg.norm(path.values, axis=2))
        graphical = {"ylab": "Coefficient norms"} | graphical
        return plots.coefficients(ax, path, axis, graphical, label=label)
    axes = _panels(len(names)) if ax is None else np.ravel(ax)
    if len(axes) != len(names):
        raise InputError(f"ax must hold {len(names)} axes, or else type_coef must be '2norm'.")
    for panel, part, name in zip(axes, reading.by_output(path), names, strict=True):
        plots.coefficients(
            panel, part, axis, {"ylab": f"Coefficients: {name}"} | graphical, label=label
        )
    return axes


def _panels(count: int) -> np.ndarray:
    from matplotlib import pyplot

    _, axes = pyplot.subplots(count, figsize=(6.4, 2.8 * count), layout="constrained")
    return np.ravel(axes)
