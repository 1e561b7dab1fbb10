"""Allowing for the number of columns that were looked at."""

from dataclasses import replace

import numpy as np
from scipy.special import stdtr, stdtrit

from riata.arrays import Floats
from riata.model.inference import Intervals

ADJUSTMENTS = ("holm", "bh", "by")


def adjusted(p_values: Floats, tests: int, how: str) -> Floats:
    """P-values adjusted as by R's ``p.adjust(p, how, n=tests)``. Those not given count as 1."""
    order = np.argsort(p_values)
    ascending, rank = p_values[order], np.arange(1, len(order) + 1)
    if how == "holm":
        ascending = np.maximum.accumulate((tests + 1 - rank) * ascending)
    else:
        dependence = np.sum(1 / np.arange(1, tests + 1)) if how == "by" else 1.0
        ascending = np.minimum.accumulate((dependence * tests / rank * ascending)[::-1])[::-1]
    return np.minimum(ascending, 1.0)[np.argsort(order)]


def after_selection(found: Intervals, level: float, share: Floats) -> Intervals:
    """Intervals for columns that are shown only because they are among a ``share`` selected.

    Let c be the t that this share of null columns would exceed, and π(θ) the chance that a column
    with a true t of θ exceeds it. θ is tested at the level α·π(θ). So zero is tested at α·share,
    as in Benjamini and Yekutieli (2005), and the interval of a strong signal stays as it is.
    """
    alpha, df = 1 - level, found.df
    usual, widest = -stdtrit(df, alpha / 2), -stdtrit(df, alpha * share / 2)
    threshold = -stdtrit(df, share / 2)
    margins = np.array([found.lower, found.upper]) - found.estimate
    error = np.where(np.isfinite(margins) & (margins != 0), np.abs(margins), 1.0) / usual
    side, t = np.array([[-1.0], [1.0]]), found.estimate / error
    inside, outside = np.broadcast_arrays(usual + 0 * t, widest)
    for _ in range(40):  # bisection
        middle = (inside + outside) / 2
        theta = t + side * middle
        chance = stdtr(df, theta - threshold) + stdtr(df, -theta - threshold)
        accepted = 2 * stdtr(df, -middle) >= alpha * chance
        inside, outside = np.where(accepted, middle, inside), np.where(accepted, outside, middle)
    lower, upper = found.estimate + margins * inside / usual
    return replace(found, lower=lower, upper=upper, p_value=np.minimum(found.p_value / share, 1.0))
