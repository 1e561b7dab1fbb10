"""R's functions for the left side of a formula."""

from typing import Any

from riata.tables.response import Columns
from riata.tables.survival import Survival, survival


def surv(time: Any, time2: Any = None, event: Any = None) -> Survival:
    """``Surv(time, event)`` or ``Surv(start, time, event)``."""
    if time2 is not None and event is not None:
        return survival(time2, event, start=time)
    return survival(time, event if time2 is None else time2)


def functions(arguments: list[str]) -> dict[str, Any]:
    """The functions by name, for a left side whose outermost call has these arguments."""

    def cbind(*unnamed: Any, **named: Any) -> Columns:
        by_label = dict(zip(arguments, unnamed, strict=True)) | named
        if len(by_label) < max(2, len(unnamed) + len(named)):
            raise ValueError("cbind needs two or more different columns")
        return Columns(by_label, successes_first=True)  # type: ignore[arg-type]

    return {"Surv": surv, "survival": survival, "cbind": cbind}
