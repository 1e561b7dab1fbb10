"""The user's rows, through the one intake: to fit, and again to predict."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats, Indices
from riata.errors import InputError
from riata.model.data import Data, by_output
from riata.model.path import Path
from riata.support import checks
from riata.tables.coding import Coding
from riata.tables.intake import take_in
from riata.tables.offsets import OffsetRule, as_offset
from riata.tables.response import Columns, Response, recognised
from riata.tables.survival import Survival


class Labels(NamedTuple):
    """What folds and predictions must know of the user's x and y."""

    coding: Coding
    #: The classes of y, or the names of its responses or strata. Of two classes, the second is the
    #: event.
    classes: np.ndarray | None = None
    rows: checks.Labels = None
    #: Whether the model has an offset and, if new rows need not be given it, what it is.
    has_offset: bool = False
    offset: OffsetRule | None = None

    def linear_predictor(self, path: Path, new: Any, name: str, newoffset: Any = None) -> Floats:
        """η of a user's new rows, (rows, K) or (rows, outputs, K).

        Only the columns that the models use are read.
        """
        if new is None:
            raise InputError(f"{name} is needed to predict.")
        needed = np.zeros(path.n_columns, bool)
        needed[path.support[in_model(path).any(axis=0)]] = True
        eta = np.moveaxis(path.linear_predictor(self.coding.matrix(new, needed)), 0, -1)
        offset = self.offset if newoffset is None else newoffset
        if self.has_offset == (offset is None):
            raise InputError("newoffset must be given if, and only if, the model has an offset.")
        if offset is None:
            return eta
        known = by_output(as_offset(offset, new, len(eta)), eta.ndim > 2)
        if known.ndim >= eta.ndim or known.shape[-1] not in (1, eta.shape[-2]):
            raise InputError(f"newoffset must have the shape {eta.shape[:-1]}, not {known.shape}.")
        return eta + known[..., None]

    def classes_at(self, positions: Indices) -> np.ndarray:
        """The labels of some classes. If y had none, their positions."""
        return positions if self.classes is None else self.classes[positions]


def in_model(path: Path) -> np.ndarray:
    """Whether each column of the support is in each model, for any output."""
    return np.asarray(path.values != 0 if path.values.ndim == 2 else path.values.any(axis=2))


#: Reads x, y and the other arguments of ``take_in``.
Reader = Callable[..., tuple[Data, Labels]]


def numbers(x: Any, y: Any, **given: Any) -> tuple[Data, Labels]:
    """Data whose y holds numbers."""
    return _taken_in(x, y, given, lambda response: response.coded("gaussian"))


def two_classes(x: Any, y: Any, **given: Any) -> tuple[Data, Labels]:
    """Data whose y has any two values, or counts of failures and successes in two columns."""
    return _taken_in(x, y, given, _as_two_classes)


def proportions(x: Any, y: Any, **given: Any) -> tuple[Data, Labels]:
    """Data whose y is as for R's ``glm``: classes, proportions, or successes and failures."""
    if isinstance(y := recognised(y, x), Columns):
        y = y._replace(successes_first=True)
    return _taken_in(x, y, given, lambda response: response.coded("binomial"))


def classes(x: Any, y: Any, **given: Any) -> tuple[Data, Labels]:
    """Data whose y holds classes, or a column of counts for each."""
    return _taken_in(x, y, given, lambda response: response.coded("multinomial"))


def responses(x: Any, y: Any, **given: Any) -> tuple[Data, Labels]:
    """Data whose y has a column for each response."""
    return _taken_in(x, y, given, lambda response: response.coded("mgaussian"))


def times(x: Any, y: Any, **given: Any) -> tuple[Data, Labels]:
    """Data whose y holds survival times. The intercept has no effect, but centres the columns."""
    return _taken_in(x, as_survival(y), given | {"intercept": True}, lambda y: y.coded("cox"))


def as_survival(y: Any) -> Survival:
    """A ``Surv``, from one or from columns: time and status, or start, stop and status."""
    if isinstance(y := recognised(y), Survival):
        return y
    columns = y.by_label if isinstance(y, Columns) else {}
    for names in ("time", "status"), (0, 1), ("stop", "status", "start"), (1, 2, 0):
        if columns.keys() == set(names):
            return Survival(*(columns[name] for name in names))
    raise InputError(
        "The cox family needs y from Surv, or with the columns time and status, or start, stop "
        "and status."
    )


def _taken_in(
    x: Any, y: Any, given: dict[str, Any], code: Callable[[Response], Response]
) -> tuple[Data, Labels]:
    taken = take_in(x, y, sample_weight=given.pop("weights", None), **given)
    data, response = taken.data, code(taken.response)
    if response.values is not data.y:
        data = data.replace(y=response.values)
    if response.trials is not None:
        data = data.replace(weights=data.weights * response.trials)
        if np.count_nonzero(data.weights) < 2:
            raise InputError("y has trials in fewer than 2 rows.")
    names = response.classes or response.names
    rows = checks.row_labels(y) if taken.rows is None else taken.rows
    known = None if names is None else np.array(names)
    return data, Labels(taken.coding, known, rows, data.offset is not None, taken.offset)


def _as_two_classes(response: Response) -> Response:
    if response.values.ndim > 1 or response.labelled:
        return response.coded("binomial")
    if response.classes is None:
        raise InputError(
            f"family='binomial' needs 2 classes in y, not {len(np.unique(response.values))}. Give "
            "counts or proportions as two columns: failures, then successes."
        )
    event = np.array(response.classes, float)[1]
    return Response((response.values == event) * 1.0, response.classes)
