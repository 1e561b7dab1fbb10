"""The plots that only some fits have: of signals, of classes and of survival times."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from riata.arrays import Floats
from riata.drawing.axes import ACCENT, FAINT, INK, MOST_LABELS, label_margin
from riata.support.checks import listing
from riata.tables.survival import STRATUM

if TYPE_CHECKING:
    from riata.results.fit import Fit

BINS = 10
PERCENTILES = (10, 50, 90)


def plot_signals(fit: Fit, ax: Any) -> Any:
    """Where each signal's columns lie among all columns, one signal to a line."""
    signals = sorted(fit.estimate.signals or [], key=min)
    for line, signal in enumerate(signals):
        color = INK if len(signal) == 1 else ACCENT
        ax.plot(sorted(signal), [line] * len(signal), "o-", color=color, markersize=4, lw=0.6)
    ax.set_xlim(-0.5 - len(fit.values) / 50, len(fit.values) * 1.02 - 0.5)
    shown = signals[: 2 * MOST_LABELS]
    names = [listing([fit.coding.columns[j] for j in signal], most=2) for signal in shown]
    label_margin(ax, names, np.arange(float(len(shown))), ["black"] * len(shown))
    ax.set(xlabel="position of the column", yticks=[], title="Sets that each hold a signal")
    return ax


def plot_calibration(fit: Fit, ax: Any) -> Any:
    """How often each class occurs, in tenths of the training rows by its predicted probability."""
    data, classes = fit.training.data, fit.classes or []
    observed = data.y.reshape(len(data.y), -1)[data.weights > 0]
    predicted = observed - fit.training.residuals[data.weights > 0].reshape(observed.shape)
    ax.axline((0, 0), slope=1, color=FAINT, linewidth=0.8)
    lines = [
        ax.plot(*_binned(chance, share, data.weights[data.weights > 0]), "o-", markersize=4)[0]
        for chance, share in zip(predicted.T[:MOST_LABELS], observed.T, strict=False)
    ]
    _name(ax, classes[-observed.shape[1] :][:MOST_LABELS], lines)
    ax.set(xlabel="predicted probability", ylabel="observed share", title="Calibration")
    return ax


def _binned(chance: Floats, share: Floats, weights: Floats) -> list[Floats]:
    edges = np.quantile(chance, np.arange(1, BINS) / BINS, weights=weights, method="inverted_cdf")
    bins = np.unique(edges.searchsorted(chance), return_inverse=True)[1]
    return [np.bincount(bins, weights * v) / np.bincount(bins, weights) for v in (chance, share)]


def plot_survival(fit: Fit, ax: Any) -> Any:
    """The curves of rows at a low, a middle and a high risk, in the stratum with the most rows."""
    hazard, data = fit.hazard, fit.training.data
    assert hazard is not None
    k = int(np.bincount(data.y[:, STRATUM].astype(int), data.weights).argmax())
    eta = fit.training.eta + fit.intercept - fit.estimate.intercept
    weights = data.weights * (data.y[:, STRATUM] == k)
    risks = np.percentile(eta, PERCENTILES, weights=weights, method="inverted_cdf")
    times = np.concatenate([[0], hazard.times[k], [hazard.ends[k]]])
    curves = hazard.survival(risks, np.full(len(risks), k), times)
    lines = [ax.step(times, curve, where="post")[0] for curve in curves]
    ax.set(xlabel="time", ylabel="share with no event", ylim=(0, 1.02))
    _name(ax, [f"{percent}%" for percent in PERCENTILES], lines)
    stratum = f", in {hazard.strata[k]}" if hazard.strata else ""
    ax.set_title(f"Survival by percentile of risk{stratum}", parse_math=False)
    return ax


def _name(ax: Any, names: list[Any], lines: list[Any]) -> None:
    ends = np.array([line.get_ydata()[-1] for line in lines])
    label_margin(ax, names, ends, [line.get_color() for line in lines])
