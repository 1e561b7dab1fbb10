"""``fit`` and ``fit_formula``."""

from __future__ import annotations

from typing import Any

from riata.api.methods import compose
from riata.api.preparation import check_classes, prepared, warn_of_separation
from riata.errors import InputError, MissingCellsError
from riata.model.contexts import as_context
from riata.model.method import Method
from riata.model.protocols import Loss, Penalty, Selector, Weighting
from riata.results.fit import Fit
from riata.results.perfect import perfect_columns
from riata.results.record import Training
from riata.tables.intake import Recipe, take_in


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
        y: The response: numbers; classes, as labels, booleans or any two numbers;
            ``riata.survival(time, event)``; or several columns, as a matrix, a frame or a list of
            names. Under a family of classes, those are counts of each, with the successes second.
        method: A named method. With no method and no parts, the family's recommended one.
        family: Such as "gaussian", "binomial", "poisson", "gamma" or "probit". It chooses the
            default method, and gives a least-squares method the family's loss. Left out, it is
            "binomial" if y has two values, "multinomial" if it has more labels, "cox" for survival
            times and "mgaussian" for several columns. A named method keeps its loss if y is
            one column of numbers, unless it limits false discoveries.
        loss: Replaces the method's loss or, with no method, that of the cross-validated lasso.
        penalty: Likewise for the penalty.
        weighting: Likewise for the weighting.
        selector: Likewise for the selector.
        standardize: The column scale that the penalty sees: "classical", "robust" or "none".
        sample_weight: The weight of each row.
        weight_type: "counts", where weight k stands for k equal rows, or "relative", where all
            weights together stand for (Σv)²/Σv² rows. Left out, weights are counts if they are
            whole numbers and some are under 10.
        offset: A known part of the linear predictor: one number, one for each row or, with several
            classes or responses, one for each row and each of those.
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
        >>> import numpy as np
        >>> X = np.random.default_rng(0).normal(size=(100, 5))
        >>> fit(X, 3 * X[:, 1] + np.sin(np.arange(100)), "adaptive_lasso").selected
        [1]
    """
    context = as_context(random_state, threads, progress)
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
        raise error.with_remedies() from None
    parts = {"loss": loss, "penalty": penalty, "weighting": weighting, "selector": selector}
    chosen = compose(method, standardize, family, intake.response, **parts)
    data, weight_type, notes = prepared(intake, chosen.part("loss"), sample_weight, weight_type)
    check_classes(intake.response.coded(chosen.part("loss").family), data)
    estimate = chosen.estimate(data, context)
    if notes := [*notes, *(warn_of_separation(estimate) or perfect_columns(estimate))]:
        estimate = estimate.replace(notes=(*estimate.notes, *notes))
    return Fit.of(Training.of(chosen, estimate, intake, data, weight_type))


def fit_formula(formula: str, data: Any, method: str | Method | None = None, **options: Any) -> Fit:
    """Fit a formula such as ``"MPG ~ . - Model + ns(Weight, 3)"`` to a frame.

    The objective and the options are those of ``fit``. ``sample_weight``,
    ``offset`` and ``clusters`` may name a column, which ``.`` then leaves out. Categories get R's
    treatment contrasts, ``- 1`` removes the intercept, and ``offset()`` gives the offset. The
    response may be ``Surv(time, event)`` or ``Surv(start, time, event)``, with ``strata(column)``
    among the terms, or ``cbind(a, b)``: several responses or, as in R, successes and failures.

    Returns:
        The model. Its ``predict`` takes a frame with the columns that the selected terms read.

    Raises:
        InputError: If the formula cannot be parsed or evaluated, and as for ``fit``.
        ConvergenceError: As for ``fit``.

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
        raise error.with_remedies() from None
    if terms.offsets:
        if options.get("offset") is not None:
            raise InputError("The formula has an offset(), so add the other offset to that.")
        options["offset"] = terms.offset()
    if "cluster" in terms.roles:
        if options.get("clusters") is not None:
            raise InputError("The formula has a cluster(), so leave out clusters=.")
        options["clusters"] = terms.roles["cluster"]
    options["intercept"] = terms.intercept and options.get("intercept", True)
    X = Recipe(terms.frame, terms.table(), terms.predictors)
    return fit(X, terms.response(), method, **options)
