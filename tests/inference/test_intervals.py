"""``Fit.infer`` against formulas, limit cases and small simulations."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.special import expit

import riata
from parity.inference.samples import ar1
from riata.results.multiplicity import adjusted

BOUNDS = ["estimate", "lower", "upper", "p_value"]


def sample(n=120, p=6, seed=0):
    rng = np.random.default_rng(seed)
    X = ar1(n, p, rng)
    return X, 2 * X[:, 0] - X[:, 3] + rng.normal(size=n)


def at(X, y, level=0.2, method="lasso", **options):
    return riata.fit(X, y, method, selector=riata.selector("fixed", lambda_=level), **options)


def least_squares(X, y):
    return np.linalg.lstsq(np.column_stack([X, np.ones(len(y))]), y)[0][:-1]


def everything(fit, **options):
    return fit.infer(columns=list(fit.coef.index), **options)


@pytest.mark.parametrize("size", [1, 4])
def test_the_variance_is_the_jackknife_of_the_full_model(size):
    (X, y), units = sample(), np.arange(120) // size
    table = everything(at(X, y, clusters=units if size > 1 else None))
    left_out = np.array([least_squares(X[units != u], y[units != u]) for u in np.unique(units)])
    assert np.allclose(table.estimate, least_squares(X, y))
    assert np.allclose(table.std_error**2, ((left_out - least_squares(X, y)) ** 2).sum(axis=0))


@pytest.mark.parametrize("p", [6, 25])
def test_counts_are_repeated_rows_and_relative_weights_have_no_scale(p):
    (X, y), counts = sample(p=p), np.resize([1, 2, 0, 3], 120)
    repeated = everything(at(X.repeat(counts, axis=0), y.repeat(counts)))
    assert np.allclose(everything(at(X, y, sample_weight=counts)), repeated)
    small, large = (everything(at(X, y, sample_weight=counts * k)) for k in (0.3, 3000))
    assert np.allclose(small, large)
    assert small.std_error.median() > 1.3 * repeated.std_error.median()


def test_a_proportion_is_one_draw():
    X, rng = sample()[0], np.random.default_rng(1)
    chance = expit(X[:, 0])
    successes = rng.binomial(20, chance)
    fit = at(X, np.c_[20 - successes, successes], 0.02, family="binomial")
    block = np.c_[X, np.ones(120)]
    fisher = np.linalg.inv(block.T * (20 * chance * (1 - chance)) @ block).diagonal()[:-1]
    assert np.allclose(everything(fit).std_error, np.sqrt(fisher), rtol=0.35)


def test_storage_units_and_offsets_do_not_matter():
    X, y = sample(60, 90)
    X[np.abs(X) < 0.5] = 0
    table, shift = everything(at(X, y)), np.sin(np.arange(60))
    assert np.allclose(everything(at(sparse.csr_array(X), y)), table)
    assert np.allclose(everything(at(X, y + shift, offset=shift)), table)
    assert np.allclose(everything(at(1e6 * X + 1e9, y)).lower * 1e6, table.lower, atol=1e-6)


def test_gross_errors_are_left_out():
    X, y = sample()
    y[:10] += 40
    assert np.allclose(everything(riata.fit(X, y)), everything(at(X[10:], y[10:])))


def responses(X, truth, rng):
    eta, n = X @ truth, len(X)
    times = riata.survival(rng.exponential(np.exp(-eta)), rng.random(n) < 0.8)
    heavy = eta + rng.standard_t(3, n)
    return {
        "squared": eta + rng.normal(size=n),
        "huber": heavy,
        "quantile": heavy,
        "binomial": rng.random(n) < expit(eta),
        "poisson": rng.negative_binomial(3, 3 / (3 + np.exp(eta))),
        "cox": times,
    }


@pytest.mark.parametrize("loss", ["squared", "huber", "quantile", "binomial", "poisson", "cox"])
def test_signals_are_covered_with_more_columns_than_rows(loss):
    truth, covered, found = np.append([1, 0.25, 0, 0, -0.8, -0.2], np.zeros(144)), [], []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = ar1(140, 150, rng)
        table = at(X, responses(X, truth, rng)[loss], 0.15, loss=loss).infer(columns=range(6))
        covered += list((table.lower <= truth[:6]) & (truth[:6] <= table.upper))
        found.append(table.lower[0] > 0)
    assert np.mean(covered) > 0.88
    assert np.mean(found) > 0.7


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_clusters_of_near_copies_count_once_with_many_columns(family):
    (X, y), rows = sample(100, 60), np.arange(100).repeat(3)
    y = y if family == "gaussian" else y > 0
    copies = X[rows] + np.random.default_rng(1).normal(size=(300, 60)) / 100
    single = everything(at(X, y, family=family))
    clustered = everything(at(copies, y[rows], family=family, clusters=rows))
    assert 0.8 < (clustered.std_error / single.std_error).median() < 1.5


def test_the_median_has_its_asymptotic_error():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 3))
    table = everything(at(X, rng.normal(size=4000), loss="quantile"))
    assert np.allclose(table.std_error, np.sqrt(np.pi / 2 / 4000), rtol=0.15)


def test_a_loss_without_a_score_and_splitting():
    X, y = sample(80, 10)
    y[:8] -= 30
    loss = riata.loss("trimmed")
    for table in (
        everything(at(X, y, 0.05, loss=loss)),
        everything(at(X[8:], y[8:]), inference=riata.inference("split", splits=4)),
    ):
        assert 1 < table.lower[0] < 2 < table.upper[0] < 3


def test_selected_noise_is_allowed_for():
    fit = at(sample(60, 200)[0], np.random.default_rng(1).normal(size=60), 0.25)
    shown, named = fit.infer(), fit.infer(columns=fit.selected)
    assert list(shown.index) == fit.selected
    assert named.p_value.min() < 0.05 < shown.p_value.min()
    assert np.allclose(shown.p_value, np.minimum(named.p_value * 200 / len(shown), 1))
    assert np.allclose(shown[BOUNDS], fit.infer(columns="all").loc[fit.selected, BOUNDS])


@pytest.mark.parametrize("level", [0.2, 0.5, 0.8, 0.95])
def test_an_interval_excludes_zero_when_the_p_value_is_small(level):
    fit = at(*sample(60, 40), 0.1)
    table = fit.infer(level, "all")
    assert ((table.lower * table.upper > 0) == (table.p_value < 1 - level)).all()
    assert np.isclose(table.lower[0], fit.infer(level, [0]).lower[0], rtol=1e-4)


def test_adjusted_p_values():
    p = np.array([0.04, 0.001, 0.3, 0.012, 0.011])
    assert np.allclose(adjusted(p, 5, "holm"), [0.08, 0.005, 0.3, 0.044, 0.044])
    for how in ("bh", "by"):
        padded = stats.false_discovery_control([*p, 1, 1], method=how)
        assert np.allclose(adjusted(p, 7, how), padded[:5])


def test_a_category_is_tested_as_a_whole():
    X, y = sample(2000, 4)
    levels = np.resize(list("abbcd"), 2000)
    frame = pd.DataFrame(X, columns=list("pqrs")).assign(g=levels, y=y + 0.2 * (levels == "c"))
    table = at(frame, "y").infer(columns="g")
    (baseline,) = set(table.versus)
    assert baseline not in table.index
    with pytest.raises(riata.InputError, match="the others are compared with"):
        at(frame, "y").infer(columns=baseline)
    dummies, response = pd.get_dummies(levels).to_numpy(float)[:, [0, 2, 3]], frame.y.to_numpy()
    assert np.allclose(table.estimate, least_squares(np.c_[dummies, X], response)[:3])
    coded = at(pd.get_dummies(frame), "y").infer(columns=["g_a", "g_b", "g_c", "g_d"])
    assert np.allclose(coded[[*BOUNDS, "p_term"]], table[[*BOUNDS, "p_term"]])
    fixed = riata.selector("fixed", lambda_=0.2)
    other = riata.fit_formula("y ~ .", frame, selector=fixed).infer(columns="g")
    assert np.allclose(other.p_term, table.p_term.iloc[0])  # with another baseline
    small, large = (
        np.linalg.lstsq(np.c_[x, 1 + 0 * y], response)[1][0] for x in (X, np.c_[X, dummies])
    )
    classical = stats.chi2.isf(table.p_term.iloc[0], 3) / ((small / large - 1) * 1992)
    assert classical == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("p", [6, 150])
def test_columns_that_the_data_cannot_bound(p):
    X, y = sample(p=p)
    X[:, 1], X[:, 2], X[:, 4] = 7, np.arange(120) == 0, X[:, 5]
    with pytest.warns(RuntimeWarning, match="no bound on the coefficient of 1, 2, 4"):
        table = at(X, y).infer(columns=range(6))
    assert np.isinf(table.upper).tolist() == [False, True, True, False, True, True]
    assert (table.p_value[np.isinf(table.upper)] == 1).all()


def test_a_level_without_events_is_no_certainty():
    X, y = sample(400)
    X[:, 5] = np.arange(400) < 6
    with pytest.warns(RuntimeWarning, match="no bound on the coefficient of 5"):
        table = everything(at(X, (y > 0) & (X[:, 5] == 0), 0.05, family="binomial"))
    assert np.isinf(table.upper).tolist() == [False] * 5 + [True]


def test_refusals(tmp_path):
    X, y = sample()
    at(X, y).save(tmp_path / "model.json")
    wide, kept = sample(30, 40)[0], 1.0 * (np.arange(40) >= 12)
    gaps = np.where(np.eye(120, 6), np.nan, X)
    for fit, message in [
        (riata.load(tmp_path / "model.json"), "keeps no training data"),
        (at(gaps, y, missing="impute"), "imputed"),
        (at(X, y, clusters=np.arange(120) % 3), "at least 4 clusters"),
        (at(X[:6], y[:6]), "at least 8 rows"),
        (at(wide, wide[:, :12].sum(axis=1) + y[:30] / 1e4, penalty_factor=kept), "too many"),
        (at(X, X[:, 0]), "fit y exactly"),
        (at(X[:, :2], X[:, 0] > 0, family="binomial"), "separate the classes"),
        (at(X, np.maximum(y, 2), loss="quantile"), "errors with a density"),
        (at(X, np.resize(list("abc"), 120)), "several outputs"),
    ]:
        with pytest.raises(riata.InputError, match=message):
            fit.infer(columns="all")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"level": 95}, "level must be"),
        ({"columns": [9]}, "Unknown column 9"),
        ({"columns": [True]}, "columns must be"),
        ({"adjust": "fdr"}, "value of adjust"),
        ({"inference": "debias"}, "Did you mean debiased"),
    ],
)
def test_bad_arguments(given, message):
    with pytest.raises(riata.InputError, match=message):
        at(*sample()).infer(**given)


@pytest.mark.parametrize("column", [0, 5])
def test_data_changed_in_place_is_noticed(column):
    X, y = sample()
    fit = at(X, y)
    X[3, column] += 1
    with pytest.raises(riata.InputError, match="changed in place"):
        fit.infer()


def test_nothing_selected_is_an_empty_table():
    table = at(*sample(), 100).infer()
    assert table.empty
    assert list(table.columns[:4]) == BOUNDS
