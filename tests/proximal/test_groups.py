"""What users see of groups, the tuning-free λ and the refusals."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import riata
from tests.proximal.test_oracles import GROUPS, sample


def table(reference):
    """A factor as itself or, given a reference level, as indicators of the others."""
    rng = np.random.default_rng(1)
    codes, x = rng.choice(4, 90, p=[0.1, 0.2, 0.3, 0.4]), rng.normal(size=(90, 2))
    frame = pd.DataFrame(x, columns=["x", "noise"]).assign(site=np.array(list("abcd"))[codes])
    if reference is not None:
        frame = pd.get_dummies(frame, dtype=float).drop(columns=f"site_{reference}")
    return frame, np.array([0, 2, -1, 0.5])[codes] + x[:, 0] + rng.normal(size=90)


@pytest.mark.parametrize(
    ("method", "loss"),
    [("group_lasso", "huber"), ("adaptive_group_lasso", "squared"), ("group_mcp", "squared")],
)
def test_a_factor_is_one_group_whatever_its_reference_level(method, loss):
    loss = riata.loss("huber", delta=1.0) if loss == "huber" else loss
    whole = riata.fit(*table(None), method, loss=loss)
    assert sum("site" in label for label in whole.selected) == 4
    for reference in "ac":
        X, y = table(reference)
        fit = riata.fit(X, y, method, loss=loss, column_groups=[0, 1, 2, 2, 2])
        np.testing.assert_allclose(fit.predict(X), whole.predict(table(None)[0]), atol=1e-7)


def test_a_group_may_be_recoded_by_any_linear_map():
    (X, y), recoded = sample(), sample()[0]
    recoded[:, GROUPS == 0] = X[:, GROUPS == 0] @ [[1, 2, 0], [0, 1e3, 1], [1, 0, 1]] + 5
    recoded, groups = np.column_stack([recoded, X[:, 0] - X[:, 2]]), np.append(GROUPS, 0)
    one = riata.path(X, y, penalty="group_lasso", column_groups=GROUPS)
    other = riata.path(
        scipy.sparse.csc_array(recoded), y, penalty="group_lasso", column_groups=groups
    )
    np.testing.assert_allclose(other.lambdas, one.lambdas, rtol=1e-8)
    np.testing.assert_allclose(other.linear_predictor(recoded), one.linear_predictor(X), atol=1e-6)


@pytest.mark.parametrize("penalty", ["group_lasso", riata.penalty("slope", weights=np.ones(8))])
def test_limit_cases_are_the_lasso_within_signs(penalty):
    ours, lasso = (riata.path(*sample(), penalty=each, lower=0) for each in (penalty, "lasso"))
    np.testing.assert_allclose(ours.coef, lasso.coef, atol=1e-8)


def test_the_tuning_free_lambda_is_a_quantile_of_the_null_gradient():
    X, y = sample(60, 8)
    rng, Z = np.random.default_rng(1), (X - X.mean(axis=0)) / X.std(axis=0)
    ranks = rng.permuted(np.tile(np.arange(1, 61), (20000, 1)), axis=1)
    norms = np.abs((2 * ranks - 61) @ Z).max(axis=1) * 2 / (60 * 59)
    selector = riata.selector("pivotal", draws=4000)
    fits = [riata.fit(X, each, "rank_lasso", selector=selector) for each in (y, 1e6 * y**3)]
    assert fits[0].tuning["lambda"] == pytest.approx(1.01 * np.quantile(norms, 0.9), rel=0.03)
    assert fits[1].tuning["lambda"] == pytest.approx(fits[0].tuning["lambda"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"penalty": "group_lasso", "upper": 1}, "penalty group_lasso .* bounds, as column 0"),
        ({"penalty": riata.penalty("slope", weights=[2, 1])}, "2 weights for 8"),
        ({"penalty": "berhu", "loss": "rank"}, "loss rank cannot be fitted with the penalty berhu"),
    ],
)
def test_what_cannot_be_solved_is_refused_by_name(options, message):
    with pytest.raises(riata.RiataError, match=message):
        riata.path(*sample(), column_groups=GROUPS, **options)


def test_the_rank_loss_fits_a_constant_under_uneven_weights():
    X, weights = sample()[0], np.linspace(0.01, 3, 21)
    path = riata.path(X, np.full(21, 2.5), loss="rank", lambdas=[0.1], sample_weight=weights)
    assert (path.sizes[0], path.intercept[0]) == (0, pytest.approx(2.5))
