"""The response: numbers, the labels of classes, survival times, or several columns."""

from __future__ import annotations

from collections.abc import Hashable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats
from riata.errors import InputError
from riata.model.families import (
    BINOMIAL,
    COX,
    GAUSSIAN,
    MULTINOMIAL,
    MULTIRESPONSE,
    OF_TWO_CLASSES,
    is_structured,
)
from riata.support.checks import (
    Labels,
    as_array,
    as_column,
    as_floats,
    is_frame,
    listing,
    per_row,
    refuse,
    refuse_missing,
)
from riata.tables.survival import Survival, as_intervals, from_records


class Columns(NamedTuple):
    """A y of several columns, each given by its values or by its name in X."""

    by_label: dict[Hashable, Any]
    #: Whether, of two counts, the successes come first, as in R's ``cbind(successes, failures)``.
    successes_first: bool = False

    @property
    def parts(self) -> dict[str, Any]:
        """The columns, by what messages call them."""
        return {f"y[{label!r}]": column for label, column in self.by_label.items()}


class Response(NamedTuple):
    """A checked y."""

    #: The numbers as given or, for labels, each row's position among the classes.
    values: Floats
    #: The labels, or the values if there are just two. Of two, the second is the event.
    classes: list[Hashable] | None = None
    #: Whether y holds labels, which no arithmetic applies to.
    labelled: bool = False
    #: The kind of response that y is, unless the user says otherwise.
    family: str = GAUSSIAN
    #: The labels of the columns, if y has several, or of the strata of survival times.
    names: list[Hashable] | None = None
    successes_first: bool = False
    #: The total of each row, if ``values`` are shares of counts.
    trials: Floats | None = None

    @property
    def plain(self) -> bool:
        """Whether y is one number for each row, which least squares can fit as it is."""
        return self.values.ndim == 1 and not self.labelled

    def coded(self, family: str) -> Response:
        """y as a family's loss reads it. It has classes only if they are what is predicted."""
        if (family == COX) != (self.family == COX):
            raise self.refusal(family)
        if self.values.ndim > 1:
            counts = family in (*OF_TWO_CLASSES, MULTINOMIAL)
            if not counts and not is_structured(family):
                raise self.refusal(family)
            return self._shares(family) if counts else self
        if family == MULTINOMIAL:
            return self._indicators()
        if family in OF_TWO_CLASSES and self.family == BINOMIAL:
            if self.labelled:
                return self
            pair = np.array(self.classes, dtype=float)
            are_proportions = pair.min() >= 0 and pair.max() <= 1 and (pair % 1).any()
            if not are_proportions:
                return Response((self.values == pair[1]) * 1.0, self.classes, family=family)
        if self.labelled or family == MULTIRESPONSE:
            raise self.refusal(family)
        return Response(self.values, family=family)

    def _indicators(self) -> Response:
        found, codes, sizes = np.unique(self.values, return_inverse=True, return_counts=True)
        numbers = [int(value) if value.is_integer() else value for value in found.tolist()]
        classes: Any = self.classes if self.labelled else numbers
        refuse_rare(classes, sizes)
        return Response(np.eye(len(found))[codes], classes, family=MULTINOMIAL)

    def _shares(self, family: str) -> Response:
        """Counts of each class, as shares of the row's trials."""
        counts, classes = self.values, list(self.names or ())
        if family != MULTINOMIAL and len(classes) != 2:
            raise self.refusal(family)
        refuse(counts.min(axis=0) < 0, "A count is negative", "column", classes)
        refuse(counts.max(axis=0) == 0, "Every count is zero", "column", classes)
        trials = counts.sum(axis=1)
        # A row with no trials gets no weight, so any valid shares will do for it.
        shares = np.where(trials[:, None] > 0, counts, 1.0)
        shares /= shares.sum(axis=1, keepdims=True)
        if family != MULTINOMIAL:
            event = int(not self.successes_first)
            shares, classes = shares[:, event].copy(), [classes[1 - event], classes[event]]
        return Response(shares, classes, family=family, trials=trials)

    def refusal(self, family: str) -> InputError:
        """The error for a family that cannot take this y."""
        if self.family == COX:
            found = "holds survival times"
        elif self.values.ndim > 1:
            found = f"has {self.values.shape[1]} columns"
        elif self.labelled and self.classes:
            found = f"has {len(self.classes)} labels: {listing(map(repr, self.classes))}"
        else:
            found = "is one column of numbers"
        remedy = f"Its family and loss are {self.family!r}."
        if family == COX:
            remedy = "Give it riata.survival(time, event), or --event."
        elif self.plain:
            remedy = "Give it several."
        return InputError(f"A {family} fit cannot take y, which {found}. {remedy}")


def refuse_rare(classes: list[Hashable], sizes: Any, numbers: bool = False) -> None:
    """Refuse classes with under two rows, which no fit can both learn from and be tested on."""
    if len(classes) < 2 or sum(size > 0 for size in sizes) < 2:
        raise InputError("y has only one class, so there is nothing to fit.")
    if rare := [repr(label) for label, size in zip(classes, sizes, strict=True) if size < 2]:
        raise InputError(
            f"Each class of y needs at least 2 rows, but there are fewer of {listing(rare)}. "
            "Merge classes, or leave those rows out."
            + ' If y holds amounts and not classes, give family="gaussian".'
            * numbers
        )


def recognised(y: Any, X: Any = None) -> Any:
    """y as ``Survival`` or ``Columns`` if it has several parts, and otherwise as it is."""
    if isinstance(y, Survival | Columns | str):
        return y
    if getattr(getattr(y, "dtype", None), "names", None):
        return from_records(y)
    if _names_columns(y, X):
        return Columns(dict(zip(y, y, strict=True))) if len(y) > 1 else y[0]
    if is_frame(y) and y.shape[1] > 1:
        from riata.tables.frames import as_pandas, pick

        frame = as_pandas(y)
        return Columns(dict(pick(frame, frame.columns.tolist()).items()))
    if hasattr(y, "toarray"):
        y = y.toarray()
    shape = y.shape if hasattr(y, "shape") else as_array(y, "y").shape
    if len(shape) == 2 and shape[1] > 1:
        return Columns(dict(enumerate(as_array(y, "y").T)))
    return y


def _names_columns(y: Any, X: Any) -> bool:
    if not (is_frame(X) and isinstance(y, list | tuple) and 0 < len(y) != X.shape[0]):
        return False
    return all(isinstance(name, str) for name in y) and len(set(y)) == len(y)


def parts_of(y: Any) -> dict[str, Any]:
    """The columns of a ``recognised`` y, by what messages call them."""
    return y.parts if isinstance(y, Survival | Columns) else {"y": y}


def assembled(y: Any, columns: dict[str, Any], rows: Labels = None) -> Response:
    """A ``recognised`` y, from some rows of the columns that its parts stand for."""
    if isinstance(y, Survival):
        values, strata = as_intervals(columns, rows)
        return Response(values, family=COX, names=strata)
    if isinstance(y, Columns):
        numbers = [per_row(columns[name], name, len(columns[name]), rows) for name in y.parts]
        return Response(
            np.column_stack(numbers),
            family=MULTIRESPONSE,
            names=list(y.by_label),
            successes_first=y.successes_first,
        )
    return _one_column(columns["y"], rows)


def as_response(y: Any, count: int | None = None, rows: Labels = None) -> Response:
    """Check the response of ``count`` rows.

    Classes are in the order of a categorical dtype, or else sorted, with case ignored as in R.
    """
    if isinstance(y, Response):
        return y
    parts = parts_of(y := recognised(y))
    count = len(next(iter(parts.values()))) if count is None else count
    columns = {k: as_column(part, k, count, rows) for k, part in parts.items()}
    return assembled(y, blanks_as_missing(columns), rows)


def blanks_as_missing(columns: dict[str, Any]) -> dict[str, Any]:
    """The columns, with no value where y's label is empty or only spaces."""
    if (y := columns.get("y")) is None or y.dtype.kind != "O":
        return columns
    blank = np.array([isinstance(cell, str) and not cell.strip() for cell in y.tolist()])
    if not blank.any():
        return columns
    y = y.copy()
    y[blank] = np.nan
    return columns | {"y": y}


def _one_column(column: Any, rows: Labels) -> Response:
    if column.dtype.kind == "O" and _holds_labels(column):
        refuse_missing(column, "y", rows)
        return _labels(column, rows)
    values = per_row(column, "y", len(column), rows)
    is_factor = hasattr(column, "codes")
    ends = [int(values.argmin()), int(values.argmax())] if len(values) else []
    if len(set(ends)) < 2 or ((values != values[ends[0]]) & (values != values[ends[1]])).any():
        unordered = is_factor and not column.ordered
        return Response(values, family=MULTINOMIAL if unordered else GAUSSIAN)
    pair = column[ends].sort_values() if is_factor else column[ends]
    return Response(values, pair.tolist(), family=BINOMIAL)


def _holds_labels(column: Any) -> bool:
    """Text among numbers is a slip, and no label, unless there are only two values."""
    import pandas as pd

    with suppress(InputError):
        as_floats(column, "y")
        return False
    found = pd.Series(column).dropna().drop_duplicates().astype(object)
    return len(found) <= 2 or 2 * pd.to_numeric(found, errors="coerce").notna().sum() <= len(found)


def _labels(column: Any, rows: Labels) -> Response:
    import pandas as pd

    from riata.tables.faults import check_spelling
    from riata.tables.frames import as_text

    factor = pd.Categorical(column).remove_unused_categories()
    classes = factor.categories.tolist()
    if len(classes) < 2:
        raise InputError(f"y has only one class, {classes[0]!r}, so there is nothing to fit.")
    if isinstance(column, np.ndarray):
        if len(classes) > 2:  # "yes", "no" and "Yes" are two classes and a slip
            check_spelling(as_text(pd.Series(column, rows, name="y")))
        classes.sort(key=lambda label: (str(label).casefold(), str(label).swapcase()))
    codes = factor.reorder_categories(classes).codes.astype(float)
    return Response(codes, classes, True, BINOMIAL if len(classes) == 2 else MULTINOMIAL)
