"""A response of times to an event, some of them censored."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from riata.arrays import Floats
from riata.errors import InputError
from riata.support.checks import Labels, listing, per_row, refuse, refuse_missing

#: The columns of a survival loss's y.
TIME, EVENT, START, STRATUM = range(4)
#: The start of a row that is at risk from the first, even at time 0.
NO_START = -1.0


@dataclass(frozen=True, eq=False)
class Survival:
    """What ``riata.survival`` returns. Indexing it takes rows, as scikit-learn's splitters do."""

    time: Any
    event: Any
    start: Any = None
    strata: Any = None

    @property
    def parts(self) -> dict[str, Any]:
        """The arguments that were given."""
        return {name: part for name, part in vars(self).items() if part is not None}

    def __len__(self) -> int:
        if any(isinstance(part, str) for part in self.parts.values()):
            raise InputError("To be split by rows, riata.survival needs columns, not their names.")
        return len(self.time)

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def __getitem__(self, rows: Any) -> Self:
        import pandas as pd

        rows = rows[0] if isinstance(rows, tuple) else rows
        return type(self)(**{name: pd.Series(part).iloc[rows] for name, part in self.parts.items()})


def survival(time: Any, event: Any, start: Any = None, strata: Any = None) -> Survival:
    """A response of survival times, for which ``riata.fit`` fits Cox's proportional hazards model.

    Row i is at risk in its stratum on (startᵢ, timeᵢ], with hazard h(t)·exp(ηᵢ). Each argument has
    one value for each row, or names a column of X, which is then no predictor.

    Args:
        time: When the event happened, or follow-up ended.
        event: 1 or True if the event happened, and 0 or False if the row was censored. R's codes,
            2 and 1, are read too.
        start: When the row came to be at risk, for late entry or predictors that change over time.
            Give rows of one subject the same label in ``clusters``.
        strata: Labels of groups of rows that each have a baseline hazard h of their own.

    Returns:
        The y of a fit.

    Raises:
        InputError: From the fit, if there is no event, a time is negative, or a start is not
            before its time.

    Examples:
        >>> import riata
        >>> rng = np.random.default_rng(0)
        >>> X = rng.normal(size=(200, 5))
        >>> time = rng.exponential(np.exp(-X[:, 0]))
        >>> riata.fit(X, survival(np.minimum(time, 2), time < 2)).selected
        [0]
    """
    if time is None or event is None:
        raise InputError("riata.survival needs both time and event.")
    return Survival(time, event, start, strata)


def from_records(y: Any) -> Survival:
    """The response that scikit-survival's array of (event, time) records stands for."""
    names = sorted(y.dtype.names, key=lambda name: y.dtype[name].kind == "b")
    if [y.dtype[name].kind == "b" for name in names] != [False, True]:
        raise InputError("An array of records as y must hold a boolean event and a time.")
    return Survival(y[names[0]], y[names[1]])


def as_intervals(columns: dict[str, Any], rows: Labels) -> tuple[Floats, list[Hashable] | None]:
    """Each row's time, event, start and stratum as numbers, and the labels of the strata."""
    count = len(columns["time"])
    y = np.tile([0.0, 0.0, NO_START, 0.0], (count, 1))
    for name, place in ("time", TIME), ("start", START):
        if name in columns:
            y[:, place] = per_row(columns[name], name, count, rows)
            refuse(y[:, place] < 0, f"{name} is negative", "row", rows)
    refuse(y[:, START] >= y[:, TIME], "start is not before time", "row", rows)
    y[:, EVENT] = _as_events(columns["event"], rows)
    if "strata" not in columns:
        return y, None
    import pandas as pd

    refuse_missing(columns["strata"], "strata", rows)
    y[:, STRATUM], labels = pd.factorize(columns["strata"], sort=True)
    return y, labels.tolist()


def _as_events(column: Any, rows: Labels) -> Floats:
    import pandas as pd

    refuse_missing(column, "event", rows)
    found = pd.unique(column).tolist()
    if not (set(found) <= {0, 1} or set(found) == {1, 2}):
        raise InputError(
            "event must be 1 for an event and 0 for a censored row, or True and False, but it "
            f"holds {listing(map(repr, found))}. Compare it with the value that marks an event."
        )
    events = np.asarray(column == (2 if 2 in found else 1), dtype=float)
    if not events.any():
        raise InputError("There are no events: every row is censored, so there is nothing to fit.")
    return events
