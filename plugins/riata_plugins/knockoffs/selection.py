"""The knockoff filter, from data to an estimate."""

import math

import numpy as np

import riata
from riata.arrays import Floats
from riata_plugins.knockoffs.designs import Augmented, fixed_x, model_x
from riata_plugins.knockoffs.result import Filtered
from riata_plugins.knockoffs.settings import Filter
from riata_plugins.knockoffs.statistics import coefficient_differences, posterior_differences
from riata_plugins.protection.checks import Protected, protect
from riata_plugins.protection.levels import named
from riata_plugins.protection.scores import TOLERATED


def select(problem: riata.Problem, settings: Filter, context: riata.Context) -> riata.Estimate:
    """Protect the data, make the knockoffs, and keep the columns that beat theirs."""
    data = problem.data
    covariance = settings.checked_covariance(data.X.shape[1])
    protected = protect(problem, settings.protection, context)
    columns, statistics = protected.columns, np.zeros(data.X.shape[1])
    construction, tested = _construction(protected, settings), np.empty(0, np.intp)
    if not columns.constant.all():
        if construction == "fixed":
            design = fixed_x(columns, protected.y, settings.separation, context.rng)
        else:
            design = model_x(columns, protected.y, settings.separation, covariance, context.rng)
        design = _without_long_tails(design, protected)
        tested = design.positions[design.tested]
        variances = protected.variances[design.positions]
        if settings.statistic == "lasso":
            statistics[tested] = coefficient_differences(design, variances)
        else:
            statistics[tested] = posterior_differences(design, variances, context.rng)
    level = threshold(statistics, settings.fdr, settings.offset)
    selected = np.flatnonzero(statistics >= level)
    fdp = (settings.offset + np.sum(statistics <= -level)) / len(selected) if len(selected) else 0
    if len(untested := np.setdiff1d(np.flatnonzero(~columns.constant), tested)):
        protected.notes.append(
            f"{len(untested)} columns were allowed for but not tested, as they are combinations of "
            f"others, or too rare or skewed to have a knockoff: {named(data, untested)}."
        )
    if not len(selected):
        least = math.ceil(max(settings.offset, settings.fdr) / settings.fdr - 1e-9)
        protected.notes.append(
            f"Nothing was selected: at a target of {settings.fdr:g}, at least {least} columns must "
            "beat all knockoffs. With few signals, the method 'trex' finds more."
        )
    details = Filtered(
        selected_indices=selected,
        fdp_estimate=float(fdp),
        construction=construction,
        statistics=statistics,
        threshold=level,
        tested=tested,
        row_weights=protected.weights,
    )
    return protected.estimate(
        selected,
        tuning={"fdr": settings.fdr, "knockoffs": construction, "fdp_estimate": float(fdp)},
        signals=[[j] for j in selected.tolist()],
        details=details,
    )


def _construction(protected: Protected, settings: Filter) -> str:
    columns = protected.columns
    needed = 2 * columns.varying + len(columns.rows.axes)
    if settings.construction == "fixed" and columns.n < needed:
        raise riata.InputError(
            f"Fixed-X knockoffs of {columns.varying} columns need {needed} rows, and there are "
            f"{columns.n}. Use construction='gaussian'."
        )
    if settings.construction != "auto":
        return settings.construction
    return "fixed" if columns.n >= needed and settings.covariance is None else "gaussian"


def _without_long_tails(design: Augmented, protected: Protected) -> Augmented:
    """Test only the columns whose null scores are normal, as those of their knockoffs are."""
    normal = protected.tails[design.positions] <= 1 + TOLERATED
    if normal.mean() < 0.5:
        raise riata.InputError(
            "Most columns of X are rare or skewed, and so is y. Such columns beat their knockoffs "
            "by chance, so the false discovery rate would not hold. Use the method 'trex'."
        )
    kept = normal[design.tested]
    return design._replace(tested=design.tested[kept], knockoffs=design.knockoffs[kept])


def threshold(statistics: Floats, fdr: float, offset: int = 1) -> float:
    """The least t > 0 with (offset + #{W ≤ −t}) / #{W ≥ t} ≤ fdr, or infinity.

    >>> threshold(np.array([5.0, 4.0, 3.0, 2.0, -1.0]), 0.25)
    2.0
    """
    ordered, levels = np.sort(statistics), np.unique(np.abs(statistics[statistics != 0]))
    below = ordered.searchsorted(-levels, side="right")
    above = len(ordered) - ordered.searchsorted(levels)
    return float(levels[(offset + below) / np.maximum(above, 1) <= fdr].min(initial=np.inf))
