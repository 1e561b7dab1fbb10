"""docs/parity.md, from a run of the suite."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from parity.harness import Outcome

PAGE = Path(__file__).parents[1] / "docs" / "parity.md"
INTRODUCTION = """\
# Parity with R

<!-- Written by `python -m parity --docs`. -->

Each case makes one call in R and in riata on the same data. R runs to tight convergence, not at
its default tolerance; [Coming from R](coming-from-r.md) says how far apart those are. `make test`
checks riata against R's recorded answers, and `make parity` also runs R itself.

A tolerance is `absolute` or `relative` on the worst entry, `median` on the median point of a
path, or `not above` on the relative excess of riata's objective over R's. Arrays must also have
R's shape, so paths have R's length. Each row shows the quantity that comes closest to its
tolerance, over all the cases of a function. `python -m parity --verbose` prints them all.

Recorded with {versions}.

| Function | Cases | Quantities | Closest to its tolerance | Tolerance | Difference |
|---|--:|--:|---|---|--:|
"""


def render(outcomes: Sequence[Outcome]) -> str:
    """One table, with a row for each R function."""
    by_function = defaultdict(list)
    for outcome in outcomes:
        by_function[outcome.case.function].append(outcome)
    versions = {
        f"{'R' if name == 'base' else name} {version}"
        for outcome in outcomes
        for name, version in outcome.versions.items()
        if name != "stats"
    }
    rows = [_row(name, by_function[name]) for name in sorted(by_function, key=str.lower)]
    return INTRODUCTION.format(versions=", ".join(sorted(versions, key=str.lower))) + "".join(rows)


def _row(function: str, outcomes: Sequence[Outcome]) -> str:
    found = [
        (quantity, outcome.case.tolerance(quantity), difference)
        for outcome in outcomes
        for quantity, difference in outcome.differences.items()
    ]
    quantity, tolerance, difference = max(found, key=lambda f: f[2] / (f[1].limit or 1e-300))
    verdict = "" if difference <= tolerance.limit else " **(fails)**"
    counts = f"{len(outcomes)} | {len({name for name, _, _ in found})}"
    return f"| `{function}` | {counts} | {quantity} | {tolerance} | {difference:.2g}{verdict} |\n"
