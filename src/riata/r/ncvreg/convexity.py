"""Where a SCAD or MCP path stops being locally convex (Breheny and Huang 2011)."""

from __future__ import annotations

import numpy as np

from riata.model.path import Path
from riata.model.problem import Problem
from riata.r.ncvreg.path import Concave


def last_convex(settings: Concave, lasso: Problem, path: Path) -> int | None:
    """The first position whose variables, with the next model's, make the problem non-convex."""
    if settings.penalty == "lasso":
        return None
    data, count, cox = lasso.data, len(path.lambdas), lasso.loss.family == "cox"
    concavity = 1 / (settings.gamma - (settings.penalty == "SCAD"))
    for k in range(count):
        after = min(k + 1, count - 1)
        columns = path.support[path.values[[k, after]].any(axis=0)]
        if not len(columns):
            continue
        eta = path.take(slice(after, after + 1)).fitted(data)[0]
        score, rows = lasso.loss.derivatives(data.y, eta, data.weights)
        rows = score + data.y[:, 1] / len(eta) if cox else rows
        z, factors = lasso.design.standardised(columns), data.factors[columns]
        z = z - z.mean(axis=1, keepdims=True)
        bend = (1 - settings.alpha) * path.lambdas[after] * factors - concavity * (factors > 0)
        centred = z if cox else z - (z @ rows / rows.sum())[:, None]  # the intercept is fitted too
        if np.linalg.eigvalsh(centred * rows @ centred.T + np.diag(bend * (z**2 @ rows)))[0] < 0:
            return k
    return None
