"""Tall and sparse data: the rotation keeps the law, and memory follows the non-zeros."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse, stats

import riata
from riata_plugins.protection.columns import Columns, Rows, unit_response
from riata_plugins.protection.compression import rotate
from riata_plugins.protection.sizes import row_sizes
from riata_plugins.trex import experiments
from riata_plugins.trex.dummies import stored
from riata_plugins.trex.experiments import Experiment, Experiments
from riata_plugins.trex.rotation import Padded, RotatedSpace
from riata_plugins.trex.segments import Segment
from riata_plugins.trex.virtual import VirtualDummies


@pytest.mark.parametrize("layout", [np.asarray, np.float32, sparse.csc_array])
@pytest.mark.parametrize("noise", [1.0, 1e-8])
def test_rotation_keeps_inner_products_and_a_tiny_residual(layout, noise):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 5, (300, 8)).astype(float)
    X = np.column_stack([X, X[:, 0], X[:, 1] - X[:, 2], X[:, 3] ** 2 + 2.0**20])
    rows = Rows.weighted(rng.integers(0, 4, 300) / 2)
    columns = Columns(layout(X), rows)
    y = unit_response(rows, X[:, :3].sum(1) + noise * rng.standard_normal(300))
    before, after = columns.take(slice(None)).T, rotate(columns, y)
    old, new = np.column_stack([before, y]), np.column_stack(after)
    assert len(new) == 10
    np.testing.assert_allclose(new.T @ new, old.T @ old, atol=1e-9)
    residual = y - before @ np.linalg.lstsq(before, y, rcond=1e-9)[0]
    assert after[1][-1] == pytest.approx(np.linalg.norm(residual), rel=1e-3)


@pytest.mark.parametrize(("solver", "count"), [("lar", 16), ("omp", 16), ("lasso", 4)])
def test_rotated_dummies_have_the_law_of_explicit_ones(solver, count, monkeypatch):
    """With so few rows, a wrong degree of freedom or a shared coordinate would show."""
    monkeypatch.setattr(experiments, "LEAD", 0)
    rng, n, p = np.random.default_rng(1), 40, 5
    X, rows = rng.standard_normal((n, p)), Rows.weighted(np.ones(n))
    columns, y = Columns(X, rows), unit_response(rows, X[:, 0] + 2 * rng.standard_normal(n))
    short, response = rotate(columns, y)
    padded = Padded(short, columns, p + 1 + 2 * count)

    def outcomes(columns, y, draw):
        start = Segment.first(solver, y)
        members = [Experiment(start, draw(), 100, to_end=False) for _ in range(600)]
        sizes = [len(each) for each in Experiments(columns, members).candidates(6)]
        return sizes, [np.linalg.norm(each.segment.line[0]) for each in members]

    def two_pools():
        space = RotatedSpace(n - 1, padded)
        return [VirtualDummies(count, space, rng) for _ in range(2)]

    hidden = outcomes(padded, padded.pad(response), two_pools)
    drawn = outcomes(columns, y, lambda: [stored(rng.standard_normal((n, 2 * count)), rows)])
    assert stats.ttest_ind(hidden[0], drawn[0]).pvalue > 0.001
    assert stats.ks_2samp(hidden[1], drawn[1]).pvalue > 0.001


@pytest.mark.parametrize("settings", [{}, {"strategy": "hconcat"}, {"protection": "always"}])
def test_tall_fits_do_not_depend_on_threads_or_layout(settings):
    rng = np.random.default_rng(2)
    X = rng.standard_normal((6000, 60)) * (rng.random((6000, 60)) < 0.3)
    y = X[:, :8].sum(1) + rng.standard_normal(6000)
    selector = riata.selector("trex", **settings)
    one, two, thin = (
        riata.fit(each, y, selector=selector, threads=threads)
        for each, threads in [(X, 1), (X, 2), (sparse.csc_array(X), 1)]
    )
    assert set(one.selected) >= set(range(8))
    np.testing.assert_array_equal(one.values, two.values)
    np.testing.assert_allclose(one.values, thin.values)


def test_row_sizes_are_the_same_for_a_sparse_matrix():
    rng = np.random.default_rng(3)
    X = (rng.standard_normal((500, 120)) + rng.standard_normal((500, 1))).clip(0)
    X[:20] *= 5
    full, thin = (row_sizes(each, False, riata.Context()) for each in (X, sparse.csc_array(X)))
    assert np.median(full[:20]) > 3
    np.testing.assert_allclose(thin, full)


def test_memory_follows_the_non_zeros():
    rng, n, p = np.random.default_rng(4), 60_000, 400
    X = sparse.random_array((n, p), density=0.002, format="csc", rng=rng)
    y = 5 * X[:, :5].sum(1) + rng.standard_normal(n)
    riata.fit(X[:5000, :20], y[:5000], "trex")  # compiles
    tracemalloc.start()
    fit = riata.fit(X, y, "trex", threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert set(fit.selected) >= set(range(5))
    assert peak < 8 * n * p / 3


def test_paths_that_would_not_fit_are_refused():
    X = sparse.eye_array(2_000_000, 20_000, format="csc")
    with pytest.raises(riata.InputError, match="fewer rows or experiments"):
        riata.fit(X, np.arange(2e6), "trex")


@pytest.mark.parametrize("name", ["trex", "screen_trex"])
@pytest.mark.parametrize("protection", ["auto", "none"])
def test_tall_fits_of_degenerate_data(name, protection):
    rng = np.random.default_rng(5)
    X, selector = rng.standard_normal((2500, 30)), riata.selector(name, protection=protection)
    exact = riata.fit(X, X[:, :12].sum(1), selector=selector)
    np.testing.assert_allclose(exact.values, np.arange(30) < 12, atol=1e-9)
    assert not riata.fit(X, np.ones(2500), selector=selector).selected
    rare, y = np.eye(2500, 1), rng.standard_normal(2500)
    y[0] = 0
    assert not riata.fit(rare, y, selector=selector).selected


def test_data_takes_the_older_sparse_matrix_class():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 30)) * (rng.random((100, 30)) < 0.5)
    data = riata.Data.of(sparse.csr_matrix(X), 3 * X[:, :5].sum(axis=1) + rng.normal(size=100))
    assert riata.method("trex").estimate(data, riata.Context()).coef[:5].all()
