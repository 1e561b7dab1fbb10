"""Designs on which normal dummies are not like the null columns, and sets of correlated columns."""

from functools import partial
from itertools import combinations
from math import comb

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from scipy.special import expit

import riata
from parity.benchmarks import fdr_designs as designs
from parity.benchmarks.fdr import fitted, measure
from riata_plugins.protection import whitening
from riata_plugins.protection.columns import Columns, Rows, unit_response
from riata_plugins.trex import posterior
from riata_plugins.trex.permuted import PermutedDummies
from riata_plugins.trex.segments import Knot, Segment


@pytest.mark.parametrize(
    ("design", "unprotected"),
    [
        (designs.rare, {"dummies": "normal"}),
        (partial(designs.rare, response="count"), {"dummies": "normal"}),
        (designs.repeated, {"protection": "none"}),
        (partial(designs.repeated, declared=True, shuffled=True), {"protection": "none"}),
    ],
    ids=["rare classes", "rare counts", "repeated", "clusters"],
)
def test_noise_is_rarely_selected(design, unprotected):
    protected = measure("trex", design, range(10))[1]
    assert not protected.refused
    assert protected.fdr <= 0.2

    def plain(X, y, seed, clusters=None):
        return fitted("trex", X, y, seed, **unprotected)

    assert protected.fdr < measure(plain, design, range(10))[1].fdr


def test_rare_cases_are_no_outliers_and_rare_signals_are_found():
    X, y, actives, _ = designs.rare(0, "count", signals=5, n=600)
    fit = riata.fit(sparse.csc_array(X), y, "trex")
    assert set(actives) <= set(fit.selected)
    assert not len(fit.outliers)


def test_a_subpopulation_and_a_skewed_tail_stay():
    X, y, actives, _ = designs.subpopulation(0)
    fit = riata.fit(X, y, "trex")
    assert set(fit.selected) == set(actives)
    assert len(fit.outliers) <= 4


def test_near_copies_of_rows_are_refused_without_their_clusters():
    rng, subject = np.random.default_rng(0), np.arange(300) // 10
    values = rng.standard_normal((30, 301))[subject] + 0.01 * rng.standard_normal((300, 301))
    with pytest.raises(riata.InputError, match="clusters="):
        riata.fit(values[:, 1:], values[:, 0], "trex")
    assert not riata.fit(values[:, 1:], values[:, 0], "trex", clusters=subject).selected


@pytest.mark.parametrize("method", ["trex", "knockoff"])
def test_a_y_that_is_constant_within_clusters_is_fitted_to_their_means(method):
    rng, subject = np.random.default_rng(0), np.arange(450) % 150
    X = rng.standard_normal((450, 40))
    means = X.reshape(3, 150, 40).mean(0)
    y = means[:, :12].sum(1) + 0.5 * rng.standard_normal(150)
    y[7] += 100
    fit = riata.fit(X, y[subject], method, clusters=subject)
    np.testing.assert_allclose(fit.coef, riata.fit(means, y, method).coef)
    assert set(fit.selected) >= set(range(12))
    assert list(fit.outliers) == [7, 157, 307]


def test_whitening_undoes_a_random_intercept():
    clusters = np.array([0, 2, 0, 1, 2, 2])
    root = whitening.of_clusters(clusters).whitening(1.5)(np.eye(6))
    covariance = np.eye(6) + 1.5 * (clusters == clusters[:, None])
    np.testing.assert_allclose(root @ covariance @ root, np.eye(6), atol=1e-12)


def test_permuted_dummies_are_the_permuted_columns():
    rng = np.random.default_rng(0)
    X, rows = rng.exponential(size=(30, 8)), Rows.weighted(rng.uniform(1, 2, 30))
    columns, y = Columns(X, rows), unit_response(rows, rng.standard_normal(30))
    orders = np.array([rng.permutation(30) for _ in range(3)])
    copies = rows.centre(np.vstack([columns.take(slice(None))[:, o.argsort()] for o in orders]))
    copies /= np.linalg.norm(copies, axis=1, keepdims=True)
    knot = PermutedDummies(columns, orders).join(Segment.first("omp", y), Knot())
    assert knot.level == pytest.approx(np.abs(copies @ y).max())
    np.testing.assert_allclose(knot.column, copies[np.abs(copies @ y).argmax()])


@pytest.mark.parametrize("method", ["trex", "knockoff"])
def test_a_binary_response_gets_logistic_coefficients(method):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1000, 30))
    y = 1.0 * (rng.random(1000) < expit(0.6 * X[:, :12].sum(1) - 1))
    fit = riata.fit(X, y, method)
    assert set(fit.selected) >= set(range(12))
    residuals = y - expit(fit.intercept + X @ np.asarray(fit.coef))
    np.testing.assert_allclose([residuals.sum(), *residuals @ X[:, fit.selected]], 0, atol=1e-6)


def test_a_stated_family_is_kept():
    X = np.random.default_rng(0).standard_normal((400, 20))
    y = 3 + 2.0 * (X[:, :3].sum(1) + X[::-1, 5] > 3)
    classes, numbers = riata.fit(X, y, "trex"), riata.fit(X, y, "trex", family="gaussian")
    assert (classes.family, numbers.family) == ("binomial", "gaussian")
    assert numbers.predict(X).mean() == pytest.approx(y.mean())
    assert not len(numbers.outliers)


def test_separated_classes_get_finite_coefficients():
    X = np.random.default_rng(0).standard_normal((200, 20))
    fit = riata.fit(X, X[:, :3].sum(1) > 0, "trex")
    assert {0, 1, 2} <= set(fit.selected)
    assert np.abs(fit.coef).max() < 100
    assert any("Firth" in note for note in fit.estimate.notes)


def test_the_sampler_has_the_posterior_that_enumeration_gives(monkeypatch):
    monkeypatch.setattr(posterior, "SWEEPS", 4000)
    rng, (n, p, g) = np.random.default_rng(0), (40, 4, 20.0)
    X = rng.standard_normal((n, p)) + 2 * rng.standard_normal((n, 1))
    gram = np.corrcoef(np.column_stack([X, 0.4 * X[:, 0] + rng.standard_normal(n)]).T)
    chances = np.zeros(p + 1)
    for terms in (list(each) for k in range(p + 1) for each in combinations(range(p), k)):
        rss = 1 - gram[-1, terms] @ np.linalg.solve(gram[np.ix_(terms, terms)], gram[-1, terms])
        k = len(terms)
        chances[[*terms, p]] += rss ** (-(n - 1) / 2) * (1 + g) ** (-k / 2) / comb(p, k)
    draws = posterior.sample_models(gram, np.array([0]), n - 1, p, g, rng)
    sampled = [(draws == j).any(1).mean() for j in range(p)]
    np.testing.assert_allclose(sampled, chances[:p] / chances[p], atol=0.02)


def test_sets_find_the_signals_that_single_columns_cannot():
    singles, sets = measure("trex", designs.CORRELATED["AR(1) 0.9"], range(8))
    assert sets.holds
    assert sets.tpr > 0.45 > 2 * singles.tpr
    assert sets.size < 4


def test_the_summary_and_the_plot_show_the_sets():
    X, y, *_ = designs.CORRELATED["AR(1) 0.9"](0)
    fit = riata.fit(X, y, "trex")
    larger = [each for each in fit.signals if len(each) > 1]
    assert fit.selected == [each[0] for each in fit.signals if len(each) == 1]
    assert str(fit.summary()).count("At least one of these matters") == len(larger) > 0
    lines = fit.estimate.details.plot(Figure().subplots()).lines[2:]
    assert [list(line.get_xdata()) for line in lines] == larger


@pytest.mark.parametrize(("signals", "snr", "says"), [(40, 5, True), (10, 2, False), (0, 1, False)])
def test_many_signals_point_to_knockoffs(signals, snr, says):
    X, y, *_ = designs.simulated(0, signals=signals, snr=snr)
    assert ("'knockoff'" in " ".join(riata.fit(X, y, "trex").estimate.notes)) == says
