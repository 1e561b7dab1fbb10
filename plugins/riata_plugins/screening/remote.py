"""Rows that stand apart from the others in X."""

import numpy as np

import riata
from riata import stats
from riata.arrays import BLOCK_CELLS, Floats, Indices, Mask
from riata_plugins.screening.tails import root_mean_square

#: A row is remote if its distance is this many standard deviations above the mean distance, or if
#: it is this many out in the average column. The second catches rows that move along collinear
#: columns, whose distances vary as much as one column does.
AMONG_ROWS, PER_COLUMN = 6.0, 4.0
STEPS = 6
#: A cell is wild at this many deviations of its column's other cells, of which this share must
#: differ from the median.
WILD_CELL, RARE = 12.0, 0.05


def remote_rows(data: riata.Data, counts: Floats) -> Mask:
    """The rows that are far out over all the columns, or very far in one."""
    return (_far_on_average(data, counts) | wild_rows(data, counts, WILD_CELL)) & (counts > 0)


def _far_on_average(data: riata.Data, counts: Floats) -> Mask:
    """The rows that a forward search from the centre of X does not reach.

    As in BACON (Billor, Hadi and Velleman 2000), the means and standard deviations come from the
    rows reached so far. A column that mostly has one value says nothing about distance.
    """
    design = data.design("robust")
    columns = np.flatnonzero((design.medians()[1] > 0) & (data.factors < np.inf))
    if not len(columns):
        return np.zeros(len(counts), bool)
    distance = _distances(design, columns)
    core = distance <= stats.median(distance, counts) + 2.5 * stats.spread(distance, counts) + 1e-9
    inside = _reached(distance, counts, core)
    for _ in range(STEPS):
        if not counts @ ~inside:
            break
        reached = data.reweighted(counts * inside).replace(intercept=True)
        before = inside
        inside = _reached(_distances(reached.design("classical"), columns), counts, inside)
        if np.array_equal(before, inside):
            break
    return ~inside


def wild_rows(data: riata.Data, counts: Floats, limit: float) -> Mask:
    """The rows with a cell so many deviations out beyond a gap, as a 9 is among 0s and 1s."""
    design, shares = data.design("classical"), counts / counts.sum()
    usable, wild = (design.scale > 0) & (data.factors < np.inf), np.zeros(len(counts), bool)
    if not isinstance(data.X, np.ndarray):  # spares the columns that the loop would skip
        usable &= (data.X != 0).T @ shares > RARE
    columns, width = np.flatnonzero(usable), max(1, BLOCK_CELLS // len(counts))
    for first in range(0, len(columns), width):
        block = design.standardised(columns[first : first + width])
        block -= (block @ shares)[:, None]
        beyond = (np.abs(block) > PER_COLUMN) & (counts > 0)
        for j in np.flatnonzero(beyond.any(axis=1)):
            wild |= _beyond_a_gap(block[j], shares * ~beyond[j], limit)
    return wild


def _beyond_a_gap(values: Floats, shares: Floats, limit: float) -> Mask:
    """The values that are wild beside those with a share, unless nearly all of those are equal."""
    distances = np.abs(values - np.average(values, weights=shares))
    spread, edge = root_mean_square(distances, shares), distances[shares > 0].max()
    outside = distances > edge
    if not outside.any() or distances[outside].min() <= 2 * edge:
        return np.zeros(len(values), bool)
    varied = shares @ (values != stats.median(values, shares)) > RARE
    return outside & (distances > limit * spread) & varied


def _reached(distance: Floats, counts: Floats, inside: Mask) -> Mask:
    while True:
        mean = np.average(distance[inside], weights=counts[inside])
        spread = root_mean_square(distance - mean, counts * inside)
        grown = inside | (distance <= min(mean + AMONG_ROWS * spread, PER_COLUMN))
        if np.array_equal(grown, inside):
            return inside
        inside = grown


def _distances(design: riata.Design, columns: Indices) -> Floats:
    """The root mean square of each row's standardised values in some columns."""
    rows = design.X.shape[0]
    squares, width = np.zeros(rows), max(1, BLOCK_CELLS // rows)
    for first in range(0, len(columns), width):
        block = design.standardised(columns[first : first + width])
        squares += np.einsum("ij,ij->j", block, block)
    return np.sqrt(squares / len(columns))
