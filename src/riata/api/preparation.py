"""What ``fit`` and ``path`` do between the intake and the solver, and after it."""

import re
import warnings
from typing import Any, NamedTuple

import numpy as np

from riata.errors import InputError
from riata.model import families
from riata.model.data import Data
from riata.model.estimate import Estimate
from riata.model.protocols import Loss
from riata.results.separation import separation
from riata.tables import weights
from riata.tables.columns import baselines
from riata.tables.intake import Intake
from riata.tables.response import Response, refuse_rare
from riata.tables.survival import EVENT


class Prepared(NamedTuple):
    """The data that a method runs on, how its weights were read, and sentences for the summary."""

    data: Data
    weight_type: str | None
    notes: list[str]


def prepared(
    intake: Intake, loss: Loss, sample_weight: Any, weight_type: str | None = None
) -> Prepared:
    """The data as a loss reads it, with weights that are counts and categories identified."""
    if sample_weight is None:
        weight_type = None
    else:
        shares = loss.family in families.OF_TWO_CLASSES and intake.response.plain
        given = intake.data.weights
        weight_type = weights.type_of(given, weight_type, intake.data.y if shares else None)
        if weight_type == weights.RELATIVE:
            intake = intake.reweighted(weights.as_counts(given))
    data = intake.data_for(loss.family)
    _check_range(loss, data, intake)
    if loss.family == families.MULTINOMIAL and data.offset is not None and data.offset.ndim == 1:
        raise InputError(
            "An offset that is the same for every class has no effect on a multinomial fit. Give "
            f"offset a column for each of the {data.y.shape[1]} classes, or leave it out."
        )
    is_cox = loss.family == families.COX
    if is_cox and not data.weights @ data.y[:, EVENT]:
        raise InputError("There are no events among the rows whose weight is not zero.")
    # A baseline hazard takes up any constant, as an intercept does.
    if held := baselines(data, intake.coding, data.intercept or is_cox):
        factors = data.factors.copy()
        factors[held] = np.inf
        data = data.replace(factors=factors)
    notes = [f"{intake.coding.columns[j]} is the baseline of its unpenalised column." for j in held]
    return Prepared(data, weight_type, notes)


def _check_range(loss: Loss, data: Data, intake: Intake) -> None:
    """A loss knows a row by its position, as y[4]. The user knows it by its label."""
    try:
        loss.check_response(data.y)
    except InputError as error:
        if (rows := intake.rows) is None:
            raise
        named = re.sub(r"y\[(\d+)\]", lambda at: f"y in row {rows[int(at[1])]}", str(error))
        raise InputError(named) from None


def check_classes(response: Response, data: Data) -> None:
    """Refuse a class with one row. A row that counts as several is several."""
    if response.classes is not None:
        y = data.y if data.y.ndim > 1 else np.column_stack([1 - data.y, data.y])
        sizes = np.maximum(data.weights @ y, (data.weights > 0) @ np.ceil(y))
        numbers = data.y.ndim == 1 and not response.labelled and response.trials is None
        refuse_rare(response.classes, sizes, numbers)


def warn_of_separation(estimate: Estimate) -> list[str]:
    """The note for a likelihood that has no maximum, which is also a warning."""
    if (note := separation(estimate)) is None:
        return []
    warnings.warn(note, RuntimeWarning, stacklevel=3)
    return [note]
