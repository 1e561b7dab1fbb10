"""Choosing a point on a curve of scores, along which models grow."""

import numpy as np

from riata.arrays import Floats


def first_minimum(scores: Floats) -> int:
    """The first position with the least score. Rounding does not break a tie.

    >>> first_minimum(np.array([3.0, 1.0 + 1e-13, 1.0]))
    1
    """
    least, most = scores.min(), scores.max()
    if least == np.inf:
        return 0
    slack = 1e-6 * min(abs(least), most - least) + 1e-12 * abs(least)
    return int(np.argmax(scores <= least + slack))


def within_one_error(scores: Floats, errors: Floats, best: int) -> int:
    """The first position whose score is within one standard error of that at ``best``.

    >>> within_one_error(np.array([3.0, 1.4, 1.0]), np.full(3, 0.5), 2)
    1
    """
    return int(np.argmax(scores <= scores[best] + errors[best]))
