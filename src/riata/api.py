"""The front door: ``fit``, ``fit_formula`` and ``path``."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from riata.arrays import Floats
from riata.engine.design.scales import check_standardization
from riata.errors import InputError
from riata.model.method import Context, Method
from riata.model.protocols import Loss, Penalty, Selector, Weighting
from riata.registry.discovery import resolve
from riata.results.fit import Fit
from riata.support.checks import as_floats, refuse, require_whole
from riata.support.parallel import using_threads
from riata.tables.intake import as_data, as_predictors

if TYPE_CHECKING:
    from riata.model.path import Path


def fit(
    X: Any,
    y: Any,
    method: str | Method | None = None,
    *,
    loss: str | Loss | None = None,
    penalty: str | Penalty | None = None,
    weighting: str | Weighting | None = None,
    selector: str | Selector | None = None,
    standardize: str | bool | None = None,
    sample_weight: Any = None,
    penalty_factor: Any = None,
    lower: Any = None,
    upper: Any = None,
    offset: Any = None,
    intercept: bool = True,
    random_state: Any = None,
    threads: int | None = None,
    progress: bool = True,
) -> Fit:
    """Fit and tune one sparse model.

    Args:
        X: An array, a scipy.sparse matrix, or a pandas or polars frame.
        y: The response, one number per row.
        method: A named method. With no method and no parts, the recommended robust one.
        loss: Replaces the method's loss or, with no method, that of the cross-validated lasso.
        penalty: Likewise for the penalty.
        weighting: Likewise for the weighting.
        selector: Likewise for the selector.
        standardize: The column scale that the penalty sees: "classical", "robust" or "none".
        sample_weight: A row of weight k counts as k equal rows.
        penalty_factor: Multiplies each column's penalty; 0 keeps it and infinity drops it. One
            number, one per column, or a mapping from column labels.
        lower: Lower bounds on the coefficients, 0 or less, given like ``penalty_factor``.
        upper: Upper bounds, 0 or more.
        offset: A known part of the linear predictor.
        intercept: Whether to fit an unpenalised intercept.
        random_state: A seed or a numpy generator. Without one the seed is 0.
        threads: The most threads to use. The result does not depend on it.
        progress: Whether work that takes over two seconds shows a bar on standard error.
    """
    chosen = compose(
        method, standardize, loss=loss, penalty=penalty, weighting=weighting, selector=selector
    )
    context = _context(random_state, threads, progress)
    predictors = as_predictors(X, intercept)
    data = as_data(predictors, y, sample_weight, penalty_factor, lower, upper, offset, intercept)
    return Fit.of(chosen, chosen.estimate(data, context), predictors.coding, predictors.rows)


def fit_formula(formula: str, data: Any, method: str | Method | None = None, **options: Any) -> Fit:
    """Fit a formula such as ``"MPG ~ . - Model"`` to a frame. The options are those of ``fit``.

    ``sample_weight`` and ``offset`` may name a column, which ``.`` then leaves out.
    """
    from riata.tables.formulas import evaluate
    from riata.tables.frames import as_pandas, pick

    frame = as_pandas(data)
    named = {k: options[k] for k in ("sample_weight", "offset") if isinstance(options.get(k), str)}
    options |= {option: pick(frame, [name]) for option, name in named.items()}
    predictors, y, intercept = evaluate(formula, frame, reserved=named.values())
    options["intercept"] = intercept and options.get("intercept", True)
    return fit(predictors, y, method, **options)


def path(
    X: Any,
    y: Any,
    *,
    loss: str | Loss = "squared",
    penalty: str | Penalty = "lasso",
    lambdas: Any = None,
    standardize: str | bool = True,
    sample_weight: Any = None,
    penalty_factor: Any = None,
    lower: Any = None,
    upper: Any = None,
    offset: Any = None,
    intercept: bool = True,
    random_state: Any = None,
    threads: int | None = None,
) -> Path:
    """Minimise mean loss + Σ penalty(sⱼ|βⱼ|, λ·wⱼ) at each λ, in the order given.

    w is ``penalty_factor`` as given, and s the column scale: the standard deviation if
    ``standardize`` is True. Without ``lambdas``, 100 values fall from the smallest that selects
    nothing. The other arguments are those of ``fit``.
    """
    from riata.model.problem import Problem  # imports numba

    parts = resolve("loss", loss), resolve("penalty", penalty).textbook()
    grid = None if lambdas is None else _as_lambdas(lambdas)
    context = _context(random_state, threads, progress=False)
    data = as_data(X, y, sample_weight, penalty_factor, lower, upper, offset, intercept)
    with using_threads(context.threads):
        problem = Problem.of(data, *parts, _standardization(standardize, "classical"))
        for part in parts:
            problem, *others = part.variants(problem, context)
            if others:
                raise InputError(
                    f"A path needs one value of each parameter, but {part!r} has several."
                )
        return problem.path(grid)


def compose(method: str | Method | None, standardize: str | bool | None, **parts: Any) -> Method:
    """The method that these arguments of ``fit`` stand for."""
    given = {kind: resolve(kind, part) for kind, part in parts.items() if part is not None}
    base: Method = resolve("method", base_method(method, bool(given)))
    if standardize is not None:
        given["standardize"] = _standardization(standardize, base.standardize)
    if not given:
        return base
    return base.replace(**given, name=base.name and f"{base.name} (modified)")


def base_method(method: str | Method | None, has_parts: bool) -> str | Method:
    """The method whose parts are to be replaced."""
    if method is not None:
        return method
    return Method() if has_parts else "default"


def _standardization(standardize: str | bool, usual: str) -> str:
    if isinstance(standardize, bool | np.bool_):
        return "none" if not standardize else "classical" if usual == "none" else usual
    check_standardization(standardize)
    return standardize


def _as_lambdas(lambdas: Any) -> Floats:
    grid = np.array(as_floats(lambdas, "lambdas"), dtype=float, ndmin=1)
    if grid.ndim != 1 or not len(grid):
        raise InputError(f"lambdas must be a list of numbers, not the shape {grid.shape}.")
    refuse(~np.isfinite(grid) | (grid < 0), "lambdas is negative, NaN or infinite", "position")
    return grid


def _context(random_state: Any, threads: int | None, progress: bool) -> Context:
    if threads is not None:
        require_whole("threads", threads, 1)
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    try:
        rng = None if random_state is None else np.random.default_rng(random_state)
    except (TypeError, ValueError):
        raise InputError(
            f"The seed must be a whole number, 0 or more, or a generator, not {random_state!r}."
        ) from None
    return Context(rng, threads, progress)
