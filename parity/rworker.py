"""R's side of ``rsession``: riata's worker, with requests that keep code in order to time it.

It may run under a Python without NumPy, so it imports only rpy2 and the clock.
"""

import runpy
import sys
import time
from pathlib import Path
from typing import Any

from rpy2 import rinterface as r

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

from parity.benchmarks import clock  # noqa: E402

worker = runpy.run_path(str(ROOT / "src" / "riata" / "support" / "r_worker.py"))
from_r = worker["from_r"]


class Timed:
    """Some code and its variables."""

    def prepare(self, code: str, inputs: dict[str, Any]) -> None:
        self.scope, self.code = worker["scope_of"](inputs), r.parse(code)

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


if __name__ == "__main__":
    timed = Timed()
    worker["serve"](**{name: getattr(timed, name) for name in vars(Timed) if name[0] != "_"})
