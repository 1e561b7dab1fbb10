"""How far down a grid cross-validation is worth running, judged from the path of all rows.

Models with nearly as many columns as rows cost the most, and seldom predict best.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from riata import stats
from riata.arrays import Floats, Indices
from riata.model import lookup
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
#: Of the models that overfit, one in so many is checked.
FEW = 7
#: The tolerance of a fit that is only there to be judged.
ROUGH = 1e-3
#: The rows over which a mean is smooth enough in λ to be interpolated.
MANY_ROWS = 2000
#: The rows from which a robust loss's largest models cost too much to fit without need.
STAND_IN_ROWS = 1000


def promising_length(problem: Problem, lambdas: Floats) -> int:
    """How many of some descending λs it takes to pass the last model that promises to predict well.

    A grid ends early only with as many columns as rows: from 200 rows under a smooth lasso, and
    from 1000 under a loss with a kink or with local minima. It is a guess: go further if the folds'
    curve has not turned upwards by then.

    >>> promising_length(problem, problem.grid(20))
    20
    """
    if _may_overfit(problem):
        return _last_promising(problem, lambdas)[0]
    if not _needs_stand_in(problem):
        return len(lambdas)
    stand_in = _stand_in(problem)
    return _length_to(problem, lambdas, _last_promising(stand_in, stand_in.grid())[1])


def fewer_where_overfit(problem: Problem, path: Path, points: Indices) -> Indices:
    """Some of a path's positions, with only every few of those well past the last that promises.

    >>> fewer_where_overfit(problem, problem.path(), np.arange(0, 100, 33))
    array([ 0, 33, 66, 99])
    """
    used = np.minimum((path.sizes + 1) / stats.effective_rows(problem.data.weights), 0.99)
    error = _expected_loss(problem, path.take(points), used[points])
    last = np.flatnonzero(error <= error.min() + (NEAR - 1) * abs(error.min()))[-1]
    kept = max(last + 2, 4)
    return np.append(
        points[:kept], points[kept:][:: -FEW if len(points) > kept + FEW else -1][::-1]
    )


def _last_promising(problem: Problem, lambdas: Floats) -> tuple[int, int]:
    """The length of the grid up to a smooth lasso's last promising model, and that model's size."""
    rows = stats.effective_rows(problem.data.weights)
    points = thinned(lambdas) if rows >= MANY_ROWS else np.arange(len(lambdas))
    rough, stop = problem.replace(tolerance=ROUGH), Stop(int(LARGEST * rows))
    path = solve_until(rough, lambdas[points], stop)
    used = np.minimum((path.sizes + 1) / rows, 0.99)
    error = _expected_loss(problem, path, used)[: max(np.count_nonzero(used < LARGEST), 1)]
    points, sizes = points[: len(error)], path.sizes[: len(error)]
    between = np.interp(np.arange(len(lambdas)), points, error, right=np.inf)
    last = int(np.flatnonzero(between <= NEAR * error.min())[-1])
    return last + 1, int(np.interp(last, points, sizes))


def _length_to(problem: Problem, lambdas: Floats, size: int) -> int:
    """How many λs it takes to pass a model of this size."""
    if type(problem.loss).path is Loss.path:
        return len(solve_until(problem, lambdas, Stop(size)).lambdas)
    for first in range(0, len(lambdas), 4):  # its own way along λ cannot be stopped
        if (larger := problem.path(lambdas[first : first + 4]).sizes > size).any():
            return first + int(larger.argmax()) + 1
    return len(lambdas)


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


def _needs_stand_in(problem: Problem) -> bool:
    """Whether this is a large robust problem whose own residuals say little of its error."""
    loss, data = problem.loss, problem.data
    rough = loss.kink is not None or not loss.convex or loss.degree != 2
    wide = STAND_IN_ROWS <= stats.effective_rows(data.weights) <= np.isfinite(data.factors).sum()
    return loss.residual and rough and wide and not (problem.proximal or problem.penalty.quadratic)


def _stand_in(problem: Problem) -> Problem:
    """The ordinary lasso of y with its outliers pulled in. It overfits from about the same size."""
    data = problem.data
    y = data.response - stats.median(data.response, data.weights) * data.intercept
    reach = 4 * max(stats.spread(y, data.weights), stats.median(np.abs(y), data.weights))
    data = data.replace(y=np.clip(y, -reach, reach), offset=None)
    parts = {"loss": lookup.loss("squared"), "penalty": lookup.penalty("lasso")}
    return problem.replace(data=data, start=None, **parts)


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
