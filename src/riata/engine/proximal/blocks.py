"""The penalty, block by block: its value and its proximal map."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from riata.arrays import Floats, Indices
from riata.compiled.blas import assign, dot
from riata.compiled.jit import jit
from riata.compiled.native import call_kernel, inner
from riata.compiled.records import by_reference


class Blocks(NamedTuple):
    """Runs of coordinates that are penalised together. Within one, outputs follow one another."""

    starts: Indices  # of each block, and the end of the last
    factor: Floats  # each block's level when λ = 1
    owner: Indices  # each coordinate's block
    column: Indices
    output: Indices
    stretch: Floats  # the standardised coefficient that a coordinate of 1 stands for
    spread: Floats  # the root mean square of what it adds to η
    lower: Floats
    upper: Floats
    address: int
    parameters: Floats
    radial: bool  # whether the kernel is a function of a block's norm, or else a proximal map
    entry: float  # a radial kernel's slope at zero, at level 1
    whole: Floats  # scratch for one block, kept at zero
    numbers: Floats  # scratch for the kernel's other arguments


@inner
def block_end(blocks: Blocks, listed: Indices, first: int) -> int:
    """Where the run of listed coordinates that share a block with ``listed[first]`` ends."""
    end, limit = first + 1, blocks.starts[blocks.owner[listed[first]] + 1]
    while end < len(listed) and listed[end] < limit:
        end += 1
    return end


@inner
def radial_cost(blocks: Blocks, size: float, level: float) -> tuple[float, float, float]:
    """A radial kernel's value and two derivatives."""
    at = blocks.numbers
    at[0], at[1] = size, level
    value = call_kernel(blocks.address, 1, at, at[1:], at[1:], blocks.parameters, at[2:], at[3:])
    return value, at[2], at[3]


@inner
def shrunk_size(blocks: Blocks, size: float, level: float, step: float, start: float) -> float:
    """The minimum of step·cost(s) + (s − size)²/2 that is downhill from ``start``.

    Newton's method finds it, within a bracket.
    """
    may_vanish = size <= step * level * blocks.entry
    low, high, at = 0.0, size, min(start, size)
    for _ in range(100):
        if at == 0 and may_vanish:
            break
        _, slope, bend = radial_cost(blocks, at, level)
        excess, curvature = at - size + step * slope, 1 + step * bend
        low, high = (low, at) if excess > 0 else (at, high)
        ahead = at - excess / (curvature if curvature > 0.1 else 0.1)
        if abs(ahead - at) * max(curvature, 1.0) <= 1e-15 * size:
            return max(ahead, 0.0)
        if ahead <= 0 and low == 0 and may_vanish:
            return 0.0
        if ahead <= 0 and low == 0 and curvature > 1e8:  # the minimum is lost in the rounding of at
            at = 0.0
        else:
            at = ahead if low < ahead <= high else (low + high) / 2
    return at


@inner
def call_map(blocks: Blocks, members: Indices, values: Floats, level: float, step: float) -> float:
    """Apply a proximal kernel to a block whose other coordinates are 0. Returns the cost."""
    block, whole, at = blocks.owner[members[0]], blocks.whole, blocks.numbers
    first = blocks.starts[block]
    for a in range(len(members)):
        whole[members[a] - first] = values[a]
    at[0], at[1], size = step, level, blocks.starts[block + 1] - first
    cost = call_kernel(blocks.address, size, whole, at, at[1:], blocks.parameters, at, at)
    for a in range(len(members)):
        values[a], whole[members[a] - first] = whole[members[a] - first], 0.0
    return cost


@inner
def shrink(
    blocks: Blocks, members: Indices, values: Floats, level: float, step: float, start: float
) -> None:
    """Apply the proximal map to the values of one block's members.

    ``level`` is λ. If the map has several values, ``start`` is the norm to descend from.
    """
    level *= blocks.factor[blocks.owner[members[0]]]
    for a in range(len(members)):  # a penalty of sizes keeps signs, so a bound of 0 can come first
        if (blocks.lower[members[a]] if values[a] < 0 else blocks.upper[members[a]]) == 0:
            values[a] = 0.0
    if level > 0 and blocks.radial:
        size = np.sqrt(dot(values, values))
        assign(
            values, shrunk_size(blocks, size, level, step, start) / size if size else 0.0, values
        )
    elif level > 0:
        call_map(blocks, members, values, level, step)
    if len(members) == 1:  # only a coordinate that is alone has other bounds
        values[0] = min(max(values[0], blocks.lower[members[0]]), blocks.upper[members[0]])


@inner
def total_cost(blocks: Blocks, listed: Indices, coef: Floats, level: float, room: Floats) -> float:
    """The penalty of coefficients that are 0 beyond the listed ones. Infinite out of bounds."""
    total, first = 0.0, 0
    while first < len(listed):
        members = listed[first : block_end(blocks, listed, first)]
        values, c, first = room[: len(members)], members[0], first + len(members)
        for a in range(len(members)):
            values[a] = coef[members[a]]
            if not blocks.lower[members[a]] <= values[a] <= blocks.upper[members[a]]:
                return np.inf
        own, squares = level * blocks.factor[blocks.owner[c]], dot(values, values)
        if own > 0 and squares > 0 and blocks.radial:
            total += radial_cost(blocks, np.sqrt(squares), own)[0]
        elif own > 0 and squares > 0:
            total += call_map(blocks, members, values, own, 0.0)
    return total


@inner
def shrink_each(
    blocks: Blocks, listed: Indices, values: Floats, level: float, steps: Floats
) -> None:
    """``shrink`` every block. ``values`` and ``steps`` go by position in the list."""
    first = 0
    while first < len(listed):
        end = block_end(blocks, listed, first)
        shrink(blocks, listed[first:end], values[first:end], level, steps[first], np.inf)
        first = end


@jit(_nrt=False)
def shrink_rows(blocks: Blocks, listed: Indices, rows: Floats, level: float, steps: Floats) -> None:
    """``shrink_each`` for each row of a matrix, from Python."""
    for k in range(len(rows)):
        shrink_each(by_reference(blocks), listed, rows[k], level, steps)
