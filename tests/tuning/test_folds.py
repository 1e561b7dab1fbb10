import numpy as np
import pytest

import riata
from riata import tuning


def posed(X, y, loss="squared", **given):
    return riata.Problem.of(riata.Data.of(X, y, **given), riata.loss(loss), riata.penalty("lasso"))


def labels(problem, count=5):
    return tuning.fold_labels(problem, count, np.random.default_rng(0))


@pytest.fixture
def table():
    rng = np.random.default_rng(1)
    return rng.normal(size=(120, 4)), rng.normal(size=120), rng.integers(30, size=120)


def test_clusters_stay_together(table):
    X, y, clusters = table
    dealt = labels(posed(X, y, clusters=clusters))
    assert set(dealt) == set(range(5))
    assert all(len(set(dealt[clusters == each])) == 1 for each in clusters)


@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("loss", ["squared", "binomial"])
def test_neither_the_order_of_rows_nor_the_names_of_clusters_matter(table, loss, clustered):
    X, y, clusters = table
    y = y if loss == "squared" else (y > 0.5).astype(float)
    order = np.random.default_rng(2).permutation(120)
    first = posed(X, y, loss, clusters=clusters if clustered else None)
    second = posed(X[order], y[order], loss, clusters=29 - clusters[order] if clustered else None)
    np.testing.assert_array_equal(labels(first)[order], labels(second))


@pytest.mark.parametrize("events", [2, 5, 7, 60])
def test_events_are_spread_evenly(table, events):
    y = (np.arange(120) < events).astype(float)
    dealt = labels(posed(table[0], y, "binomial"))
    assert np.ptp(np.bincount(dealt, y)) <= 1
    assert np.ptp(np.bincount(dealt)) == 0


def test_a_weight_is_dealt_like_repeated_rows(table):
    X, y, _ = table
    y, counts = (y > 1).astype(float), np.arange(120) % 3
    weighted = labels(posed(X, y, "binomial", weights=counts.astype(float)))
    repeated = labels(posed(X.repeat(counts, 0), y.repeat(counts), "binomial"))
    np.testing.assert_array_equal(weighted.repeat(counts), repeated)


def test_folds_that_cannot_respect_the_clusters_are_refused(table):
    X, y, clusters = table
    with pytest.raises(riata.InputError, match="splits the cluster of row"):
        tuning.make_folds(posed(X, y, clusters=clusters), np.arange(120) % 5, None)
    with pytest.raises(riata.InputError, match="clusters needs at least two"):
        labels(posed(X, y, clusters=0 * clusters))


def test_design_effects_are_the_inflation_of_a_useless_columns_gain():
    rng, clusters = np.random.default_rng(0), np.arange(600) // 10
    shared, own = rng.normal(size=60)[clusters], rng.normal(size=600)
    X = np.column_stack([shared, own, shared + own, np.arange(600) % 10])
    noise = rng.normal(size=(2000, 60))[:, clusters] + rng.normal(size=(2000, 600))
    gains = (noise @ ((X - X.mean(0)) / X.std(0))) ** 2 / 600 / 2
    problem, none = posed(X, noise[0], clusters=clusters), np.empty(0, int)
    found = [
        tuning.Dependence.of(problem, each, none).design_effects(problem, np.arange(4))
        for each in noise[:40]
    ]
    np.testing.assert_allclose(np.mean(found, axis=0), gains.mean(axis=0), rtol=0.12)
