"""Categories with a column for every level, of which any one is implied by the others."""

import numpy as np

import riata
from riata.arrays import Indices, indicator_runs
from riata_plugins.protection.columns import Columns


def reference_levels(columns: Columns) -> Indices:
    """The commonest of each run of 0/1 columns that add up to 1 in every row.

    Without an intercept, the first run stands in for one and keeps all its columns.
    """
    n = columns.n
    squares = columns.norms**2 + n * columns.means**2
    counts = np.round(squares)
    means = np.where(np.abs(squares - counts) < 1e-9 * n, counts / n, np.nan)
    runs = indicator_runs(columns.X, means, np.full(columns.X.shape[0], True))
    found = [run[counts[run].argmax()] for run in runs]
    return np.array(found if len(columns.rows.axes) else found[1:], np.intp)


def named(data: riata.Data, positions: Indices, most: int = 10) -> str:
    """Some columns, for a note."""
    labels = [repr(j if data.columns is None else data.columns[j]) for j in positions.tolist()]
    return ", ".join(labels[:most]) + f" and {len(labels) - most} more" * (len(labels) > most)
