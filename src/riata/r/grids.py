"""λ grids, and reading a path between its points as R does."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from riata.arrays import Floats
from riata.model import lookup
from riata.model.path import Path
from riata.model.protocols import Penalty
from riata.model.solving.threshold import LEAST_SLOPE

#: The grid of the null fit.
NULL = np.array([np.inf])


def null_gradient(solver: Any, alpha: float) -> float:
    """α·λ_max for a penalty whose lasso share is α: the null fit's largest gradient per factor."""
    return solver.lambda_max() * max(alpha, LEAST_SLOPE)


def elastic_net(alpha: float) -> Penalty:
    """The penalty of a mixing parameter. Its two ends have faster solvers."""
    if alpha in (0, 1):
        return lookup.penalty("lasso" if alpha else "ridge")
    return lookup.penalty("elastic_net", alpha=alpha)


def labelled(path: Path, lambdas: Floats) -> Path:
    """A path with the first of some other λs as its labels."""
    return replace(path, lambdas=lambdas[: len(path.lambdas)])


def interpolate(path: Path, lambdas: Floats) -> Path:
    """The models at some λs: linear in λ between the path's points, and clamped beyond its ends."""
    order = np.argsort(path.lambdas, kind="stable")
    position = np.interp(lambdas, path.lambdas[order], np.arange(len(order)))
    left, right = order[position.astype(np.intp)], order[np.ceil(position).astype(np.intp)]
    share = position % 1

    def between(values: Floats) -> Floats:
        start = values[left]
        return start + ((values[right] - start).T * share).T

    return replace(
        path,
        lambdas=lambdas,
        intercept=between(path.intercept),
        values=between(path.values),
        loss=between(path.loss),
    )
