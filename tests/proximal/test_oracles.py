"""The group penalties, SLOPE and the rank loss against a conic solver and their own conditions."""

import numpy as np
import pytest

import riata
from riata.kit.optimality import optimality
from tests.proximal import hostile

GROUPS = np.array([0, 1, 0, 2, 1, 0, 3, 3])
WEIGHTS = np.linspace(2, 0.5, 8)
PENALTIES = {
    "lasso": "lasso",
    "group_lasso": "group_lasso",
    "sparse_group_lasso": riata.penalty("sparse_group_lasso", alpha=0.3),
    "slope": riata.penalty("slope", weights=WEIGHTS),
}
LOSSES = {"huber": riata.loss("huber", delta=0.8), "quantile": riata.loss("quantile", tau=0.3)}


def sample(n=21, p=8):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    return X, X[:, 0] - X[:, 2] + X[:, 5] + rng.standard_t(3, n)


def mean_loss(cp, name, y, eta):
    r, n = y - eta, len(y)
    i, j = np.triu_indices(n, 1)
    return {
        "squared": cp.sum_squares(r) / (2 * n),
        "huber": cp.sum(cp.huber(r, 0.8)) / (2 * n),
        "quantile": cp.sum(cp.maximum(0.3 * r, -0.7 * r)) / n,
        "binomial": (cp.sum(cp.logistic(eta)) - y @ eta) / n,
        "rank": cp.norm1(r[i] - r[j]) / len(i),
    }[name]


def cost(cp, name, coef):
    groups = sum(np.sum(g == GROUPS) ** 0.5 * cp.norm2(coef[g == GROUPS]) for g in range(4))
    falls = -np.diff(WEIGHTS, append=0)
    return {
        "lasso": cp.norm1(coef),
        "group_lasso": groups,
        "sparse_group_lasso": 0.3 * cp.norm1(coef) + 0.7 * groups,
        "slope": sum(fall * cp.sum_largest(cp.abs(coef), k + 1) for k, fall in enumerate(falls)),
    }[name]


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("loss", ["squared", "huber", "quantile", "binomial", "rank"])
def test_objective_is_the_conic_solvers(loss, penalty):
    cp, (X, y) = pytest.importorskip("cvxpy"), sample()
    y = 1.0 * (y > 0) if loss == "binomial" else y
    parts = {"loss": LOSSES.get(loss, loss), "penalty": PENALTIES[penalty]}
    path = riata.path(X, y, lambdas=[0.1, 0.02], column_groups=GROUPS, standardize=False, **parts)
    coef, intercept, level = cp.Variable(8), cp.Variable(), cp.Parameter(nonneg=True)
    objective = mean_loss(cp, loss, y, intercept + X @ coef) + level * cost(cp, penalty, coef)
    problem = cp.Problem(cp.Minimize(objective))
    for k, level.value in enumerate(path.lambdas):
        best = problem.solve(cp.CLARABEL, tol_gap_abs=1e-11, tol_gap_rel=1e-11, tol_feas=1e-11)
        coef.value, intercept.value = path.coef_at(k), path.intercept[k]
        assert objective.value == pytest.approx(best, rel=1e-8)
    if loss == "rank":
        assert path.intercept[1] == pytest.approx(np.median(y - X @ path.coef_at(1)))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("loss", ["squared", "binomial", "quantile", "rank"])
def test_awkward_problems_meet_their_conditions(loss, seed):
    assert hostile.violation(loss, seed) <= 1e-8


@pytest.mark.parametrize("penalty", ["slope", "group_lasso"])
def test_a_path_to_saturation_meets_its_conditions(penalty):
    X, y = sample(40, 150)
    data = riata.Data.of(X + 3 * X[:, :1], y, groups=np.arange(150) // 3)
    (problem,) = riata.method("lasso", penalty=penalty).problems(data, riata.Context())
    assert optimality(problem, problem.path(problem.grid(12, 1e-4))).max() <= 1e-8


@pytest.mark.parametrize(("penalty", "gamma"), [("group_mcp", 3), ("group_scad", 3.7)])
def test_concave_penalties_threshold_an_orthogonal_design(penalty, gamma):
    X = np.linalg.qr(sample()[0])[0] * 21**0.5
    groups, lengths = np.arange(8) // 2, np.array([0.5, 1.5, 2.5, 5]) * 2**0.5
    z = lengths[groups] * np.tile([0.6, -0.8], 4)
    options = {"column_groups": groups, "intercept": False, "standardize": False}
    path = riata.path(X, X @ z, penalty=penalty, lambdas=[1.0], **options)
    firm = [0, 0.5 / (1 - 1 / gamma), 1.5 / (1 - 1 / gamma), 5]
    clipped = [0, 0.5, ((gamma - 1) * 2.5 - gamma) / (gamma - 2), 5]
    wanted = np.array(firm if penalty == "group_mcp" else clipped) * 2**0.5
    np.testing.assert_allclose(path.coef_at(0), z * (wanted / lengths)[groups], atol=1e-9)


@pytest.mark.parametrize("loss", ["squared", "quantile", "rank"])
@pytest.mark.parametrize("penalty", PENALTIES)
def test_the_grid_starts_where_the_first_column_enters(loss, penalty):
    X, y = sample()
    method = riata.method("lasso", loss=loss, penalty=PENALTIES[penalty])
    (problem,) = method.problems(riata.Data.of(X, y, groups=GROUPS), riata.Context())
    sizes = problem.path(problem.lambda_max() * np.array([1, 0.999])).sizes
    assert sizes[0] == 0 < sizes[1]
