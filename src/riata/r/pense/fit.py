"""pense: its arguments, scales and grid."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from riata import tuning
from riata.arrays import Floats
from riata.errors import InputError
from riata.model import lookup
from riata.model.method import Context
from riata.model.path import Path
from riata.model.problem import Problem
from riata.r import arguments as check
from riata.r import grids, inputs
from riata.r.pense.result import PenseFit
from riata.r.pense.scales import column_scales, location_and_scale, stable_breakdown
from riata.registry.named import MOST_COUNT
from riata.support.checks import refuse
from riata.support.parallel import using_threads

#: Arguments that only steer R's own search, or say how it stores its result.
SEARCH = frozenset(
    {"nlambda_enpy", "enpy_lambda", "add_zero_based", "enpy_specific", "carry_forward", "eps"}
    | {"explore_solutions", "explore_tol", "explore_it", "comparison_tol", "sparse", "ncores", "cl"}
)
#: The automatic grid is laid out as if α were at least this.
SMALLEST_ALPHA = 0.01
#: The consistent cutoffs of the usual breakdown points, as R rounds them.
CUTOFFS = {0.5: 1.547645, 0.25: 2.937015, 0.1: 5.182361}


def pense(
    x: Any,
    y: Any,
    alpha: Any,
    *,
    nlambda: int = 50,
    lambda_: Any = None,
    lambda_min_ratio: float | None = None,
    penalty_loadings: Any = None,
    intercept: bool = True,
    bdp: float = 0.25,
    fixed_bdp: bool = False,
    cc: float | None = None,
    standardize: bool = True,
    **search: Any,
) -> PenseFit:
    """R's ``pense``: a path of elastic-net S-estimates for each ``alpha``.

    Minimises s(r)²/2 + λ·Σ wⱼ[α|σⱼβⱼ| + (1 − α)(σⱼβⱼ)²/2]. s is the bisquare M-scale with the
    breakdown point ``bdp``, which moves by up to 0.01 unless ``fixed_bdp`` is set. σⱼ is column j's
    M-scale, or 1 without ``standardize``, and wⱼ is its loading over σⱼ, or 1 without loadings.
    riata's own search looks for the minimum, so the arguments that steer R's change nothing.
    Returns a ``PenseFit``, and raises ``InputError`` for bad input.

    >>> from riata import r
    >>> x = r.rnorm(150).reshape(50, 3)
    >>> pense(x, x[:, 0] + r.rt(50, 2), alpha=0.5, nlambda=5).coef(lambda_=0.1).shape
    (4,)
    """
    call = {name: value for name, value in locals().items() if name in DEFAULTS}
    with using_threads():
        return fitted(x, y, alpha, call | search)[0]


DEFAULTS: dict[str, Any] = dict(pense.__kwdefaults__ or {})


class Setup(NamedTuple):
    """What a training set needs to pose the problem afresh."""

    problem: Problem
    standardize: bool
    #: The breakdown point that was asked for, which the columns' scales keep.
    nominal: float
    fixed: bool

    def on(self, weights: Floats) -> Problem:
        """The problem of a training set. It withstands as many outliers as that of all rows."""
        problem, loss = self.problem.with_data(weights=weights), self.loss
        rows = int(weights.sum())
        breakdown = loss.breakdown * len(weights) / rows
        if breakdown > 0.5:
            raise InputError("A fold cannot withstand so many outliers. Raise cv_k, or lower bdp.")
        breakdown = breakdown if self.fixed else stable_breakdown(rows, breakdown)
        scales = (
            column_scales(problem, self.nominal, loss.c) if self.standardize else problem.scales
        )
        return problem.replace(loss=loss.replace(breakdown=breakdown), scales=scales)

    @property
    def loss(self) -> Any:
        """The S-loss of all rows."""
        return self.problem.loss


def fitted(x: Any, y: Any, alpha: Any, arguments: Mapping[str, Any]) -> tuple[PenseFit, Setup]:
    """The fit, and what its folds need."""
    check.refuse("pense", arguments.keys() - DEFAULTS.keys() - SEARCH)
    call = DEFAULTS | dict(arguments)
    alphas = check.numbers("alpha", alpha, 0, 1).tolist()
    data, labels = inputs.numbers(x, y, intercept=bool(call["intercept"]))
    nominal = check.number("bdp", call["bdp"], 0, 0.5, ends="(]")
    breakdown = nominal if call["fixed_bdp"] else stable_breakdown(len(data.y), nominal)
    cc = CUTOFFS.get(nominal) if call["cc"] is None else check.number("cc", call["cc"], ends="(]")
    loss: Any = lookup.loss("s", breakdown=nominal, c=cc)
    (problem,) = loss.variants(Problem.of(data, loss, lookup.penalty("lasso"), "robust"), Context())
    loss, p = problem.loss, len(data.factors)
    scales = column_scales(problem, nominal, loss.c) if call["standardize"] else np.ones(p)
    problem = problem.replace(loss=loss.replace(breakdown=breakdown), scales=scales)
    if call["penalty_loadings"] is not None:
        loadings = check.per_column("penalty_loadings", call["penalty_loadings"], p)
        refuse(loadings < 0, "penalty_loadings is negative", "column", data.columns)
        problem = problem.with_data(factors=loadings / np.where(scales > 0, scales, 1))
    steepest = _steepest(problem, nominal, loss.c)
    problems = [problem.replace(penalty=grids.elastic_net(each)) for each in alphas]
    paths = [
        each.path(_grid(steepest, data.X.shape, a, call))
        for each, a in zip(problems, alphas, strict=True)
    ]
    objectives = list(map(objective, problems, alphas, paths))
    fit = PenseFit(np.array(alphas), paths, objectives, breakdown, labels, data.X, data.y)
    return fit, Setup(problem, bool(call["standardize"]), nominal, bool(call["fixed_bdp"]))


def _steepest(problem: Problem, breakdown: float, c: float) -> float:
    """The largest gradient per loading of s²/2, at the M-location of y."""
    data = problem.data
    (centre,), (scale,) = location_and_scale(data.y[None], breakdown, c)
    if not scale:
        raise InputError("y has an M-scale of 0: too many of its values are equal.")
    residuals = data.y - centre
    scores = residuals * np.maximum(1 - (residuals / (c * scale)) ** 2, 0) ** 2
    gradients = (scores - scores.mean()) @ data.X * scale**2 / (scores @ residuals)
    usable = (problem.scales > 0) & (data.factors > 0)
    slopes = problem.scales[usable] * data.factors[usable]
    return float(np.abs(gradients[usable] / slopes).max(initial=0.0))


def _grid(steepest: float, shape: tuple[int, ...], alpha: float, call: Mapping[str, Any]) -> Floats:
    if call["lambda_"] is not None:
        return -np.sort(-check.numbers("lambda_", call["lambda_"], ends="(]"))
    alpha, ratio = max(alpha, SMALLEST_ALPHA), call["lambda_min_ratio"]
    ratio = alpha * (1e-3 if shape[0] > shape[1] else 1e-2) if ratio is None else ratio
    return tuning.geometric(
        (steepest or 1.0) / alpha,
        check.number("lambda_min_ratio", ratio, 0, 1, ends="()"),
        check.count("nlambda", call["nlambda"], 1, MOST_COUNT),
    )


def objective(problem: Problem, alpha: float, path: Path) -> Floats:
    """The value of each model of a path."""
    size = np.abs(path.values) * problem.scales[path.support]
    cost = (alpha * size + (1 - alpha) * size**2 / 2) @ problem.data.factors[path.support]
    return path.loss + path.lambdas * cost
