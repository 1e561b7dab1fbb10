"""Signals planted in the X of real tables, whose first column is their own response."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import riata
from parity.inference.rivals import naive_refit
from parity.inference.samples import STRONG, WEAK, Sample
from parity.inference.tally import Tally, add_fit, print_head, print_row

MOST_ROWS = 1000


def read(file):
    """Standardised columns with a baseline for each category, and whether y has two values."""
    table = pd.read_csv(file, keep_default_na=False, na_values=[""])
    table = table.sample(min(len(table), MOST_ROWS), random_state=0)
    X = pd.get_dummies(table.iloc[:, 1:], drop_first=True).to_numpy(float)
    X = X[:, X.std(axis=0) > 0]
    return (X - X.mean(axis=0)) / X.std(axis=0), table.iloc[:, 0].nunique() == 2


def plant(X, binary, seed):
    """Up to 8 signals in random columns, half strong and half weak. Errors are skewed."""
    rng, (n, p) = np.random.default_rng(seed), X.shape
    sizes = np.column_stack([STRONG, np.array(WEAK) / np.sqrt(n)]).ravel()[: max(p // 2, 2)]
    coef = np.zeros(p)
    coef[rng.choice(p, len(sizes), replace=False)] = sizes
    if binary:
        return Sample(X, 1.0 * (rng.random(n) < expit(X @ coef)), coef)
    return Sample(X, X @ coef + (rng.gamma(4, size=n) - 4) / 2, coef)


def print_tables(arguments):
    print_head(
        *("Table", "Shape", "Samples", "Signals", "Selected", "Nulls", "Unbounded"),
        *("Naive: signals", "Naive: selected"),
    )
    totals = defaultdict(Tally)
    for file in arguments.tables:
        (X, binary), ours, naive = read(file), Tally(), Tally()
        for index in range(arguments.samples):
            sample = plant(X, binary, arguments.seed + index)
            fit, truth = riata.fit(X, sample.y, arguments.method, progress=False), sample.coef
            named = sorted({*np.flatnonzero(truth).tolist(), *range(min(len(truth), 30))})
            add_fit(ours, fit, truth, named, inference=arguments.inference)
            bounds = naive_refit(sample, selected := fit.selected)
            naive.add(truth[named], bounds[:, named], truth[selected], bounds[:, selected])
        _print(Path(file).stem, "{} × {}".format(*X.shape), ours, naive)
        for name, tally in ("ours", ours), ("naive", naive):
            totals[binary, name].merge(tally)
    for binary, title in (False, "All continuous"), (True, "All binary"):
        if totals[binary, "ours"].samples:
            _print(title, "", totals[binary, "ours"], totals[binary, "naive"])


def _print(name, shape, ours, naive):
    unbounded = f"{np.isinf(ours.widths).mean():.2f}"
    print_row(name, shape, ours.count, *ours.shares(), unbounded, *naive.shares()[:2])
