import cvxpy as cp
import numpy as np
import pytest

import riata
from riata.kit import check
from riata.study import Scenario, Study

rng = np.random.default_rng(0)
X = rng.normal(size=(30, 6))
SIGNAL = X[:, 0] - X[:, 1] + rng.normal(size=30)
LEVEL = 0.03


def least(objective):
    problem = cp.Problem(cp.Minimize(objective))
    return problem.solve(cp.SCS, eps_abs=1e-11, eps_rel=1e-11)


def assert_optimal(objective, *models):
    """riata's model, in (variable, value) pairs, is as good as the conic solver's."""
    best = least(objective)
    for variable, value in models:
        np.testing.assert_allclose(value, variable.value, rtol=0, atol=1e-7)
        variable.value = value
    assert objective.value == pytest.approx(best, abs=1e-9)


def solved(y, **parts):
    return riata.path(X, y, lambdas=[LEVEL], standardize=False, **parts)


@pytest.mark.parametrize("name", ["breslow", "softmax", "pairwise", "exclusive_lasso"])
def test_passes_the_checks(name):
    check(name)


def test_breslow():
    time, event, coef = np.ceil(3 * np.exp(-SIGNAL)), np.arange(30) % 4 > 0, cp.Variable(6)
    terms = [cp.log_sum_exp(X[time >= time[i]] @ coef) - X[i] @ coef for i in event.nonzero()[0]]
    path = solved(riata.survival(time, event), loss="breslow")
    assert_optimal(sum(terms) / 30 + LEVEL * cp.norm1(coef), (coef, path.coef_at(0)))


def test_softmax():
    classes, coef = np.digitize(SIGNAL, [-0.7, 0.7]), cp.Variable((6, 3))
    path = solved(classes, loss="softmax", intercept=False)
    loss = cp.sum(cp.log_sum_exp(X @ coef, axis=1)) - cp.vdot(np.eye(3)[classes], X @ coef)
    assert_optimal(loss / 30 + LEVEL * cp.sum(cp.abs(coef)), (coef, path.coef_at(0)))


def test_pairwise():
    cases, coef = SIGNAL > 0, cp.Variable(6)
    differences = (X[cases, None] - X[~cases]).reshape(-1, 6)
    loss = cp.sum(cp.logistic(-differences @ coef)) / 30**2
    assert_optimal(loss + LEVEL * cp.norm1(coef), (coef, solved(cases, loss="pairwise").coef_at(0)))


def test_exclusive_lasso():
    path = solved(SIGNAL, penalty="exclusive_lasso", column_groups=[0, 0, 0, 1, 1, 1])
    coef, intercept = cp.Variable(6), cp.Variable()
    cost = cp.square(cp.norm1(coef[:3])) + cp.square(cp.norm1(coef[3:]))
    objective = cp.sum_squares(SIGNAL - intercept - X @ coef) / 60 + LEVEL * cost / 2
    assert_optimal(objective, (coef, path.coef_at(0)), (intercept, path.intercept[0]))


@pytest.mark.parametrize(
    ("family", "part"),
    [
        ("cox", {"loss": "breslow"}),
        ("multinomial", {"loss": "softmax"}),
        ("binomial", {"loss": "pairwise"}),
        ("gaussian", {"penalty": "exclusive_lasso"}),
    ],
)
def test_runs_in_a_study(family, part, tmp_path):
    cells = [Scenario(n=80, p=8, family=family)]
    study = Study(cells=cells, methods={"mine": riata.method("lasso", **part)}, replicates=2)
    results = study.run(tmp_path / "study", jobs=1)
    assert results.failures().empty
    assert results.fits.query("method == 'mine'")["tpp"].min() > 0.5
