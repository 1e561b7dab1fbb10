"""The front door: ``fit``, ``fit_formula`` and ``path``."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from riata.arrays import Floats
from riata.engine.design.scales import check_standardization
from riata.errors import InputError, MissingCellsError
from riata.model import families
from riata.model.data import Data
from riata.model.estimate import Estimate
from riata.model.method import Context, Method
from riata.model.protocols import Loss, Penalty, Selector, Weighting
from riata.registry.discovery import resolve
from riata.results.fit import Fit
from riata.results.record import Training
from riata.results.separation import separation
from riata.support.checks import as_floats, refuse, require_whole
from riata.support.parallel import using_threads
from riata.tables import weights
from riata.tables.columns import baselines
from riata.tables.intake import Intake, Recipe, take_in
from riata.tables.response import as_response

if TYPE_CHECKING:
    from riata.model.path import Path


def fit(
    X: Any,
    y: Any,
    method: str | Method | None = None,
    *,
    family: str | None = None,
    loss: str | Loss | None = None,
    penalty: str | Penalty | None = None,
    weighting: str | Weighting | None = None,
    selector: str | Selector | None = None,
    standardize: str | bool | None = None,
    sample_weight: Any = None,
    weight_type: str | None = None,
    offset: Any = None,
    clusters: Any = None,
    missing: str | None = None,
    penalty_factor: Any = None,
    column_groups: Any = None,
    lower: Any = None,
    upper: Any = None,
    intercept: bool = True,
    random_state: Any = None,
    threads: int | None = None,
    progress: bool = True,
) -> Fit:
    """Fit and tune one sparse model.

    A method minimises Σᵢ vᵢ·loss(yᵢ, ηᵢ) / Σᵢ vᵢ + Σⱼ penalty(sⱼ|βⱼ|, λ·wⱼ), where
    η = β₀ + Xβ + offset, v is ``sample_weight``, s the column scale and w ``penalty_factor`` times
    the weighting's factors. Its selector chooses λ. The elastic net's penalty is
    λ·wⱼ·[α·sⱼ|βⱼ| + (1 − α)·(sⱼβⱼ)²/(2·y_scale)], so that the fit does not depend on the units of
    y. ``y_scale`` is in ``Fit.tuning``; ``riata.path`` takes it to be 1.

    Args:
        X: An array, a scipy.sparse matrix, or a pandas or polars frame. ``y``, ``sample_weight``,
            ``offset`` and ``clusters`` may each name a column of a frame, which is then no
            predictor.
        y: The response: numbers, or two classes as labels, booleans or any two numbers.
        method: A named method. With no method and no parts, the family's recommended one.
        family: "gaussian", "binomial" or "poisson". It chooses the default method, and gives a
            least-squares method the family's loss. Left out, the default is binomial if y has two
            values, and a named method keeps its loss unless y holds labels.
        loss: Replaces the method's loss or, with no method, that of the cross-validated lasso.
        penalty: Likewise for the penalty.
        weighting: Likewise for the weighting.
        selector: Likewise for the selector.
        standardize: The column scale that the penalty sees: "classical", "robust" or "none".
        sample_weight: The weight of each row.
        weight_type: "counts", where weight k stands for k equal rows, or "relative", where all
            weights together stand for (Σv)²/Σv² rows. Left out, weights are counts if they are
            whole numbers and some are under 10.
        offset: A known part of the linear predictor: one number, or one for each row.
        clusters: A label for each row, shared by rows that depend on one another. Tuning keeps a
            cluster together.
        missing: "drop" leaves out the rows with missing cells. "impute" fills those of X from the
            other columns, here and in ``predict``. Left out, missing cells are refused.
        penalty_factor: Multiplies each column's penalty; 0 keeps it and infinity drops it. One
            number, one per column, or a mapping from column labels.
        column_groups: For penalties on groups, a label for each column or a mapping from column
            labels. Left out, the columns of one category or one term of a formula are a group.
        lower: Lower bounds on the coefficients, 0 or less, given like ``penalty_factor``.
        upper: Upper bounds, 0 or more.
        intercept: Whether to fit an unpenalised intercept.
        random_state: A seed or a numpy generator. Without one the seed is 0.
        threads: The most threads to use. The result does not depend on it.
        progress: Whether work that takes over two seconds shows a bar on standard error.

    Returns:
        The model, in the units of the data.

    Raises:
        InputError: If an argument cannot be used. The message names its row or column.
        ConvergenceError: If a solution misses its optimality condition.

    Warns:
        RuntimeWarning: If the likelihood has no maximum. The summary says so too.

    Examples:
        >>> X = np.random.default_rng(0).normal(size=(100, 5))
        >>> fit(X, 3 * X[:, 1] + np.sin(np.arange(100)), "adaptive_lasso").selected
        [1]
    """
    context = _context(random_state, threads, progress)
    try:
        intake = take_in(
            X,
            y,
            sample_weight=sample_weight,
            offset=offset,
            clusters=clusters,
            missing=missing,
            penalty_factor=penalty_factor,
            column_groups=column_groups,
            lower=lower,
            upper=upper,
            intercept=intercept,
        )
    except MissingCellsError as error:
        raise _with_remedies(error) from None
    parts = {"loss": loss, "penalty": penalty, "weighting": weighting, "selector": selector}
    chosen = compose(method, standardize, family, intake.response, **parts)
    family = chosen.part("loss").family
    intake, weight_type = _weighed(intake, sample_weight, weight_type, family)
    data, notes = _identified(intake, family)
    estimate = chosen.estimate(data, context)
    if notes := [*notes, *_warn_of_separation(estimate)]:
        estimate = estimate.replace(notes=(*estimate.notes, *notes))
    return Fit.of(Training.of(chosen, estimate, intake, weight_type))


def fit_formula(formula: str, data: Any, method: str | Method | None = None, **options: Any) -> Fit:
    """Fit a formula such as ``"MPG ~ . - Model + ns(Weight, 3)"`` to a frame.

    The objective, the options, the result and the errors are those of ``fit``. ``sample_weight``,
    ``offset`` and ``clusters`` may name a column, which ``.`` then leaves out. Categories get R's
    treatment contrasts, ``- 1`` removes the intercept, and ``offset()`` gives the offset.

    Examples:
        >>> frame = {"x": [1, 2, 3, 4, 5, 6], "y": [2, 5, 10, 17, 26, 37]}
        >>> fit_formula("y ~ x + I(x^2)", frame, "adaptive_lasso").selected
        ['I(x ** 2)']
    """
    from riata.tables.formulas.parsing import Terms
    from riata.tables.frames import as_pandas

    by_row = (options.get(name) for name in ("sample_weight", "offset", "clusters"))
    terms = Terms.of(formula, as_pandas(data), [name for name in by_row if isinstance(name, str)])
    try:
        if options.get("missing") is None:
            terms.check_complete()
    except MissingCellsError as error:
        raise _with_remedies(error) from None
    if terms.offsets:
        if options.get("offset") is not None:
            raise InputError("The formula has an offset(), so add the other offset to that.")
        options["offset"] = terms.offset()
    options["intercept"] = terms.intercept and options.get("intercept", True)
    X = Recipe(terms.frame, terms.table(), terms.predictors)
    return fit(X, terms.response(), method, **options)


def path(
    X: Any,
    y: Any,
    *,
    loss: str | Loss = "squared",
    penalty: str | Penalty = "lasso",
    lambdas: Any = None,
    standardize: str | bool = True,
    sample_weight: Any = None,
    offset: Any = None,
    penalty_factor: Any = None,
    column_groups: Any = None,
    lower: Any = None,
    upper: Any = None,
    intercept: bool = True,
    random_state: Any = None,
    threads: int | None = None,
) -> Path:
    """Minimise Σᵢ vᵢ·loss(yᵢ, ηᵢ) / Σᵢ vᵢ + Σⱼ penalty(sⱼ|βⱼ|, λ·wⱼ) at each λ, with no tuning.

    v is ``sample_weight``, w ``penalty_factor`` as given, and s the column scale: the standard
    deviation if ``standardize`` is True. The elastic net's ``y_scale`` is 1 unless the penalty sets
    it, so give it a fit's ``tuning["y_scale"]`` to get that fit's coefficients at its λ.

    Args:
        lambdas: The λs, which are solved in the order given. Left out, 100 values fall from the
            smallest that selects nothing. The other arguments are those of ``fit``.

    Returns:
        The models in the units of the data, with ``coef`` of shape (columns, λs).

    Raises:
        InputError: If an argument cannot be used. The message names its row or column.
        ConvergenceError: If a solution misses its optimality condition.

    Warns:
        RuntimeWarning: If the likelihood has no maximum at the smallest λ.

    Examples:
        >>> path([[-1], [0], [1]], [-3, 0, 3], lambdas=[2, 1, 0], standardize=False).coef.round(6)
        array([[0. , 1.5, 3. ]])
    """
    from riata.model.problem import Problem  # imports numba

    parts = resolve("loss", loss), resolve("penalty", penalty).textbook()
    grid = None if lambdas is None else _as_lambdas(lambdas)
    context = _context(random_state, threads, progress=False)
    intake = take_in(
        X,
        y,
        sample_weight=sample_weight,
        offset=offset,
        penalty_factor=penalty_factor,
        column_groups=column_groups,
        lower=lower,
        upper=upper,
        intercept=intercept,
    )
    family = parts[0].family
    data, _ = _identified(_weighed(intake, sample_weight, None, family)[0], family)
    with using_threads(context.threads):
        problem = Problem.of(data, *parts, _standardization(standardize, "classical"))
        for part in parts:
            problem, *others = part.variants(problem, context)
            if others:
                raise InputError(
                    f"A path needs one value of each parameter, but {part!r} has several."
                )
        solved = problem.path(grid)
    _warn_of_separation(problem.estimate(solved, int(solved.lambdas.argmin())))
    return solved


def method_for(method: str | Method | None, family: str | None, y: Any) -> Method:
    """The method to run on a response. It reads y as ``as_response(y).coded(its family)``.

    No method, or "default", is the default of the family: of y's own, if none is given. A named
    least-squares method takes the loss of a given family, or that of y's if y holds labels. Any
    other method keeps its loss, and is refused if that is of another family.
    """
    response = as_response(y)
    if response.labelled and response.family not in families.losses_by_family():
        raise response.refusal(family or "gaussian or binomial")
    if families.is_default(method):
        return families.default_method(family or response.family)
    named: Method = resolve("method", method)  # type: ignore[arg-type]
    if family is None and response.labelled and named.part("loss").family == families.GAUSSIAN:
        family = response.family
    return named if family is None else families.in_family(named, family)


def compose(
    method: str | Method | None, standardize: Any, family: str | None, y: Any, **parts: Any
) -> Method:
    """The method that these arguments of ``fit`` stand for."""
    given = {kind: resolve(kind, part) for kind, part in parts.items() if part is not None}
    method = base_method(method, bool(given))
    if "loss" not in given:
        base = method_for(method, family, y)
    elif family not in (None, given["loss"].family):
        raise families.mismatch(given["loss"], families.likelihood(family).family)
    elif families.is_default(method):
        base = families.default_method(given["loss"].family)
    else:
        base = resolve("method", method)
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


def _with_remedies(error: MissingCellsError) -> MissingCellsError:
    return MissingCellsError(
        error.cause,
        'Pass missing="impute" to fill in the predictors, or missing="drop" to leave the rows out.',
        "Add --impute to fill in the predictors, or --drop-missing to leave the rows out.",
    )


def _weighed(
    intake: Intake, sample_weight: Any, weight_type: str | None, family: str
) -> tuple[Intake, str | None]:
    """The intake with weights that methods can take for counts, and how they were read."""
    if sample_weight is None:
        return intake, None
    data = intake.data
    weight_type = weights.type_of(
        data.weights, weight_type, data.y if family == "binomial" else None
    )
    if weight_type == weights.RELATIVE:
        intake = replace(intake, data=data.replace(weights=weights.as_counts(data.weights)))
    return intake, weight_type


def _identified(intake: Intake, family: str) -> tuple[Data, list[str]]:
    """The data, with a baseline for each category that needs one, and a note on each."""
    data = intake.data_for(family)
    if not (held := baselines(data, intake.coding)):
        return data, []
    factors = data.factors.copy()
    factors[held] = np.inf
    notes = [f"{intake.coding.columns[j]} is the baseline of its unpenalised column." for j in held]
    return data.replace(factors=factors), notes


def _warn_of_separation(estimate: Estimate) -> list[str]:
    if (note := separation(estimate)) is None:
        return []
    warnings.warn(note, RuntimeWarning, stacklevel=3)
    return [note]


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
