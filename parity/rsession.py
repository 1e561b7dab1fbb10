"""Running and timing R code, if R and rpy2 are installed, in riata's own session of R."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from riata.support.r_session import RError as RError
from riata.support.r_session import Session, arrays, has_r, plain

_ask = Session(Path(__file__).with_name("rworker.py")).call


@cache
def version(package: str) -> str | None:
    """The installed version of an R package; that of ``base`` is R's. None if it is missing."""
    if not has_r():
        return None
    code = 'if (nzchar(system.file(package = name))) packageDescription(name)$Version else ""'
    prepare(code, {"name": package})()
    return _ask("text") or None


def prepare(code: str, inputs: Mapping[str, Any]) -> Callable[[], float]:
    """Hand R some code and its variables. The function returned runs it, and gives its seconds."""
    _ask("prepare", code, plain(inputs))
    return lambda: _ask("run")


def evaluate(code: str, inputs: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """The named list that some R code ends in, as float arrays."""
    prepare(code, inputs)()
    return arrays(_ask("values"))


def race(limit: float, answer: str) -> tuple[float, dict[str, np.ndarray]]:
    """The seconds of the prepared code, and then the named list that ``answer`` ends in.

    It raises the errors of ``clock.race``, and leaves R as it was.
    """
    reply = _ask("race", limit, answer)
    if isinstance(reply, BaseException):
        raise reply
    return reply[0], arrays(reply[1])
