"""How far down a grid cross-validation is worth running, judged from the path of all rows.

Models with nearly as many columns as rows cost the most, and seldom predict best.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from riata import stats
from riata.arrays import Floats
from riata.model.grids import thinned
from riata.model.protocols import Loss
from riata.model.solving.stopping import Stop
from riata.tuning.single import solve_until

if TYPE_CHECKING:
    from riata.model.path import Path
    from riata.model.problem import Problem

#: The largest model that is judged, as a share of the rows. Beyond it, residuals say too little.
LARGEST = 0.85
#: A model promises well if its estimated error is within this factor of the least.
NEAR = 1.02
#: The tolerance of a fit that is only there to be judged.
ROUGH = 1e-3
#: The rows over which a mean is smooth enough in λ to be interpolated.
MANY_ROWS = 2000


def promising_length(problem: Problem, lambdas: Floats) -> int:
    """How many of some descending λs it takes to pass the last model that promises to predict well.

    Only a smooth lasso on at least 200 rows, and as many columns, has a grid that ends early. It is
    a guess: go on to the whole grid if the folds' curve has not turned upwards by then.

    >>> promising_length(problem, problem.grid(20))
    20
    """
    if not _may_overfit(problem):
        return len(lambdas)
    rows = stats.effective_rows(problem.data.weights)
    points = thinned(lambdas) if rows >= MANY_ROWS else np.arange(len(lambdas))
    rough, stop = problem.replace(tolerance=ROUGH), Stop(int(LARGEST * rows))
    path = solve_until(rough, lambdas[points], stop)
    used = np.minimum((path.sizes + 1) / rows, 0.99)
    error = _expected_loss(problem, path, used)[: max(np.count_nonzero(used < LARGEST), 1)]
    between = np.interp(np.arange(len(lambdas)), points[: len(error)], error, right=np.inf)
    return int(np.flatnonzero(between <= NEAR * error.min())[-1]) + 1


def _may_overfit(problem: Problem) -> bool:
    """Whether this is a smooth lasso path that ends by interpolating many rows.

    With fewer columns than rows, the best model may be the fullest, after a rise in the error. Such
    a model would also be missed under a kink, which fits many rows exactly, or under a ridge term,
    which makes a model's size overstate its degrees of freedom.
    """
    loss, penalty, rows = problem.loss, problem.penalty, stats.effective_rows(problem.data.weights)
    smooth = loss.convex and loss.degree == 2 and not loss.kink
    plain = type(loss).path is Loss.path and not problem.proximal
    sparse = penalty.convex and not penalty.curved
    return smooth and plain and sparse and 200 <= rows <= np.isfinite(problem.data.factors).sum()


def _expected_loss(problem: Problem, path: Path, used: Floats) -> Floats:
    """The loss on new rows of models that have used up a share k/n of the degrees of freedom.

    Fitting shrinks a residual loss by (1 − k/n)² (Craven and Wahba 1979), and takes k/(n − k) from
    a likelihood (Hurvich and Tsai 1989). Outliers are clipped first, or they would hide the rest.
    """
    data, loss, fit = problem.data, problem.loss, path.loss
    if not loss.residual:
        return fit + used / (1 - used)
    if not loss.quadratic:
        residuals = data.y - path.fitted(data)
        upper = np.quantile(
            np.abs(residuals), 0.75, 1, keepdims=True, weights=data.weights, method="inverted_cdf"
        )
        clipped = np.clip(residuals, -4 * upper, 4 * upper)
        fit = loss.value(np.zeros(len(data.y)), -clipped, data.weights)
    return fit / (1 - used) ** 2
