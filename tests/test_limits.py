"""A request that cannot fit in memory is refused before the memory is asked for."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import riata
from riata import selector
from riata.study import Scenario, Study

HUGE = 10**9


def table(rows, columns):
    values = np.broadcast_to(np.arange(rows, dtype=float)[:, None], (rows, columns))
    return pd.DataFrame(values, columns=[f"x{j}" for j in range(columns)], copy=False)


def scattered(n, p):
    rng = np.random.default_rng(0)
    cells = rng.integers(n, size=p), np.arange(p)
    return sparse.csc_array((np.ones(p), cells), shape=(n, p)), rng.normal(size=n)


def with_levels(rows, levels):
    return pd.DataFrame({"id": np.char.add("id", (np.arange(rows) % levels).astype(str))})


def trex(n, p, **settings):
    return riata.fit(*scattered(n, p), selector=selector("trex", **settings))


def cross_validated(**settings):
    return riata.fit(*scattered(100_000, 3), selector=selector("cv", **settings))


def study(**options):
    return Study(cells=[Scenario()], methods=["lasso"]).run(**options)


REQUESTS = {
    "Merge levels": lambda: riata.fit(with_levels(60_000, 20_000), np.arange(60_000.0)),
    r"'\*\*' multiplies out": lambda: riata.fit_formula("x0 ~ (.)**5", table(9, 100)),
    r"'\*' multiplies out": lambda: riata.fit_formula(
        "x0 ~ " + "*".join(table(9, 40)), table(9, 40)
    ),
    "':' multiplies out": lambda: riata.fit_formula("x0 ~ .:.:.:.", table(9, 100)),
    "columns of interactions": lambda: riata.fit_formula("x0 ~ (.)**3", table(140_000, 31)),
    "Lower n, p or test_rows": lambda: Scenario(n=HUGE),
    "p = 1,000,000,000": lambda: Scenario(p=HUGE),
    "fits. The limit": lambda: study(replicates=HUGE),
    "jobs must": lambda: study(jobs=HUGE),
    "nlambda must": lambda: riata.r.glmnet(*scattered(9, 3), nlambda=HUGE),
    "nfolds must": lambda: riata.r.cv_glmnet(*scattered(9, 3), nfolds=HUGE),
    "dummies are virtual": lambda: trex(3000, 40_000, virtual=False, protection="none"),
    "Leave out variant": lambda: trex(3000, 40_000, variant="en"),
    "Lower folds": lambda: cross_validated(folds=HUGE),
    "Lower count": lambda: cross_validated(count=100_000),
    "keeps X sparse": lambda: riata.fit(*scattered(100_000, 20_000), selector="knot_bic"),
}


@pytest.mark.parametrize("way_out", REQUESTS)
def test_a_huge_request_is_refused_with_the_way_out(way_out):
    tracemalloc.start()
    try:
        with pytest.raises(riata.InputError, match=way_out):
            REQUESTS[way_out]()
        assert tracemalloc.get_traced_memory()[1] < 300e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("value", [HUGE, 2.5, True, -1])
@pytest.mark.parametrize(
    ("kind", "name", "parameter"),
    [
        ("loss", "trimmed", "trials"),
        ("selector", "combined", "splits"),
        ("selector", "cv", "count"),
        ("selector", "cv", "repeats"),
        ("selector", "stability", "pairs"),
        ("selector", "multistep", "steps"),
        ("selector", "screen_trex", "resamples"),
        ("selector", "subset_or_lasso", "folds"),
        ("selector", "trex", "correlation_levels"),
        ("selector", "trex", "experiments"),
        ("selector", "trex", "max_dummy_multiple"),
    ],
)
def test_counts_are_whole_and_bounded(kind, name, parameter, value):
    with pytest.raises(riata.InputError, match=f"{parameter} of the {kind} {name} must be a whole"):
        getattr(riata, kind)(name, **{parameter: value})


@pytest.mark.parametrize("kind", [np.asarray, sparse.csc_array])
def test_a_number_whose_square_would_overflow_is_refused(kind):
    X = np.random.default_rng(0).normal(size=(20, 4))
    with pytest.raises(riata.InputError, match=r"y is beyond ±1e\+150 in row 0"):
        riata.fit(kind(X), np.append(1e200, X[1:, 0]), "lasso")
    X[3, 2] = -1e160
    with pytest.raises(riata.InputError, match=r"X is beyond ±1e\+150 in column 2"):
        riata.fit(kind(X), X[:, 0], "lasso")
