"""The report's figures. They use no pyplot, and draw every name as plain text."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.lines import Line2D
from matplotlib.ticker import LogFormatter

WIDTH = 10.0  # inches
COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#332288", "#882255", "#999933", "#000000", "#888888"),
)
MARKERS = "osD^vPX<>*"
#: This font has a box for every character, so that matplotlib can measure names in any script.
FALLBACK_FONTS = {"Last Resort High-Efficiency"} & set(get_font_names())
STYLE: dict[Any, Any] = {
    "font.family": ["sans-serif", *FALLBACK_FONTS],
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e6e6e6",
    "axes.axisbelow": True,
}


@contextmanager
def _figure(height: float) -> Iterator[Figure]:
    with matplotlib.rc_context(STYLE):
        yield Figure(figsize=(WIDTH, height), layout="constrained")


def save(figure: Figure, file: Any, kind: str) -> None:
    """Write a figure as "svg" or "pdf", with its text as text and the same bytes each time."""
    settings: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "riata", "pdf.fonttype": 42}
    with matplotlib.rc_context(settings):
        figure.savefig(
            file, format=kind, metadata={"Date" if kind == "svg" else "CreationDate": None}
        )


def _look(position: int) -> dict[str, Any]:
    return {"color": COLOURS[position % len(COLOURS)], "marker": MARKERS[position % len(MARKERS)]}


def _grid(count: int) -> tuple[int, int]:
    columns = 2 if count == 4 else min(count, 3)
    return math.ceil(count / columns), columns


def _panels(figure: Figure, titles: Sequence[str], **sharing: Any) -> list[Any]:
    rows, columns = _grid(len(titles))
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for spare in axes[len(titles) :]:
        spare.remove()
    lines = [_wrapped(title, 100 // columns) for title in titles]
    for ax, title in zip(axes, lines, strict=False):
        ax.set_title("\n".join(title))
    figure.set_figheight(figure.get_figheight() + 0.15 * rows * (max(map(len, lines)) - 1))
    return axes[: len(titles)]


def _wrapped(title: str, width: int) -> list[str]:
    """Lines that keep each ``key = value`` together."""
    lines = textwrap.wrap(title.replace(" = ", "\0=\0"), width)
    return [line.replace("\0", " ") for line in lines]


def _short(names: Iterable[Any]) -> list[str]:
    printable = ("".join(c if c.isprintable() else " " for c in str(name)) for name in names)
    return [name if len(name) <= 44 else f"{name[:24]}…{name[-19:]}" for name in printable]


def _name_rows(ax: Any, names: Sequence[Any]) -> None:
    ax.set_yticks(range(len(names)), _short(names), parse_math=False)
    ax.set_ylim(len(names) - 0.5, -0.5)


def _log_if_wide(ax: Any, which: str, values: Any) -> None:
    """One method that breaks down should not flatten the differences between the others."""
    if len(values) and 0 < 20 * np.min(values) < np.max(values):
        ax.set(**{f"{which}scale": "log"})
        axis = getattr(ax, f"{which}axis")
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(LogFormatter(labelOnlyBase=True))


def trends(table: pd.DataFrame, methods: Sequence[str], x: str, title: str, log: bool) -> Figure:
    """A panel for each ``setting``, with each ``method``'s ``value`` ± 2 ``error`` along x."""
    panels = table.groupby("setting", sort=False)
    legend_columns = 3 if max(map(len, methods)) > 22 else 5
    legend_height = 0.22 * math.ceil(len(methods) / legend_columns)
    with _figure(0.7 + 2.1 * _grid(panels.ngroups)[0] + legend_height) as figure:
        axes = _panels(figure, [str(name) for name, _ in panels], sharey=True)
        levels = sorted(table[x].unique())
        for ax, (_, panel) in zip(axes, panels, strict=True):
            for method, line in panel.sort_values(x).groupby("method"):
                position = methods.index(method)
                dodge = 0.25 * (position - (len(methods) - 1) / 2) / len(methods)
                at = np.searchsorted(levels, line[x]) + dodge
                lines = {"linewidth": 1.2, "elinewidth": 0.7, "markersize": 4}
                ax.errorbar(at, line["value"], 2 * line["error"], **lines, **_look(position))
            ax.set_xticks(range(len(levels)), map(str, levels))
            ax.grid(axis="y")
        for ax in axes[-_grid(len(axes))[1] :]:
            ax.set_xlabel(x)
        if log:
            _log_if_wide(axes[0], "y", table["value"].dropna())
        figure.supylabel(title, fontsize=10)
        keys = [Line2D([], [], markersize=4, **_look(k)) for k in range(len(methods))]
        place: dict[str, Any] = {
            "loc": "outside lower center",
            "ncols": legend_columns,
            "frameon": False,
        }
        figure.legend(keys, _short(methods), **place)
    return figure


def boxes(
    panels: Mapping[str, Mapping[str, Any]], methods: Sequence[str], title: str | None, log: bool
) -> Figure:
    """In each panel, a box of each method's values and a diamond at their mean.

    Panels share their axis if they show one quantity, which is then the title.
    """
    with _figure(0.3 + (0.8 + 0.22 * len(methods)) * _grid(len(panels))[0]) as figure:
        axes = _panels(figure, list(panels), sharex=title is not None, sharey=True)
        drawn = []
        for ax, panel in zip(axes, panels.values(), strict=True):
            drawn.append(np.concatenate([[], *panel.values()]))
            for method, values in panel.items():
                _box(ax, values, methods.index(method))
            ax.grid(axis="x")
            ax.tick_params(labelbottom=True)
        if log:
            for ax, values in zip(axes, drawn, strict=True):
                _log_if_wide(ax, "x", np.concatenate(drawn) if title else values)
        if title and not np.concatenate(drawn).any():
            axes[0].set_xlim(-0.05, 1)
        _name_rows(axes[0], methods)
        if title:
            figure.supxlabel(title, fontsize=10)
    return figure


def _box(ax: Any, values: Any, position: int) -> None:
    """Drawn by hand: ``boxplot`` makes eight artists for each box, and a report has thousands."""
    low, first, median, third, high = np.quantile(values, [0.05, 0.25, 0.5, 0.75, 0.95])
    colour, top, bottom = _look(position)["color"], position - 0.3, position + 0.3
    ax.fill([first, third, third, first], [top, top, bottom, bottom], color=colour, alpha=0.45)
    strokes = [low, high, np.nan, median, median], [position, position, np.nan, top, bottom]
    ax.plot(*strokes, color=colour, linewidth=1.3)
    ax.plot(np.mean(values), position, "D", color="black", markerfacecolor="white", markersize=3.5)


def rankings(tables: Mapping[str, pd.DataFrame], methods: Sequence[str]) -> Figure:
    """Mean ranks ± 2 standard errors, in the order of the first table."""
    order = list(next(iter(tables.values())).index)
    with _figure(0.4 + (0.7 + 0.24 * len(order)) * _grid(len(tables))[0]) as figure:
        axes = _panels(figure, list(tables), sharex=True, sharey=True)
        for ax, table in zip(axes, tables.values(), strict=True):
            for row, method in enumerate(order):
                rank, error = table[["mean_rank", "se"]].reindex([method]).iloc[0]
                ax.errorbar(rank, row, xerr=2 * error, capsize=3, **_look(methods.index(method)))
            ax.grid()
            ax.tick_params(labelbottom=True)
        _name_rows(axes[0], order)
        axes[0].set_xlim(0.8, len(order) + 0.2)
        figure.supxlabel("Mean rank (1 is best)", fontsize=10)
    return figure


def intervals(table: pd.DataFrame, methods: Sequence[str], title: str) -> Figure:
    """Each method's ``difference`` from the best, from ``lower`` to ``upper``."""
    with _figure(0.8 + 0.26 * len(table)) as figure:
        ax = figure.subplots()
        ax.axvline(0, color="black", linewidth=0.8)
        for row, (method, gap) in enumerate(table.iterrows()):
            margin = gap["upper"] - gap["difference"]
            shown: dict[str, Any] = {
                "xerr": margin if math.isfinite(margin) else None,
                "capsize": 3,
            }
            ax.errorbar(gap["difference"], row, **shown, **_look(methods.index(method)))
        _name_rows(ax, list(table.index))
        ax.grid(axis="x")
        ax.set_xlabel(title)
    return figure


def heat_map(table: pd.DataFrame, title: str, signed: bool = False) -> Figure:
    """A table of values from 0 to 1 or, if signed, from −1 to 1."""
    rows, columns = table.shape
    names = _short(table.columns)
    with _figure(0.7 + 0.24 * rows + 0.04 * max(map(len, names))) as figure:
        ax = figure.subplots()
        values = table.to_numpy(dtype=float)
        colours: dict[str, Any] = {
            "cmap": "RdBu_r" if signed else "Blues",
            "vmin": -int(signed),
            "vmax": 1,
        }
        mesh = ax.pcolormesh(
            np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5, values, **colours
        )
        for (row, column), value in np.ndenumerate(values):
            if np.isfinite(value):
                ink = "white" if abs(value) > 0.6 else "black"
                text = f"{value:z.2f}"
                ax.text(column, row, text, ha="center", va="center", color=ink, in_layout=False)
        slant: dict[str, Any] = {"rotation": 30, "ha": "left", "rotation_mode": "anchor"}
        ax.xaxis.tick_top()
        ax.set_xticks(range(columns), names, parse_math=False, **slant)
        _name_rows(ax, list(table.index))
        ax.spines[:].set_visible(False)
        ax.tick_params(length=0)
        figure.colorbar(mesh, label=title, aspect=max(rows, 8), fraction=0.04)
    return figure
