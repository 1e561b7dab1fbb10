"""``Fit.infer``: posing the question to a way to infer, and making a table of its answer."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterable
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from riata.arrays import Indices
from riata.errors import InputError, PluginError, unknown
from riata.model.data import Data
from riata.model.inference import Inference, Intervals, Question
from riata.model.method import Context
from riata.registry.discovery import resolve
from riata.results.inference_levels import members, with_baselines
from riata.results.multiplicity import ADJUSTMENTS, adjusted, after_selection
from riata.support.checks import listing
from riata.support.parallel import using_threads
from riata.tables.coding import Coding
from riata.tables.weights import RELATIVE

if TYPE_CHECKING:
    from riata.results.fit import Fit

UNBOUNDED = (
    "The data put no bound on the coefficient of {}. Such a column is constant, is a combination "
    "of others, rests on one row or cluster, or separates the outcomes."
)


def infer(
    fit: Fit, level: float, columns: Any, adjust: str, way: str | Inference, context: Context
) -> pd.DataFrame:
    """The table of ``Fit.infer``."""
    if not (isinstance(level, Real) and 0 < level < 1):
        raise InputError(f"level must be between 0 and 1, such as 0.95, not {level!r}.")
    if adjust not in ADJUSTMENTS:
        raise unknown("value of adjust:", adjust, ADJUSTMENTS)
    inference, data, training = resolve("inference", way), training_data(fit), fit.training
    if training.intake.imputed:
        raise InputError(
            "Intervals would take the imputed cells for measured ones. Fit again without those "
            'rows (missing="drop" or --drop-missing), or without their columns.'
        )
    if fit.values.ndim > 1:
        raise InputError(
            f"There are no intervals for the several outputs of a {fit.family} fit. Fit one "
            "response, or one class against another."
        )
    wanted = _positions(fit, columns)
    data, baseline_of = with_baselines(data, fit.coding, fit.active)
    shown = wanted[~np.isin(wanted, list(baseline_of.values()))]
    picked = isinstance(columns, str) and columns in ("selected", "all")
    if len(wanted) and not (len(shown) or picked):
        raise InputError(
            f"{fit.coding.columns[wanted[0]]!r} is the level that the others are compared with, "
            "and has no interval of its own. Ask for the other levels."
        )
    question = Question(
        method=training.method,
        estimate=training.estimate,
        data=data,
        terms=_terms(data, shown, baseline_of.values()),
        level=float(level),
        counted=training.weight_type != RELATIVE,
    )
    table = answer(inference, question, context, picked, adjust).reindex(shown)
    return _labelled(table, fit.coding, data, baseline_of)


def answer(
    inference: Inference, question: Question, context: Context, picked: bool, adjust: str = "holm"
) -> pd.DataFrame:
    """A way's intervals by column position. If ``picked``, those selected allow for that."""
    names = ["estimate", "lower", "upper", "p_value", "std_error", "p_adjusted", "p_term"]
    if not question.terms:
        return pd.DataFrame(columns=names, dtype=float)
    with using_threads(context.threads):
        found = checked(inference, inference.intervals(question, context), question)
    for note in found.notes:
        warnings.warn(note, RuntimeWarning, stacklevel=4)
    columns, factors, sizes = (
        question.columns,
        question.data.factors,
        list(map(len, question.terms)),
    )
    firsts = np.cumsum(sizes) - sizes
    joint = np.minimum(np.minimum.reduceat(found.p_value, firsts) * sizes, 1.0)
    if found.term_p_value is not None:
        joint = np.where(np.isnan(found.term_p_value), joint, found.term_p_value)
    joint, plain, tests = joint.repeat(sizes), found.p_value, len(columns)
    if picked and not inference.selective:
        candidates = (factors > 0) & (factors < np.inf)
        chosen = int(np.count_nonzero(question.estimate.coef[candidates]))
        by_choice = (factors > 0) & (question.estimate.coef != 0)
        share = np.where(by_choice[columns], max(chosen, 1) / max(int(candidates.sum()), 1), 1.0)
        found, joint = after_selection(found, question.level, share), np.minimum(joint / share, 1)
        tests = max(int(np.count_nonzero(factors < np.inf)), tests)
    p_adjusted = np.maximum(adjusted(plain, tests, adjust), found.p_value)
    values = vars(found) | {"p_adjusted": p_adjusted, "p_term": joint}
    return pd.DataFrame({name: values[name] for name in names}, columns, dtype=float)


def checked(inference: Inference, found: Any, question: Question) -> Intervals:
    """A way's answer, once it is seen to be well formed."""
    who = f"The inference {inference.name}"
    if not isinstance(found, Intervals):
        raise PluginError(f"{who} must return riata.Intervals, not {found!r}.")
    arrays = {}
    for name in ("estimate", "lower", "upper", "p_value"):
        arrays[name] = values = np.asarray(getattr(found, name), float)
        if values.shape != question.columns.shape or np.isnan(values).any():
            raise PluginError(f"{who} must give {name} a number for each of question.columns.")
    return replace(found, **arrays)  # type: ignore[arg-type]


def training_data(fit: Fit) -> Data:
    """The data that a fit's method was given.

    A fit refers to the caller's arrays and holds no copy, so it checks that they are as they were.
    """
    training = fit.training
    estimate, design = training.estimate, training.estimate.problem.design
    afresh = type(design)(design.X, design.weights, design.robust, design.intercept)
    same = np.allclose(afresh.scale, design.scale, rtol=1e-9, atol=0)
    residuals, usual = estimate.residuals(), 1e-9 * np.nanmax(np.abs(training.residuals))
    if not (same and np.allclose(residuals, training.residuals, atol=usual, equal_nan=True)):
        raise InputError("X or y has been changed in place since this fit. Fit it again.")
    return training.data


def _positions(fit: Fit, columns: Any) -> Indices:
    """The columns asked for. The name of a category or a term stands for all its own."""
    coding = fit.coding
    if isinstance(columns, str) and columns in ("selected", "all"):
        return np.flatnonzero(fit.active | (columns == "all"))
    places = members(coding.sources) | {label: [j] for j, label in enumerate(coding.columns)}
    one = isinstance(columns, str) or not isinstance(columns, Iterable)
    found: list[int] = []
    for label in [columns] if one else columns:
        if not isinstance(label, Hashable) or isinstance(label, bool | np.bool_):
            raise InputError(f'columns must be "selected", "all" or labels, but holds {label!r}.')
        if label not in places:
            raise unknown("column", label, map(str, places))
        found += places[label]
    return np.array(list(dict.fromkeys(found)), np.intp)


def _terms(data: Data, wanted: Indices, baselines: Iterable[int]) -> list[Indices]:
    """The whole of each term that has a wanted column, but for its baseline."""
    groups = np.arange(len(data.factors)) if data.groups is None else data.groups
    by_group, left_out = members(groups.tolist()), set(baselines)
    terms = (by_group[group] for group in dict.fromkeys(groups[wanted].tolist()))
    kept = ([j for j in term if j not in left_out] for term in terms)
    return [np.array(term, np.intp) for term in kept if term]


def _labelled(
    table: pd.DataFrame, coding: Coding, data: Data, baseline_of: dict[int, int]
) -> pd.DataFrame:
    labels, positions = coding.columns, table.index.tolist()
    if data.groups is None:
        table = table.drop(columns="p_term")
    if baseline_of:
        table["versus"] = [labels[baseline_of[j]] if j in baseline_of else "" for j in positions]
    table.index = pd.Index([labels[j] for j in positions], tupleize_cols=False)
    if unbounded := table.index[np.isinf(table["upper"] - table["lower"])].tolist():
        warnings.warn(UNBOUNDED.format(listing(map(repr, unbounded))), RuntimeWarning, stacklevel=4)
    return table
