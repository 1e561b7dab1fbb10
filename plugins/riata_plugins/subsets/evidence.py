"""Whether the signal is spread over many columns, by the marginal likelihood of ridge."""

import numpy as np

import riata
from riata.arrays import Floats, Mask
from riata_plugins.subsets.exchange import EXACT, Subset, price_list

#: The ratios of signal to noise that the dense model is tried at.
RATIOS = np.geomspace(0.03, 300, 13)
#: A column with t² = 0 pays this many prices more, and one with t² = STRONG nothing.
SURCHARGE, STRONG = 2.5, 80.0
WIDE = 0.7
#: Larger problems are not decomposed, and count as no evidence.
MOST_CELLS, MOST_AXES = 1 << 24, 1500


def dense_evidence(problem: riata.Problem, subset: Subset) -> float:
    """Twice the log Bayes factor of normal coefficients on every column, against the subset.

    The subset's weak columns pay extra, since a search among many weak signals picks those that
    chance has favoured. ``problem`` is an ordinary lasso whose weights count rows.
    """
    data, rows = problem.data, problem.data.weights.sum()
    usable = (data.factors < np.inf) & (problem.design.scale > 0)
    shape = len(data.y), int(usable.sum())
    if shape[0] * shape[1] > MOST_CELLS or min(shape) > MOST_AXES:
        return -np.inf
    columns, y = _adjusted(problem, usable)
    total = y @ y
    if not total or not len(columns):
        return -np.inf
    residuals = data.y - data.linear_predictor(subset.intercept, subset.coef)
    rss = max(data.weights @ residuals**2, EXACT * total)
    slopes = (subset.coef * problem.design.scale)[subset.columns]
    t_squared = slopes**2 / subset.precision.diagonal() * (rows - len(slopes) - 1) * rows / rss
    weakness = np.maximum(1 - t_squared / STRONG, 0)[data.factors[subset.columns] > 0]
    price = price_list(problem, len(weakness))[-1]
    price *= 1 + SURCHARGE * weakness.sum() / max(len(weakness), 1)
    # Where columns far outnumber rows, ridge shows only part of what the lasso can explain.
    allowance = 1 + WIDE * max(1 - rows / len(columns), 0)
    deviance = _ridge_deviance(columns, y / np.sqrt(total), rows)
    return rows * np.log(rss / total) + price - allowance * deviance


def _adjusted(problem: riata.Problem, usable: Mask) -> tuple[Floats, Floats]:
    """The penalised columns at unit length, and y, less what the free terms explain."""
    data, design = problem.data, problem.design
    root, free = np.sqrt(data.weights), usable & (data.factors == 0)
    block = np.vstack([design.standardised(np.flatnonzero(usable & ~free)), problem.data.response])
    block *= root
    terms = np.vstack([design.standardised(np.flatnonzero(free)) * root, root * data.intercept])
    block -= block @ np.linalg.pinv(terms) @ terms
    block[:-1] /= np.maximum(np.linalg.norm(block[:-1], axis=1), 1e-6)[:, None]
    return block[:-1], block[-1]


def _ridge_deviance(columns: Floats, y: Floats, rows: float) -> float:
    """−2 log of the best marginal likelihood of a y of unit length, relative to pure noise."""
    wide = len(columns) > len(y)
    variances, axes = np.linalg.eigh(columns.T @ columns if wide else columns @ columns.T)
    variances, axes = variances[variances > 1e-8], axes[:, variances > 1e-8]
    explained = (y @ axes) ** 2 if wide else (columns @ y @ axes) ** 2 / variances
    growth = np.outer(RATIOS, variances * rows / len(columns))
    left = np.maximum(1 - (growth / (1 + growth)) @ explained, EXACT)
    return float(np.min((rows - 1) * np.log(left) + np.log1p(growth).sum(axis=1)))
