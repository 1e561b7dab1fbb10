"""Colours, axes and labels that all plots share."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from riata.arrays import Floats

MOST_LABELS = 10
PANEL_INCHES = (5.2, 4.0)
INK, FAINT, ACCENT = "#1f5f8b", "#b5b5b5", "#c8372d"
#: Users' names are drawn as they are: "$" starts no mathematics.
LABEL: dict[str, Any] = {"parse_math": False, "usetex": False, "fontsize": 8, "va": "center"}


def pyplot_figure() -> Figure:
    from matplotlib import pyplot  # chooses a display, which saving a file does not need

    return pyplot.figure(figsize=PANEL_INCHES, layout="constrained")


def axes_or_new(ax: Any) -> Any:
    return pyplot_figure().add_subplot() if ax is None else ax


def lambda_axis(ax: Any, lambdas: Floats, chosen: float | None) -> None:
    """λ falls to the right, so that models grow as one reads."""
    if lambdas.min() > 0:
        ax.set_xscale("log")
    elif lambdas.max() > 0:
        ax.set_xscale("symlog", linthresh=lambdas[lambdas > 0].min())
    if chosen is not None:
        ax.axvline(chosen, color=ACCENT, linestyle="--", linewidth=0.9)
    ax.margins(x=0.01)
    ax.xaxis.set_inverted(True)
    ax.set_xlabel("λ")


def _spread(ax: Any, heights: Floats) -> Floats:
    """Heights as shares of the axes, moved just enough that their labels do not overlap."""
    bottom, top = ax.get_ylim()
    order = np.argsort(heights)
    gaps = 0.045 * np.arange(len(heights))
    wanted = (heights[order] - bottom) / (top - bottom) - gaps
    raised, lowered = np.maximum.accumulate(wanted), np.minimum.accumulate(wanted[::-1])[::-1]
    shares = np.clip((raised + lowered) / 2, 0.03, 0.97 - gaps.max(initial=0)) + gaps
    return shares[np.argsort(order)]


def _shortened(name: Any) -> str:
    text = str(name)
    return text if len(text) <= 28 else f"{text[:13]}…{text[-14:]}"


def label_margin(ax: Any, names: list[Any], heights: Floats, colors: list[Any]) -> None:
    for name, share, color in zip(names, _spread(ax, heights), colors, strict=True):
        ax.text(1.02, share, _shortened(name), transform=ax.transAxes, color=color, **LABEL)


def label_points(ax: Any, names: list[Any], xs: Floats, heights: Floats) -> None:
    """Name each point on the side that has room, with a line to it."""
    left, right = ax.get_xlim()
    line = {"arrowstyle": "-", "color": FAINT, "linewidth": 0.5, "shrinkA": 0}
    for name, x, height, share in zip(names, xs, heights, _spread(ax, heights), strict=True):
        across = (x - left) / (right - left)
        step, align = (0.04, "left") if across < 0.6 else (-0.04, "right")
        ax.annotate(
            _shortened(name),
            (x, height),
            (across + step, share),
            textcoords="axes fraction",
            ha=align,
            arrowprops=line,
            **LABEL,
        )
