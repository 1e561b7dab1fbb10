"""Weights of 0 and 1, as a subsample has, which say what rows to use."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

import riata
from riata_plugins.protection.checks import refuse_constraints

Settings = TypeVar("Settings", bound=riata.Selector)


def on_rows_in_use(
    select: Callable[[riata.Problem, Settings, riata.Context], riata.Estimate],
    problems: Sequence[riata.Problem],
    settings: Settings,
    context: riata.Context,
) -> riata.Estimate:
    """What ``select`` finds without the rows of weight 0, as an estimate for all the rows."""
    refuse_constraints(problems, settings.name)
    problem, data = problems[0], problems[0].data
    used = data.weights > 0
    if used.all():
        return select(problem, settings, context)
    clusters = data.clusters
    if clusters is not None:
        clusters = np.unique(clusters[used], return_inverse=True)[1]
    fewer = data.replace(
        X=data.X[used], y=data.y[used], weights=data.weights[used], clusters=clusters
    )
    part = riata.Problem.of(fewer, problem.loss, problem.penalty, problem.standardize)
    found = select(part, settings, context)

    def widened(values: Any) -> Any:
        whole = np.zeros(len(used), values.dtype)
        whole[used] = values
        return whole

    return found.replace(
        problem=problem,
        outliers=widened(found.outliers),
        reasons={why: widened(rows) for why, rows in found.reasons.items()},
        details=replace(found.details, row_weights=widened(found.details.row_weights)),
    )
