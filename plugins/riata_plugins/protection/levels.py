"""Categories with a column for every level, of which any one is implied by the others."""

import numpy as np

import riata
from riata.arrays import Indices
from riata_plugins.protection.columns import Columns


def reference_levels(columns: Columns) -> Indices:
    """The commonest of each run of 0/1 columns that add up to 1 in every row.

    Without an intercept, the first run stands in for one and keeps all its columns.
    """
    n, rows = columns.n, columns.rows
    squares = columns.norms**2 + n * columns.means**2
    counts = np.round(squares)
    possible = (np.abs(squares - counts) < 1e-9 * n) & (counts < n)
    total = np.append(0.0, np.cumsum(np.where(possible, counts, 2 * n)))
    ends = np.minimum(total.searchsorted(total[:-1] + n), columns.p)
    firsts = np.flatnonzero(total[ends] - total[:-1] == n)
    if not len(firsts):
        return firsts
    # Many runs of a wide 0/1 matrix hold n ones by chance. One product rules those out.
    probe = rows.centre(np.sin(np.arange(n) ** 2.0))
    sums = np.append(0.0, np.cumsum(columns.products(probe[None])[0] * columns.norms))
    found, free = [], 0
    for first in firsts[np.abs(sums[ends[firsts]] - sums[firsts] - probe.sum()) < 1e-4]:
        run = slice(first, ends[first])
        if first >= free and (columns.X[:, run].sum(axis=1) == 1).all():
            found.append(first + counts[run].argmax())
            free = run.stop
    return np.array(found if len(rows.axes) else found[1:], np.intp)


def named(data: riata.Data, positions: Indices, most: int = 10) -> str:
    """Some columns, for a note."""
    labels = [repr(j if data.columns is None else data.columns[j]) for j in positions.tolist()]
    return ", ".join(labels[:most]) + f" and {len(labels) - most} more" * (len(labels) > most)
