"""The baseline hazard of a survival model, and the survival curves that follow from it."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from riata.arrays import Floats, Indices
from riata.errors import InputError
from riata.model import lookup
from riata.model.data import Data
from riata.support.checks import as_column, as_floats, refuse, refuse_missing, row_labels
from riata.tables.offsets import column_of
from riata.tables.survival import STRATUM, TIME


@dataclass(frozen=True)
class Hazard:
    """The cumulative hazard H of a row with η = 0. Any row survives to t with exp(−H(t)·exp(η))."""

    #: For each stratum: the times of its events, log H at those, and the end of its follow-up.
    times: list[Floats]
    log_cumulative: list[Floats]
    ends: list[float]
    #: The strata as text, and the column of X that holds them, if one was named.
    strata: list[str] | None = None
    column: str | None = None

    @classmethod
    def of(
        cls, loss: Any, data: Data, eta: Floats, strata: list[Hashable] | None, column: str | None
    ) -> Self:
        """The hazard for a model's η: the loss's own if it has one, and else Breslow's."""
        from riata.tables.frames import level_name

        loss = loss if hasattr(loss, "log_hazard") else lookup.loss("cox", efron=False)
        owners, times, steps = loss.log_hazard(data.y, eta, data.weights)
        codes, followed = range(len(strata or [0])), data.y[data.weights > 0]
        return cls(
            [times[owners == k] for k in codes],
            [np.logaddexp.accumulate(steps[owners == k]) for k in codes],
            [float(followed[followed[:, STRATUM] == k, TIME].max(initial=0)) for k in codes],
            None if strata is None else list(map(level_name, strata)),
            column,
        )

    @classmethod
    def from_json(cls, times: list[Any], log_cumulative: list[Any], **others: Any) -> Self:
        """The hazard whose fields these are."""
        lengths = list(map(len, times))
        if lengths != list(map(len, log_cumulative)) or len(times) != len(others["ends"]):
            raise ValueError("the hazard's times and values differ in number")
        stored = times, log_cumulative
        as_arrays = ([np.array(each, dtype=float) for each in both] for both in stored)
        return cls(*as_arrays, **others)  # type: ignore[arg-type]

    def as_times(self, times: Any) -> Floats:
        """The times that the user asks for. None stands for those of all events."""
        if times is None:
            return np.unique(np.concatenate(self.times))
        times = np.array(as_floats(times, "times"), dtype=float).ravel()
        refuse(~(times >= 0), "times is negative or NaN", "position")
        return times

    def codes(self, strata: Any, X: Any, count: int) -> Indices:
        """The stratum of each of the ``count`` rows of X."""
        if self.strata is None:
            if strata is not None:
                raise InputError("The model was fitted without strata.")
            return np.zeros(count, np.intp)
        import pandas as pd

        from riata.tables.frames import level_codes

        if (strata := self.column if strata is None else strata) is None:
            raise InputError("The model was fitted with strata, so its curves need them too.")
        if isinstance(strata, str):
            strata = column_of(X, strata, "strata")
        labels = as_column(strata, "strata", count, rows := row_labels(X))
        refuse_missing(labels, "strata", rows)
        return level_codes(pd.Series(labels, rows, name=self.column or "strata"), self.strata)

    def survival(self, eta: Floats, codes: Indices, times: Floats) -> Floats:
        """Each row's chance of no event up to each time. It is NaN past the end of follow-up."""
        baseline = np.full((len(self.times), len(times)), np.nan)
        for k, end in enumerate(self.ends):
            passed = self.times[k].searchsorted(times[times <= end], side="right")
            baseline[k, times <= end] = np.append(-np.inf, self.log_cumulative[k])[passed]
        with np.errstate(over="ignore"):
            return np.exp(-np.exp(baseline[codes] + eta[:, None]))
