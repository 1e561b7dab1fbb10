"""The picture of intervals and selection frequencies."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from riata.drawing.axes import ACCENT, FAINT, INK, _shortened, axes_or_new

if TYPE_CHECKING:
    from riata.results.fit import Fit

MOST_ROWS = 20


def plot_inference(
    fit: Fit, table: pd.DataFrame, frequency: pd.Series | None, ax: Any = None
) -> Any:
    """The intervals with the least p-values, per standard deviation, beside their frequencies."""
    ax, data = axes_or_new(ax), fit.training.data
    table = table.sort_values("p_value", kind="stable").head(MOST_ROWS)
    at = fit.coef.index.get_indexer(table.index)
    aside = fit.estimate.outliers
    deviations = data.design("classical").deviations(
        data.weights if aside is None else data.weights * ~aside
    )
    bounds = table[["estimate", "lower", "upper"]].to_numpy().T
    estimate, lower, upper = bounds * np.where(np.isfinite(bounds), deviations[at], 1.0)
    rows, bounded = np.arange(len(table)), np.isfinite(upper - lower)
    colors = np.where((lower > 0) | (upper < 0), INK, FAINT)
    ax.axvline(0, color="black", linewidth=0.6)
    ax.hlines(rows[bounded], lower[bounded], upper[bounded], colors[bounded].tolist())
    ax.scatter(estimate[bounded], rows[bounded], c=colors[bounded].tolist(), s=16, zorder=3)
    for row in rows[~bounded]:
        ax.axhline(row, color=FAINT, linestyle=":")
    ax.set_yticks(rows, list(map(_shortened, table.index)), parse_math=False, fontsize=8)
    limits = (max(len(rows), 1) - 0.5, -0.5)
    ax.set(ylim=limits, xlabel="effect per SD", title="Intervals")
    if frequency is not None:
        bars = ax.inset_axes([1.03, 0, 0.22, 1])
        bars.barh(rows, frequency.to_numpy()[at], height=0.5, color=ACCENT)
        bars.set(xlim=(0, 1), xticks=[0, 1], ylim=limits, yticks=[], xlabel="selected")
    return ax
