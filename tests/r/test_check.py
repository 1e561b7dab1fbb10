"""riata.r.check: the script that it writes and, where there is R, its verdicts."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from parity import rsession
from parity.datasets import simulated, survival_times
from riata import InputError, RiataError, r
from riata.r.check.script import quoted
from riata.support import r_session

x, y = simulated(60, 6, correlation=0.8).values()
CODE = '"); stop("ran"); ("\n\\ é`'
live = pytest.mark.skipif(not rsession.version("glmnet"), reason="needs rpy2 and R with glmnet")


def test_the_folder_gets_the_data_and_none_of_the_users_text(tmp_path):
    frame = pd.DataFrame(x, columns=[CODE, *"bcdef"])
    labels, folds = np.where(y > 1, CODE, "no"), [CODE, "b", "c"] * 20
    report = r.check(r.cv_glmnet, frame, labels, family="binomial", foldid=folds, folder=tmp_path)
    assert "stop(" not in report.script.read_text("ascii")
    assert_array_equal(np.fromfile(tmp_path / "x.f64", "<f8").reshape(60, 6, order="F"), x)
    assert str(report.script) in str(report)


def test_a_folder_in_use_is_left_alone(tmp_path):
    (tmp_path / "check.R").write_text("mine")
    for folder in tmp_path, tmp_path / "check.R":
        with pytest.raises(InputError, match="not an empty folder"):
            r.check("glmnet", x, y, folder=folder)
    assert (tmp_path / "check.R").read_text() == "mine"


def test_a_call_that_cannot_be_checked_leaves_nothing(tmp_path):
    with pytest.raises(InputError, match="Python function"):
        r.check(r.glmnet, x, y, exclude=lambda **_: [0], folder=tmp_path / "new")
    with pytest.raises(InputError, match="function='rnorm'"):
        r.check(r.rnorm, x, y, folder=tmp_path / "new")
    assert not list(tmp_path.iterdir())


def test_without_r_it_offers_the_script(monkeypatch):
    monkeypatch.setattr(r_session, "has_r", lambda: False)
    with pytest.raises(RiataError, match="folder="):
        r.check(r.glmnet, x, y)


@live
def test_text_reaches_r_as_text():
    found = r_session.evaluate(f"list(codes = utf8ToInt({quoted(CODE)}))", {})
    assert "".join(map(chr, found["codes"].astype(int))) == CODE


@live
@pytest.mark.parametrize(
    ("function", "response", "arguments"),
    [
        ("glmnet", y, {"alpha": 0, "exclude": [1], "weights": np.arange(60) % 3 + 1}),
        ("cv_glmnet", np.where(y > 1, CODE, "no"), {"family": "binomial", "nfolds": 4}),
        ("glmnet", survival_times(60, 6)["y"], {"family": "cox"}),
        ("glmnet", np.column_stack([y, y**2]), {"family": "mgaussian"}),
    ],
)
def test_default_r_stops_short_and_converged_r_agrees(function, response, arguments):
    r.set_seed(1)
    verdicts = set(r.check(function, x, response, **arguments).table["verdict"])
    assert verdicts == {"same", "R stops short"}
    left = r_session.evaluate("list(thresh = glmnet::glmnet.control()$thresh)", {})
    assert left["thresh"] == 1e-7


@live
def test_a_real_difference_is_reported():
    report = r.check(r.glmnet, x, y, lambda_=0.5 ** np.arange(10), dfmax=2)  # R ignores this dfmax
    assert report.table["verdict"]["points"] == "differs"
