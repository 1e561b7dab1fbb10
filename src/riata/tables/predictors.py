"""X as a matrix of numbers."""

from typing import Any, NamedTuple

from riata.arrays import Matrix
from riata.support.checks import Labels, as_unchecked_matrix, is_frame
from riata.tables.coding import Coding, Positions, check_block


class Predictors(NamedTuple):
    """X as numbers, how it was coded, and its row labels if it has any."""

    matrix: Matrix
    coding: Coding
    rows: Labels = None


def is_labelled(X: Any) -> bool:
    """Whether X is a table, or one column of one, and not an array."""
    return is_frame(X) or hasattr(X, "to_frame")


def as_predictors(X: Any, intercept: bool = True, gaps: bool = False) -> Predictors:
    """The predictors of an array, a sparse matrix or a data frame.

    They are finite, but that with ``gaps`` a missing cell is NaN and not refused.
    """
    if isinstance(X, Predictors):
        return X
    if is_labelled(X):
        from riata.tables.faults import check_complete
        from riata.tables.frames import FrameCoding, as_pandas

        frame = as_pandas(X)
        if not gaps:  # first, since a row with gaps often has stray text too
            check_complete(frame)
        coding = FrameCoding.of(frame, intercept)
        return Predictors(coding.matrix(frame, gaps=gaps), coding, frame.index)
    matrix = as_unchecked_matrix(X)
    check_block(matrix, None, None, gaps)
    return Predictors(matrix, Positions(matrix.shape[1]))
