"""Selected columns that by themselves separate classes or put survival times in order."""

import numpy as np

from riata.arrays import Floats, dense
from riata.model.estimate import Estimate
from riata.model.families import COX, MULTINOMIAL
from riata.support.checks import listing
from riata.tables.survival import EVENT


def perfect_columns(estimate: Estimate) -> list[str]:
    """A sentence for the user, if only the penalty keeps some column's slope finite."""
    data, family = estimate.problem.data, estimate.problem.loss.family
    if family not in (COX, MULTINOMIAL):
        return []
    used, is_perfect = data.weights > 0, _orders if family == COX else _separates
    y, selected = data.y[used], np.flatnonzero(estimate.coef.reshape(len(data.factors), -1).any(1))
    found = [j for j in selected.tolist() if is_perfect(dense(data.X[:, [j]])[used, 0], y)]
    if not found:
        return []
    names = listing([repr(str(j if data.columns is None else data.columns[j])) for j in found])
    what = "orders the times perfectly" if family == COX else "separates the classes, or some"
    return [
        f"{'Each of the columns' if found[1:] else 'Column'} {names} {what}"
        f"{'' if family == COX else ' of them from the rest'}. The likelihood has no maximum, so "
        "the penalty alone sets the size of such a slope. Check that y was not made from it."
    ]


def _separates(x: Floats, y: Floats) -> bool:
    """Whether some classes lie wholly below a value of x, and the others wholly above it."""
    spans = np.array(sorted((x[rows].min(), x[rows].max()) for rows in y.T > 0 if rows.any()))
    return bool((np.maximum.accumulate(spans[:-1, 1]) < spans[1:, 0]).any())


def _orders(x: Floats, y: Floats) -> bool:
    """Whether each event has a larger x than all that outlive it in its stratum, or a smaller.

    Rows that enter late count as at risk throughout, which can only hide an order.
    """
    time, event = y[:, 0], y[:, EVENT]
    stratum = np.unique(y[:, 3], return_inverse=True)[1] if y.shape[1] > 3 else np.zeros(len(y))
    order = np.lexsort((event, -time, stratum))
    x, time, event, stratum = x[order], time[order], event[order], stratum[order]
    compared = (event[1:] > 0) & (stratum[1:] == stratum[:-1])
    tied = (time[1:] == time[:-1]) & (event[:-1] > 0)
    for signed in (x, -x):
        keys = stratum + 1j * signed  # complex numbers sort by the real part, then the imaginary
        highest = np.maximum.accumulate(keys)[:-1].imag
        ahead = np.where(tied, signed[1:] == highest, signed[1:] > highest)
        if (compared & ~tied).any() and ahead[compared].all():
            return True
    return False
