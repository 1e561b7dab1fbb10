"""R's side of ``r_session``: a script that imports only rpy2 and the standard library."""

import array
import os
import runpy
from typing import Any

from rpy2 import rinterface as r


def start() -> None:
    r.initr()
    # What R prints is dropped. Errors still reach the caller.
    r.evalr("local({f <- file(nullfile(), 'w'); sink(f); sink(f, type = 'message')})")


def evaluate(code: str, inputs: dict[str, Any]) -> dict[str, tuple[list[int], bytearray]]:
    return from_r(r.baseenv["eval"](r.parse(code), scope_of(inputs)))


def scope_of(inputs: dict[str, Any]) -> Any:
    return r.baseenv["list2env"](to_r(inputs), parent=r.globalenv)


def from_r(named: Any) -> dict[str, tuple[list[int], bytearray]]:
    """A named list as the shape and the doubles of each entry."""
    base, found = r.baseenv, {}
    for name, value in zip(base["names"](named), named, strict=True):
        value = base["as.array"](base["as.matrix"](value) if base["isS4"](value)[0] else value)
        shape, entries = list(base["dim"](value)), base["as.double"](value)
        found[str(name)] = shape, bytearray(entries.memoryview() if len(entries) else b"")
    return found


def to_r(value: Any) -> Any:
    """The R object for a dict, or for an array as (type, shape, entries by column)."""
    if value is None:
        return r.NULL
    if isinstance(value, dict):
        return r.baseenv["list"].rcall([(name, to_r(item)) for name, item in value.items()])
    kind, shape, entries = value
    if kind == "sparse":
        return r.baseenv["do.call"](r.evalr("Matrix::sparseMatrix"), to_r(entries))
    if kind == "double":
        vector = r.FloatSexpVector.from_memoryview(memoryview(array.array("d", entries)))
    else:
        vector = (r.BoolSexpVector if kind == "logical" else r.StrSexpVector)(entries)
    if len(shape) > 1:
        vector.do_slot_assign("dim", r.IntSexpVector(shape))
    return vector


def serve(**requests: Any) -> None:
    child = runpy.run_path(os.path.join(os.path.dirname(__file__), "child.py"))
    child["serve"]({"start": start, **requests})


if __name__ == "__main__":
    serve(evaluate=evaluate)
