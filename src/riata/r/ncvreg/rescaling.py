"""ncvreg's likelihoods, whose penalty sees each coefficient times the loss's curvature along it."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from riata.arrays import Floats, require_room
from riata.engine import rescaling
from riata.errors import ConvergenceError
from riata.model.path import Path
from riata.model.problem import Problem
from riata.model.solving.terms import unit_derivatives
from riata.support.parallel import stop_if_cancelled

#: A path ends where less than this share of the null deviance is left.
SATURATED = {"binomial": 0.02, "poisson": 0.02, "cox": 0.01}
#: R's floor under a binomial row's curvature.
LEAST_VARIANCE = 1e-4
_ENDINGS = {
    rescaling.SATURATED: "The model is saturated",
    rescaling.UNSETTLED: "The rescaled penalty reaches no fixed point",
}


class Rescaled:
    """A problem on its rows of weight 1, with the columns standardised on them."""

    def __init__(self, problem: Problem) -> None:
        data, design, loss, penalty = problem.data, problem.design, problem.loss, problem.penalty
        rows, cox = np.flatnonzero(data.weights), loss.family == "cox"
        self.problem, self.rows = problem, rows
        self.used = np.flatnonzero((problem.scales > 0) & (data.factors < np.inf))
        cells = len(self.used) * len(data.y)
        require_room("ncvreg's dense copy of X", cells, "riata.path needs none.")
        z = design.standardised(self.used)[:, rows]
        centre, scale = z.mean(axis=1), design.scale[self.used]
        self.centre, self.scale = (
            design.centre[self.used] + centre * scale,
            problem.scales[self.used],
        )
        z = (z - centre[:, None]) * (scale / self.scale)[:, None]
        y, shares = data.y[rows], np.full(len(rows), 1 / len(rows))
        self.start = 0.0 if cox else loss.start(y, shares)
        self.system = rescaling.System(
            np.vstack([np.full(len(rows), float(not cox)), z]),
            y.ravel(),
            shares,
            *loss.bind(y, shares),
            *penalty.kernel.bind(penalty),
            np.append(0.0, data.factors[self.used]),
            unit_derivatives(penalty)[0],
            y[:, 1] * shares if cox else np.empty(0),
            LEAST_VARIANCE * (loss.family == "binomial"),
            SATURATED[loss.family] * loss.value(y, np.full((1, len(rows)), self.start), shares)[0],
        )

    def path(self, lambdas: Floats, dfmax: float = np.inf, warn: bool = False) -> Path:
        """The fixed points, as far as there are any and up to the first larger than ``dfmax``."""
        system, point = self.system, rescaling.Iterate.null(self.system)
        point.coef[0], step = self.start, np.empty(len(point.coef))
        models, count = np.zeros((len(lambdas), len(step))), 0
        for level, model in zip(lambdas.tolist(), models, strict=True):
            stop_if_cancelled()
            if status := rescaling.solve(system, point, level, step, model):
                reason = f"{_ENDINGS[status]} at lambda = {level:.6g}."
                if not count:
                    raise ConvergenceError(reason)
                if warn:
                    warnings.warn(f"{reason} The path ends before it.", stacklevel=5)
                break
            count += 1
            if point.size[0] > dfmax and np.count_nonzero(model[1:]) > dfmax:
                break
        return self._in_units(lambdas[:count], models[:count])

    def _in_units(self, lambdas: Floats, models: Floats) -> Path:
        data, loss, system = self.problem.data, self.problem.loss, self.system
        active = np.flatnonzero(models[:, 1:].any(axis=0))
        slopes = models[:, 1 + active]
        eta = models[:, :1] + slopes @ system.columns[1 + active]
        values = slopes / self.scale[active]
        intercept = (models[:, 0] - values @ self.centre[active]) * (loss.family != "cox")
        losses: Any = loss.value(data.y[self.rows], eta, system.shares)
        p = len(data.factors)
        return Path(lambdas, intercept, self.used[active], values, losses, p, data.columns)
