"""The false discovery rate and the power of ``trex`` and ``knockoff``, at a target of 0.1.

    python -m parity.benchmarks.fdr [PART ...] [--trials N] [--seed FIRST] [--panel DIR]

DIR holds the folders ``continuous`` and ``binary``, of CSV files whose first column is y. The
times against R come from ``python -m parity.benchmarks fdr``.
"""

import argparse
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

import riata
from parity import rsession
from parity.benchmarks import fdr_designs as designs
from parity.benchmarks.harness import Options, seconds
from parity.benchmarks.tables import Row
from parity.benchmarks.trex import FURTHER, RATES

TARGET = 0.1
#: The TPR of riata 0.1.0 on each design of ``RATES`` and then of ``FURTHER``.
RELEASED = [0.86, 0.69, 0.70, 0.81, 0.69, 0.52, 0.08, 0]
RELEASED += [0.03, 1.00, 0.06, 0.88, 0, 0, 0.47, 0.70, 0.70, 0]
USUAL = {
    name: (design, tpr)
    for (name, (design, _)), tpr in zip((RATES | FURTHER).items(), RELEASED, strict=True)
}
SUSIE = """
    fit <- suppressMessages(susieR::susie(X, y, L = 10))
    sets <- fit$sets$cs
    list(members = c(0, unlist(sets)), sizes = c(1, vapply(sets, length, 1)))"""
KNOCKOFF = "knockoff::knockoff.filter(X, y, fdr = 0.1, statistic = function(X, Xk, y) {})".format(
    "knockoff::stat.glmnet_coefdiff(X, Xk, y, cores = 1)"
)


class Rates(NamedTuple):
    """Means over the samples that were not refused, and their standard errors."""

    fdr: float
    tpr: float
    fdr_error: float
    tpr_error: float
    #: The mean number of columns in a set, and the share of samples that were refused.
    size: float
    refused: float

    @property
    def holds(self) -> bool:
        return self.fdr <= TARGET + 2 * self.fdr_error

    def __str__(self) -> str:
        if self.refused == 1:
            return "refused"
        text = f"{self.fdr:.3f} ± {self.fdr_error:.3f} / {self.tpr:.2f}"
        return text + f" ({self.refused:.0%} refused)" * (self.refused > 0)


def fitted(method, X, y, seed=0, clusters=None, **settings):
    """The sets that a method finds."""
    options = {"clusters": clusters, "random_state": seed, "threads": 1, "progress": False}
    return riata.fit(X, y, method, selector=riata.selector(method, **settings), **options).signals


def susie(X, y, seed):
    """susieR's 95% credible sets."""
    found = rsession.evaluate(SUSIE, {"X": X, "y": y})
    ends = np.cumsum(found["sizes"].astype(int))
    return [each.tolist() for each in np.split(found["members"].astype(int) - 1, ends)[1:-1]]


def measure(find, design, seeds) -> tuple[Rates, Rates]:
    """The rates of the sets of one, and of all sets. A set is true if it holds a signal."""
    if isinstance(find, str):
        find = partial(fitted, find)
    samples = []
    for seed in seeds:
        X, y, actives, options = design(seed)
        try:
            samples.append((find(X, y, seed, **options), set(actives.tolist())))
        except riata.InputError:
            continue
    singles = [([each for each in sets if len(each) == 1], true) for sets, true in samples]
    return _rates(singles, len(seeds)), _rates(samples, len(seeds))


def _rates(samples, trials) -> Rates:
    scores, sizes = [], [len(each) for sets, _ in samples for each in sets]
    for sets, true in samples:
        hits = sum(bool(true.intersection(each)) for each in sets)
        scores.append(((len(sets) - hits) / max(len(sets), 1), hits / max(len(true), 1)))
    scores = np.array(scores or [(0, 0)])
    errors = scores.std(0) / np.sqrt(max(len(scores) - 1, 1))
    return Rates(*scores.mean(0), *errors, np.mean(sizes or [0]), 1 - len(samples) / trials)


def _verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def both_selectors(named, seeds) -> Iterator[str]:
    """FDR / TPR of both selectors, which must hold the target or refuse."""
    yield "| Data | `trex`, selected | `trex`, signals | `knockoff` | |"
    yield "|---|--:|--:|--:|---|"
    for name, design in named.items():
        found = *measure("trex", design, seeds), measure("knockoff", design, seeds)[0]
        figures = " | ".join(map(str, found))
        yield f"| {name} | {figures} | {_verdict(all(each.holds for each in found))} |"


def signals(named, seeds) -> Iterator[str]:
    """FDR / TPR and the size of the sets, beside susieR's, and with gross errors."""
    yield "| Data | `trex` | Size | susieR | Size | |"
    yield "|---|--:|--:|--:|--:|---|"
    for name, design in named.items():
        if design is designs.genotypes and designs.genotype_matrix() is None:
            continue
        clean = measure("trex", design, seeds)[1]
        row = f"| {name} | {clean} | {clean.size:.1f} |"
        if rsession.version("susieR"):
            peer = measure(susie, design, seeds)[1]
            met = clean.holds and clean.tpr >= peer.tpr and clean.size <= 1.25 * peer.size
            yield f"{row} {peer} | {peer.size:.1f} | {_verdict(met)} |"
        else:
            yield f"{row} | | |"
        for rows in "response", "leverage":
            found = measure("trex", partial(design, rows=rows), seeds)[1]
            met = _verdict(found.holds and found.tpr >= 0.8 * clean.tpr)
            yield f"| {name}, 10% {rows} outliers | {found} | {found.size:.1f} | | | {met} |"


def usual(named, seeds) -> Iterator[str]:
    """T-Rex on designs that need little protection, where it must keep the power of 0.1.0."""
    yield "| Data | FDR | TPR | TPR of 0.1.0 | |"
    yield "|---|--:|--:|--:|---|"
    for name, (design, before) in named.items():
        found = measure("trex", partial(designs.simulated, **design), seeds)[0]
        rates = f"{found.fdr:.3f} ± {found.fdr_error:.3f} | {found.tpr:.2f} ± {found.tpr_error:.2f}"
        met = found.holds and found.tpr + 2 * found.tpr_error >= before - 0.03
        yield f"| {name} | {rates} | {before:.2f} | {_verdict(met)} |"


def tables(folder: Path | None):
    """The designs on each table of a panel. One with a binary y also gets logistic signals."""
    files = sorted(folder.glob("*/*.csv")) if folder else []
    named = {file.stem: partial(designs.planted, file=file) for file in files}
    return named | {
        f"{file.stem}, logistic": partial(designs.planted, file=file, logistic=True)
        for file in files
        if file.parent.name == "binary"
    }


def run(options: Options, data_sets=3) -> Iterator[Row]:
    """Geometric means over data sets, on each of which R runs once."""
    races = [
        ("Signals, genotypes", designs.genotypes, "trex", "susieR", SUSIE, 5, data_sets),
        (
            "Signals, AR(1) 0.9",
            designs.CORRELATED["AR(1) 0.9"],
            "trex",
            "susieR",
            SUSIE,
            5,
            data_sets,
        ),
        (
            "Knockoffs, 40 signals",
            designs.MANY["40 signals, SNR 5"],
            "knockoff",
            "knockoff",
            KNOCKOFF,
            10,
            1,
        ),
    ]
    for work, design, method, peer, code, target, count in races:
        if not (options.wants(work) and rsession.version(peer)):
            continue
        times = []
        for seed in range(count):
            X, y, *_ = design(seed)
            theirs = rsession.prepare(code, {"X": X, "y": y})()
            times.append((theirs, seconds(partial(fitted, method, X, y, seed))))
        yield Row(work, X.shape, peer, *map(geometric_mean, zip(*times, strict=True)), target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help="any of hard, panel, signals, many, usual")
    add("--trials", type=int, default=200)
    add("--seed", type=int, default=10_000, help="the first sample's")
    add("--panel", type=Path, metavar="DIR")
    add("--only", default="", metavar="REGEX", help="only the designs whose name has this")
    arguments = parser.parse_args()
    parts = {
        "hard": (both_selectors, designs.HARD),
        "panel": (both_selectors, tables(arguments.panel)),
        "signals": (signals, designs.CORRELATED),
        "many": (both_selectors, designs.MANY),
        "usual": (usual, USUAL),
    }
    for name in set(arguments.parts) - set(parts):
        parser.error(f"Unknown part {name!r}. Choose from: {', '.join(parts)}.")
    seeds = range(arguments.seed, arguments.seed + arguments.trials)
    for name in arguments.parts or parts:
        table, named = parts[name]
        print(f"\n## {name}, {len(seeds)} samples each\n")
        for line in table({k: v for k, v in named.items() if re.search(arguments.only, k)}, seeds):
            print(line, flush=True)


if __name__ == "__main__":
    main()
