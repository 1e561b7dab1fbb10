"""Whether some of the signal is spread over many columns, by a marginal likelihood.

The model is y = X_S·β + Z·u + ε, as in Zhou, Carbonetto and Stephens (2013). A few columns S have
large effects, and pay their price. Every column also has a small normal effect u. With no u, this
is the criterion that chose the subset.
"""

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats, Indices
from riata_plugins.subsets.exchange import EXACT, JITTER
from riata_plugins.subsets.likelihood import Working
from riata_plugins.subsets.prices import price_list

#: The variances of Z·u, over that of ε, that are tried.
RATIOS = np.geomspace(0.01, 1000, 16)
#: Larger problems are not decomposed, and count as no evidence.
MOST_CELLS, MOST_AXES = 1 << 24, 1500


def dense_evidence(problem: riata.Problem, subset: riata.Estimate, noise: float | None) -> float:
    """Twice the log likelihood ratio of the best model with u, against the subset alone.

    S runs over the subset's strongest columns, since a search among many weak signals picks those
    that chance has favoured. ``noise`` is a likelihood's dispersion, or None for least squares.
    """
    data, rows = problem.data, stats.effective_rows(problem.data.weights)
    penalised = np.flatnonzero((data.factors > 0) & (data.factors < np.inf))
    penalised = penalised[problem.design.scale[penalised] > 0]
    shape = len(data.y), len(penalised)
    if not shape[1] or shape[0] * shape[1] > MOST_CELLS or min(shape) > MOST_AXES:
        return 0.0
    Z, y = _adjusted(problem, penalised, Working.at(problem, subset.intercept, subset.coef))
    if not (total := y @ y):
        return 0.0
    terms = np.vstack([_strongest_first(Z[subset.coef[penalised] != 0], y), y / np.sqrt(total)])
    variances, loadings = _principal_axes(Z, terms)
    growth = np.outer(np.append(0.0, RATIOS), variances * rows / len(Z))
    # Generalised least squares for each ratio, and by Cholesky's factor for each leading S.
    products = terms @ terms.T - (loadings * (growth / (1 + growth))[:, None]) @ loadings.T
    last = np.linalg.cholesky(products + JITTER * np.eye(len(terms)))[:, -1]
    rss = np.maximum(np.cumsum(last[:, ::-1] ** 2, axis=1)[:, ::-1], EXACT)
    deviance = rows * np.log(rss) if noise is None else rss * total / noise
    deviance += np.log1p(growth).sum(axis=1)[:, None] + price_list(problem, len(terms) - 1)
    return max(float(deviance[0].min() - deviance[1:].min()), 0.0)


def _adjusted(problem: riata.Problem, columns: Indices, working: Working) -> tuple[Floats, Floats]:
    """Some columns at unit length, and y, weighted and less what the unpenalised terms explain."""
    data, design, root = problem.data, problem.design, np.sqrt(working.weights)
    block = np.vstack([design.standardised(columns), working.response]) * root
    free = design.standardised(np.flatnonzero((data.factors == 0) & (design.scale > 0)))
    terms = np.vstack([free * root, root * data.intercept])
    block -= block @ np.linalg.pinv(terms) @ terms
    block[:-1] /= np.maximum(np.linalg.norm(block[:-1], axis=1), 1e-6)[:, None]
    return block[:-1], block[-1]


def _strongest_first(columns: Floats, y: Floats) -> Floats:
    """The columns by their t statistics, descending."""
    precision = np.linalg.inv(columns @ columns.T + JITTER * np.eye(len(columns)))
    strength = (precision @ (columns @ y)) ** 2 / precision.diagonal()
    return columns[np.argsort(-strength, kind="stable")]


def _principal_axes(Z: Floats, terms: Floats) -> tuple[Floats, Floats]:
    """The variances of Z along its principal axes, and the coordinates of some vectors on those."""
    wide = len(Z) > Z.shape[1]
    variances, axes = np.linalg.eigh(Z.T @ Z if wide else Z @ Z.T)
    variances, axes = variances[variances > 1e-8], axes[:, variances > 1e-8]
    return variances, terms @ axes if wide else terms @ Z.T @ axes / np.sqrt(variances)
