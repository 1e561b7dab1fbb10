"""Paths against their optimality conditions, and against general-purpose solvers."""

import tracemalloc

import cvxpy as cp
import numpy as np
import pytest
import scipy.sparse
from scipy.optimize import linprog
from scipy.special import entr, expit

import riata
from riata.kit.optimality import optimality
from riata.model.solving import algorithms, workspace
from tests.engine import hostile

SHAPES = [(80, 12), (40, 150)]
DESIGNS = [(0.0, False), (0.95, False), (0.5, True)]
LOSSES = [
    riata.loss("squared"),
    riata.loss("huber", delta=1.0),
    riata.loss("quantile", tau=0.3),
    riata.loss("smoothed_quantile", delta=0.01),
    riata.loss("binomial"),
    riata.loss("poisson"),
]
PENALTIES = [
    riata.penalty("lasso"),
    riata.penalty("elastic_net"),
    riata.penalty("elastic_net", alpha=0.02),
    riata.penalty("ridge"),
    riata.penalty("mcp"),
    riata.penalty("scad", alpha=0.8),
]


def response(loss, y):
    if loss.residual:
        return y
    return (y > 0).astype(float) if loss.name == "binomial" else np.round(np.abs(y))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("penalty", PENALTIES, ids=repr)
@pytest.mark.parametrize("loss", LOSSES, ids=repr)
def test_every_pairing_meets_its_conditions(simulate, loss, penalty, shape):
    for rho, discrete in DESIGNS:
        X, y = simulate(*shape, rho, discrete)
        problem = riata.Problem.of(riata.Data.of(X, response(loss, y)), loss, penalty)
        path = problem.path(problem.grid(8, 0.02))
        assert optimality(problem, path).max() < 1e-8
        assert path.sizes[0] == 0 or penalty.name == "ridge"
        assert path.sizes[-1] > 0


@pytest.mark.parametrize("loss", LOSSES, ids=repr)
def test_the_checker_notices_a_slightly_wrong_path(simulate, loss):
    X, y = simulate(80, 12)
    problem = riata.Problem.of(riata.Data.of(X, response(loss, y)), loss, riata.penalty("lasso"))
    path = problem.path(problem.grid(3, 0.01)[1:])
    path.values[:] *= 1 + 1e-4
    assert optimality(problem, path).min() > 1e-7


@pytest.mark.parametrize("loss", hostile.LOSSES)
def test_hostile_problems(loss):
    assert max(hostile.violation(loss, seed) for seed in range(150)) <= 1e-8


@pytest.mark.parametrize(
    ("loss", "seed"),
    [
        *[("huber", seed) for seed in (16, 133, 336)],  # rounding in a wild column
        *[("quantile", seed) for seed in (409, 700, 784)],  # overshoot along a null space
        *[("quantile", seed) for seed in (51, 358, 1989)],  # slow multipliers
        *[("smoothed_quantile", seed) for seed in (174, 336)],  # Woodbury's floor
        *[("poisson", seed) for seed in (355, 458, 722)],  # no maximum-likelihood estimate
        ("binomial", 983),
        *[("squared", seed) for seed in (4789, 5467)],  # the ridge formula under unequal factors
        *[("huber", seed) for seed in (7298, 7566)],  # η drifts over many steps
        *[("quantile", seed) for seed in (3261, 4695)],  # multipliers that crawl
        ("poisson", 4179),  # columns far off centre, and no intercept
        *[("quantile", seed) for seed in (-50, -56)],  # an edge that no row in the window ends
    ],
)
def test_hardest_known_problems(loss, seed):
    assert hostile.violation(loss, seed) <= 1e-8


@pytest.mark.parametrize(("loss", "seed"), [("binomial", -250), ("poisson", -233)])
def test_rounding_between_equal_columns_does_not_hold_newton_up(loss, seed):
    problem = hostile.problem(loss, seed)
    walker = problem.solver()
    for level in problem.grid(12, 1e-2):
        walker.solve([level])
        assert walker._space.point.tally["tolerance"] < 1e-10  # so it took no last resort


@pytest.mark.parametrize("seed", [981, 3174, 6625, 7484, 8172])
def test_the_hessian_follows_rows_whose_curvature_is_tiny(seed):
    assert hostile.violation("binomial", seed) <= 1e-8


@pytest.mark.parametrize("seed", [6154, 8797])
def test_a_likelihood_with_no_maximum_says_so(seed):
    with pytest.raises(riata.ConvergenceError, match="grow without limit"):
        hostile.violation("poisson", seed)


def test_drifting_multipliers_stop_at_their_bound():
    rng = np.random.default_rng(44)
    X = rng.normal(size=(1000, 5))
    data = riata.Data.of(X, X[:, 0] + rng.standard_t(3, 1000))
    penalty = riata.penalty("elastic_net").textbook()
    problem = riata.Problem.of(data, riata.loss("quantile"), penalty)
    assert optimality(problem, problem.path()).max() < 1e-8


@pytest.mark.parametrize("name", ["sparse_lts", "default"])
def test_a_refit_without_a_wild_response_keeps_its_precision(name):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 5))
    y = X[:, 0] + rng.normal(size=80)
    mild, wild = (riata.fit(X, np.append(first, y[1:]), name).coef for first in (1e3, 1e15))
    np.testing.assert_allclose(wild, mild, atol=1e-7)


@pytest.mark.parametrize("tau", [0.5, 0.9])
@pytest.mark.parametrize(("rho", "discrete"), DESIGNS)
@pytest.mark.parametrize("shape", SHAPES)
def test_quantile_objective_is_the_linear_programmes(simulate, shape, rho, discrete, tau):
    X, y = simulate(*shape, rho, discrete)
    n, p = shape
    path = riata.path(X, y, loss=riata.loss("quantile", tau=tau), standardize=False)
    constraints = np.column_stack([X, -X, np.ones(n), -np.ones(n), np.eye(n), -np.eye(n)])
    for k in (0, 10, 40, 99):
        level, r = path.lambdas[k], y - path.intercept[k] - X @ path.coef[:, k]
        costs = np.r_[np.full(2 * p, level), 0, 0, np.full(n, tau / n), np.full(n, (1 - tau) / n)]
        ours = np.mean(r * (tau - (r < 0))) + level * np.abs(path.coef[:, k]).sum()
        assert ours == pytest.approx(linprog(costs, A_eq=constraints, b_eq=y).fun, rel=1e-8)


@pytest.mark.parametrize("name", ["squared", "huber", "quantile"])
def test_the_documented_objective_is_what_a_conic_solver_minimises(simulate, name):
    X, y = simulate(50, 8, 0.5)
    rng = np.random.default_rng(1)
    v, w = rng.uniform(0, 2, 50), np.r_[0, rng.uniform(0.5, 2, 7)]
    parameters = {"huber": {"delta": 0.7}, "quantile": {"tau": 0.3}}.get(name, {})
    path = riata.path(
        X, y, loss=riata.loss(name, **parameters), penalty=riata.penalty("elastic_net", alpha=0.4),
        lambdas=[0.05], sample_weight=v, penalty_factor=w, lower=-0.05, upper=1.2,
        standardize=False,
    )  # fmt: skip
    b0, b = cp.Variable(), cp.Variable(8)
    r = y - b0 - X @ b
    rows = {"squared": r**2 / 2, "huber": cp.huber(r, 0.7) / 2, "quantile": cp.abs(r) / 2 - 0.2 * r}
    objective = v @ rows[name] / v.sum() + 0.05 * w @ (0.4 * cp.abs(b) + 0.3 * b**2)
    tight = dict.fromkeys(["tol_gap_abs", "tol_gap_rel", "tol_feas"], 1e-12)
    cp.Problem(cp.Minimize(objective), [b >= -0.05, b <= 1.2]).solve(cp.CLARABEL, **tight)
    np.testing.assert_allclose(path.coef[:, 0], b.value, atol=1e-6)
    assert path.intercept[0] == pytest.approx(b0.value, abs=1e-6)


@pytest.mark.parametrize("loss", LOSSES[:3], ids=repr)
@pytest.mark.parametrize("shape", [(100, 6000), (6000, 100)])
def test_large_inputs_in_any_storage_give_one_path(simulate, tmp_path, loss, shape):
    X, y = simulate(*shape)
    X = np.where(np.abs(X) > 1, X, 0).astype(np.float32).astype(float)
    problem = riata.Problem.of(riata.Data.of(X, y), loss, riata.penalty("lasso"))
    expected = problem.path(problem.grid(10, 0.1))
    assert optimality(problem, expected).max() < 1e-8
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    for stored in np.asfortranarray(X), X.astype(np.float32), mapped, scipy.sparse.csr_array(X):
        path = riata.path(stored, y, loss=loss, lambdas=expected.lambdas)
        np.testing.assert_allclose(path.coef, expected.coef, atol=1e-8)


@pytest.mark.parametrize("loss", LOSSES[:3], ids=repr)
def test_lambdas_may_come_in_any_order(simulate, loss):
    X, y = simulate(41, 150)
    down = riata.path(X, y, loss=loss)
    order = np.random.default_rng(0).permutation(100)[:20]
    shuffled = riata.path(X, y, loss=loss, lambdas=down.lambdas[order])
    np.testing.assert_allclose(shuffled.coef, down.coef[:, order], atol=1e-7)


def test_a_tall_quantile_fit_builds_nothing_square(simulate):
    X, y = simulate(100_000, 10)
    riata.path(X[:100], y[:100], loss="quantile")
    tracemalloc.start()
    path = riata.path(X, y, loss="quantile", lambdas=[0.01, 0.0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * X.nbytes
    np.testing.assert_allclose(path.coef[:4, -1], [0.5, 1, 1.5, 2], atol=0.02)


@pytest.mark.parametrize("loss", LOSSES[:2], ids=repr)
def test_a_large_sparse_model_needs_no_dense_factor(loss, monkeypatch):
    rng = np.random.default_rng(0)
    X = scipy.sparse.random_array((1500, 3000), density=0.005, format="csc", rng=rng)
    problem = riata.Problem.of(
        riata.Data.of(X, rng.normal(size=1500)), loss, riata.penalty("lasso")
    )
    lambdas = problem.grid(10, 0.1)
    expected = problem.path(lambdas)
    monkeypatch.setattr(algorithms, "sparse_limit", lambda nonzeros: 50)
    problem.path(lambdas[:5])  # compiles
    tracemalloc.start()
    path = problem.path(lambdas)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * path.sizes[-1] ** 2 / 2
    np.testing.assert_allclose(path.coef, expected.coef, atol=1e-7)


def test_a_fit_that_runs_out_of_steps_is_an_error(simulate, monkeypatch):
    monkeypatch.setattr(workspace, "step_limit", lambda size: 1)
    for loss in LOSSES[1:3]:
        with pytest.raises(riata.ConvergenceError, match="did not converge at lambda"):
            riata.path(*simulate(40, 150), loss=loss, lambdas=[0.001])


def test_the_likelihoods_match_their_formulas_to_rounding():
    eta = np.linspace(-300, 300, 6001)[:, None] * np.array([1, 1e-2, 1e-9])
    for name, y, value, mean in [
        ("binomial", 0.0, np.logaddexp(0, eta), expit(eta)),
        ("binomial", 0.3, np.logaddexp(0, eta) - 0.3 * eta - entr(0.3) - entr(0.7), expit(eta)),
        ("poisson", 0.0, np.exp(eta), np.exp(eta)),
        ("poisson", 7.0, np.exp(eta) - 7 + 7 * (np.log(7) - eta), np.exp(eta)),
    ]:
        loss = riata.loss(name)
        found, score, _ = loss.kernel.evaluate(loss, np.full(3, y), eta, np.ones(3))
        np.testing.assert_allclose(found, value.sum(axis=1), rtol=1e-14)
        np.testing.assert_allclose(score, mean - y, rtol=1e-15, atol=1e-15 * y)


@pytest.mark.parametrize("seed", range(6))
def test_tall_quantile_paths_with_ties_weights_and_bounds(simulate, seed):
    X, y = simulate(2000, [5, 80][seed % 2], 0.9 * (seed > 3), discrete=seed % 3 > 0, seed=seed)
    weights = np.random.default_rng(seed).integers(0, 3, 2000).astype(float)
    data = riata.Data.of(X, y, weights=weights, upper=np.full(X.shape[1], [1.2, np.inf][seed < 3]))
    loss = riata.loss("quantile", tau=[0.5, 0.05][seed == 4])
    problem = riata.Problem.of(data, loss, riata.penalty("lasso"))
    assert (
        optimality(problem, problem.path(problem.grid(40, 0.01)).take(slice(3, None, 18))).max()
        < 1e-8
    )


@pytest.mark.parametrize("shape", [(300, 80), (120, 400)])
@pytest.mark.parametrize("intercept", [True, False])
def test_a_sparse_ridge_path_takes_no_step_and_equals_the_dense_one(shape, intercept, monkeypatch):
    rng = np.random.default_rng(0)
    X = scipy.sparse.random_array(shape, density=0.1, format="csc", rng=rng)
    y, lambdas = X[:, :5].sum(axis=1) + rng.normal(size=shape[0]), np.geomspace(100, 0.1, 20)
    given = {
        "sample_weight": rng.integers(0, 3, shape[0]),
        "penalty_factor": rng.uniform(0.5, 2, shape[1]),
        "intercept": intercept,
    }
    monkeypatch.delattr(workspace, "walk")
    found, expected = (
        riata.path(each, y, penalty="ridge", lambdas=lambdas, **given) for each in (X, X.toarray())
    )
    for field in "coef", "intercept", "loss":
        np.testing.assert_allclose(getattr(found, field), getattr(expected, field), atol=1e-10)


@pytest.mark.parametrize("penalty", ["ridge", "lasso"])
@pytest.mark.parametrize("loss", ["squared", "huber", "quantile"])
def test_a_column_far_from_zero_keeps_its_digits_in_a_sparse_x(loss, penalty):
    rng = np.random.default_rng(0)
    X = np.column_stack([1e9 + rng.normal(size=60), rng.random((60, 20)) < 0.1])
    y = X[:, 0] - 1e9 + X[:, 1] + rng.normal(size=60)
    found, expected = (
        riata.path(each, y, loss=loss, penalty=penalty, lambdas=np.geomspace(0.3, 0.03, 6)).coef
        for each in (scipy.sparse.csc_array(X), X)
    )
    np.testing.assert_allclose(found, expected, atol=1e-6)
