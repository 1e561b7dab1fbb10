"""Many small quadratics under one problem's penalty, in one compiled call."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from riata.arrays import Floats
from riata.engine.batch import NO_BATCH
from riata.model import lookup
from riata.model.solving.formulation import by_gram
from riata.model.solving.gram import Gram
from riata.model.solving.stopping import NO_STOP
from riata.model.solving.workspace import Workspace

if TYPE_CHECKING:
    from riata.model.problem import Problem


def minimise_quadratics(
    problem: Problem, matrices: Floats, targets: Floats, lambdas: Floats
) -> Floats | None:
    """For each A, b and λ, the β that minimises βᵀAβ/2 − bᵀβ plus the penalty, within the bounds.

    β holds the standardised slopes and then the intercept. The result is None if an A is not
    positive semi-definite, or a solve stalls.
    """
    (count, size), scales = targets.shape, np.abs(targets).max(axis=1)
    jitter = 1e-9 * np.abs(matrices).max(axis=(1, 2), keepdims=True) * np.eye(size)
    try:
        np.linalg.cholesky(matrices + jitter)
    except np.linalg.LinAlgError:
        return None
    squared = replace(problem, loss=lookup.loss("squared"), tolerance=None)
    form = by_gram(squared, Gram(matrices.reshape(-1, size), targets[0].copy(), 1.0, 0.0))
    space = Workspace(squared, form)
    space.restart()
    jobs, penalty = NO_STOP.jobs(count), space.penalty
    jobs["setting"] = jobs["fold"] = np.arange(count)
    jobs["end"] = 1
    batch = NO_BATCH._replace(
        training=targets,
        by_fold=np.column_stack([np.zeros(count), np.where(scales > 0, scales, 1.0)]),
        penalties=np.tile([penalty.factor, penalty.unit, penalty.entry], (count, 1, 1)),
        parameters=np.tile(penalty.parameters, (count, 1)),
        totals=np.zeros((count, 1)),
    )
    if (log := space.run(jobs, lambdas[:, None].copy(), batch)) is None:
        return None
    models = np.zeros((count, size))
    support, slopes = log.table(log.models["size"][:, 0], 0, size - 1)
    models[:, support], models[:, -1] = slopes, log.models["intercept"][:, 0]
    return models
