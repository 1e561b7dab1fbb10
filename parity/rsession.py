"""Running R code, if R and rpy2 are installed.

rpy2 is taken from this Python, or from the one that the variable ``RPY2_PYTHON`` names.
"""

import atexit
import os
import pickle
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse


class RError(Exception):
    """R could not run the code."""


@cache
def version(package: str) -> str | None:
    """The installed version of an R package; that of ``base`` is R's. None if it is missing."""
    has_rpy2 = os.environ.get("RPY2_PYTHON") or find_spec("rpy2")
    if not (has_rpy2 and (os.environ.get("R_HOME") or shutil.which("R"))):
        return None
    code = 'if (nzchar(system.file(package = name))) packageDescription(name)$Version else ""'
    prepare(code, {"name": package})()
    return _ask("text") or None


def prepare(code: str, inputs: Mapping[str, Any]) -> Callable[[], float]:
    """Hand R some code and its variables. The function returned runs it, and gives its seconds."""
    _ask("prepare", code, _plain(inputs))
    return lambda: _ask("run")


def evaluate(code: str, inputs: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """The named list that some R code ends in, as float arrays."""
    prepare(code, inputs)()
    return _arrays(_ask("values"))


def race(limit: float, answer: str) -> tuple[float, dict[str, np.ndarray]]:
    """The seconds of the prepared code, and then the named list that ``answer`` ends in.

    It raises the errors of ``clock.race``, and leaves R as it was.
    """
    reply = _ask("race", limit, answer)
    if isinstance(reply, BaseException):
        raise reply
    return reply[0], _arrays(reply[1])


def _arrays(values: Mapping[str, Any]) -> dict[str, np.ndarray]:
    return {
        name: np.frombuffer(entries).reshape(shape, order="F")
        for name, (shape, entries) in values.items()
    }


@cache
def _worker() -> Any:
    python = os.environ.get("RPY2_PYTHON") or sys.executable
    folders = filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")])
    worker = subprocess.Popen(
        [python, "-P", "-m", "parity.rworker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # The ABI mode works whichever R rpy2 was built for.
        env={"RPY2_CFFI_MODE": "ABI", **os.environ, "PYTHONPATH": os.pathsep.join(folders)},
    )
    atexit.register(worker.communicate)
    return worker


def _ask(request: str, *arguments: Any) -> Any:
    worker = _worker()
    try:
        pickle.dump((request, arguments), worker.stdin)
        worker.stdin.flush()
        error, reply = pickle.load(worker.stdout)
    except (EOFError, BrokenPipeError):
        _worker.cache_clear()
        raise RError("R has stopped or could not start; see its output.") from None
    if error:
        raise RError(error)
    return reply


def _plain(value: Any) -> Any:
    if value is None:
        return None
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    if sparse.issparse(value):
        x = value.tocsc()
        slots = {"i": x.indices + 1, "p": x.indptr, "x": x.data, "dims": x.shape}
        return "sparse", x.shape, _plain(slots)
    array = np.asarray(value)
    if kind := {"U": "character", "b": "logical"}.get(array.dtype.kind):
        return kind, array.shape, array.ravel("F").tolist()
    return "double", array.shape, array.astype(float, copy=False).tobytes("F")
