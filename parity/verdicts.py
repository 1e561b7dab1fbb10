"""How often a verdict names a winner among equal methods: python -m parity.verdicts [RUNS]

Each method sees its own columns of a table whose blocks of columns are exchangeable. So all are
equally good in the population, while on any one table some are luckier than others, in most of its
splits. The last column is the rate of a paired t-test that takes the splits to be independent.
"""

import sys
from operator import attrgetter

import numpy as np
import pandas as pd
from scipy import stats

from riata.study import Scenario
from riata.study.contestants import NULL
from riata.study.scores import FLOOR, proper_score
from riata.study.splits import Splits
from riata.study.verdict import Overlap, judge

SPLITS, REPLICATES = 100, 30
ARRAYS = attrgetter("X", "y", "X_test", "y_test")
WIDTH = 4  # the columns of each method


SETTINGS = {
    "2 methods, 90 rows": (2, WIDTH, {"n": 90}),
    "2 methods, 600 rows": (2, WIDTH, {"n": 600}),
    "5 methods": (5, WIDTH, {"n": 150}),
    "2 methods that each pick one column": (2, 1, {"n": 150}),
    "2 methods, t₃ errors": (2, WIDTH, {"n": 150, "errors": "t"}),
    "2 methods, rare events": (2, WIDTH, {"n": 300, "family": "binomial", "intercept": -2.5}),
    "2 methods, 30 clusters": (2, WIDTH, {"n": 150, "cluster_size": 5, "cluster_rho": 0.7}),
}


def ridge(X, y, new, best):
    """Predictions from the columns that correlate most with y. Axis 0 is that of the splits."""
    centre = X.mean(axis=1, keepdims=True)
    X, new = X - centre, new - centre
    products = np.einsum("sij,si->sj", X, y)
    kept = np.argsort(np.argsort(-np.abs(products))) < best
    Z = X * kept[:, None]
    coef = np.linalg.solve(Z.mT @ Z + np.eye(WIDTH), (products * kept)[..., None])
    return y.mean(axis=1, keepdims=True) + (new @ coef)[..., 0]


def costs(y, predictions, family):
    """The log loss or the RMSE of each split."""
    if family == "binomial":
        return -np.log(np.where(y, predictions, 1 - predictions).clip(FLOOR, 1)).mean(axis=1)
    return np.sqrt(np.mean((y - predictions) ** 2, axis=1))


def claims(samples, count, best, overlap):
    """Whether one of the methods wins, whether any is told from the best, and the naive test."""
    family, labels = samples[0].family, [f"block {k}" for k in range(count)]
    X, y, new, tested = map(np.array, zip(*map(ARRAYS, samples), strict=True))
    blocks = zip(np.split(X, count, axis=2), np.split(new, count, axis=2), strict=True)
    predictions = [ridge(own, y, own_new, best) for own, own_new in blocks]
    predictions.append(y.mean(axis=1, keepdims=True))
    rows = np.column_stack([costs(tested, each, family) for each in predictions])
    scores = pd.DataFrame(rows, ["cell"] * len(rows), [*labels, NULL])
    verdict = judge(scores, proper_score(family), overlap)
    first, *others = rows.T[np.argsort(rows[:, :-1].mean(axis=0))]
    naive = (stats.ttest_1samp(np.array(others) - first, 0, axis=1).pvalue < 0.05).all()
    told_apart = verdict.best[0] in labels and not set(labels) <= set(verdict.best)
    return verdict.winner in labels, told_apart, naive


def on_splits(scenario, rng):
    table = scenario.draw(rng)
    units = scenario.n // scenario.cluster_size
    splits = Splits("table", table, None, table, units, units // 3)
    return [splits.draw(rng) for _ in range(SPLITS)], Overlap(1 / 2, units)


def on_replicates(scenario, rng):
    return [scenario.draw(rng) for _ in range(REPLICATES)], Overlap()


def rates(design, count, best, settings, runs, rng):
    scenario = Scenario(p=WIDTH * count, coef=[0.4] * (WIDTH * count), **settings)
    draws = (design(scenario, rng) for _ in range(runs))
    return np.mean([claims(samples, count, best, overlap) for samples, overlap in draws], axis=0)


def main(runs=500):
    print("| Equal methods | A winner | Any told from the best | Paired t-test |")
    print("| --- | --: | --: | --: |")
    rows = [(title, on_splits, *setting) for title, setting in SETTINGS.items()]
    rows.append(("2 methods, in a study", on_replicates, 2, WIDTH, {"n": 90}))
    for seed, (title, *setting) in enumerate(rows):
        found = rates(*setting, runs, np.random.default_rng(seed))
        print(f"| {title} | {' | '.join(f'{rate:.1%}' for rate in found)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
