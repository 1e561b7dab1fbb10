"""The default on the kinds of data that people really have."""

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.linear_model import LogisticRegression

import riata
from parity.default.panel import spoil
from riata_plugins.subsets.evidence import RATIOS, dense_evidence
from riata_plugins.subsets.prices import price_list
from riata_plugins.subsets.procedures import unpenalised


@pytest.fixture
def rng():
    return np.random.default_rng(0)


RESPONSES = {
    "half zeros": lambda s, e: np.maximum(s + e, 0),
    "a ceiling": lambda s, e: np.minimum(s + e, 0.5),
    "a rating": lambda s, e: np.clip(np.round(4 + (s + e) / 2), 1, 5),
    "a skewed tail": lambda s, e: s + np.exp(e),
    "a growing spread": lambda s, e: np.exp(s / 2 + e / 2),
    "mostly zeros": lambda s, e: np.where(s + e > 2, np.exp(e / 2), 0),
}


@pytest.mark.parametrize("kind", RESPONSES)
def test_a_tail_or_a_heap_is_no_gross_error(rng, kind):
    X = rng.normal(size=(600, 10))
    y = RESPONSES[kind](X[:, 0] + X[:, 1] - X[:, 2], rng.normal(size=600))
    fit = riata.fit(X, y)
    assert {0, 1, 2} <= set(fit.selected)
    assert len(fit.outliers) <= 6
    assert np.delete(y - fit.predict(X), fit.outliers).mean() == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize("how", ["response", "leverage"])
def test_gross_errors_beside_a_tail_are_set_aside_with_their_reason(rng, how):
    X = rng.normal(size=(400, 10))
    clean = np.exp((X[:, 0] + X[:, 1]) / 3 + rng.normal(size=400) / 3)
    spoilt, y, rows = spoil(X, clean, how, rng)
    fit, kept = riata.fit(spoilt, y), np.setdiff1d(np.arange(400), rows)
    reason = max(fit.record.reasons, key=lambda why: len(fit.record.reasons[why]))
    assert set(rows) <= set(fit.outliers)
    assert ("in X" in reason) == (how == "leverage")
    assert np.allclose(fit.values, riata.fit(X[kept], clean[kept]).values, atol=0.05)


def test_null_columns_cannot_explain_gross_errors_away(rng):
    X = rng.normal(size=(400, 30))
    y = X[:, :10].sum(axis=1) + 3 * rng.normal(size=400)
    X[:40, -5:], y[:40] = X[:40, -5:] + 10, y[:40] + 10 * y.std()
    assert riata.fit(X, y).outliers == list(range(40))


def test_another_selector_keeps_the_screening(rng):
    X = rng.normal(size=(100, 5))
    y = X[:, 0] + rng.normal(size=100) + 50 * (np.arange(100) < 5)
    fit = riata.fit(X, y, "default", selector="bic")
    assert fit.outliers == [0, 1, 2, 3, 4]
    assert np.allclose(fit.values, riata.fit(X[5:], y[5:], "lasso", selector="bic").values)


def test_weak_effects_in_many_rows_are_least_squares(rng):
    X = rng.normal(size=(5000, 20))
    y = 0.1 * X[:, :8].sum(axis=1) + rng.normal(size=5000)
    fit, A = riata.fit(X, y), np.column_stack([X[:, :8], np.ones(5000)])
    assert fit.selected == list(range(8))
    assert np.allclose(np.append(fit.values[:8], fit.intercept), np.linalg.lstsq(A, y)[0])


def test_heavy_tails_get_bisquare_slopes_only_if_they_do_not_depend_on_x(rng):
    X = rng.normal(size=(500, 5))
    even = riata.fit(X, X[:, 0] + rng.standard_t(3, 500))
    growing = riata.fit(X, np.exp(X[:, 0] / 2 + rng.normal(size=500) / 2))
    assert [f.estimate.problem.loss.name for f in (even, growing)] == ["bisquare", "squared"]


def test_the_held_out_score_is_what_new_rows_get(rng):
    X = rng.normal(size=(4400, 40))
    y = X[:, :3].sum(axis=1) + rng.normal(size=4400)
    fit = riata.fit(X[:400], y[:400])
    assert fit.held_out.model == pytest.approx(np.mean((y - fit.predict(X))[400:] ** 2), rel=0.2)
    assert fit.held_out.null == pytest.approx(y[:400].var(), rel=0.02)


@pytest.mark.parametrize("how", ["clean", "leverage"])
def test_two_classes_get_logistic_regression_with_a_weak_prior(rng, how):
    X = rng.normal(size=(600, 20))
    y = 1.0 * (rng.logistic(size=600) < X[:, :3].sum(axis=1) - 1)
    X, y, rows = spoil(X, y, how, rng)
    fit = riata.fit(X, y)
    assert (fit.family, fit.selected, fit.outliers) == ("binomial", [0, 1, 2], sorted(rows))
    X, y = np.delete(X[:, :3], rows, axis=0), np.delete(y, rows)
    expected = LogisticRegression(C=2.5**2, tol=1e-10).fit(X / X.std(axis=0), y).coef_[0]
    assert np.allclose(fit.values[:3] * X.std(axis=0), expected, atol=1e-5)


def test_a_rare_event_is_predicted_at_its_rate(rng):
    X = rng.normal(size=(3000, 10))
    y = rng.logistic(size=3000) < 2 * X[:, 0] - 5.5
    fit = riata.fit(X, y)
    assert (fit.selected, fit.outliers) == ([0], [])
    assert fit.predict(X).mean() == pytest.approx(y.mean())


def test_overdispersed_counts_select_no_noise_and_lose_their_gross_errors(rng):
    X, exposure = rng.normal(size=(600, 30)), rng.uniform(1, 4, 600)
    y = rng.poisson(exposure * np.exp(1 + X[:, 0] / 2 - X[:, 1] / 2) * rng.gamma(2, 0.5, 600))
    y[:6] = 9999
    fit = riata.fit(X, y, family="poisson", offset=np.log(exposure))
    assert (fit.selected, fit.outliers) == ([0, 1], list(range(6)))
    assert np.allclose(fit.values[:2], [0.5, -0.5], atol=0.1)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_clusters_keep_null_columns_out(rng, family):
    subject, false = np.arange(800) // 20, np.zeros(2)
    for _ in range(3):
        X = np.column_stack([rng.normal(size=800), rng.normal(size=(40, 12))[subject]])
        y = X[:, 0] + 1.5 * rng.normal(size=40)[subject] + rng.normal(size=800)
        y = y > 0 if family == "binomial" else y
        fits = riata.fit(X, y, clusters=subject), riata.fit(X, y)
        assert 0 in fits[0].selected
        false += [len(fit.selected) - 1 for fit in fits]
    assert false[0] <= 4
    assert false[1] >= 12


def test_the_evidence_is_a_ratio_of_normal_likelihoods(rng):
    X = rng.normal(size=(40, 60))
    y = 3 * X[:, 0] + X[:, 1:] @ rng.normal(size=59) / 3 + rng.normal(size=40) / 3
    data = riata.Data.of(X, y, intercept=False)
    problem = riata.Problem.of(data, riata.loss("squared"), riata.penalty("lasso"))
    Z = X / np.linalg.norm(X, axis=0)

    def deviance(ratio, size):
        V, A = np.eye(40) + ratio * 40 / 60 * Z @ Z.T, X[:, :size]
        r = y - A @ np.linalg.solve(A.T @ np.linalg.solve(V, A), A.T @ np.linalg.solve(V, y))
        law = stats.multivariate_normal(cov=V * (r @ np.linalg.solve(V, r)) / 40)
        return -2 * law.logpdf(r) + price_list(problem, size)[-1]

    sparse, dense = (min(deviance(h, k) for h in hs for k in (0, 1)) for hs in ([0], RATIOS))
    found = dense_evidence(problem, unpenalised(problem, np.array([0])), None)
    assert found == pytest.approx(sparse - dense, abs=1e-5)
    assert found > 0


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_sparse_columns_give_the_dense_result(rng, family):
    X = rng.poisson(0.2, size=(300, 40)) * 1.0
    y = 2 * X[:, 0] - 2 * X[:, 1] + rng.normal(size=300)
    y = y > 0 if family == "binomial" else y
    fits = riata.fit(X, y), riata.fit(sparse.csc_array(X), y)
    assert fits[0].selected == fits[1].selected == [0, 1]
    assert np.allclose(fits[0].values, fits[1].values)


def test_the_summary_warns_of_collinear_columns_and_of_a_useless_model(rng):
    a, b, c, noise = rng.normal(size=(4, 300))
    X = np.column_stack([a, a + b / 10, c])
    assert "mean little alone: 0, 1." in riata.fit(X, a - b + c + noise / 3).summary()
    assert "mean little" not in riata.fit(X, a + c + noise / 3).summary()
    assert "no better" not in riata.fit(X, a + c + noise / 3).summary()
    lasso = riata.selector("subset_or_lasso", model="lasso")
    assert "no better" in riata.fit(X, c / 12 + noise, "default", selector=lasso).summary()


def response(family, eta, rng):
    if family == "binomial":
        return rng.logistic(size=len(eta)) < 2 * eta - 1
    return rng.poisson(np.exp(eta / 2 + 1)) if family == "poisson" else rng.normal(eta)


@pytest.mark.parametrize("code", [9, 99])
@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_a_few_codes_in_an_indicator_do_not_move_its_slope(rng, family, code):
    X = np.column_stack([rng.random(300) < 0.3, rng.normal(size=(300, 6))])
    y = response(family, 1.5 * X[:, 0] + X[:, 1], rng)
    clean = riata.fit(X[3:], y[3:], family=family)
    X[:3, 0] = code
    assert np.allclose(riata.fit(X, y, family=family).values, clean.values, rtol=0.1, atol=0.1)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_a_wild_cell_whose_y_agrees_does_not_shrink_its_column(rng, family):
    X = rng.normal(size=(300, 6))
    y = response(family, X[:, 0] - X[:, 1], rng)
    clean = riata.fit(X, y, family=family)
    X[y.argmin(), 1] = 1e6
    assert np.allclose(riata.fit(X, y, family=family).values, clean.values, atol=0.05)


def test_a_column_that_separates_the_classes_is_named_alone(rng):
    X = rng.normal(size=(400, 8))
    fit = riata.fit(X, X[:, 0] > 0)
    assert fit.selected == [0]
    assert "separate the classes" in fit.summary()


def test_the_events_of_a_remote_subpopulation_stay(rng):
    X = rng.normal(size=(2000, 4))
    y = rng.logistic(size=2000) < -2 - X[:, 0] / 2 * (np.arange(2000) >= 300)
    X[:300, 0] += 30
    assert len(riata.fit(X, y).outliers) == 0
