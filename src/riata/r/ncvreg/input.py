"""From the user's X and y to ncvreg's lasso."""

from __future__ import annotations

from typing import Any

import numpy as np

from riata.errors import InputError
from riata.model.data import Data
from riata.model.problem import Problem
from riata.r import arguments as check
from riata.r.glmnet import input as glmnet_input
from riata.r.glmnet.sample import Sample
from riata.r.inputs import Labels
from riata.r.ncvreg.path import lasso_of
from riata.tables.survival import START, STRATUM


def read(X: Any, y: Any, family: str, penalty_factor: Any) -> tuple[Problem, Labels]:
    """The lasso, with the factors as they are given."""
    data, labels = glmnet_input.read(X, y, family, None, None)
    data = data.replace(factors=factors_of("penalty_factor", penalty_factor, len(data.factors)))
    glmnet_input.check_sample(Sample.of(refuse_extras(data, family), family))
    return lasso_of(data, family), labels


def factors_of(name: str, given: Any, p: int) -> np.ndarray:
    """Penalty factors, which ncvreg does not rescale."""
    factors = np.ones(p) if given is None else check.per_column(name, given, p)
    if factors.min() < 0 or not factors.any():
        raise InputError(f"{name} must have a positive entry, and no negative one.")
    return factors


def refuse_extras(data: Data, family: str) -> Data:
    """Refuse a y that glmnet takes and ncvreg does not."""
    if family == "cox" and ((data.y[:, START] >= 0).any() or data.y[:, STRATUM].any()):
        raise InputError("SCAD and MCP take a y of times and events, without starts or strata.")
    if (data.weights != 1).any() or (family == "binomial" and (data.y % 1).any()):
        raise InputError("SCAD and MCP take a binomial y of two classes, not counts.")
    return data
