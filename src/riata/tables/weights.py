"""Observation weights: counts of equal rows, or relative weights."""

from typing import Any

import numpy as np

from riata import stats
from riata.arrays import Floats
from riata.errors import InputError, unknown
from riata.support.checks import Labels, per_row, refuse

MIN_ROWS = 2
COUNTS, RELATIVE = "counts", "relative"
#: A tally of rows nearly always has some rare one. Survey weights have none.
LARGE = 10


def as_weights(sample_weight: Any, count: int, rows: Labels) -> Floats:
    """The weights as given, checked."""
    weights = per_row(sample_weight, "sample_weight", count, rows)
    refuse(weights < 0, "sample_weight is negative", "row", rows)
    if (used := np.count_nonzero(weights)) < MIN_ROWS:
        raise InputError(
            f"sample_weight is zero in all but {used} of the rows. A fit needs at least {MIN_ROWS}."
        )
    return weights


def type_of(weights: Floats, given: str | None, proportions: Floats | None = None) -> str:
    """How to read some weights. They are counts if they are whole, and not all large.

    Large ones are counts too if they are the numbers of trials behind some ``proportions``.
    """
    if given is not None:
        if given not in (COUNTS, RELATIVE):
            raise unknown("weight_type", given, (COUNTS, RELATIVE))
        return given
    trials = proportions is not None and not _whole(proportions) and _whole(proportions * weights)
    small = weights[weights > 0].min() < LARGE
    return COUNTS if not (weights % 1).any() and (small or trials) else RELATIVE


def _whole(values: Floats) -> bool:
    return bool(np.abs(values - values.round()).max() < 1e-6)


def as_counts(relative: Floats) -> Floats:
    """Relative weights, rescaled to add up to Kish's effective sample size.

    Then Σw² = Σw, so a weighted sum of independent errors varies as much as it would if the
    weights were counts, and every formula for counts holds.
    """
    shares = relative / relative.sum()
    if shares.max() == shares[shares > 0].min():
        return (shares > 0) * 1.0  # exactly the unweighted fit
    return shares * max(stats.kish_rows(shares), MIN_ROWS)
