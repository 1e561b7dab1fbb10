"""Pictures of a fit. Each function draws on the axes given, or on new ones."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path as FilePath
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from riata import stats
from riata.drawing.axes import (
    ACCENT,
    FAINT,
    INK,
    MOST_LABELS,
    PANEL_INCHES,
    axes_or_new,
    label_points,
    pyplot_figure,
)
from riata.drawing.paths import plot_curve, plot_path
from riata.errors import InputError
from riata.results.inference_plot import plot_inference
from riata.results.outliers import cutoff, leverage, scale_and_outliers
from riata.results.panels import plot_calibration, plot_signals, plot_survival
from riata.support.files import FileName, atomic_path

if TYPE_CHECKING:
    from riata.results.fit import Fit


def plot_residuals(fit: Fit, ax: Any = None) -> Any:
    """Residuals against leverage in the selected columns, with the worst outliers named."""
    ax = axes_or_new(ax)
    estimate, rows, residuals = fit.estimate, fit.training.rows, fit.training.residuals
    data = estimate.problem.data
    scale, outlying = scale_and_outliers(estimate, residuals)
    distance, height = leverage(estimate), residuals / (scale or 1.0)
    label = "residual / scale" if scale else "martingale residual" if fit.hazard else "residual"
    if height.ndim > 1:
        height, label = np.linalg.norm(height, axis=1), "residuals' norm"
    usual = (data.weights > 0) & ~outlying
    dots: dict[str, Any] = {"s": 16, "linewidths": 0, "rasterized": len(height) > 5000}
    ax.scatter(distance[usual], height[usual], color=INK, alpha=0.6, **dots)
    ax.scatter(distance[outlying], height[outlying], color=ACCENT, **dots)
    ax.axhline(0, color="black", linewidth=0.6)
    if scale and estimate.outliers is None:
        limit = cutoff(stats.effective_rows(data.weights))
        for side in (-limit, limit):
            ax.axhline(stats.median(height, data.weights) + side, color=FAINT, linestyle="--")
    ax.margins(x=0.1)
    worst = sorted(np.flatnonzero(outlying).tolist(), key=lambda i: -abs(height[i]))[:MOST_LABELS]
    names = [i if rows is None else rows[i] for i in worst]
    label_points(ax, names, distance[worst], height[worst])
    ax.set(
        xlabel="leverage (distance in the selected columns)",
        ylabel=label,
        title="Residuals and leverage",
    )
    return ax


def plot_fit(fit: Fit, kind: str | None = None, ax: Any = None) -> Any:
    """The axes of one plot of a fit or, with no ``kind``, a figure of all that it has."""
    panels = _panels(fit)
    if kind is None and ax is None:
        return _draw_all(fit, pyplot_figure())
    if kind == "inference":
        return plot_inference(fit, fit.infer(), fit.stability(), ax)
    if kind not in panels:
        raise InputError(f"This fit has no {kind!r} plot. It has: {', '.join(panels)}.")
    return panels[kind](ax=axes_or_new(ax))


def check_image_format(file: FileName) -> None:
    """Refuse a file name that matplotlib has no format for."""
    if FilePath(file).suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(f"Cannot write {file}: end its name in .png, .svg or .pdf.")


def save_plot(fit: Fit, file: FileName, **more: Callable[..., Any]) -> None:
    """Write the figure of a fit atomically, with no display."""
    check_image_format(file)
    with atomic_path(file) as temporary:
        _draw_all(fit, Figure(layout="constrained"), **more).savefig(temporary, dpi=120)


def _panels(fit: Fit) -> dict[str, Callable[..., Any]]:
    estimate = fit.estimate
    panels: dict[str, Callable[..., Any]] = {}
    if estimate.path is not None and len(estimate.path.lambdas) > 1:
        chosen, scales = estimate.tuning.get("lambda"), estimate.problem.design.scale
        panels["path"] = partial(plot_path, estimate.path, chosen=chosen, scales=scales)
    if estimate.curve is not None:
        panels["curve"] = partial(plot_curve, estimate.curve)
    if hasattr(estimate.details, "plot"):
        panels["details"] = estimate.details.plot
    if any(len(signal) > 1 for signal in fit.signals):
        panels["signals"] = partial(plot_signals, fit)
    if fit.classes:
        panels["calibration"] = partial(plot_calibration, fit)
    if fit.hazard:
        panels["survival"] = partial(plot_survival, fit)
    return panels | {"residuals": partial(plot_residuals, fit)}


def _draw_all(fit: Fit, figure: Figure, **more: Callable[..., Any]) -> Figure:
    panels = _panels(fit) | more
    figure.set_size_inches(PANEL_INCHES[0] * len(panels), PANEL_INCHES[1])
    for position, draw in enumerate(panels.values(), start=1):
        draw(ax=figure.add_subplot(1, len(panels), position))
    return figure
