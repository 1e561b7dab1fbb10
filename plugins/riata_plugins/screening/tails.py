"""Where the tail of a distribution ends, and what lies apart from it begins."""

import numpy as np

from riata import stats
from riata.arrays import Floats, Mask

#: The ratio of the ends of a band of sizes.
BAND = 1.5
#: Beyond this many rows the limit stays put: a tail that long shows itself band by band.
MOST_ROWS = 2500


def limit_for(rows: float) -> float:
    """The size, in root mean squares, beyond which an exponential tail holds half a row.

    This is Chauvenet's criterion for the Laplace law, whose tail is exp(−√2·size). It is 2.6 at
    20 rows, 3.7 at 100 and 6 at most. Two rows in a hundred pass it by chance at 20 normal rows.
    """
    return float(np.log(2 * np.clip(rows, 20, MOST_ROWS)) / np.sqrt(2))


def root_mean_square(values: Floats, weights: Floats) -> float:
    used = weights > 0
    return float(np.sqrt(np.average(values[used] ** 2, weights=weights[used]))) if used.any() else 0


def with_tails(
    errors: Floats, counts: Floats, core: Mask, floor: float = 0.0, inflation: float = 1.0
) -> Mask:
    """The core, and the rows that are joined to it by a tail.

    Rows within the limit come in, which raises the root mean square and so the limit. A tail comes
    in step by step, and a separate cluster does not. ``floor`` is the least root mean square, and
    ``inflation`` makes up for errors that a fit has shrunk.
    """
    limit, inside = limit_for(counts.sum()), core
    while True:
        edge = limit * max(inflation * root_mean_square(errors, counts * inside), floor)
        lower, upper = -_end(-errors, counts, edge), _end(errors, counts, edge)
        grown = inside | ((lower <= errors) & (errors <= upper))
        if np.array_equal(grown, inside):
            return inside
        inside = grown


def continuing(values: Floats, counts: Floats, inside: Mask) -> Mask:
    """The counted rows within the range of those inside, or in a thinning tail just beyond it.

    On each side of zero, the band up to twice the extreme counts if it holds no more rows than the
    band from half the extreme.
    """
    found = values == 0
    for sizes in (values, -values):
        edge = sizes[inside].max()
        last = (edge / 2 < sizes) & (sizes <= edge)
        beyond = (edge < sizes) & (sizes <= 2 * edge)
        found |= (sizes > 0) & (sizes <= edge * (2 if counts @ beyond <= counts @ last else 1))
    return found & (counts > 0)


def joined_to_centre(values: Floats, counts: Floats) -> Mask:
    """The rows whose values are joined to the median by a tail."""
    deviations = values - stats.median(values, counts)
    return with_tails(deviations, counts, np.abs(deviations) <= 2.5 * stats.spread(values, counts))


def _end(errors: Floats, counts: Floats, edge: float) -> float:
    """Follow the upper tail beyond an edge for as long as each band holds fewer rows than the last.

    That takes in a lognormal or a Pareto tail. It stops at a gap, or short of a second mode.
    """
    outer = errors > edge / BAND
    errors, counts = errors[outer], counts[outer]

    def held(end: float) -> float:
        return counts[(errors > end / BAND) & (errors <= end)].sum()

    while 0 < (beyond := held(BAND * edge)) < held(edge):
        following = held(BAND**2 * edge)
        if following - beyond > 3 * np.sqrt(following + beyond):  # by more than Poisson chance
            break
        edge *= BAND
    return edge
