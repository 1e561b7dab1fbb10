"""Scales of y and of the errors, for a problem that has no fit yet."""

import numpy as np

import riata
from riata import stats

#: An exact fit has no residual scale. This share of the spread of y stands in.
LEAST_SHARE = 1e-4


def response_scale(problem: riata.Problem) -> float:
    """The scale of y, robust if the standardisation is. A likelihood's η has no units: 1.

    >>> round(response_scale(problem))
    3
    """
    data = problem.data
    if not problem.loss.residual:
        return 1.0
    y = problem.data.response
    if problem.standardize == "robust":
        return stats.spread(y, data.weights) or 1.0
    shares, y = data.weights / data.weights.sum(), y - y[data.weights.argmax()]
    return float(np.sqrt(shares @ (y - shares @ y) ** 2)) or 1.0


def residual_scale(problem: riata.Problem) -> float:
    """The MAD of the residuals of a sparse Huber fit that is tuned by that same scale.

    Starting from the spread of y, it alternates a Huber lasso at the universal threshold
    σ·√(2 log p / n), a refit of the selected columns, and a new σ, as the scaled lasso does.
    It resists outliers in y, works for p > n and does not depend on any units.

    >>> round(residual_scale(problem))
    1
    """
    data = problem.data
    rows, weights = stats.effective_rows(data.weights), data.weights
    factors = np.where(np.isfinite(data.factors), np.sign(data.factors), np.inf)
    plain = problem.replace(
        penalty=riata.penalty("lasso"), scales=problem.design.scale, start=None
    ).with_data(factors=factors)
    threshold = 0.8 * np.sqrt(2 * np.log(max(np.isfinite(factors).sum(), 2)) / rows)
    scale = stats.spread(problem.data.response, weights) or 1.0
    least, solver = LEAST_SHARE * scale, None
    for _ in range(12):
        loss = riata.loss("huber", delta=1.345 * scale)
        solver = solver or plain.replace(loss=loss).solver()
        solver.set_loss(loss)
        chosen = solver.solve(np.array([threshold * scale])).coef_at(0) != 0
        if chosen.sum() > rows / 2:
            break
        refit = plain.replace(loss=loss).with_data(factors=np.where(chosen, 0.0, np.inf)).solver()
        refit.solve(np.array([np.inf]))
        inflation = np.sqrt(rows / max(rows - chosen.sum() - 1, 1))
        previous, scale = scale, max(inflation * stats.mad(data.y - refit.eta, weights), least)
        if scale > 0.95 * previous:
            break
    return scale
