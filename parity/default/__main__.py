"""The default methods against their targets.

    python -m parity.default [PART ...] [--tables DIR ...] [--wide FILE] [--replicates N] [--seed N]

Each CSV file has the response in its first column. Only the part ``time`` needs R.
"""

import argparse
from pathlib import Path

from parity.default import real, simulated

PARTS = {
    "tables": real.tables,
    "wide": real.wide,
    "selection": simulated.selection,
    "cells": simulated.cells,
    "logistic": simulated.logistic,
    "dense": simulated.dense,
    "time": real.time,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--tables", nargs="*", type=Path, default=[], help="folders of CSV files")
    parser.add_argument("--wide", type=Path, help="a table with far more columns than rows")
    parser.add_argument("--replicates", type=int, default=240)
    parser.add_argument("--seed", type=int, default=2027, help="of the folds and the spoiling")
    parser.add_argument("--each", action="store_true", help="print a row for each table too")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"Unknown part {unknown.pop()!r}. Choose from: {', '.join(PARTS)}.")
    print("| Measure | Default | At most | |\n|---|--:|--:|---|")
    for name in options.parts or PARTS:
        for label, value, target in PARTS[name](options):
            verdict = (
                ""
                if target is None
                else f"{target:.3g} | {('MISSED', 'met')[int(value <= target)]}"
            )
            print(f"| {label} | {value:.3f} | {verdict or '|'} |", flush=True)


if __name__ == "__main__":
    main()
