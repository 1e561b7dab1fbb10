"""riata.r takes rows as every other door does."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from parity.datasets import simulated
from riata import InputError, r

x, y = simulated(60, 4).values()
frame = pd.DataFrame(x, columns=list("abcd"))
masked = np.ma.masked_array(np.ones(60), np.arange(60) == 3)
backwards = pd.Series(y)[::-1]


@pytest.mark.parametrize("name", ["glmnet", "cv_glmnet", "hqreg", "cv_hqreg", "aenet", "asnet"])
def test_masked_and_reordered_rows_are_refused(name):
    with pytest.raises(InputError, match="row 3"):
        getattr(r, name)(x, masked * y)
    with pytest.raises(InputError, match="another order"):
        getattr(r, name)(frame, backwards)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": masked * (y > 1), "family": "binomial"}, "row 3"),
        ({"y": (backwards > 1).map({True: "a", False: "b"}), "family": "binomial"}, "order"),
        ({"y": pd.DataFrame({"f": 1, "s": backwards.abs()}), "family": "binomial"}, "order"),
        ({"y": np.ma.column_stack([masked, y > 1]), "family": "binomial"}, "row 3"),
        ({"y": np.column_stack([y, y]), "family": "binomial"}, "count is negative"),
        ({"y": y, "weights": masked}, "row 3"),
        ({"y": y, "offset": backwards}, "order"),
        ({"y": y, "penalty_factor": masked[:4]}, "missing"),
    ],
)
def test_no_argument_lets_them_in(arguments, message):
    with pytest.raises(InputError, match=message):
        r.glmnet(frame, **arguments)


def test_every_form_of_offset():
    plain = r.glmnet(x[:, :3], y, offset=x[:, 3], lambda_=0.1)
    named = r.glmnet(frame, y, offset="d", lambda_=0.1)
    assert_allclose(named.predict(frame), plain.predict(x[:, :3], newoffset=x[:, 3]))
    assert_allclose(named.predict(frame, newoffset=0), plain.predict(x[:, :3], newoffset=0))
    with pytest.raises(InputError, match="another order"):
        named.predict(frame, newoffset=backwards)
    with pytest.raises(InputError, match="row 3"):
        named.predict(frame, newoffset=masked)


def test_a_prediction_needs_only_the_columns_in_use():
    fit = r.glmnet(frame, y)
    used = frame.columns[fit.predict(s=1.0, type="nonzero")]
    assert 0 < len(used) < 4
    assert_allclose(fit.predict(frame[used], s=1.0), fit.predict(frame, s=1.0))


def test_counts_equal_repeated_rows():
    successes = np.round(np.clip(y + 3, 0, 8))
    counts = np.column_stack([8 - successes, successes])
    counts[0] = 0
    rows = {"x": np.vstack([x, x]), "y": np.repeat([0, 1], 60), "weights": counts.ravel("F")}
    expected = r.glmnet(**rows, family="binomial", lambda_=0.02).coef()
    assert_allclose(r.glmnet(x, counts, "binomial", lambda_=0.02).coef(), expected)


def test_a_lambda_beyond_the_path_is_not_silent(recwarn):
    lasso, ridge, huber = r.glmnet(x, y), r.glmnet(x, y, alpha=0), r.hqreg(x, y)
    assert not lasso.coef(s=1e9)[1:].any()
    assert_allclose(ridge.coef(s=1e-3, exact=True, x=x, y=y)[1], lasso.beta[0, -1], rtol=0.01)
    assert not recwarn
    for fit, s in ((ridge, 1e-3), (ridge, 1e9), (lasso, 0), (huber, 1e-6)):
        with pytest.warns(UserWarning, match="beyond the path"):
            assert_allclose(fit.coef(s), fit.coef()[:, 0 if s > 1 else -1])
