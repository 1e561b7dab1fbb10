"""Python values as R code and data files.

Nothing of the user's enters the script as it stands. Numbers go into binary files, and text is
written as escapes, so no label or argument can become code.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from riata.errors import InputError
from riata.support.checks import as_floats


class Code(str):
    """R code of riata's own, which is written as it is."""

    __slots__ = ()


class Applied(NamedTuple):
    """An R function of riata's choice, called with some values."""

    function: str
    arguments: Mapping[str, Any]


def quoted(text: str) -> str:
    """An R string. Only letters, digits and a few harmless signs stand for themselves."""
    plain = (c if c.isascii() and (c.isalnum() or c in " ._") else f"\\U{ord(c):08x}" for c in text)
    return f'"{"".join(plain)}"'


class Writer:
    """Turns values into R expressions, and keeps their arrays in a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def expression(self, value: Any, name: str) -> str:
        """R code for a value. ``name`` is riata's own word for it, and names its file."""
        if isinstance(value, Code):
            return value
        if isinstance(value, Applied):
            return f"do.call({value.function}, {self.expression(value.arguments, name)})"
        if value is None:
            return "NULL"
        if isinstance(value, str):
            return quoted(value)
        if isinstance(value, bool | np.bool_):
            return "TRUE" if value else "FALSE"
        if isinstance(value, Mapping):
            items = (
                f"{quoted(key)} = {self.expression(item, f'{name}_{position}')}"
                for position, (key, item) in enumerate(value.items())
            )
            return "list(" + ",".join(f"\n  {item}" for item in items) + ")"
        if sparse.issparse(value):
            x = sparse.csc_array(value)
            slots = {"i": x.indices + 1, "p": x.indptr, "x": x.data, "dims": x.shape}
            return self.expression(Applied("Matrix::sparseMatrix", slots), name)
        if callable(value):
            raise InputError("check cannot hand a Python function to R. Pass its result instead.")
        return self._numbers(as_floats(value, name), name)

    def _numbers(self, array: Any, name: str) -> str:
        if array.ndim == 0 and np.isfinite(array):
            return repr(float(array)).removesuffix(".0")
        (self.folder / f"{name}.f64").write_bytes(array.astype("<f8").tobytes("F"))
        values = f"doubles({quoted(f'{name}.f64')})"
        return values if array.ndim < 2 else f"array({values}, c{array.shape})"
