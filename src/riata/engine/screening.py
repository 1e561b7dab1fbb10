"""Choosing the candidates among many columns, from upper bounds on their gradients.

When the score moves from u to αu + e, no gradient can exceed |α| times its old bound plus ‖x‖‖e‖.
Most columns stay so far from entering that this clears them without a look at their entries.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats, Indices, Mask
from riata.compiled.blas import dot, padded
from riata.compiled.native import inner
from riata.engine.design.columns import Columns
from riata.engine.state import LISTED, PenaltyTerm, Point


class Screen(NamedTuple):
    """What is known about the gradient beyond the candidates. Empty if all are candidates."""

    bound: Floats  # on |gradient|, by column
    tight: Mask  # whether the bound comes from a look at the column, at the current score
    unit: Any  # the score that the bounds are for, at length 1 and in float32
    found: Indices  # scratch
    unread: Indices

    @classmethod
    def blank(cls, n: int, columns: int) -> Screen:
        """The screen of a zero score."""
        unit = np.zeros(padded(n, 32), np.float32)
        found, unread = np.empty(columns, LISTED), np.empty(columns, LISTED)
        return cls(np.zeros(columns), np.ones(columns, bool), unit, found, unread)


NO_SCREEN = Screen.blank(0, 0)


@inner
def follow_score(columns: Columns, point: Point, screen: Screen) -> None:
    """Widen the bounds to hold at the current score."""
    tally, score, unit, bound = point.tally, point.score, screen.unit, screen.bound
    along, across, length = 0.0, 0.0, np.sqrt(dot(score, score))
    for i in range(len(score)):
        along += score[i] * unit[i]
    inverse = 1 / length if length else 0.0
    for i in range(len(score)):
        error = score[i] - along * unit[i]
        across += error * error
        unit[i] = score[i] * inverse
    stretch = abs(along) / tally.screened if tally.screened else 0.0
    margin = np.sqrt(across) + 1e-7 * abs(along)  # the second term is float32's rounding
    for j in range(len(columns.norms)):
        bound[j], screen.tight[j] = stretch * bound[j] + margin * columns.norms[j], False
    for j in point.candidates[: tally.candidates]:
        bound[j], screen.tight[j] = abs(point.gradient[j]), True
    tally.screened = length


@inner
def suspects(
    columns: Columns, penalty: PenaltyTerm, point: Point, screen: Screen, level: float
) -> int:
    """Put the other columns that may enter at this level in ``found``, and count them."""
    tally, bound, entry = point.tally, screen.bound, penalty.entry
    found, unread, slack = screen.found, screen.unread, tally.tolerance
    count = loose = kept = 0
    # Each loop lists a column and then decides whether to keep it, which needs no branch.
    for j in range(len(bound)):
        found[count] = j
        count += (bound[j] > level * entry[j] + slack) & (not point.listed[j])
    for j in found[:count]:
        unread[loose] = j
        loose += not screen.tight[j]
        screen.tight[j] = True
    columns.bound_gradients(unread[:loose], point.score, screen.unit, tally.screened, bound)
    tally.work += loose * columns.entries / 2
    for j in found[:count]:
        found[kept] = j
        kept += bound[j] > level * entry[j] + slack
    return kept


@inner
def enlist(count: int, penalty: PenaltyTerm, point: Point, screen: Screen, level: float) -> None:
    """Make candidates of the suspects, or of the likeliest if they are many."""
    tally, room = point.tally, 32 + 2 * point.tally.free
    found, bound = screen.found[:count], screen.bound
    tally.provisional = count > room and tally.convex and tally.smooth
    if count > room:
        level = level_for(found, bound, penalty.entry, level, room)
    for j in found:
        if bound[j] > level * penalty.entry[j]:
            point.candidates[tally.candidates], point.listed[j] = j, True
            tally.candidates += 1


@inner
def level_for(found: Indices, bound: Floats, entry: Floats, low: float, room: int) -> float:
    """A higher level at which about ``room`` of the found columns may enter, and no fewer."""
    high = low
    for j in found:
        high = max(high, bound[j] / entry[j] if entry[j] else 0.0)
    for _ in range(10):
        middle, count = (np.sqrt(low * high) if low else high / 16), 0
        for j in found:
            count += bound[j] > middle * entry[j]
        low, high = (middle, high) if count >= room else (low, middle)
    return low


@inner
def delist(penalty: PenaltyTerm, point: Point, level: float) -> None:
    """Drop the candidates at zero that would not enter at this level."""
    kept = 0
    for j in point.candidates[: point.tally.candidates]:
        in_use = point.side[j] != 0 or point.coef[j] != 0
        point.listed[j] = in_use or abs(point.gradient[j]) >= level * penalty.entry[j]
        point.candidates[kept] = j
        kept += point.listed[j]
    point.tally.candidates, point.tally.measured = kept, min(kept, point.tally.measured)
