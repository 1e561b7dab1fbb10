"""The robust scales and the breakdown point that pense works with."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from riata import stats
from riata.arrays import BLOCK_CELLS, Floats
from riata.model.problem import Problem
from riata.r import arguments as check
from riata.support.checks import refuse

#: Makes the τ-scale consistent at the normal, as pense rounds it.
TAU_CONSISTENCY = 0.961
#: pense looks this far for a better breakdown point, in steps of this size.
BDP_RANGE, BDP_STEP = 0.01, 1e-4


def tau_size(x: Any) -> float:
    """The τ-scale about zero: the root mean square, with values capped at three times the median.

    >>> round(tau_size([1, -1, 1, 100]), 3)
    1.802
    """
    size = np.abs(check.vector("x", x))
    return float(np.sqrt(np.mean(np.minimum(size, 3 * np.median(size)) ** 2))) / TAU_CONSISTENCY


@cache
def stable_breakdown(n: int, wanted: float) -> float:
    """The breakdown point near the wanted one that is safest from multiples of 1/n.

    At a multiple, the M-scale has a cusp wherever the other rows are fitted exactly.
    """
    low, high = np.clip([wanted - BDP_RANGE, wanted + BDP_RANGE], 0.05, 0.5)
    points = low + BDP_STEP * np.arange(int((high - low) / BDP_STEP + 1e-10) + 1)
    fitted, spare = np.divmod(n * (1 - points), 1)
    margin = np.minimum(spare / (n - fitted), (1 - spare) / (fitted + 1))
    return round(float(points[margin.argmax()]), 12)


def column_scales(problem: Problem, breakdown: float, c: float) -> Floats:
    """Each column's bisquare M-scale about its M-location, on the rows in use.

    Raises ``InputError`` for a column that varies, but in too few rows to have a scale.
    """
    data, design = problem.data, problem.design
    rows, varying = np.flatnonzero(data.weights), np.flatnonzero(design.scale)
    scales = np.zeros(len(design.scale))
    for some in np.array_split(varying, 1 + len(varying) * len(data.y) // BLOCK_CELLS):
        scales[some] = location_and_scale(design.standardised(some)[:, rows], breakdown, c)[1]
    if len(rows) == len(data.y):
        fault = "x has no robust scale, so pass standardize=False. It has too many equal values"
        refuse((scales == 0) & (design.scale > 0), fault, "column", data.columns)
    return np.where(scales > 0, scales, 1.0) * design.scale


def location_and_scale(columns: Floats, breakdown: float, c: float) -> tuple[Floats, Floats]:
    """The joint M-estimates of each row of ``columns``, from the median and the MAD.

    A weighted mean alternates with s² ← s²·mean ρ(r/cs)/breakdown.
    """
    centre, scale = stats.medians(columns), np.array([stats.spread(x) for x in columns])
    scale[(columns != centre[:, None]).mean(axis=1) <= breakdown] = 0.0
    moving = np.flatnonzero(scale)
    for _ in range(1000):
        if not len(moving):
            break
        residuals = columns[moving] - centre[moving, None]
        inside = np.maximum(1 - (residuals / (c * scale[moving, None])) ** 2, 0)
        shift = (inside**2 * residuals).sum(axis=1) / (inside**2).sum(axis=1)
        factor = np.sqrt((1 - inside**3).mean(axis=1) / breakdown)
        centre[moving] += shift
        scale[moving] *= factor
        moving = moving[np.abs(factor - 1) + np.abs(shift) / scale[moving] > 1e-11]
    return centre, scale
