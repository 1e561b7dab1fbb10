"""Held-out error on real tables, over that of the cross-validated lasso of the clean rows."""

import argparse
from collections.abc import Iterator

import numpy as np

from parity.benchmarks.harness import seconds, seconds_in_r
from parity.default.panel import SPOILS, Table, spoil
from parity.default.simulated import Row, fit

#: The most that the geometric mean of the ratios may be.
TARGETS = {
    "gaussian": {"clean": 1.02, "response": 1.04, "leverage": 1.05},
    "binomial": {"clean": 1.02, "leverage": 1.06},
}
KINDS = {"gaussian": "continuous", "binomial": "binary"}


def read(options: argparse.Namespace) -> list[Table]:
    return [Table.read(file) for folder in options.tables for file in sorted(folder.rglob("*.csv"))]


def error(table: Table, method: str, how: str, seed: int) -> float:
    """The summed held-out loss of a method whose training rows are spoilt in some way."""
    rng, total = np.random.default_rng(seed), 0.0
    for held in table.folds(seed):
        X, y, _ = spoil(table.X[~held], table.y[~held], how, rng)
        total += table.loss(held, fit(X, y, method, table.family).predict(table.X[held]))
    return total


def tables(options: argparse.Namespace) -> Iterator[Row]:
    everything = read(options)
    for family, kind in KINDS.items():
        if not (some := [table for table in everything if table.family == family]):
            continue
        lasso = np.array([error(table, "lasso", "clean", options.seed) for table in some])
        for how in SPOILS[family]:
            ratios = [error(table, "default", how, options.seed) for table in some] / lasso
            if options.each:
                yield from (
                    (f"{t.name}, {how}", r, None) for t, r in zip(some, ratios, strict=True)
                )
            mean = float(np.exp(np.log(ratios).mean()))
            yield f"{len(some)} {kind} tables, {how}: geometric mean", mean, TARGETS[family][how]
            if how == "clean":
                yield f"The worst, {some[ratios.argmax()].name}", ratios.max(), 1.2
    if shares := [len(fit(t.X, t.y).outliers) / len(t.y) for t in everything]:
        yield "Share of rows flagged in a clean table: most", max(shares), 0.05
        yield "The median share", float(np.median(shares)), 0.01


def wide(options: argparse.Namespace) -> Iterator[Row]:
    if options.wide:
        table, seeds = Table.read(options.wide), range(options.seed, options.seed + 12)
        ours, lasso = (
            sum(error(table, m, "clean", s) for s in seeds) for m in ("default", "lasso")
        )
        yield f"{table.name}, over the lasso's error in 60 splits", ours / lasso, 1.1


def time(options: argparse.Namespace) -> Iterator[Row]:
    """Time in calls of cv.glmnet, on one thread."""
    calls = {}
    for table in read(options) + ([Table.read(options.wide)] if options.wide else []):
        code = f"glmnet::cv.glmnet(x, y, family = '{table.family}')"
        if theirs := seconds_in_r("glmnet", code, x=table.X, y=table.y):
            calls[table.name] = seconds(lambda t=table: fit(t.X, t.y)) / theirs
    if options.each:
        yield from ((f"{name}, time", ratio, None) for name, ratio in calls.items())
    if calls:
        slowest = max(calls, key=calls.__getitem__)
        yield f"Time in calls of cv.glmnet: most, {slowest}", calls[slowest], 3
        yield "The geometric mean", float(np.exp(np.log([*calls.values()]).mean())), None
