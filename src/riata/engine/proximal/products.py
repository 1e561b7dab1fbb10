"""Products with X, for lists of coordinates. Values go by position in the list."""

from __future__ import annotations

from riata.arrays import Floats, Indices
from riata.compiled.native import inner
from riata.engine.design.columns import Columns
from riata.engine.proximal.blocks import Blocks
from riata.engine.proximal.state import Iterate


@inner
def correlate(
    columns: Columns, blocks: Blocks, point: Iterate, listed: Indices, vector: Floats, n: int
) -> None:
    """point.values[a] = the product of the vector with coordinate listed[a]'s column."""
    first, which = 0, point.which
    while first < len(listed):
        output, end = blocks.output[listed[first]], first
        while end < len(listed) and blocks.output[listed[end]] == output:
            which[end], end = blocks.column[listed[end]], end + 1
        columns.correlate(which[first:end], vector[output * n : output * n + n], point.by_column)
        for a in range(first, end):
            point.values[a] = blocks.stretch[listed[a]] * point.by_column[which[a]]
        first = end


@inner
def accumulate(
    columns: Columns,
    blocks: Blocks,
    point: Iterate,
    listed: Indices,
    weights: Floats,
    out: Floats,
    n: int,
) -> None:
    """out += weights ∘ Σ point.values[a] times coordinate listed[a]'s column."""
    at, which = 0, point.which
    while at < len(listed):
        output, count = blocks.output[listed[at]], 0
        while at < len(listed) and blocks.output[listed[at]] == output:
            which[count] = blocks.column[listed[at]]
            point.by_column[which[count]] = blocks.stretch[listed[at]] * point.values[at]
            count, at = count + (point.values[at] != 0), at + 1
        first, end = output * n, output * n + n
        columns.add_weighted(which[:count], point.by_column, weights[first:end], out[first:end])
