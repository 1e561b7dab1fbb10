"""The columns that predict y, which every term's model starts from.

The fit's own selection will not do: a lasso's holds noise, which makes the errors look small.
"""

from functools import partial

import numpy as np
from scipy.special import chdtri

import riata
from riata.arrays import Floats, Indices
from riata_plugins.inferences._model import Model
from riata_plugins.inferences._neighbours import Search
from riata_plugins.subsets.clusters import pruned
from riata_plugins.subsets.least_squares import best_subset, least_squares
from riata_plugins.subsets.procedures import unpenalised


def strong_columns(model: Model) -> tuple[Indices, Floats]:
    """The columns, and a linear predictor near their fit."""
    eta = model.pilot
    columns = _best_subset(model, eta, np.empty(0, np.intp))
    if not model.loss.quadratic:
        eta = model.steadied(len(columns)).refit(columns, eta)[1]
        columns = _best_subset(model, eta, columns)
    if model.loss.family in ("binomial", "cox"):
        return _with_doubtful(model, columns, eta)
    return columns, eta


def _best_subset(model: Model, eta: Floats, fitted: Indices) -> Indices:
    """The best subset for the least-squares problem that approximates the loss around η."""
    score = model.score(eta, fitted)
    working = model.data.replace(y=eta - score.gradient / score.weights)
    weights = score.weights * (model.copies.sum() / score.weights.sum())
    problem = riata.Problem.of(working, riata.loss("squared"), riata.penalty("lasso"))
    problem = least_squares(problem, weights)
    columns = best_subset(problem).columns
    if working.clusters is None:
        return np.sort(columns)
    kept = pruned(problem, columns, partial(unpenalised, problem))
    return np.flatnonzero((kept.coef != 0) | (working.factors == 0))


def _with_doubtful(model: Model, columns: Indices, eta: Floats) -> tuple[Indices, Floats]:
    """Add columns while their score passes the level that one useless column reaches by chance.

    Any signal that is left out pulls odds and hazard ratios towards 1, even if it is independent
    of the others (Gail, Wieand and Piantadosi 1984). So doubt goes in a column's favour.
    """
    price = chdtri(1, 1 / max(len(model.usable), 2))
    for _ in range(int(model.information / 5) - len(columns)):
        steadied = model.steadied(len(columns))
        eta = steadied.refit(columns, eta)[1]
        score = steadied.score(eta, columns)
        search = Search(model, columns, score.weights)
        gains = search.gains(score.gradient @ model.data.X, search.norms)
        passing = np.flatnonzero(gains > price)
        scores = score.gradient / model.data.weights
        dependence = riata.tuning.Dependence.of(model.problem, scores, columns)
        gains[passing] /= np.maximum(dependence.design_effects(model.problem, passing), 1.0)
        if gains.max() <= price:
            break
        columns = np.append(columns, gains.argmax())
    return columns, eta
