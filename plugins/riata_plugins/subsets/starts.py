"""Sets of rows that are likely to be clean. None depends on units, row order or chance."""

from collections.abc import Iterator

import numpy as np

import riata
from riata import stats
from riata.arrays import BLOCK_CELLS, Floats, Indices, Mask


def ordinary(values: Floats, weights: Floats, reach: float) -> Mask:
    """The rows at most ``reach`` spreads above the median."""
    middle = stats.median(values, weights)
    return values <= middle + (reach + 1e-9) * stats.spread(values, weights) + 1e-9 * abs(middle)


def centred_blocks(problem: riata.Problem, columns: Indices) -> Iterator[Floats]:
    """Columns as rows, less their medians and over their MADs. Those with no MAD are left out."""
    width, weights = max(1, BLOCK_CELLS // len(problem.data.y)), problem.data.weights
    for first in range(0, len(columns), width):
        block = problem.design.standardised(columns[first : first + width])
        block -= stats.medians(block, weights)[:, None]
        mad = stats.NORMAL_MAD * stats.medians(np.abs(block), weights)
        yield block[mad > 1e-9] / mad[mad > 1e-9, None]


def row_sizes(problem: riata.Problem, context: riata.Context) -> tuple[Floats, Floats]:
    """Each row's Euclidean distance from the medians, and its largest entry, in MADs."""
    data = problem.data
    usable = data.factors < np.inf
    if not isinstance(data.X, np.ndarray):  # a column that is mostly zeros has no MAD
        usable &= (data.X != 0).T @ data.weights >= 0.499 * data.weights.sum()

    def measure(columns: Indices) -> tuple[Floats, Floats]:
        total, largest = np.zeros((2, len(data.y)))
        for block in centred_blocks(problem, columns):
            block *= block
            total += block.sum(axis=0)
            largest = np.maximum(largest, block.max(axis=0, initial=0.0))
        return total, largest

    cells = len(data.y) * int(usable.sum())
    parts = np.array_split(np.flatnonzero(usable), 8 if cells > 4 * BLOCK_CELLS else 1)
    totals, largest = zip(*context.map(measure, parts, "Row sizes", cells), strict=True)
    return np.sqrt(np.sum(totals, axis=0)), np.sqrt(np.max(largest, axis=0))


def central_rows(problem: riata.Problem, context: riata.Context) -> tuple[Mask, Mask]:
    """The rows that are ordinary in X, and the most central half of them all."""
    weights = problem.data.weights
    size, largest = row_sizes(problem, context)
    return ordinary(size, weights, 2.5) & ordinary(largest, weights, 3), ordinary(size, weights, 0)


def from_mode(y: Floats, weights: Floats) -> Floats:
    """Distances from the centre of the tightest half of y, in scales of that half."""
    centres = np.quantile(y, np.linspace(0.21, 0.79, 9), weights=weights, method="inverted_cdf")
    distances = np.abs(y - centres[:, None])
    widths = stats.medians(distances, weights)
    best = np.argmax(widths <= widths.min() * (1 + 1e-9))
    return distances[best] / (stats.NORMAL_MAD * widths[best] or stats.spread(y, weights) or 1.0)


def joint_start(problem: riata.Problem, columns: Indices) -> Mask:
    """The rows inside the ellipsoid that the tightest half of (some columns, y) spans.

    It finds rows that are ordinary in each variable but break their correlations. The half comes
    from concentration steps (Rousseeuw and Van Driessen 1999) that begin at the spatial signs.
    """
    weights, y = problem.data.weights, problem.data.response
    y = (y - stats.median(y, weights)) / (stats.spread(y, weights) or 1.0)
    block = np.vstack([*centred_blocks(problem, columns), y])
    signs = block / np.maximum(np.linalg.norm(block, axis=0), 1e-9)
    scores = np.linalg.eigh((signs * weights) @ signs.T)[1].T @ block
    scores -= stats.medians(scores, weights)[:, None]
    spreads = np.maximum(stats.medians(np.abs(scores), weights), 1e-4)
    distance = np.linalg.norm(scores / spreads[:, None], axis=0)
    for _ in range(3):
        shares = weights * ordinary(distance, weights, 0.25)
        shares /= shares.sum()
        centred = block - (block @ shares)[:, None]
        scatter = (centred * shares) @ centred.T + 1e-4 * np.eye(len(block))
        distance = np.linalg.norm(np.linalg.inv(np.linalg.cholesky(scatter)) @ centred, axis=0)
    return ordinary(distance, weights, 1.5)
