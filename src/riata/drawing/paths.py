"""Plots along λ. Each draws on the axes given, or on new ones."""

from typing import Any

import numpy as np

from riata.arrays import Floats
from riata.drawing.axes import (
    ACCENT,
    FAINT,
    INK,
    MOST_LABELS,
    axes_or_new,
    label_margin,
    lambda_axis,
)


def plot_path(
    path: Any, ax: Any = None, chosen: float | None = None, scales: Floats | None = None
) -> Any:
    """Each coefficient against λ, with the first to enter named and the ``chosen`` λ marked.

    With the columns' ``scales``, it draws standardised coefficients, whose sizes compare. A
    column with several outputs is drawn as the norm of its coefficients.
    """
    ax = axes_or_new(ax)
    order = np.argsort(-path.lambdas)
    lambdas, values = path.lambdas[order], path.values[order]
    label = "coefficient"
    if values.ndim > 2:
        values, label = np.linalg.norm(values, axis=2), "coefficients' norm"
    if scales is not None:
        values = values * scales[path.support]
    used = np.flatnonzero(values.any(axis=0))
    by_entry = used[np.argsort((values[:, used] != 0).argmax(axis=0), kind="stable")]
    named, others = by_entry[:MOST_LABELS], by_entry[MOST_LABELS:]
    marker = "o" if len(lambdas) == 1 else None
    if len(others):
        ax.plot(lambdas, values[:, others], color=FAINT, linewidth=0.6, marker=marker)
    lines = [ax.plot(lambdas, values[:, k], marker=marker)[0] for k in named]
    names = [j if path.columns is None else path.columns[j] for j in path.support[named]]
    ax.axhline(0, color="black", linewidth=0.6)
    lambda_axis(ax, lambdas, chosen)
    label_margin(ax, names, values[-1, named], [line.get_color() for line in lines])
    ax.set_ylabel(label if scales is None else f"standardised {label}")
    ax.set_title("Coefficient path")
    return ax


def plot_curve(curve: Any, ax: Any = None) -> Any:
    """The tuning criterion against λ, within one standard error, and the point chosen."""
    ax = axes_or_new(ax)
    score = np.where(np.isfinite(curve.score), curve.score, np.nan)
    if curve.error is not None:
        band = score - curve.error, score + curve.error
        ax.fill_between(curve.lambdas, *band, color=INK, alpha=0.15, lw=0, label="± standard error")
    ax.plot(curve.lambdas, score, color=INK)
    ax.plot(curve.lambdas[curve.chosen], score[curve.chosen], "o", color=ACCENT, label="chosen")
    lambda_axis(ax, curve.lambdas, curve.lambdas[curve.chosen])
    ax.set_ylabel(curve.criterion, parse_math=False)
    ax.set_title("Tuning curve")
    ax.legend(frameon=False)
    return ax
