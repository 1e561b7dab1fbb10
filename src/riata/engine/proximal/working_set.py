"""Choosing the coordinates to work on, from upper bounds on the size of each gradient.

If a penalty depends on absolute values only, a coordinate that the proximal map leaves at zero
under such a bound stays at zero under its true gradient.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats, Indices
from riata.compiled.blas import dot, padded
from riata.compiled.native import inner
from riata.engine.design.columns import Columns
from riata.engine.proximal.blocks import Blocks, call_map
from riata.engine.proximal.state import INDEX, Iterate


class Bounds(NamedTuple):
    """What is known of the gradient beyond the working set."""

    size: Floats  # bounds on |gradient|, by output and standardised column
    columns: Indices  # the columns of X that are in any block
    unit: Any  # scratch: a score at length 1, in float32
    found: Indices  # scratch: coordinates that may enter
    every: Indices  # 0, 1, 2 and so on

    @classmethod
    def blank(cls, n: int, p: int, outputs: int, blocks: Blocks) -> Bounds:
        """The bounds of a zero score."""
        used = np.flatnonzero(np.bincount(blocks.column, minlength=p)[:p]).astype(INDEX)
        every = np.arange(len(blocks.column), dtype=INDEX)
        unit = np.zeros(padded(n, 32), np.float32)
        return cls(np.zeros((outputs, p + 1)), used, unit, every.copy(), every)


@inner
def bound_gradients(columns: Columns, point: Iterate, bounds: Bounds) -> None:
    """Bound every column's gradient at the current score."""
    n = len(point.score) // len(bounds.size)
    for output in range(len(bounds.size)):
        score, size = point.score[output * n : output * n + n], bounds.size[output]
        if len(columns.norms):
            length = np.sqrt(dot(score, score))
            for i in range(n):
                bounds.unit[i] = score[i] / length if length else 0.0
            columns.bound_gradients(bounds.columns, score, bounds.unit, length, size)
        else:  # there are too few columns for a sketch, and all are at hand
            columns.correlate(bounds.columns, score, size)
        point.tally.unpaused += len(bounds.columns) * columns.entries / 2
    point.tally.moved = False


@inner
def keep_only_active(blocks: Blocks, point: Iterate, everything: bool) -> None:
    """Make the working set the unpenalised and the non-zero coordinates, or else all."""
    for block in range(len(blocks.factor)):
        first, end = blocks.starts[block], blocks.starts[block + 1]
        keep = everything or blocks.factor[block] == 0
        if blocks.radial and point.listed[first]:  # such a block enters and leaves whole
            for c in range(first, end):
                keep |= point.coef[c] != 0
        for c in range(first, end):
            point.listed[c] = keep or point.coef[c] != 0
    list_working(point)


@inner
def list_working(point: Iterate) -> None:
    """Fill ``working`` from ``listed``."""
    count = 0
    for c in range(len(point.listed)):
        point.working[count] = c
        count += point.listed[c]
    point.tally.count = count


@inner
def find_violators(blocks: Blocks, point: Iterate, bounds: Bounds, level: float) -> int:
    """Put the other coordinates that may leave zero at this λ in ``found``, and count them."""
    count = 0
    for block in range(len(blocks.factor)):
        members = bounds.every[blocks.starts[block] : blocks.starts[block + 1]]
        values, own, outside = point.values[: len(members)], level * blocks.factor[block], 0
        step = 1 / point.lipschitz[block] if point.lipschitz[block] and not blocks.radial else 1.0
        for a in range(len(members)):
            c = members[a]
            values[a] = step * blocks.stretch[c] * bounds.size[blocks.output[c], blocks.column[c]]
            if point.listed[c]:
                values[a] = point.coef[c] - step * point.gradient[c]
            outside += not point.listed[c]
        if not outside or (blocks.radial and dot(values, values) <= (own * blocks.entry) ** 2):
            continue
        if not blocks.radial:
            call_map(blocks, members, values, own, step)
        for a in range(len(members)):
            if (blocks.radial or values[a] != 0) and not point.listed[members[a]]:
                bounds.found[count], count = members[a], count + 1
    return count


@inner
def enlist(blocks: Blocks, point: Iterate, bounds: Bounds, level: float) -> bool:
    """Add the coordinates that may enter at this λ or, if they are many, those of a higher λ."""
    count, room = find_violators(blocks, point, bounds, level), 64 + point.tally.count
    for _ in range(40):
        if count <= room:
            break
        level *= 1.15
        fewer = find_violators(blocks, point, bounds, level)
        if fewer == 0:
            break
        count = fewer
    for c in bounds.found[:count]:
        point.listed[c] = True
        if not blocks.radial:  # the block has grown
            point.lipschitz[blocks.owner[c]] = 0.0
    if count:
        list_working(point)
    return count > 0
