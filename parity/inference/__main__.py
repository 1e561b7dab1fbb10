"""Coverage and width of 95% intervals, beside the naive refit and hidimstat on the same samples.

Signals, and the null columns among the first 60, are named in advance. Selected columns are those
of ``fit.infer()``. Times are in ``python -m parity.benchmarks inference``.
"""

import argparse
import warnings
from collections import defaultdict

import riata
from parity.inference import rivals, tables
from parity.inference.samples import KINDS, SHAPES, draw
from parity.inference.tally import Tally, add_fit, print_head, print_row

NAMED = 60
PEERS = {"hidimstat": False, "hidimstat as documented": True}


def run_cell(shape, kind, arguments):
    tallies = defaultdict(Tally)
    for index in range(arguments.samples):
        sample = draw(shape, kind, arguments.seed + index)
        fit = riata.fit(
            sample.X, sample.y, arguments.method, clusters=sample.clusters, progress=False
        )
        truth, selected = sample.coef, fit.selected
        named = list(range(min(NAMED, len(truth))))
        add_fit(tallies["riata"], fit, truth, named, inference=arguments.inference)
        others = {"naive refit": rivals.naive_refit(sample, selected)}
        if rivals.HAS_HIDIMSTAT and kind != "logistic" and index < arguments.peer_samples:
            add_fit(tallies["riata, same"], fit, truth, named, inference=arguments.inference)
            for name, documented in PEERS.items():
                others[name] = rivals.desparsified(sample.X, sample.y, documented)
        for name, bounds in others.items():
            tallies[name].add(truth[named], bounds[:, named], truth[selected], bounds[:, selected])
    return tallies


def print_simulations(arguments):
    print_head(
        *("Shape", "Sample", "Intervals", "Samples", "Signals (≥ 0.92)", "Selected (≥ 0.90)"),
        *(
            "Nulls (≤ 0.06)",
            "Width",
            "Over clean (outliers ≤ 1.3)",
            "riata's over it (clean ≤ 1.1)",
        ),
    )
    for shape in arguments.shapes:
        clean = {}
        for kind in arguments.kinds:
            tallies = run_cell(shape, kind, arguments)
            same = tallies.pop("riata, same", None)
            clean = tallies if kind == "clean" else clean
            for name, tally in tallies.items():
                widths = [f"{tally.width:.3f}", "", ""]
                if name in clean and clean[name].width:
                    widths[1] = f"{tally.width / clean[name].width:.2f}"
                if name in PEERS:
                    widths[2] = f"{same.width / tally.width:.2f}"
                print_row(shape, kind, name, tally.count, *tally.shares(), *widths)


def main():
    parser = argparse.ArgumentParser(prog="python -m parity.inference", description=__doc__)
    add = parser.add_argument
    add("--samples", type=int, default=500, help="for each cell")
    add("--peer-samples", type=int, default=20, help="the first of them, for hidimstat")
    add("--seed", type=int, default=0, help="of the first sample")
    add("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    add("--kinds", nargs="+", choices=KINDS, default=KINDS)
    add("--method", default="default")
    add("--inference", default="debiased")
    add("--tables", nargs="+", metavar="CSV", help="plant signals in the X of these instead")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", RuntimeWarning)
    if arguments.tables:
        tables.print_tables(arguments)
    else:
        if not rivals.HAS_HIDIMSTAT:
            print("hidimstat is not installed.\n")
        print_simulations(arguments)


if __name__ == "__main__":
    main()
