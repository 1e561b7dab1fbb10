"""How far down the grid cross-validation is worth running, judged from the path of all rows.

Models with nearly as many columns as rows cost the most, and seldom predict best.
"""

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats

#: The largest model that is judged, as a share of the rows. Beyond it, residuals say too little.
LARGEST = 0.85
#: A model promises well if its estimated error is within this factor of the least.
NEAR = 1.02


def may_overfit(problem: riata.Problem) -> bool:
    """Whether this is a smooth lasso path that ends by interpolating many rows.

    With fewer columns than rows, the best model may be the fullest, after a rise in the error. The
    scout would miss such a model under a kink, which fits many rows exactly, or under a ridge term,
    which makes a model's size overstate its degrees of freedom.
    """
    loss, penalty, rows = problem.loss, problem.penalty, stats.effective_rows(problem.data.weights)
    smooth = loss.convex and loss.residual and loss.degree == 2 and not loss.kink
    plain = type(loss).path is riata.Loss.path  # the scout asks the solver itself
    sparse = penalty.convex and not penalty.curved
    return smooth and plain and sparse and 200 <= rows <= np.isfinite(problem.data.factors).sum()


def scouted_path(problem: riata.Problem, lambdas: Floats) -> riata.Path:
    """The path as far as its models can be judged."""
    rows = stats.effective_rows(problem.data.weights)
    return problem.solver().solve(lambdas, int(LARGEST * rows))


def last_promising(problem: riata.Problem, path: riata.Path) -> int:
    """The last model near the best by generalised cross-validation (Craven and Wahba 1979).

    A fit with k of n degrees of freedom shrinks the loss by (1 − k/n)². Outliers are clipped first,
    or they would hide the rest.
    """
    data, loss, fit = problem.data, problem.loss, path.loss
    if not loss.quadratic:
        residuals = data.y - path.fitted(data)
        upper = np.quantile(
            np.abs(residuals), 0.75, 1, keepdims=True, weights=data.weights, method="inverted_cdf"
        )
        clipped = np.clip(residuals, -4 * upper, 4 * upper)
        fit = loss.value(np.zeros(len(data.y)), -clipped, data.weights)
    used = np.minimum((path.sizes + 1) / stats.effective_rows(data.weights), 0.99)
    error = np.where(used < LARGEST, fit / (1 - used) ** 2, np.inf)
    return int(np.flatnonzero(error <= NEAR * error.min())[-1])
