"""T-Rex: its error rates, the published figures, its speed against R, and a million columns.

    python -m parity.benchmarks.trex [PART ...] [--trials N]

Set OMP_NUM_THREADS=1 for ``speed``, or run it as ``python -m parity.benchmarks trex``.
"""

import argparse
import tempfile
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from time import perf_counter
from timeit import timeit

import numpy as np
from scipy.signal import lfilter

import riata
from parity import rsession
from parity.benchmarks.harness import Options, seconds
from parity.benchmarks.tables import Row, cells, markdown
from riata.r.trex import trex, trex_fdp, trex_tpp

PLAIN = {"protection": "none"}
#: The arguments of ``simulate``, and the least TPR that the default should reach.
RATES = {
    "Clean": ({}, 0.70),
    "10% response outliers": ({"rows": "response"}, 0.55),
    "10% leverage outliers": ({"rows": "leverage"}, 0.55),
    "t₃ rows": ({"rows": "t3"}, 0.55),
    "AR(1) 0.7": ({"columns": "ar1", "rho": 0.7}, 0.45),
    "Shuffled blocks, correlation 0.7": ({"columns": "blocks", "rho": 0.7}, 0.45),
    "AR(1) 0.9": ({"columns": "ar1", "rho": 0.9}, 0),
    "Pure noise": ({"signals": 0}, 0),
}
FURTHER = {
    "SNR 0.3": ({"snr": 0.3}, 0),
    "SNR 10": ({"snr": 10}, 0),
    "40 signals, SNR 5": ({"signals": 40, "snr": 5}, 0),
    "n = 100, p = 30, 4 signals": ({"n": 100, "p": 30, "signals": 4}, 0),
    "All correlations 0.5": ({"columns": "equal", "rho": 0.5}, 0),
    "AR(1) 0.99": ({"columns": "ar1", "rho": 0.99}, 0),
    "AR(1) 0.7, leverage outliers": ({"columns": "ar1", "rho": 0.7, "rows": "leverage"}, 0),
    "Outliers in y and in 5 null columns": ({"rows": "cells"}, 0),
    "Genotypes, linked": ({"columns": "genotypes", "rho": 0.8}, 0),
    "Pure noise, t₃ rows": ({"signals": 0, "rows": "t3"}, 0),
}
SKIPL = {"strategy": "skipl", "max_dummy_multiple": 20}
#: Settings, SNR, FDR, TPR and the number of trials, from the guide and examples of TRexSelectorNeo.
PUBLISHED = [
    ({"fdr": 0.05}, 1, 0.016, 0.598, 500),
    ({"fdr": 0.1}, 0.5, 0.041, 0.253, 500),
    ({"fdr": 0.1}, 1, 0.038, 0.738, 500),
    ({"fdr": 0.1}, 2, 0.036, 0.983, 500),
    ({"fdr": 0.2}, 1, 0.096, 0.845, 500),
    ({"fdr": 0.2}, 2, 0.137, 0.998, 500),
    ({"fdr": 0.1, "strategy": "hconcat"}, 1, 0.038, 0.738, 500),
    ({"fdr": 0.1, **SKIPL}, 1, 0.069, 0.817, 200),
    ({"fdr": 0.1, **SKIPL}, 5, 0.130, 1.0, 200),
]


def simulate(
    seed, n=300, p=1000, signals=10, snr=1.0, columns="independent", rho=0.0, rows="clean"
):
    """X, y and the positions of the signals, whose coefficients are all 1."""
    rng = np.random.default_rng([seed, 2025])
    X = _predictors(rng, n, p, columns, rho)
    actives = rng.choice(p, signals, replace=False)
    signal = X[:, actives].sum(1)
    y = signal + rng.standard_normal(n) * (np.sqrt(signal.var(ddof=1) / snr) if signals else 1)
    bad = rng.choice(n, n // 10, replace=False)
    if rows in ("response", "leverage"):
        y[bad] += 10 * y.std() * rng.choice([-1, 1], len(bad))
    if rows == "leverage":
        X[bad] = 5 * rng.standard_normal((len(bad), p))
    if rows == "cells":
        y[bad] += 10 * y.std()
        X[np.ix_(bad, np.setdiff1d(np.arange(p), actives)[:5])] += 10
    if rows == "t3":
        sizes = np.sqrt(3 / rng.chisquare(3, n))
        X, y = X * sizes[:, None], y * sizes
    return X, y, actives


def _predictors(rng, n, p, columns, rho):
    X = rng.standard_normal((n, p))
    if columns in ("ar1", "genotypes"):
        X[:, 0] /= np.sqrt(1 - rho**2)
        X = lfilter([np.sqrt(1 - rho**2)], [1, -rho], X)
    if columns == "genotypes":
        cuts = rng.uniform(0, 1.5, p)
        X = (cuts < X) + (cuts + 1.2 < X).astype(float)
    if columns in ("blocks", "large blocks", "equal"):
        block = rng.permutation(p) // {"blocks": 10, "large blocks": 50, "equal": p}[columns]
        X = np.sqrt(1 - rho) * X + np.sqrt(rho) * rng.standard_normal((n, p))[:, block]
    return X


def select(X, y, seed, **settings):
    """The positions that the selector picks."""
    chosen = riata.selector("trex", **settings)
    context = riata.Context(np.random.default_rng(seed))
    estimate = riata.method("trex", selector=chosen).estimate(riata.Data.of(X, y), context)
    return estimate.details.selected_indices


def error_rates(trials, design, settings):
    """FDR and TPR, and their standard errors."""
    scores = []
    for seed in range(trials):
        X, y, actives = simulate(seed, **design)
        selected = select(X, y, seed, **settings)
        scores.append((trex_fdp(selected, actives), trex_tpp(selected, actives)))
    return np.mean(scores, 0), np.std(scores, 0, ddof=1) / np.sqrt(trials)


def rates(trials, designs=RATES, **settings) -> Iterator[str]:
    """FDR and TPR at a target of 0.1, and whether they meet the aims for the default."""
    yield "| Data | FDR | TPR | Least TPR | |"
    yield "|---|--:|--:|--:|---|"
    for name, (design, least) in designs.items():
        (fdr, tpr), errors = error_rates(trials, design, settings)
        figures = f"{fdr:.3f} ± {errors[0]:.3f} | {tpr:.2f} ± {errors[1]:.2f} | {least or ''}"
        yield f"| {name} | {figures} | {'met' if fdr <= 0.1 and tpr >= least else 'MISSED'} |"


def published(trials, virtual=True, rows=PUBLISHED) -> Iterator[str]:
    """The plain selector against published rates, within three standard errors."""
    yield "| Settings | SNR | Published | riata | Tolerance | |"
    yield "|---|---|---|---|---|---|"
    for settings, snr, *theirs, their_trials in rows:
        ours, _ = error_rates(trials, {"snr": snr}, PLAIN | settings | {"virtual": virtual})
        spreads = np.array([0.12 if settings["fdr"] > 0.1 else 0.08, 0.2 if snr <= 1 else 0.05])
        allowed = 3 * spreads * np.sqrt(1 / trials + 1 / their_trials)
        figures = " | ".join(f"{fdr:.3f} / {tpr:.3f}" for fdr, tpr in (theirs, ours, allowed))
        verdict = "met" if (np.abs(ours - theirs) <= allowed).all() else "MISSED"
        given = ", ".join(f"{name}={value}" for name, value in settings.items())
        yield f"| {given} | {snr} | {figures} | {verdict} |"


def run(options: Options, data_sets=10) -> Iterator[Row]:
    """Geometric means over data sets. R and ``riata.r.trex`` run once on each, from one seed."""
    has_r = rsession.version("TRexSelector")
    trex(*simulate(0, 50, 20)[:2], verbose=False)
    for p, target in (1000, 30), (5000, 75):
        if not options.shapes("T-Rex", [(300, p)]):
            continue
        times = []
        for seed in range(data_sets):
            X, y, _ = simulate(seed, p=p)
            code = f"set.seed({seed}); TRexSelector::trex(X, y, tFDR = 0.1, verbose = FALSE)"
            times.append(
                [
                    rsession.prepare(code, {"X": X, "y": y})() if has_r else 1,
                    seconds(partial(select, X, y, seed, **PLAIN)),
                    seconds(partial(select, X, y, seed)),
                    timeit(partial(trex, X, y, tFDR=0.1, seed=seed, verbose=False), number=1),
                ]
            )
        in_r, plain, default, like_r = map(geometric_mean, zip(*times, strict=True))
        yield Row("T-Rex, plain", (300, p), "TRexSelector", in_r if has_r else None, plain, target)
        yield Row("riata.r.trex", (300, p), "TRexSelector", in_r if has_r else None, like_r, 3)
        yield Row("T-Rex, default", (300, p), "3 × plain", 3 * plain, default, 1)


def genome(p=1_000_000) -> Iterator[str]:
    """Time and peak allocation of ``riata.fit`` on a memory-mapped file of 300 × p doubles."""
    rng = np.random.default_rng(0)
    yield "| Protection | Seconds | Peak memory besides X (MB) | True | False |"
    yield "|---|--:|--:|--:|--:|"
    with tempfile.TemporaryDirectory() as folder:
        X = np.lib.format.open_memmap(Path(folder, "X.npy"), "w+", shape=(300, p))
        for row in X:
            rng.standard_normal(out=row)
        y = X[:, :10].sum(1) + np.sqrt(2) * rng.standard_normal(300)
        for protection in "auto", "none":
            tracemalloc.start()
            start = perf_counter()
            fit = riata.fit(X, y, "trex", selector=riata.selector("trex", protection=protection))
            took, peak = perf_counter() - start, tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            true = sum(j < 10 for j in fit.selected)
            false = len(fit.selected) - true
            yield f"| {protection} | {took:.1f} | {peak / 1e6:.0f} | {true} | {false} |"


def main() -> None:
    parts = {
        "rates": rates,
        "robust": partial(rates, protection="always"),
        "unprotected": partial(rates, **PLAIN),
        "further": partial(rates, designs=FURTHER),
        "published": published,
        "explicit": partial(published, virtual=False),
        "speed": lambda _: markdown(cells(run(Options()))),
        "genome": lambda _: genome(),
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}")
    parser.add_argument("--trials", type=int, default=200)
    arguments = parser.parse_args()
    for name in set(arguments.parts) - set(parts):
        parser.error(f"Unknown part {name!r}. Choose from: {', '.join(parts)}.")
    for name in arguments.parts or ("rates", "speed"):
        print(f"\n## {name}\n")
        for line in parts[name](arguments.trials):
            print(line, flush=True)


if __name__ == "__main__":
    main()
