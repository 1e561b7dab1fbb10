"""The relaxed lasso: each model's variables fitted without a penalty, and blends of the two."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np

from riata.arrays import Indices
from riata.errors import ConvergenceError
from riata.model.path import Path
from riata.model.problem import Problem
from riata.r.glmnet.path import unless_separated
from riata.r.glmnet.sample import Sample
from riata.r.inputs import in_model


def refitted(sample: Sample, path: Path, maxp: int | None = None) -> Path:
    """Each model's variables fitted without a penalty.

    A model of more than ``maxp`` variables, by default n − 3, or one that has no such fit, borrows
    the refit before it.
    """
    most = sample.rows - 3 if maxp is None else maxp
    values, intercept, loss = path.values.copy(), path.intercept.copy(), path.loss.copy()
    first_with: dict[bytes, int] = {}
    for k, active in enumerate(in_model(path)):
        source = first_with.setdefault(active.tobytes(), k)
        if source == k and active.any():
            columns = path.support[active]
            refit = _unpenalised(sample, columns) if len(columns) <= most else None
            if refit is None:
                source = max(k - 1, 0)
            else:
                values[k, active] = refit.coef_at(0)
                intercept[k], loss[k] = refit.intercept[0], refit.loss[0]
        values[k], intercept[k], loss[k] = values[source], intercept[source], loss[source]
    return replace(path, values=values, intercept=intercept, loss=loss)


def _unpenalised(sample: Sample, columns: Indices) -> Path | None:
    problem = sample.problem
    small = Problem.of(problem.data.take(columns), problem.loss, problem.penalty)
    try:
        path = small.replace(scales=problem.scales[columns]).solver().solve(np.zeros(1))
        return sample.restored(unless_separated(sample, path))
    except ConvergenceError as error:
        warnings.warn(f"{error} The relaxed fit before it is used instead.", stacklevel=2)
        return None


def blend(path: Path, refit: Path | None, gamma: float) -> Path:
    """γ times the penalised models plus 1 − γ times their refits. As in R, γ is at least 1e-5."""
    if refit is None or gamma == 1:
        return path
    share = 1 - max(gamma, 1e-5)
    return replace(
        path,
        intercept=path.intercept + share * (refit.intercept - path.intercept),
        values=path.values + share * (refit.values - path.values),
    )
