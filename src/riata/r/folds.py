"""R's fold labels, and its choice among held-out scores."""

from __future__ import annotations

from typing import Any

import numpy as np

from riata.arrays import Floats, Indices
from riata.errors import InputError
from riata.r.arguments import count
from riata.r.random import Stream


def dealt(stream: Stream, n: int, nfolds: Any) -> Indices:
    """glmnet's folds: a random order of the rows, dealt out in turn."""
    return stream.sample(n) % count("nfolds", nfolds, 3, n)


def labelled(name: str, labels: Any, n: int) -> Indices:
    """Folds from any labels, numbered from 0 in the labels' order."""
    given = np.asarray(labels).ravel()
    if len(given) != n:
        raise InputError(f"{name} has {len(given)} labels, but there are {n} rows.")
    if missing := [
        row for row, label in enumerate(given.tolist()) if label is None or label != label
    ]:
        raise InputError(f"{name} is missing in row {missing[0]}.")
    distinct, folds = np.unique(given, return_inverse=True)
    if len(distinct) < 2:
        raise InputError(f"{name} must name at least 2 folds.")
    return folds


def least(scores: Floats) -> int:
    """The first minimum. Where SCAD or MCP leaves a model unshrunk, λs tie up to rounding."""
    return int(np.argmax(scores <= scores.min() + 1e-10 * abs(scores.min())))
