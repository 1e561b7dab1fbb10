"""The regression of y on the columns and their knockoffs, for each kind of knockoff."""

from typing import NamedTuple

import numpy as np

import riata
from riata.arrays import MOST_COPIED, Floats, Indices, require_room
from riata_plugins.knockoffs.construction import invert, recipe
from riata_plugins.knockoffs.precision import estimate_precision
from riata_plugins.protection.columns import Columns, unit_response
from riata_plugins.protection.compression import rotate
from riata_plugins.protection.factors import common_factors

#: The most columns whose correlations are held and decomposed together.
MOST_LINKED = 10_000


class Augmented(NamedTuple):
    """Some columns of the data and the knockoffs of some of those, one in each row of its array."""

    positions: Indices
    values: Floats
    #: The rows of ``values`` that have a knockoff.
    tested: Indices
    knockoffs: Floats
    y: Floats
    #: The dimension of the space in which all of these lie.
    free: int


def fixed_x(columns: Columns, y: Floats, separation: str, rng: np.random.Generator) -> Augmented:
    """Fixed-X knockoffs, in at most 2p + 1 coordinates however many rows there are.

    For a random N, Nᵀy holds some coordinates of the residual of y in a random basis. So the
    knockoffs never need to be written out at their full length.
    """
    _check_linked(columns.p)
    positions, free = np.flatnonzero(~columns.constant), columns.n - len(columns.rows.axes)
    short, response = rotate(columns, unit_response(columns.rows, y))
    rank, values = len(short) - 1, short[:-1, positions].T
    made = recipe(invert(values @ values.T), separation)
    count = len(made.tested)
    rest = np.append(rng.standard_normal(count), np.sqrt(rng.gamma((free - rank - count) / 2, 2)))
    response = np.append(response[:-1], response[-1] * rest / (np.linalg.norm(rest) or 1))
    values = np.pad(values, ((0, 0), (0, count + 1)))
    knockoffs = made.knockoffs(values, np.eye(count, len(response), rank))
    return Augmented(positions, values, made.tested, knockoffs, response, free)


def model_x(
    columns: Columns,
    y: Floats,
    separation: str,
    covariance: Floats | None,
    rng: np.random.Generator,
) -> Augmented:
    """Gaussian model-X knockoffs, for the rows' ``covariance`` or else an estimate of it."""
    remedy = "Use the method 'trex', which copies nothing."
    require_room("X and its knockoffs", 2 * columns.n * columns.p, remedy, MOST_COPIED)
    # No few columns can stand for a factor that many share, so the estimate would miss it.
    if covariance is None and len(factors := common_factors(columns)):
        columns = columns.on(columns.rows._replace(axes=np.vstack([columns.rows.axes, factors])))
    rows, positions = columns.rows, np.flatnonzero(~columns.constant)
    values, free = columns.take(positions), columns.n - len(rows.axes)
    if covariance is None:
        estimate = estimate_precision(values)
        linked = np.flatnonzero((estimate != 0).sum(1) > 1)
        _check_linked(len(linked))
        precision = estimate[linked][:, linked].toarray()
    else:
        linked, spreads = np.arange(len(positions)), np.sqrt(np.diag(covariance))[positions]
        precision = invert(covariance[np.ix_(positions, positions)] / np.outer(spreads, spreads))
        lengths = columns.norms[positions] / spreads
        even = rows.whitening is None and (rows.weights == 1).all()
        values *= lengths[:, None] / np.sqrt(free if even else np.mean(lengths**2))
    # The knockoff of a column that is independent of all others is pure noise.
    knockoffs = rows.centre(rng.standard_normal(values.shape)) / np.sqrt(free)
    made = recipe(precision, separation)
    knockoffs[linked[made.tested]] = made.knockoffs(values[linked], knockoffs[linked[made.tested]])
    tested = np.setdiff1d(np.arange(len(positions)), np.delete(linked, made.tested))
    return Augmented(positions, values, tested, knockoffs[tested], unit_response(rows, y), free)


def _check_linked(count: int) -> None:
    if count > MOST_LINKED:
        raise riata.InputError(
            f"Knockoffs can be made for at most {MOST_LINKED:,} correlated columns, and X has "
            f"{count:,}. Use the method 'trex'."
        )
