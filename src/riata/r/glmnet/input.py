"""From the arguments of glmnet to a sample and the settings of its path."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from riata.arrays import Floats, Indices
from riata.errors import InputError
from riata.model.data import Data
from riata.r import arguments as check
from riata.r.glmnet.control import settings_of
from riata.r.glmnet.families import Family, family_of
from riata.r.glmnet.path import Net, Stops
from riata.r.glmnet.sample import Sample
from riata.r.inputs import Labels
from riata.registry.named import MOST_COUNT
from riata.tables.survival import Survival


class Setup(NamedTuple):
    """A checked call."""

    sample: Sample
    net: Net
    labels: Labels
    #: If ``exclude`` is a function: the penalty factors of the data less some rows.
    factors: Callable[[Indices], Floats] | None = None


def set_up(x: Any, y: Any, call: Mapping[str, Any]) -> Setup:
    """Check a call of glmnet, which holds every argument but x and y by name."""
    model, settings = _model(call), _settings(call)
    by_row = {name: call[name] for name in ("weights", "offset")}
    limits, intercept = (call["lower_limits"], call["upper_limits"]), bool(call["intercept"])
    data, labels = read(x, y, model, *limits, intercept=intercept, **by_row)
    p, exclude = len(data.factors), call["exclude"]
    constant: Any = [] if model.built_in else np.flatnonzero(data.design("classical").scale == 0)

    def factors(held: Indices) -> Floats:
        chosen = _filtered(exclude, x, y, data.weights, held) if callable(exclude) else exclude
        if len(constant) and intercept:  # with a family object, R excludes them
            chosen = np.union1d(constant, check.positions("exclude", _or_none(chosen), p))
        return normalised(call["penalty_factor"], chosen, p)

    if call["penalty_factor"] is not None or exclude is not None:
        data = data.replace(factors=factors(np.empty(0, np.intp)))
    responses = bool(call["standardize_response"]) and model.family == "mgaussian"
    sample = Sample.of(data, model, bool(call["standardize"]), responses)
    check_sample(sample)
    lambdas = call["lambda_"]
    net = Net(
        alpha=check.number("alpha", call["alpha"], 0, 1),
        p=p,
        nlambda=check.count("nlambda", call["nlambda"], 1, MOST_COUNT),
        ratio=ratio_of(call["lambda_min_ratio"], settings["eps"] if model.built_in else 1e-300),
        lambdas=None if lambdas is None else -np.sort(-check.numbers("lambda_", lambdas)),
        stops=stops_of(data, settings),
    )
    return Setup(sample, net, labels, factors if callable(exclude) else None)


def _model(call: Mapping[str, Any]) -> Family:
    model = family_of(call["family"])
    check.choice("type_gaussian", call["type_gaussian"], ["covariance", "naive"])
    check.choice("type_logistic", call["type_logistic"], ["Newton", "modified.Newton"])
    ties = check.choice("cox_ties", call["cox_ties"], ["breslow", "efron"])
    penalty = check.choice("type_multinomial", call["type_multinomial"], ["ungrouped", "grouped"])
    if model.family == "cox":
        return replace(model, parameters={"efron": ties == "efron"})
    return replace(model, grouped=penalty == "grouped") if model.family == "multinomial" else model


def _settings(call: Mapping[str, Any]) -> dict[str, Any]:
    """``control`` comes before the plain arguments, and those before the session's settings."""
    names = "thresh", "maxit", "dfmax", "pmax", "trace_it"
    plain = {name: call[name] for name in names if call[name] is not None}
    return settings_of(plain | dict(call["control"] or {}))


def _or_none(positions: Any) -> Any:
    return [] if positions is None else positions


def _filtered(exclude: Callable[..., Any], x: Any, y: Any, weights: Floats, held: Indices) -> Any:
    """What the user's function excludes, when it is shown all but some rows."""
    rows = np.delete(np.arange(len(weights)), held)

    def taken(table: Any) -> Any:
        if hasattr(table, "iloc"):
            return table.iloc[rows]
        if sparse.issparse(table):
            return table.tocsr()[rows]
        return table[rows] if isinstance(table, Survival) else np.asarray(table)[rows]

    return exclude(x=taken(x), y=taken(y), weights=weights[rows])


def read(
    x: Any, y: Any, family: str | Family, lower: Any, upper: Any, **given: Any
) -> tuple[Data, Labels]:
    """The data with its limits."""
    data, labels = family_of(family).response(x, y, **given)
    if lower is not None or upper is not None:
        low, high = (
            own if limits is None else check.per_column(name, limits, len(own), recycle=True)
            for name, limits, own in [
                ("lower_limits", lower, data.lower),
                ("upper_limits", upper, data.upper),
            ]
        )
        if low.max() > 0 or high.min() < 0:
            raise InputError("lower_limits must be at most 0, and upper_limits at least 0.")
        data = data.replace(lower=low, upper=high)
    return data, labels


def check_sample(sample: Sample) -> None:
    """Refuse data that has no path."""
    data = sample.problem.data
    if data.offset is None and data.intercept:
        y = data.y[data.weights > 0] if not data.weights.all() else data.y
        flat = bool((y == y[0]).all())
    else:
        flat = not sample.null_loss
    if flat:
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
    given[check.positions("exclude", _or_none(exclude), p)] = np.inf
    if not given.any():
        raise InputError(f"{name} must have a positive entry.")
    return given / np.where(np.isinf(given), 1.0, given).mean()


def ratio_of(ratio: Any, least: float = 1e-6) -> float | None:
    """``lambda_min_ratio``, which R holds above a least value."""
    if ratio is None:
        return None
    return max(check.number("lambda_min_ratio", ratio, 0, 1, ends="[)"), least)


def stops_of(data: Data, settings: Mapping[str, Any] | None = None) -> Stops:
    """The early stops of a call's settings, or else of the session's."""
    settings = settings or settings_of({})
    stops = Stops(*(settings[name] for name in Stops._fields))
    if not (data.lower.all() and data.upper.all()):  # a one-sided path may stall, then go on
        stops = stops._replace(fdev=0.0)
    if stops.pmax is None and stops.dfmax is not None:
        stops = stops._replace(pmax=2 * stops.dfmax + 20)
    return stops
