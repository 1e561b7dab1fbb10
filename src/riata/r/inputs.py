"""The user's rows, through the one intake: to fit, and again to predict."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats, Indices
from riata.errors import InputError
from riata.model.data import Data
from riata.model.path import Path
from riata.support import checks
from riata.tables.coding import Coding
from riata.tables.intake import take_in
from riata.tables.offsets import OffsetRule, as_offset
from riata.tables.response import Response


class Labels(NamedTuple):
    """What folds and predictions must know of the user's x and y."""

    coding: Coding
    #: The classes of y. Of two, the second is the event.
    classes: np.ndarray | None = None
    rows: checks.Labels = None
    #: Whether the model has an offset and, if new rows need not be given it, what it is.
    has_offset: bool = False
    offset: OffsetRule | None = None

    def linear_predictor(self, path: Path, new: Any, name: str, newoffset: Any = None) -> Floats:
        """η of a user's new rows, (rows, K). Only the columns that the models use are read."""
        if new is None:
            raise InputError(f"{name} is needed to predict.")
        needed = np.zeros(path.n_columns, bool)
        needed[path.support[path.values.any(axis=0)]] = True
        eta = path.linear_predictor(self.coding.matrix(new, needed)).T
        offset = self.offset if newoffset is None else newoffset
        if self.has_offset == (offset is None):
            raise InputError("newoffset must be given if, and only if, the model has an offset.")
        return eta if offset is None else eta + as_offset(offset, new, len(eta))[:, None]

    def classes_at(self, positions: Indices) -> np.ndarray:
        """The labels of some classes. If y had none, their positions."""
        return positions if self.classes is None else self.classes[positions]


#: Reads x, y and the other arguments of ``take_in``.
Reader = Callable[..., tuple[Data, Labels]]


def numbers(x: Any, y: Any, **given: Any) -> tuple[Data, Labels]:
    """Data whose y holds numbers."""
    return _taken_in(x, y, given, lambda response: response.coded("gaussian"))


def two_classes(x: Any, y: Any, **given: Any) -> tuple[Data, Labels]:
    """Data whose y has any two values, or counts of failures and successes in two columns."""
    if _is_matrix(y):
        return _counts(x, y, given, event=1)
    return _taken_in(x, y, given, _as_two_classes)


def proportions(x: Any, y: Any, **given: Any) -> tuple[Data, Labels]:
    """Data whose y is as for R's ``glm``: classes, proportions, or successes and failures."""
    if _is_matrix(y):
        return _counts(x, y, given, event=0)
    return _taken_in(x, y, given, lambda response: response.coded("binomial"))


def _taken_in(
    x: Any, y: Any, given: dict[str, Any], code: Callable[[Response], Response]
) -> tuple[Data, Labels]:
    taken = take_in(x, y, sample_weight=given.pop("weights", None), **given)
    data, response = taken.data, code(taken.response)
    classes = None if response.classes is None else np.array(response.classes)
    rows = checks.row_labels(y) if taken.rows is None else taken.rows
    labels = Labels(taken.coding, classes, rows, data.offset is not None, taken.offset)
    return data if response.values is data.y else data.replace(y=response.values), labels


def _as_two_classes(response: Response) -> Response:
    if response.family != "binomial":
        raise InputError(
            f"family='binomial' needs 2 classes in y, not {len(np.unique(response.values))}. Give "
            "counts or proportions as two columns: failures, then successes."
        )
    if response.labelled or response.classes is None:
        return response
    return Response(
        (response.values == np.array(response.classes, float)[1]) * 1.0, response.classes
    )


def _is_matrix(y: Any) -> bool:
    shape = y.shape if hasattr(y, "shape") else checks.as_array(y, "y").shape
    return len(shape) == 2 and shape[1] > 1


def _counts(x: Any, y: Any, given: dict[str, Any], event: int) -> tuple[Data, Labels]:
    """Each row's share of successes, weighted by its number of trials."""
    counts = checks.as_floats(y, "y")
    if counts.shape[1] != 2:
        raise InputError(f"A binomial y of counts needs 2 columns, not {counts.shape[1]}.")
    data, labels = numbers(x, y.iloc[:, event] if hasattr(y, "iloc") else counts[:, event], **given)
    trials = data.y + checks.per_row(counts[:, 1 - event], "y", len(data.y), labels.rows)
    checks.refuse(counts.min(axis=1) < 0, "y has a negative count", "row", labels.rows)
    if np.count_nonzero(weights := data.weights * trials) < 2:
        raise InputError("y has trials in fewer than 2 rows.")
    names = np.array(list(y.columns))[[1 - event, event]] if checks.is_frame(y) else None
    shares = data.y / np.where(trials > 0, trials, 1)
    return data.replace(y=shares, weights=weights), labels._replace(classes=names)
