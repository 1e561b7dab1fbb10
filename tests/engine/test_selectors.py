import numpy as np
import pytest

import riata


def curve(X, y, selector, **options):
    return riata.fit(X, y, selector=selector, **options).estimate.curve


@pytest.mark.parametrize("shape", [(60, 10), (40, 90)])
@pytest.mark.parametrize(
    ("criterion", "cost"), [("loss", lambda e: e**2 / 2), ("absolute", np.abs)]
)
def test_cross_validation_equals_fits_on_each_training_set(simulate, shape, criterion, cost):
    X, y = simulate(*shape)
    labels = np.array(list("abcde"))[np.arange(len(y)) % 5]
    selector = riata.selector("cv", folds=labels, criterion=criterion, rule="1se", count=20)
    found = curve(X, y, selector, standardize=False)
    means = []
    for label in "abcde":
        out = labels == label
        path = riata.path(X[~out], y[~out], lambdas=found.lambdas, standardize=False)
        means.append(cost(y[out] - path.linear_predictor(X[out])).mean(axis=1))
    score, error = np.mean(means, axis=0), np.std(means, axis=0, ddof=1) / np.sqrt(5)
    np.testing.assert_allclose(found.score, score, rtol=1e-8)
    np.testing.assert_allclose(found.error, error, rtol=1e-7)
    assert found.chosen == np.argmax(score <= score.min() + error[score.argmin()])


def test_groups_stay_together_and_repeats_differ(simulate):
    X, y = simulate(60, 5)
    groups = np.arange(60) // 4
    problem = riata.Problem.of(riata.Data.of(X, y), riata.loss("squared"), riata.penalty("lasso"))
    selector = riata.selector("cv", folds=5, groups=groups, repeats=2)
    first, second = selector.deal(problem, np.random.default_rng(0))
    for folds in first, second:
        assert sorted(folds.rows) == list(range(60))
        assert all(len(set(groups[rows])) * 4 == len(rows) for rows in folds.held_out)
    assert list(first.held_out[0]) != list(second.held_out[0])


@pytest.mark.parametrize("criterion", ["loss", "absolute", "tau", "trimmed"])
def test_one_wild_response_does_not_empty_a_robust_model(simulate, criterion):
    X, y = simulate(100, 10)
    y[3] = 1e6
    selector = riata.selector(
        "cv", criterion=criterion, rule="min" if criterion == "absolute" else "1se"
    )
    assert {1, 2, 3} <= set(riata.fit(X, y, "huber_lasso", selector=selector).selected)


def test_bic_is_the_scaled_residual_sum_plus_its_price(simulate):
    X, y = simulate(100, 8)
    estimate = riata.fit(X, y, selector="bic").estimate
    rss = ((y - estimate.path.linear_predictor(X)) ** 2).sum(axis=1)
    expected = rss / (rss[-1] / (100 - 9)) + np.log(100) * estimate.path.sizes
    np.testing.assert_allclose(estimate.curve.score, expected, rtol=1e-8)


@pytest.mark.parametrize("loss", ["squared", "huber", "quantile"])
@pytest.mark.parametrize(("selector", "most"), [("aic", 45), ("bic", 20), ("ebic", 10)])
def test_information_criteria_do_not_saturate_when_p_exceeds_n(simulate, loss, selector, most):
    for seed in range(3):
        fit = riata.fit(*simulate(100, 500, seed=seed), loss=loss, selector=selector)
        assert {2, 3} <= set(fit.selected)
        assert len(fit.selected) <= most


def test_a_fixed_lambda_is_that_point_of_the_path(simulate):
    X, y = simulate(50, 10)
    fit = riata.fit(X, y, selector=riata.selector("fixed", lambda_=0.2))
    np.testing.assert_allclose(fit.coef, riata.path(X, y, lambdas=[0.2]).coef[:, 0])


def test_adaptive_weights_are_powers_of_the_pilot(simulate):
    X, y = simulate(80, 6)
    factors = np.array([0, 1, 1, 1, 1, 3])
    sizes = np.abs(riata.fit(X, y, "ridge", penalty_factor=factors).coef.to_numpy() * X.std(axis=0))
    weighting = riata.weighting("adaptive", pilot="ridge", exponent=[0.5, 2])
    estimate = riata.fit(X, y, weighting=weighting, penalty_factor=factors).estimate
    expected = factors * (sizes[1:].max() / sizes) ** estimate.tuning["exponent"]
    np.testing.assert_allclose(estimate.problem.data.factors, expected)


def test_more_steps_only_remove_variables(simulate):
    X, y = simulate(100, 200)
    method = "multistep_adaptive_elastic_net"
    few, many = (
        set(riata.fit(X, y, method, selector=riata.selector("multistep", steps=steps)).selected)
        for steps in (1, 10)
    )
    assert {2, 3} <= many <= few <= set(riata.fit(X, y, "elastic_net").selected)


def test_a_response_that_is_constant_within_a_training_set(simulate):
    X, _ = simulate(30, 5)
    y = np.r_[5.0, np.zeros(29)]
    for method in "lasso", "huber_lasso", "lad_elastic_net":
        assert np.isfinite(riata.fit(X, y, method).estimate.curve.score).all()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"folds": 1}, "folds of the selector cv"),
        ({"folds": [1, 2]}, "folds has 2 labels, but X has 30 rows"),
        ({"groups": [1] * 30}, "two different labels"),
        ({"groups": [1, None, 2] * 10}, r"groups\[1\] is missing"),
        ({"rule": "max"}, "rule"),
        ({"fold": 5}, "Did you mean folds"),
    ],
)
def test_bad_parameters_are_named(simulate, parameters, message):
    with pytest.raises(riata.InputError, match=message):
        riata.fit(*simulate(30, 3), selector=riata.selector("cv", **parameters))


def default_and_full_search(X, y, name="lasso"):
    data, method = riata.Data.of(X, y), riata.method(name)
    found = method.estimate(data, riata.Context())
    everywhere = method.replace(selector=riata.selector("cv", lambdas=found.problem.grid()))
    return found, everywhere.estimate(data, riata.Context())


@pytest.mark.parametrize("name", ["lasso", "huber_lasso"])
@pytest.mark.parametrize("signals", [3, 50])
def test_leaving_out_the_overfitted_end_does_not_change_the_choice(signals, name):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 300))
    y = X[:, :signals].sum(axis=1) + rng.normal(size=200)
    found, full = default_and_full_search(X, y, name)
    np.testing.assert_array_equal(found.coef, full.coef)
    np.testing.assert_allclose(found.curve.score, full.curve.score[: len(found.curve.score)])
    assert signals > 3 or len(found.curve.score) < 100


@pytest.mark.parametrize("name", ["lasso", "huber_lasso", "lad_lasso", "elastic_net"])
@pytest.mark.parametrize(("n", "p", "gap"), [(100, 60, 0.1), (200, 120, 0.03), (200, 200, 0.3)])
def test_a_signal_that_enters_after_the_noise_is_still_found(name, n, p, gap):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p))
    hidden = X[:, 1:6:2].sum(axis=1)
    X[:, 1:6:2] = X[:, 0:6:2] + gap * X[:, 1:6:2]  # only differences of columns predict
    found, full = default_and_full_search(X, 4 * hidden + rng.normal(size=n), name)
    np.testing.assert_array_equal(found.coef, full.coef)
    assert found.coef[:6].all()


def test_ties_in_a_designed_experiment_are_not_held_out_together():
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X = np.hstack([np.eye(4)[rng.choice(4, 150, p=[0.6, 0.3, 0.08, 0.02])] for _ in range(2)])
        mean = X[:, [0, 1, 4]] @ [2, 1.5, -1.6]
        y = np.round(mean - mean.mean() + 0.7 * rng.standard_t(4, 150))
        assert riata.fit(X, y, "lad_lasso").selected


def test_stability_selection_makes_room_for_every_clear_signal():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 12))
    y = X[:, :6] @ [8, 6, 4, 3, 2, 1] + rng.normal(size=200)
    assert riata.fit(X, y, "stability_lasso").selected == list(range(6))


@pytest.mark.parametrize("selector", ["cv", "bic", "stability"])
def test_columns_that_only_name_the_cluster_are_not_selected(selector):
    found = {True: 0, False: 0}
    for seed in range(4):
        rng = np.random.default_rng(seed)
        clusters = np.arange(400) // 20
        X = np.column_stack([rng.normal(size=400), rng.normal(size=(20, 15))[clusters]])
        y = 3 * X[:, 0] + 2 * rng.normal(size=20)[clusters] + 0.5 * rng.normal(size=400)
        for told in found:
            data = riata.Data.of(X, y, clusters=clusters if told else None)
            coef = riata.Method(selector=selector).estimate(data, riata.Context()).coef
            found[told] += np.count_nonzero(coef[1:])
            assert coef[0]
    assert found[True] <= found[False] / 3
