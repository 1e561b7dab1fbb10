"""Whether the lasso predicts better than the best subset, and how well either predicts."""

import numpy as np

import riata
from riata.arrays import Floats
from riata_plugins.screening.predictions import deviance_residuals
from riata_plugins.subsets.evidence import dense_evidence
from riata_plugins.subsets.procedures import BestSubset, TunedLasso

#: With fewer rows than this, the two procedures cannot be told apart.
FEWEST_ROWS = 10
#: Without a dense signal, each of the two statistics is 0 or χ² on one degree of freedom, with
#: equal chances. The sum of two such passes this in 2.5% of samples.
CRITICAL = 5.54


def lasso_wins(lasso: TunedLasso, subset: BestSubset) -> bool:
    """Whether the lasso predicts better, and is either as small or shown to be needed."""
    data, fit = lasso.problem.data, subset.estimate
    if data.weights.sum() < FEWEST_ROWS:
        return False
    # A subset fits its own rows better than new ones. If even that loses, its folds are spared.
    fitted = data.linear_predictor(fit.intercept, fit.coef)
    if separates(fit):  # then the lasso would win only by larger slopes than the prior allows
        return False
    if subset.problem is lasso.problem and gain_in_errors(lasso, fitted, lasso.eta) ** 2 > CRITICAL:
        return True
    if not (gain := gain_in_errors(lasso, subset.eta, lasso.eta)):
        return False
    if gain**2 > CRITICAL or np.count_nonzero(lasso.estimate.coef) <= np.count_nonzero(fit.coef):
        return True
    if data.clusters is not None:  # the marginal likelihood takes the rows as unrelated
        return False
    return gain**2 + dense_evidence(subset.problem, fit, subset.noise) > CRITICAL


def separates(fit: riata.Estimate) -> bool:
    """Whether a model ranks every row of one class above every row of the other."""
    data = fit.problem.data
    if fit.problem.loss.family != "binomial":
        return False
    eta, y = data.linear_predictor(fit.intercept, fit.coef), data.y
    events, others = (eta[(data.weights > 0) & rows] for rows in (y > 0, y < 1))
    return bool(len(events) and len(others) and events.min() > others.max())


def gain_in_errors(lasso: TunedLasso, rival: Floats, own: Floats) -> float:
    """What one η of the lasso's rows gains in log likelihood over a rival, in standard errors.

    This is Vuong's (1989) statistic, or 0 if that is negative. Under least squares each model has
    its own variance.
    """
    data, counts = lasso.problem.data, lasso.problem.data.weights
    costs = np.array([_deviances(lasso, eta) for eta in (rival, own, lasso.null_eta)])
    means = np.average(costs, axis=1, weights=counts)
    rounding = max(1e-10 * means[2], 1e-26 * np.max(data.y[counts > 0] ** 2))
    if means[0] - means[1] <= rounding:
        return 0.0
    if lasso.problem.loss.residual:
        variances = np.maximum(means, rounding)[:, None]
        costs = np.log(variances) + costs / variances
    gains = costs[0] - costs[1]
    gain = np.average(gains, weights=counts)
    if data.clusters is None:
        variance = counts @ (gains - gain) ** 2
    else:
        variance = np.sum(np.bincount(data.clusters, counts * (gains - gain)) ** 2)
    return float(gain / max(np.sqrt(variance) / counts.sum(), 1e-9 * gain))


def held_out(lasso: TunedLasso, eta: Floats) -> riata.HeldOut:
    """The score of some held-out predictions of the lasso's rows, and the null model's."""
    y, counts = lasso.problem.data.y, lasso.problem.data.weights
    measure, ratio = "mean squared error" if lasso.problem.loss.residual else "deviance", 1.0
    if lasso.problem.loss.family == "binomial" and np.isin(y, (0, 1)).all():
        measure, ratio = "log loss", 0.5
    if lasso.problem.aside:
        measure += " of the rows that stay"
    means = (np.average(_deviances(lasso, each), weights=counts) for each in (eta, lasso.null_eta))
    return riata.HeldOut(measure, *(float(ratio * mean) for mean in means))


def _deviances(lasso: TunedLasso, eta: Floats) -> Floats:
    data = lasso.problem.data
    return np.where(data.weights > 0, deviance_residuals(lasso.problem.loss, data.y, eta), 0) ** 2
