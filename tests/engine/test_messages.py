"""What a fit says when it stalls, or when its result needs a word."""

import numpy as np
import pytest

import riata


@riata.loss_kernel
def undeclared_kink(y, eta):
    return abs(eta - y), 1.0 if eta > y else -1.0, 1.0


class NeverStationary(riata.Loss):
    """An odd number of scores of ±1 cannot sum to 0, on any machine."""

    name = "never_stationary"
    kernel = undeclared_kink


def test_a_stall_names_the_column_that_is_beyond_double_precision():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(9, 4)), rng.normal(size=9)
    X[0, 1], X[1, 2], X[2, 3] = 1e12, 1e13, 1e12
    given = {"penalty_factor": [1, 1, np.inf, 1], "standardize": "robust", "lambdas": [1e15]}
    with pytest.raises(riata.ConvergenceError, match=r"column 1, \de\+1\d times; column 3") as info:
        riata.path(X, y, loss=NeverStationary(), **given)
    assert "column 2" not in str(info.value)  # it is left out, so it is no cause


@pytest.fixture
def line():
    X = np.random.default_rng(0).normal(size=(60, 3))
    return X, 5 * X[:, 0] + np.sin(np.arange(60))


def test_an_adaptive_fit_says_when_its_pilot_is_empty(line):
    pilot = riata.method("lasso", selector=riata.selector("fixed", lambda_=100))
    empty = riata.fit(*line, "adaptive_lasso", weighting=riata.weighting("adaptive", pilot=pilot))
    assert not empty.selected
    assert "The pilot fit kept no" in empty.summary()
    assert "pilot" not in riata.fit(*line, "adaptive_lasso").summary()


def test_the_elastic_net_of_a_fit_is_the_path_at_its_reported_scale(line):
    fit = riata.fit(*line, "elastic_net")
    assert fit.tuning["y_scale"] == pytest.approx(line[1].std())
    assert "y_scale" in fit.summary()
    penalty = riata.penalty("elastic_net", y_scale=fit.tuning["y_scale"])
    path = riata.path(*line, penalty=penalty, lambdas=[fit.tuning["lambda"]])
    np.testing.assert_allclose(path.coef[:, 0], fit.coef, atol=1e-9)
