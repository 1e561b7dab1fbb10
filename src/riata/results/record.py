"""What is kept of how a model was found."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from riata import stats
from riata.arrays import BLOCK_CELLS, Floats, Indices, Mask, dense
from riata.model.data import Data
from riata.model.estimate import Estimate, HeldOut
from riata.model.families import COX, GAUSSIAN, MULTINOMIAL, MULTIRESPONSE
from riata.model.method import Method
from riata.model.parts import PARTS
from riata.results.outliers import scale_and_outliers
from riata.support.checks import Labels, listing, places
from riata.tables.coding import as_label
from riata.tables.intake import Intake
from riata.tables.response import Response
from riata.tables.survival import EVENT

#: The largest share of rows that may be slips in a y of two values.
FEW_STRAYS = 0.05
#: Whole numbers that never fall below this are more likely amounts, such as prices, than counts.
SMALL_COUNT = 20


@dataclass(frozen=True)
class Training:
    """What a fit knows while it still has its data."""

    method: Method
    estimate: Estimate
    intake: Intake
    #: The data that the method ran on.
    data: Data
    #: How the weights were read, if there were any.
    weight_type: str | None
    residuals: Floats
    #: The standard deviation of each selected column.
    deviations: Floats
    #: Each row's η.
    eta: Floats

    @classmethod
    def of(
        cls, method: Method, estimate: Estimate, intake: Intake, data: Data, weights: str | None
    ) -> Self:
        """X is the caller's and may change later, so what depends on it is computed now."""
        deviations = _deviations(data, np.flatnonzero(estimate.active), estimate.outliers)
        eta = data.linear_predictor(estimate.intercept, estimate.coef)
        return cls(method, estimate, intake, data, weights, estimate.residuals(), deviations, eta)

    @property
    def rows(self) -> Labels:
        return self.intake.rows

    def labels(self, rows: Mask) -> list[Hashable]:
        """The labels of some rows."""
        positions: Any = np.flatnonzero(rows)
        return (positions if self.rows is None else self.rows[positions]).tolist()


def _deviations(data: Data, columns: Indices, outliers: Mask | None) -> Floats:
    """Weighted standard deviations of some columns, without the rows that were set aside."""
    weights = data.weights if outliers is None or outliers.all() else data.weights * ~outliers
    shares, variances = weights / weights.sum(), np.empty(len(columns))
    if not isinstance(data.X, np.ndarray):
        block = data.X[:, columns]
        return np.sqrt(np.maximum(shares @ block.power(2) - (shares @ block) ** 2, 0))
    step = 8 + BLOCK_CELLS // len(shares)
    for start in range(0, len(columns), step):
        block = dense(data.X[:, columns[start : start + step]])
        block -= shares @ block
        variances[start : start + step] = shares @ np.square(block, out=block)
    return np.sqrt(variances)


@dataclass(frozen=True)
class Record:
    """How a model was found. It is saved with the model, so it holds no training values."""

    method: str
    parts: dict[str, str]
    family: str
    rows: int
    tuning: dict[str, Any]
    scale: float | None
    outliers: list[Hashable]
    notes: list[str]
    #: The outlying rows again, by the reason for which they were set aside.
    reasons: dict[str, list[Hashable]] = field(default_factory=dict)
    #: Whether the method looked for outlying rows itself.
    screened: bool = False
    classes: list[Hashable] | None = None
    #: The labels of the classes or responses, if each has coefficients of its own.
    outputs: list[Hashable] | None = None
    #: The numbers of events and of strata, for survival times.
    events: int | None = None
    strata: int | None = None
    #: The number of trials, if y held counts of classes.
    trials: float | None = None
    #: Each selected coefficient times the standard deviation of its column. For several
    #: responses, it is in standard deviations of each.
    effects: list[Any] | None = None
    held_out: HeldOut | None = None
    signals: list[list[Hashable]] | None = None
    clusters: int | None = None
    #: How the weights were read, and the number of rows that they stand for.
    weight_type: str | None = None
    sample_size: float | None = None
    #: The rows that were left out for missing cells, and the cells that were filled, by column.
    dropped: list[Hashable] = field(default_factory=list)
    imputed: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, training: Training) -> Self:
        """The record of a fresh fit."""
        method, estimate, intake = training.method, training.estimate, training.intake
        data, family, columns = training.data, estimate.problem.loss.family, intake.coding.columns
        scale, outlying = scale_and_outliers(estimate, training.residuals)
        signals = [[columns[j] for j in signal] for signal in estimate.signals or ()]
        used, response = data.weights > 0, intake.response.coded(family)
        is_survival, given = response.family == COX, data.weights
        if response.trials is not None:
            given = np.divide(given, response.trials, out=np.zeros(len(given)), where=used)
        return cls(
            method=method.name,
            parts={kind: method.part(kind).name for kind in PARTS},
            family=family,
            rows=int(used.sum()),
            tuning=estimate.tuning,
            scale=None if scale is None else float(scale),
            outliers=training.labels(outlying),
            notes=[*estimate.notes, *_caveats(method), *_suggestions(intake, family)],
            reasons={why: training.labels(at) for why, at in estimate.reasons.items() if at.any()},
            screened=estimate.outliers is not None,
            classes=response.classes,
            outputs=_outputs(response, estimate),
            events=int(data.y[used, EVENT].sum()) if is_survival else None,
            strata=len(response.names) if is_survival and response.names else None,
            trials=None if response.trials is None else float(response.trials[used].sum()),
            effects=_effects(training, response).tolist(),
            held_out=estimate.held_out,
            signals=None if estimate.signals is None else signals,
            clusters=None if data.clusters is None else len(np.unique(data.clusters[used])),
            weight_type=training.weight_type,
            sample_size=stats.effective_rows(given) if training.weight_type else None,
            dropped=intake.dropped,
            imputed=intake.imputed,
        )

    @classmethod
    def from_json(cls, held_out: dict[str, Any] | None = None, **stored: Any) -> Self:
        """The record whose fields these are, with its labels as they were."""

        def labels(items: list[Any]) -> list[Hashable]:
            return list(map(as_label, items))

        stored |= {name: labels(stored.get(name, [])) for name in ("outliers", "dropped")}
        stored["reasons"] = {why: labels(rows) for why, rows in stored.get("reasons", {}).items()}
        stored |= {
            name: labels(stored[name]) for name in ("classes", "outputs") if stored.get(name)
        }
        if stored.get("signals"):
            stored["signals"] = list(map(labels, stored["signals"]))
        if held_out:
            scores = float(held_out["model"]), float(held_out["null"])
            stored["held_out"] = HeldOut(held_out["measure"], *scores)
        return cls(**stored)


def _effects(training: Training, response: Response) -> Floats:
    estimate, data = training.estimate, training.data
    effects = (estimate.coef[estimate.active].T * training.deviations).T
    if response.family != MULTIRESPONSE or effects.shape[1:] != data.y.shape[1:]:
        return effects
    centred = data.y - np.average(data.y, axis=0, weights=data.weights)
    spreads = np.sqrt(np.average(centred**2, axis=0, weights=data.weights))
    return effects / np.where(spreads > 0, spreads, 1)


def _outputs(response: Response, estimate: Estimate) -> list[Hashable] | None:
    if estimate.coef.ndim == 1:
        return None
    labels, count = response.classes or response.names or [], estimate.coef.shape[1]
    return labels if len(labels) == count else list(range(count))


def _caveats(method: Method) -> Iterator[str]:
    """Users expect a default to be robust, so each family's says what it is."""
    if method.name.startswith("default_") and method.summary and " " not in method.name:
        yield f"About this default: {method.summary}."


def _suggestions(intake: Intake, family: str) -> Iterator[str]:
    """Another family, if y looks like its kind of response."""
    y = intake.response.values
    if family != GAUSSIAN:
        return
    if intake.response.classes:
        yield 'y has two values, but this fit is linear. family="binomial" fits probabilities.'
    elif intake.response.family == MULTINOMIAL:
        yield 'y is categorical, but this fit is linear. family="multinomial" fits classes.'
    elif (strays := _strays(y)).any():
        odd = listing(f"{value:g}" for value in np.unique(y[strays]))
        yield (
            f"y has two values but for {places('row', strays, intake.rows)}, where it is {odd}. "
            "If that is a slip or a code for no answer, correct it or leave those rows out."
        )
    elif _may_be_counts(y):
        yield 'y holds whole numbers, none negative. If they are counts, try family="poisson".'


def _strays(y: Floats) -> Mask:
    """The few rows, if any, that keep y from having two values. Counts tail off with no gap."""
    values, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
    order = np.argsort(-sizes)
    common, others = order[:2], order[2:]
    few = 0 < sizes[others].sum() <= min(FEW_STRAYS * len(y), sizes[common].min() / 2)
    tails_off = values[0] >= 0 and (values[common].max() + 1 == values[others]).any()
    return np.isin(codes, others) & (few and not tails_off)


def _may_be_counts(y: Floats) -> bool:
    """Unlike ratings from 1 up, counts include 0 or have a variance of at least their mean."""
    small = 0 <= y.min() < min(SMALL_COUNT, y.max())
    return bool(small and not (y % 1).any() and (y.min() == 0 or y.var() >= y.mean()))
