"""From the arguments of glmnet to a sample and the settings of its path."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats
from riata.errors import InputError
from riata.model.data import Data
from riata.r import arguments as check
from riata.r import inputs
from riata.r.glmnet.measures import LOSSES
from riata.r.glmnet.path import Net, Sample, Stops
from riata.r.inputs import Labels
from riata.registry.named import MOST_COUNT


class Setup(NamedTuple):
    """A checked call."""

    sample: Sample
    net: Net
    labels: Labels


def set_up(x: Any, y: Any, call: Mapping[str, Any]) -> Setup:
    """Check a call of glmnet, which holds every argument but x and y by name."""
    family = check.choice("family", call["family"], LOSSES)
    data, labels = read(
        x,
        y,
        family,
        call["lower_limits"],
        call["upper_limits"],
        weights=call["weights"],
        offset=call["offset"],
        intercept=bool(call["intercept"]),
    )
    p = len(data.factors)
    if call["penalty_factor"] is not None or call["exclude"] is not None:
        data = data.replace(factors=normalised(call["penalty_factor"], call["exclude"], p))
    sample = Sample.of(data, family, bool(call["standardize"]))
    check_sample(sample)
    check.choice("type_gaussian", call["type_gaussian"], ["covariance", "naive"])
    check.choice("type_logistic", call["type_logistic"], ["Newton", "modified.Newton"])
    lambdas = call["lambda_"]
    net = Net(
        alpha=check.number("alpha", call["alpha"], 0, 1),
        p=p,
        nlambda=check.count("nlambda", call["nlambda"], 1, MOST_COUNT),
        ratio=ratio_of(call["lambda_min_ratio"]),
        lambdas=None if lambdas is None else -np.sort(-check.numbers("lambda_", lambdas)),
        stops=stops_of(data, call),
    )
    return Setup(sample, net, labels)


def read(
    x: Any, y: Any, family: str, lower: Any, upper: Any, intercept: bool = True, **given: Any
) -> tuple[Data, Labels]:
    """The data with its limits."""
    reader = inputs.two_classes if family == "binomial" else inputs.numbers
    data, labels = reader(x, y, intercept=intercept, **given)
    if lower is not None or upper is not None:
        p = len(data.factors)
        low = (
            data.lower
            if lower is None
            else check.per_column("lower_limits", lower, p, recycle=True)
        )
        high = (
            data.upper
            if upper is None
            else check.per_column("upper_limits", upper, p, recycle=True)
        )
        if low.max() > 0 or high.min() < 0:
            raise InputError("lower_limits must be at most 0, and upper_limits at least 0.")
        data = data.replace(lower=low, upper=high)
    return data, labels


def check_sample(sample: Sample) -> None:
    """Refuse data that has no path."""
    data = sample.problem.data
    if sample.family == "gaussian" and not sample.null_loss:
        raise InputError("y is constant, so there is nothing to fit.")
    included, constant = np.isfinite(data.factors), sample.problem.scales == 0
    if not data.intercept:
        for j in np.flatnonzero(included & constant).tolist():
            if data.X[data.weights.argmax(), j]:
                raise InputError(
                    f"Column {j if data.columns is None else data.columns[j]!r} is constant, so it "
                    "cannot be standardised. Use intercept=True or standardize=False."
                )
    if constant[included].all():
        raise InputError("Every column of x is constant or excluded.")


def normalised(factors: Any, exclude: Any, p: int, name: str = "penalty_factor") -> Floats:
    """Penalty factors that sum to p, where an excluded column counts as 1 and is then infinite."""
    given = np.ones(p) if factors is None else np.maximum(check.per_column(name, factors, p), 0.0)
    if callable(exclude):
        raise InputError("A function is not supported as exclude. Pass column positions.")
    if exclude is not None:
        given[check.positions("exclude", exclude, p)] = np.inf
    if not given.any():
        raise InputError(f"{name} must have a positive entry.")
    return given / np.where(np.isinf(given), 1.0, given).mean()


def ratio_of(ratio: Any) -> float | None:
    """``lambda_min_ratio``, which R holds at 1e-6 or more."""
    if ratio is None:
        return None
    return max(check.number("lambda_min_ratio", ratio, 0, 1, ends="[)"), 1e-6)


def stops_of(data: Data, call: Mapping[str, Any] | None = None) -> Stops:
    """The early stops of a call, whose ``control`` comes before its plain arguments."""
    given: dict[str, Any] = Stops()._asdict() | {"thresh": 1e-7, "maxit": 1e5}
    if call is not None:
        control = call["control"] or {}
        check.refuse("control", {name: None for name in control if name not in given})
        given |= {name: call[name] for name in ("thresh", "maxit", "dfmax", "pmax")} | dict(control)
    check.accuracy(thresh=given["thresh"], maxit=given["maxit"])
    dfmax, pmax = (
        None if given[name] is None else check.count(name, given[name])
        for name in ("dfmax", "pmax")
    )
    one_sided = not (data.lower.all() and data.upper.all())  # such a path may stall, then go on
    return Stops(
        fdev=0.0 if one_sided else check.number("fdev", given["fdev"]),
        devmax=check.number("devmax", given["devmax"]),
        mnlam=check.count("mnlam", given["mnlam"], 1),
        dfmax=dfmax,
        pmax=2 * dfmax + 20 if pmax is None and dfmax is not None else pmax,
    )
