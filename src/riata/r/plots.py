"""Plots with the arguments of R's. Each draws on the axes given, or on new ones."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from riata.arrays import Floats, Indices, Mask
from riata.drawing.axes import ACCENT, FAINT, INK, LABEL, axes_or_new, label_margin
from riata.r import arguments as check

if TYPE_CHECKING:
    from riata.model.path import Path

#: A horizontal axis: its values and its label.
Axis = tuple[Floats, str]
#: The most curves that get a label. More could not be read.
MOST_LABELS = 20
#: R's graphical parameters that concern only its own devices. They are taken, and do nothing.
DEVICE_ONLY = frozenset({"bty", "cex", "cex_axis", "cex_lab", "cex_main", "las", "lty", "pch"})


def lambda_axis(lambdas: Floats, log: bool = True, sign: Any = 1) -> Axis:
    """λ, log λ or −log λ. The logarithm leaves out a λ of 0."""
    if not log:
        return lambdas, "λ"
    logs = np.log(np.where(lambdas > 0, lambdas, np.nan))
    return (-logs, "−log λ") if check.number("sign_lambda", sign, -1, 1) < 0 else (logs, "log λ")


def norm_axis(path: Path) -> Axis:
    """The sum of the absolute coefficients."""
    return np.abs(path.values).sum(axis=1), "L1 norm"


def coefficients(
    ax: Any,
    path: Path,
    axis: Axis,
    graphical: Mapping[str, Any],
    *,
    label: bool = False,
    counts: bool = True,
    opacity: float = 1.0,
) -> Any:
    """Each coefficient along a path, under the number of variables."""
    ax, (x, title) = axes_or_new(ax), axis
    used = np.flatnonzero(path.values.any(axis=0))
    opacity = check.number("alpha", opacity, 0, 1)
    lines = ax.plot(x, path.values[:, used], alpha=opacity, marker="o" if len(x) == 1 else None)
    ax.axhline(0, color="black", linewidth=0.6)
    ax.set(xlabel=title, ylabel="Coefficients")
    if counts:
        _counts_above(ax, x, path.sizes)
    styled(ax, lines, graphical)
    if label:
        ends = path.values[-1, used]
        named = np.argsort(-np.abs(ends))[:MOST_LABELS]
        names = [j if path.columns is None else path.columns[j] for j in path.support[used[named]]]
        label_margin(ax, names, ends[named], [lines[k].get_color() for k in named])
    return ax


def curve(
    ax: Any,
    axis: Axis,
    name: str,
    score: Floats,
    band: tuple[Floats, Floats] | None,
    graphical: Mapping[str, Any],
    *,
    marked: Any = (),
    sizes: Indices | None = None,
) -> Any:
    """A held-out score within its band, with lines at the marked positions.

    A score with several rows gives a curve for each.
    """
    ax, (x, title) = axes_or_new(ax), axis
    lines = ax.plot(x, score.T, marker=".", color=INK if score.ndim == 1 else None)
    if band is not None:
        for line, low, high in zip(lines, *map(np.atleast_2d, band), strict=True):
            ax.fill_between(x, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    for position in marked:
        ax.axvline(x[position], color=ACCENT, linestyle="--", linewidth=0.9)
    ax.set(xlabel=title, ylabel=name)
    if sizes is not None:
        _counts_above(ax, x, sizes)
    return styled(ax, lines, graphical)


def stages(
    ax: Any,
    coefs: Floats,
    kept: Mask,
    marked: list[int],
    names: Mapping[int, Any],
    graphical: Mapping[str, Any],
) -> Any:
    """Each coefficient, a column of ``coefs``, against the stage. Those not kept are faint."""
    ax = axes_or_new(ax)
    ax.plot(coefs[:, coefs.any(axis=0) & ~kept], marker=".", color=FAINT)
    lines = ax.plot(coefs[:, kept], marker=".")
    for position in marked:
        ax.axvline(position, color=ACCENT, linestyle="--", linewidth=0.9)
    ax.set(xlabel="Stage", ylabel="Coefficient", xticks=range(len(coefs)))
    styled(ax, lines, graphical)
    if names:
        label_margin(ax, list(names.values()), coefs[-1, list(names)], [INK] * len(names))
    return ax


def dots(
    ax: Any, coef: Floats, names: Mapping[int, Any], rotation: float, graphical: Mapping[str, Any]
) -> Any:
    """The non-zero coefficients, from the largest to the smallest."""
    ax, kept = axes_or_new(ax), np.flatnonzero(coef)
    kept = kept[np.argsort(-coef[kept])]
    ax.vlines(range(len(kept)), 0, coef[kept], color=FAINT)
    lines = ax.plot(coef[kept], "o", color=INK)
    ax.set(xlabel="Selected variables", ylabel="Coefficient", xticks=[])
    if names:
        text = LABEL | {"va": "top", "rotation": rotation}
        ax.set_xticks(range(len(kept)), [str(names[j]) for j in kept.tolist()], **text)
    return styled(ax, lines, graphical)


def styled(ax: Any, lines: list[Any], graphical: Mapping[str, Any]) -> Any:
    """Apply R's main, xlab, ylab, xlim, ylim, col and lwd. Titles are drawn as plain text."""
    titles = {"main": ax.set_title, "xlab": ax.set_xlabel, "ylab": ax.set_ylabel}
    known = {*titles, "xlim", "ylim", "col", "lwd", *DEVICE_ONLY}
    check.refuse("plot", graphical.keys() - known)
    given = {name: value for name, value in graphical.items() if value is not None}
    for name in titles.keys() & given.keys():
        titles[name](str(given[name]), parse_math=False, usetex=False)
    ax.set(**{name: given[name] for name in ("xlim", "ylim") if name in given})
    for name, setting in {"col": "color", "lwd": "linewidth"}.items():
        values = np.atleast_1d(given.get(name, [])).tolist()
        for line, value in zip(lines, cycle(values), strict=False):
            line.set(**{setting: value})
    return ax


def _counts_above(ax: Any, x: Floats, sizes: Indices) -> None:
    shown = np.flatnonzero(np.isfinite(x))
    if len(shown):
        wanted = np.linspace(x[shown].min(), x[shown].max(), 6)
        nearest = np.unique(shown[np.abs(x[shown] - wanted[:, None]).argmin(axis=1)])
        ax.secondary_xaxis("top").set_xticks(x[nearest], sizes[nearest].tolist())
