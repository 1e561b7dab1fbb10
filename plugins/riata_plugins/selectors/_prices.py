"""What an information criterion charges for a model when the rows of a cluster are alike."""

import numpy as np

import riata
from riata import tuning
from riata.arrays import Floats


def criterion(problem: riata.Problem, path: riata.Path, fit: Floats, price: Floats) -> Floats:
    """fit + price for each model. Clusters multiply a price by its columns' mean design effect.

    The design effects come from the residuals of the chosen model, so the two are iterated from the
    first model on, as long as the choice grows.
    """
    if problem.data.clusters is None:
        return fit + price
    used = np.asarray(path.values.reshape(*path.values.shape[:2], problem.outputs).any(axis=2))
    sizes, chosen = used.sum(axis=1), 0
    while True:
        dependence = _dependence(problem, path, chosen, path.support[used[chosen]])
        effects = used @ dependence.design_effects(problem, path.support)
        score = fit + price * np.divide(effects, sizes, np.ones(len(sizes)), where=sizes > 0)
        previous, chosen = chosen, tuning.first_minimum(score)
        if chosen <= previous:
            return score


def _dependence(
    problem: riata.Problem, path: riata.Path, k: int, columns: np.ndarray
) -> tuning.Dependence:
    """That of one model's scores, averaged over the outputs."""
    data, loss = problem.data, problem.loss
    eta = data.linear_predictor(path.intercept[k], path.coef_at(k))
    shares = data.weights / data.weights.sum()
    scores = loss.derivatives(data.y, eta, data.weights)[0].T / np.where(shares > 0, shares, 1)
    if loss.kink is not None:
        scores = scores + np.where(eta > data.y, loss.kink[0], -loss.kink[1])
    by_output = [tuning.Dependence.of(problem, each, columns) for each in np.atleast_2d(scores)]
    return tuning.Dependence(*np.mean(by_output, axis=0))
