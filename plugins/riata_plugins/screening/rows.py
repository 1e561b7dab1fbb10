"""Which rows are gross errors.

A robust start rejects too much, since it takes a skewed tail or a growing spread for outliers. So
its rejects are only suspects, and a forward search takes back all that it can.
"""

from typing import NamedTuple

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats, Mask
from riata_plugins.screening.forward import FEWEST_ROWS, misfits
from riata_plugins.screening.heaps import heaped_rows
from riata_plugins.screening.labels import mislabelled
from riata_plugins.screening.remote import remote_rows, wild_rows
from riata_plugins.screening.tails import joined_to_centre
from riata_plugins.subsets.starts import central_rows

PILOT = "robust_subset"
WRONG_Y = "y is far from what the other rows predict"
BAD_LEVERAGE = "far out in X, with a y that does not follow the other rows"
#: Under a likelihood, a cell this far out tells nothing even if y agrees, and swamps its column.
ABSURD = 100.0
ABSURD_X = f"a value in X is over {ABSURD:.0f} deviations out"


class GrossErrors(NamedTuple):
    """The rows to set aside, and the same rows by the reason."""

    aside: Mask
    reasons: dict[str, Mask]
    #: The high-breakdown fit that named the suspects, if it describes all the rows.
    pilot: riata.Estimate | None = None
    #: The rows that are far out in X, whether they stay or not.
    remote: Mask | None = None


def gross_errors(
    data: riata.Data,
    context: riata.Context,
    loss: riata.Loss | None = None,
    suspects: Mask | None = None,
    remote: Mask | None = None,
) -> GrossErrors:
    """The rows that stand apart from a sparse linear model of the others, and from its tails.

    ``loss`` is squared, binomial or Poisson; left out, it is binomial if y is all 0 or 1, and else
    squared. ``suspects`` are the rows that a robust fit rejects. Left out, they come from the
    method ``robust_subset``, which is most of the work. ``remote`` are rows that are known to be
    far out in columns that ``data`` lacks.
    """
    counts = data.weights * (stats.effective_rows(data.weights) / data.weights.sum())
    if loss is None:
        loss = riata.loss("binomial" if np.isin(data.y, (0, 1)).all() else "squared")
    if counts.sum() < FEWEST_ROWS:
        return GrossErrors(np.zeros(len(counts), bool), {})
    remote, pilot = remote_rows(data, counts) | (False if remote is None else remote), None
    if loss.family == "binomial":
        suspects = remote | _unusual_in_x(data, context, loss)
        aside = far = mislabelled(data, loss, counts, suspects, remote)
    else:
        heaped = heaped_rows(data.y, counts)
        if suspects is None and loss.residual and not heaped.any():
            pilot = context.pilot(PILOT, data)
            suspects = np.array(pilot.outliers)
        elif suspects is None:
            suspects = _suspects(data, context, loss, counts * ~heaped)
        aside, far = misfits(data, loss, counts, suspects & ~heaped, remote), remote
    aside = aside & (counts > 0)
    reasons = {WRONG_Y: aside & ~far, BAD_LEVERAGE: aside & far}
    if not loss.residual and counts @ (remote & ~aside):
        reasons[ABSURD_X] = wild_rows(data, counts, ABSURD) & (counts > 0) & ~aside
        aside = aside | reasons[ABSURD_X]
    reasons = {why: rows for why, rows in reasons.items() if rows.any()}
    return GrossErrors(aside, reasons, pilot, remote)


def _unusual_in_x(data: riata.Data, context: riata.Context, loss: riata.Loss) -> Mask:
    problem = riata.Problem.of(data, loss, riata.penalty("lasso"), "robust")
    return ~central_rows(problem, context)[0]


def _suspects(data: riata.Data, context: riata.Context, loss: riata.Loss, counts: Floats) -> Mask:
    """The rows that a robust fit to the counted rows rejects."""
    if not loss.residual:  # the square root gives counts about one spread
        rates = data.y if data.offset is None else data.y * np.exp(data.offset.mean() - data.offset)
        return _unusual_in_x(data, context, loss) | ~joined_to_centre(np.sqrt(rates), data.weights)
    if counts.sum() < FEWEST_ROWS:
        return np.zeros(len(counts), bool)
    # Off a heap, gross errors can be half of the rows, so any y that is far from it is suspect too.
    distance = np.abs(data.y - stats.median(data.y, data.weights))
    rejected = np.array(context.pilot(PILOT, data.replace(weights=counts)).outliers)
    return rejected | (distance > 3 * stats.median(distance, counts))
