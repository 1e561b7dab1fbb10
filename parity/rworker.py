"""R through rpy2, serving pickled requests on standard input.

R has a process of its own: it takes over signals, and often needs a newer C++ library than the
one NumPy has loaded. So this file imports only rpy2, the standard library and the clock.
"""

import array
import os
import pickle
import sys
import time
from typing import Any

from rpy2 import rinterface as r

from parity.benchmarks import clock


class Session:
    """The requests. An array travels as (type, shape, entries by column)."""

    def prepare(self, code: str, inputs: dict[str, Any]) -> None:
        self.scope = r.baseenv["list2env"](to_r(inputs), parent=r.globalenv)
        self.code = r.parse(code)

    def run(self) -> float:
        evaluate, start = r.baseenv["eval"], time.perf_counter()
        self.result = evaluate(self.code, self.scope)
        return time.perf_counter() - start

    def text(self) -> str:
        return str(self.result[0])

    def values(self) -> dict[str, tuple[list[int], bytearray]]:
        return from_r(self.result)

    def race(self, limit: float, answer: str) -> Any:
        evaluate = r.baseenv["eval"]
        try:
            return clock.race(
                lambda: evaluate(self.code, self.scope),
                limit,
                lambda _: from_r(evaluate(r.parse(answer), self.scope)),
            )
        except (clock.Overtime, clock.PeerError) as error:
            return error


def from_r(named: Any) -> dict[str, tuple[list[int], bytearray]]:
    base, found = r.baseenv, {}
    for name, value in zip(base["names"](named), named, strict=True):
        shape, entries = list(base["dim"](base["as.array"](value))), base["as.double"](value)
        found[str(name)] = shape, bytearray(entries.memoryview() if len(entries) else b"")
    return found


def to_r(value: Any) -> Any:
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


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # what R prints must not mix with the replies
    r.initr()
    r.evalr("sink(file(nullfile(), 'w'), type = 'message')")  # errors still reach the caller
    session = Session()
    while sys.stdin.buffer.peek(1):
        request, arguments = pickle.load(sys.stdin.buffer)
        try:
            reply = None, getattr(session, request)(*arguments)
        except Exception as error:
            reply = f"{type(error).__name__}: {error}", None
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    serve()
