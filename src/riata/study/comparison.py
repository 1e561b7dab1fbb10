"""``compare``: methods on repeated splits of one real table."""

from __future__ import annotations

from dataclasses import replace
from numbers import Real
from typing import Any

from riata.errors import InputError, MissingCellsError
from riata.model import families
from riata.study.comparison_results import ORIGINAL, PERTURBED, Comparison
from riata.study.contestants import Contestant, Methods, Native, entered, labelled
from riata.study.plan import Plan
from riata.study.pools import Place
from riata.study.runner import started
from riata.study.scores import clean, proper_score
from riata.study.splits import Splits
from riata.support.checks import require_whole
from riata.support.files import FileName
from riata.tables.coding import Coding
from riata.tables.frames import as_pandas
from riata.tables.intake import Intake, Recipe, take_in
from riata.tables.predictors import Predictors, is_labelled
from riata.tables.response import recognised

USUAL_METHODS = ("default", "lasso", "elastic_net", "adaptive_lasso")
FOR_NUMBERS = (*USUAL_METHODS, "adaptive_huber_lasso")
FOR_QUANTILES = ("quantile_lasso", "adaptive_quantile_lasso")
#: What the report shows beside each proper score.
BESIDE = {"test_log_loss": ["test_brier", "test_auc"], "test_deviance": ["test_concordance"]}


def compare(
    X: Any,
    y: Any,
    methods: Methods | None = None,
    *,
    family: str | None = None,
    quantile: float | None = None,
    clusters: Any = None,
    missing: str | None = None,
    column_groups: Any = None,
    splits: int = 100,
    train: float = 2 / 3,
    perturbed: tuple[Any, Any] | None = None,
    random_state: int = 0,
    out: FileName | None = None,
    name: str = "Comparison of methods",
    time_limit: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Comparison:
    """Fit each method to the same random training rows, many times, and test it on the rest.

    The null model always takes part. Methods are ranked by a proper score for the response, without
    the rows in which the family's default finds gross errors.

    Args:
        X: The predictors, as for ``fit``.
        y: The response, as for ``fit``.
        methods: Names, ``Method`` objects, scikit-learn estimators, functions of (X, y) or
            ``riata.study.RCall`` objects, or a dict that labels them.
        family: The kind of response. Left out, it is y's own, or the one that all the methods have.
            A least-squares method gets the family's loss.
        quantile: Scores predictions of this quantile, which a named method with a quantile loss
            then estimates. Left out, it is the one besides the median that methods are set to.
        clusters: A label for each row, or the name of a column. No split divides a cluster.
        missing: "drop" leaves out incomplete rows, and "impute" fills X within each split.
        column_groups: As for ``fit``.
        splits: The number of splits.
        train: The share of rows, or of clusters, to train on.
        perturbed: A changed copy ``(X, y)`` with the same columns, to see how the selections
            move. With as many rows as X, it is split in the same ways.
        random_state: The seed, a whole number.
        out: A folder that keeps the fits, so that a later call can resume or add to them.
        name: The report's title.
        time_limit: The seconds after which a fit is ended and counts as failed; by default 600.
        jobs: The number of processes, by default one for each core. With 1 and no ``time_limit``,
            fits run in this process, and nothing ends them.
        scheduler: The address of a Dask cluster to use instead.
        progress: Whether to show the size, expected time and progress on standard error.

    Returns:
        Every fit, with the ``verdict``, summaries and report.

    Raises:
        InputError: If an argument cannot be used, or the folder holds another comparison.

    Examples:
        >>> from riata.study import Scenario
        >>> data = Scenario(n=90, p=8).draw(0)
        >>> compare(data.X, data.y, ["lasso"], splits=9, jobs=1, progress=False).verdict().winner
        'lasso'
    """
    require_whole("splits", splits, 1)
    require_whole("random_state", random_state, 0)
    if quantile is not None and not (isinstance(quantile, Real) and 0 < quantile < 1):
        raise InputError(f"quantile must be between 0 and 1, not {quantile!r}.")
    place = Place(jobs, scheduler, time_limit)
    options = {"clusters": clusters, "missing": missing, "column_groups": column_groups}
    intake = _take_in(X, y, options)
    chosen, family, quantile = _field(methods, intake, family, quantile)
    cells = {ORIGINAL: Splits.of(ORIGINAL, intake, family, quantile, train)}
    if perturbed is not None:
        cells[PERTURBED] = _perturbed(perturbed, intake, cells[ORIGINAL], options, train)
    original, columns = cells[ORIGINAL], intake.coding.columns
    proper = proper_score(family, quantile)
    beside = BESIDE.get(proper, []) + ["test_mae"] * (quantile is None)
    description = {
        "kind": "comparison",
        "name": str(name),
        "summary": original.summary(),
        "average": "mean",
        "signed": family not in (families.MULTINOMIAL, families.MULTIRESPONSE),
        "metrics": [clean(proper), proper, *beside, "size", "seconds"],
        "columns": [label if type(label) is int else str(label) for label in columns],
        "cells": {label: cell.description() for label, cell in cells.items()},
    }
    plan = Plan(
        cells={**cells}, methods=chosen, replicates=splits, seed=random_state, common_stream=True
    )
    with started(plan, description, out, place, progress) as run:
        run.complete()
        comparison = Comparison(run.store.manifest(), run.store.read(), original.table.X, columns)
        if out is not None:
            comparison.manifest["correlations"] = comparison.kept_correlations()
            run.store.describe(comparison.manifest)
        return comparison


def _take_in(X: Any, y: Any, options: dict[str, Any]) -> Intake:
    try:
        return take_in(X, y, **options)
    except MissingCellsError as error:
        raise error.with_remedies() from None


def _field(
    methods: Methods | None, intake: Intake, family: str | None, quantile: float | None
) -> tuple[dict[str, Contestant], str, float | None]:
    """The contestants, and the family and the quantile that they are to predict."""
    own = families.GAUSSIAN if quantile else intake.response.family
    if methods is None:
        is_number = (family or own) == families.GAUSSIAN
        methods = FOR_QUANTILES if quantile else FOR_NUMBERS if is_number else USUAL_METHODS
    given, chosen = labelled(methods), entered(methods)
    natives = {label: each.method for label, each in chosen.items() if isinstance(each, Native)}
    losses = {label: method.part("loss") for label, method in natives.items()}
    if family is None:
        kinds = {loss.family for loss in losses.values()}
        family = kinds.pop() if len(kinds) == 1 and families.GAUSSIAN not in kinds else own
    taus = {label: loss.tau for label, loss in losses.items() if "tau" in loss.parameters}
    if quantile is None and family == families.GAUSSIAN and len({*taus.values()} - {0.5}) == 1:
        (quantile,) = {*taus.values()} - {0.5}
    elif quantile is not None:
        if family != families.GAUSSIAN:
            raise InputError(f"quantile is for a gaussian response, not a {family} one.")
        for label in (label for label in taus if isinstance(given[label], str)):
            natives[label] = natives[label].replace(loss=losses[label].replace(tau=quantile))
    for label, method in natives.items():
        try:
            chosen[label] = Native(Native(method).in_family(family))
        except InputError as error:
            raise InputError(f"methods: {label}: {error}") from None
    return chosen, families.likelihood(family).family, quantile and float(quantile)


def _perturbed(
    copy: Any, like: Intake, original: Splits, options: dict[str, Any], train: float
) -> Splits:
    if not isinstance(copy, tuple | list) or len(copy) != 2:
        raise InputError("perturbed must be a pair (X, y).")
    try:
        intake = _take_in(_coded(copy[0], like.coding, options), recognised(*copy[::-1]), options)
        splits = Splits.of(PERTURBED, intake, original.family, original.table.quantile, train)
    except InputError as error:
        raise InputError(f"perturbed: {error}") from None
    if len(splits.table.y) != len(original.table.y):
        return splits
    return replace(
        splits, dealt=original.table, units=original.units, test_units=original.test_units
    )


def _coded(X: Any, coding: Coding, options: dict[str, Any]) -> Recipe | Predictors:
    """A copy of X, to be given the columns and the levels of the original."""
    if not is_labelled(X):
        return Predictors(coding.matrix(X, gaps=options["missing"] is not None), coding)
    frame = as_pandas(X)
    return Recipe(
        frame, frame, lambda rows, gaps: Predictors(coding.matrix(rows, gaps=gaps), coding)
    )
