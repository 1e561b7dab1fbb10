"""The selectors as users call them."""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse

import riata
from parity.benchmarks.trex import PLAIN, simulate
from parity.cases.trex import data
from riata.arrays import require_room
from riata.r.random import Stream, rnorm, set_seed
from riata.r.trex import FDP, TPP, screen_trex, trex, trex_fdp, trex_tpp
from riata_plugins.protection import columns
from riata_plugins.trex import dummies
from riata_plugins.trex.laws import LAWS
from riata_plugins.trex.settings import STRATEGIES

X, y, ACTIVES = simulate(0, n=100, p=60, signals=5, snr=5)


def fit(X=X, y=y, name="trex", options=None, **settings):
    return riata.fit(X, y, "trex", selector=riata.selector(name, **settings), **options or {})


def found(*arguments, **settings):
    return fit(*arguments, **settings).estimate.details


def assert_same(first, second):
    np.testing.assert_array_equal(first.selected_indices, second.selected_indices)
    np.testing.assert_array_equal(first.phi_mat, second.phi_mat)


@pytest.mark.parametrize(
    "settings",
    [{"dummies": name} for name in LAWS]
    + [{"strategy": name} for name in STRATEGIES]
    + [{"solver": name} for name in ("lar", "lasso", "omp")]
    + [{"variant": name} for name in ("en", "ien")]
    + [{"name": "screen_trex"}, {"name": "screen_trex", "bootstrap": True}],
    ids=str,
)
@pytest.mark.parametrize("protection", ["none", "always"])
def test_strong_signals_are_found(settings, protection):
    selected = fit(protection=protection, experiments=10, **settings).selected
    assert trex_tpp(selected, ACTIVES) == 1
    assert len(selected) <= 7


def test_the_fit_is_least_squares_on_the_selection():
    result = fit(X + 3, y)
    design = np.column_stack([np.ones(100), X[:, result.selected] + 3])
    expected = np.linalg.lstsq(design, y)[0]
    np.testing.assert_allclose([result.intercept, *result.coef[result.selected]], expected)
    assert 0 < result.tuning["fdp_estimate"] <= 0.1
    np.testing.assert_allclose(result.estimate.details.x_means, X.mean(0) + 3)
    np.testing.assert_allclose(result.estimate.details.x_l2_norms, 10 * X.std(0))


@pytest.mark.parametrize("twins", [("standard", "seeded"), ("permutation", "permutation_seeded")])
@pytest.mark.parametrize("virtual", [True, False])
def test_strategies_that_store_nothing_equal_their_twins(twins, virtual):
    stored, seeded = (found(strategy=name, virtual=virtual, **PLAIN) for name in twins)
    assert stored.L > 1
    assert_same(stored, seeded)


@pytest.mark.parametrize("settings", [{}, {"protection": "always"}, PLAIN | {"virtual": False}])
def test_threads_do_not_matter(settings, monkeypatch):
    monkeypatch.setattr(columns, "BLOCK_CELLS", 20_000)
    wide = simulate(1, n=100, p=700, signals=5, snr=5)[:2]
    assert_same(*(found(*wide, options={"threads": t}, experiments=6, **settings) for t in (1, 3)))


@pytest.mark.parametrize("protection", ["none", "auto", "always"])
def test_units_and_layouts_do_not_matter(protection, tmp_path):
    np.save(tmp_path / "X.npy", X)
    expected = found(protection=protection)
    rescaled = X * np.geomspace(1e-9, 1e9, 60) + np.geomspace(1e-5, 1e13, 60)
    for other in np.load(tmp_path / "X.npy", mmap_mode="r"), sparse.csc_array(X), rescaled:
        assert_same(found(other, y * 1e-16, protection=protection), expected)


def test_prepared_data_select_what_raw_data_do():
    prepared = riata.selector("trex").normalize(X + 5, y + 5)
    np.testing.assert_allclose(np.linalg.norm(prepared.X, axis=0), 1)
    assert_same(found(prepared.X, prepared.y, scaling="none", **PLAIN), found(**PLAIN))
    assert_same(found(scaling="zscore", **PLAIN), found(**PLAIN))
    zscores = riata.selector("trex", scaling="zscore").normalize(X, y).X
    np.testing.assert_allclose(zscores.std(0, ddof=1), 1)


def test_memory_does_not_grow_with_x_or_the_dummies():
    rng = np.random.default_rng(0)
    wide = rng.standard_normal((100, 150_000), np.float32)
    response = wide[:, :3].sum(1) + 0.1 * rng.standard_normal(100)
    fit()
    tracemalloc.start()
    selected = fit(wide, response, options={"threads": 1}, stagnant_steps=1).selected
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert list(selected) == [0, 1, 2]
    assert peak < wide.nbytes


def test_the_stagnation_stop_ends_a_deep_search():
    deep = PLAIN | {"strategy": "skipl", "max_dummy_multiple": 100}
    assert found(**deep, stagnation_stop=True).T_stop < 10 < found(**deep).T_stop


@pytest.mark.parametrize("response", [np.random.default_rng(5).normal(size=100), np.full(100, 0.1)])
@pytest.mark.parametrize("settings", [{}, PLAIN, {"variant": "nn"}])
def test_an_empty_selection_is_explained(response, settings):
    result = fit(X, response, **settings)
    assert not len(result.selected)
    assert "Nothing was selected" in str(result.summary())


@pytest.mark.parametrize("shape", [(3, 1), (4, 2), (5, 40), (12, 3), (50, 1)])
@pytest.mark.parametrize("variant", [None, "ar1", "equi", "bt", "nn", "en", "ien"])
def test_tiny_problems_select_no_nulls_beside_an_exact_fit(shape, variant):
    tiny = np.random.default_rng(0).standard_normal(shape)
    selected = fit(
        tiny, 2 * tiny[:, 0], variant=variant, protection="always", experiments=4
    ).selected
    assert set(selected) <= {0} or variant in ("en", "ien")


@pytest.mark.parametrize("variant", [None, "bt"])
def test_plots_show_the_selection(variant):
    details = found(variant=variant, **PLAIN)
    left, right = Figure().subplots(1, 2)
    np.testing.assert_array_equal(details.plot(left).lines[0].get_xdata(), details.selected_indices)
    assert details.plot_calibration(right).collections[0].get_array().shape == (11, details.T_stop)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_bad_column_is_named(value):
    with pytest.raises(riata.InputError, match="gene"):
        fit(pd.DataFrame(X).add_prefix("x").assign(gene=value))


def test_constant_columns_are_left_out():
    result = fit(np.column_stack([X, np.full((100, 3), 0.1)]))
    assert result.selected == fit().selected
    assert "Constant columns were left out (3)." in result.estimate.notes


@pytest.mark.parametrize(
    "settings",
    [{"fdr": value} for value in (0, 1, -0.1, np.nan, "0.1")]
    + [{"experiments": 1}, {"solver": "lars"}, {"strategy": "x"}, {"variant": "ar2"}]
    + [{"dummies": lambda *_: np.ones((2, 2))}, {"scaling": "none"}]
    + [{"dummy_parameters": {"df": -1}, "dummies": "student_t"}],
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(riata.InputError, match=next(iter(settings))):
        fit(**settings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample_weight": np.arange(100)}, "sample_weight"),
        ({"penalty_factor": np.arange(60)}, "penalty_factor"),
        ({"lower": 0}, "bounds"),
        ({"offset": y}, "offset"),
        ({"loss": "huber"}, "squared loss"),
        ({"penalty": "ridge"}, "lasso penalty"),
    ],
)
def test_what_cannot_be_honoured_is_refused(options, message):
    with pytest.raises(riata.InputError, match=message):
        fit(options=options)


def test_too_many_explicit_dummies_are_refused(monkeypatch):
    monkeypatch.setattr(dummies, "require_room", partial(require_room, most=100_000))
    with pytest.raises(riata.InputError, match="seeded"):
        fit(dummies="uniform")
    assert len(fit(dummies="uniform", strategy="seeded").selected) >= 5


def test_r_continues_its_stream():
    set_seed(123)
    rnorm(100 * 151)
    result = trex(**data(), tFDR=0.1)
    assert list(np.flatnonzero(result.selected_var)) == [0, 1, 2, 3, 4]
    assert (result.num_dummies, result.T_stop, result.v_thresh) == (600, 13, 1 - 2**-52)


def test_r_honours_its_seed():
    first = Stream(7).rnorm(6000).reshape(100, 60, order="F")
    expected = screen_trex(X, y, K=2, dummies=lambda *_: first).beta_mat[0]
    np.testing.assert_allclose(screen_trex(X, y, K=2, seed=7).beta_mat[0], expected)


def test_scores():
    assert (trex_fdp([1, 2, 3, 9], [1, 2, 3, 4, 5]), trex_tpp([1, 9], [1, 2, 3, 4, 5])) == (
        0.25,
        0.2,
    )
    assert trex_fdp([], [1]) == trex_tpp([1], []) == 0
    assert (FDP([1, 1, 0, 0], [1, 0, 1, 1]), TPP([1, 1, 0, 0], [1, 0, 1, 1])) == (0.5, 1 / 3)
    with pytest.raises(riata.InputError, match="masks"):
        trex_fdp(np.array([True, False]), [0])
    with pytest.raises(riata.InputError, match="entries"):
        FDP([1, 0], [1])
