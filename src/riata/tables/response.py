"""The response: numbers, or the labels of classes."""

from __future__ import annotations

from collections.abc import Hashable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats
from riata.errors import InputError
from riata.support.checks import Labels, as_column, as_floats, listing, per_row, refuse_missing


class Response(NamedTuple):
    """A checked y."""

    #: The numbers as given or, for labels, each row's position among the classes.
    values: Floats
    #: The labels, or the values if there are just two. Of two, the second is the event.
    classes: list[Hashable] | None = None
    #: Whether y holds labels, which no arithmetic applies to.
    labelled: bool = False

    @property
    def family(self) -> str:
        """The kind of response that y is, unless the user says otherwise."""
        if self.classes is None:
            return "gaussian"
        return "binomial" if len(self.classes) == 2 else "multinomial"

    def coded(self, family: str) -> Response:
        """y as a family's loss reads it. It has classes only if it is a class's position."""
        if self.classes is not None and family == self.family:
            if self.labelled:
                return self
            pair = np.array(self.classes, dtype=float)
            if (
                pair.min() < 0 or pair.max() > 1 or not (pair % 1).any()
            ):  # or else they are proportions
                return Response((self.values == pair[1]) * 1.0, self.classes)
        if self.labelled:
            raise self.refusal(family)
        return Response(self.values)

    def refusal(self, family: str) -> InputError:
        """The error for a family that cannot take these labels."""
        labels = list(map(repr, self.classes or ()))
        return InputError(
            f"A {family} fit cannot take y, which has {len(labels)} labels: {listing(labels)}."
        )


def as_response(y: Any, count: int | None = None, rows: Labels = None) -> Response:
    """Check the response of ``count`` rows.

    Classes are in the order of a categorical dtype, or else sorted, with case ignored as in R.
    """
    if isinstance(y, Response):
        return y
    column = as_column(y, "y", len(y) if count is None else count, rows)
    if column.dtype.kind == "O" and _holds_labels(column):
        refuse_missing(column, "y", rows)
        return _labels(column)
    values = per_row(column, "y", len(column), rows)
    ends = [int(values.argmin()), int(values.argmax())] if len(values) else []
    if len(set(ends)) < 2 or ((values != values[ends[0]]) & (values != values[ends[1]])).any():
        return Response(values)
    pair = column[ends]
    if hasattr(pair, "codes"):
        pair = pair.sort_values()
    return Response(values, pair.tolist())


def _holds_labels(column: Any) -> bool:
    """Text among numbers is a slip, and no label, unless there are only two values."""
    import pandas as pd

    with suppress(InputError):
        as_floats(column, "y")
        return False
    found = pd.Series(column).dropna().drop_duplicates().astype(object)
    return len(found) <= 2 or 2 * pd.to_numeric(found, errors="coerce").notna().sum() <= len(found)


def _labels(column: Any) -> Response:
    import pandas as pd

    factor = pd.Categorical(column).remove_unused_categories()
    classes = factor.categories.tolist()
    if len(classes) < 2:
        raise InputError(f"y has only one class, {classes[0]!r}, so there is nothing to fit.")
    if isinstance(column, np.ndarray):
        classes.sort(key=lambda label: (str(label).casefold(), str(label).swapcase()))
    return Response(factor.reorder_categories(classes).codes.astype(float), classes, labelled=True)
