"""Running R code through rpy2, which is this Python's or that of the one in ``RPY2_PYTHON``.

R has a process of its own: it takes over signals, and often needs a newer C++ library than the one
that NumPy has loaded.
"""

import os
import shutil
import sys
import threading
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from riata.arrays import Floats
from riata.errors import RiataError
from riata.support.child import Child, ChildError, paused

WORKER = Path(__file__).with_name("r_worker.py")
MISSING = "This needs R and rpy2. Install both, or set R_HOME and RPY2_PYTHON."
_local = threading.local()


class RError(RiataError):
    """R is not there, or could not run the code."""


def has_r() -> bool:
    """Whether R and rpy2 seem to be installed."""
    has_rpy2 = os.environ.get("RPY2_PYTHON") or find_spec("rpy2")
    return bool(has_rpy2 and (os.environ.get("R_HOME") or shutil.which("R")))


class Session(Child):
    """R in a child process, behind a worker script. Its errors are ``RError``."""

    def __init__(self, worker: Path = WORKER) -> None:
        python = os.environ.get("RPY2_PYTHON") or sys.executable
        # The ABI mode works whichever R rpy2 was built for.
        super().__init__([python, "-P", str(worker)], {"RPY2_CFFI_MODE": "ABI", **os.environ})

    def call(self, function: str, *arguments: Any, limit: float | None = None) -> Any:
        if not has_r():
            raise RError(MISSING)
        try:
            if self.process is None:
                self._start()
            return super().call(function, *arguments, limit=limit)
        except ChildError as error:
            raise RError(str(error)) from None

    def _start(self) -> None:
        try:
            with paused():
                super().call("start")
        except ChildError:
            self.close()
            raise RError(f"R could not start under {self.command[0]}. {MISSING}") from None


def evaluate(code: str, inputs: Mapping[str, Any]) -> dict[str, Floats]:
    """The named list that some R code ends in, as float arrays. ``inputs`` are its variables.

    Each thread keeps one R. Raises ``RError`` with R's message.
    """
    if not hasattr(_local, "session"):
        _local.session = Session()
    return arrays(_local.session.call("evaluate", code, plain(inputs)))


def arrays(values: Mapping[str, Any]) -> dict[str, Floats]:
    """The arrays of a list that the worker has sent."""
    return {
        name: np.frombuffer(entries).reshape(shape, order="F")
        for name, (shape, entries) in values.items()
    }


def plain(value: Any) -> Any:
    """A value as built-in types, which a Python without NumPy can unpickle."""
    if value is None:
        return None
    if isinstance(value, Mapping):
        return {name: plain(item) for name, item in value.items()}
    if sparse.issparse(value):
        x = value.tocsc()
        slots = {"i": x.indices + 1, "p": x.indptr, "x": x.data, "dims": x.shape}
        return "sparse", x.shape, plain(slots)
    array = np.asarray(value)
    if kind := {"U": "character", "b": "logical"}.get(array.dtype.kind):
        return kind, array.shape, array.ravel("F").tolist()
    return "double", array.shape, array.astype(float, copy=False).tobytes("F")
