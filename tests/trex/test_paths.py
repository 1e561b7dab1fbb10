"""The paths and the virtual dummies, against their definitions."""

import numpy as np
import pytest
from scipy import sparse, stats

from riata_plugins.protection import columns as columns_module
from riata_plugins.protection.columns import Columns, Rows, unit_response
from riata_plugins.trex import experiments, virtual
from riata_plugins.trex.dummies import stored
from riata_plugins.trex.experiments import Experiment, Experiments
from riata_plugins.trex.laws import LAWS, law
from riata_plugins.trex.rotation import Space
from riata_plugins.trex.segments import Knot, Segment, find_ends
from riata_plugins.trex.virtual import VirtualDummies


def problem(n, p, seed=0, shared=0.0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p)) + shared * rng.standard_normal((n, 1))
    rows = Rows.weighted(np.ones(n))
    return Columns(X, rows), unit_response(rows, X[:, :3].sum(1) + rng.standard_normal(n))


def whole_path(solver, columns, y):
    segment = Segment.first(solver, y)
    for _ in range(500):
        find_ends([segment], columns)
        yield segment
        if segment.end.level == 0:
            return
        segment = segment.after(segment.end)
    pytest.fail("The path does not end.")


@pytest.mark.parametrize("solver", ["lar", "lasso"])
@pytest.mark.parametrize("shape", [(30, 60), (40, 25)])
def test_knots_meet_the_optimality_conditions(solver, shape):
    columns, y = problem(*shape, shared=2.0)
    Z, exits = columns.take(slice(None)), 0
    for segment in whole_path(solver, columns, y):
        level, active = segment.end.level, segment.variables()
        coef = segment.coefficients(level)
        correlations = Z @ (y - coef @ Z[active])
        signs = np.array([knot.sign for knot in segment.active])
        assert np.abs(correlations).max() <= level + 1e-9
        np.testing.assert_allclose(correlations[active], level * signs, atol=1e-9)
        assert solver == "lar" or (coef * signs >= -1e-9).all()
        exits += segment.end.leaving is not None
    assert len(active) == min(shape[0] - 1, shape[1])
    assert (exits > 0) == (solver == "lasso")


def test_matching_pursuit_takes_the_column_nearest_the_residual():
    columns, y = problem(30, 50, shared=1.0)
    Z = columns.take(slice(None))
    for segment in list(whole_path("omp", columns, y))[:15]:
        active = Z[segment.variables()].T
        residual = y - active @ np.linalg.lstsq(active, y)[0]
        assert segment.end.variable == np.abs(Z @ residual).argmax()


@pytest.mark.parametrize("solver", ["lar", "lasso", "omp"])
def test_duplicate_and_tied_columns_end_in_least_squares(solver):
    ties = np.vstack([np.eye(6), -np.eye(6)])
    X = np.hstack([ties, ties, -ties, ties[:, :1] + ties[:, 1:2]])
    rows = Rows.weighted(np.ones(12))
    last = list(whole_path(solver, Columns(X, rows), unit_response(rows, ties.sum(1))))[-1]
    assert np.abs(last.line[0]).max() < 1e-12
    assert not set(last.variables()) & set(range(6, 18))


@pytest.mark.parametrize(
    "layout",
    [np.asfortranarray, sparse.csc_array, lambda X: X.astype(np.float32), lambda X: X + 2.0**30],
)
def test_implicit_columns_equal_explicit_ones(layout, monkeypatch):
    monkeypatch.setattr(columns_module, "BLOCK_CELLS", 100)
    rng = np.random.default_rng(0)
    X, weights = rng.integers(0, 9, (20, 23)).astype(float), rng.integers(0, 4, 20) / 2
    kept = weights > 0
    Z = ((X - np.average(X, 0, weights**2)) * weights[:, None])[kept]
    vectors = rng.standard_normal((3, kept.sum()))
    products = Columns(layout(X), Rows.weighted(weights)).products(vectors)
    np.testing.assert_allclose(products, vectors @ Z / np.linalg.norm(Z, axis=0), atol=1e-6)


@pytest.mark.parametrize(("solver", "count"), [("lar", 400), ("omp", 400), ("lasso", 40)])
def test_virtual_dummies_have_the_law_of_explicit_ones(solver, count, monkeypatch):
    monkeypatch.setattr(experiments, "LEAD", 0)  # so that every path rests at its fourth dummy
    columns, y = problem(20, 60)
    rng, start = np.random.default_rng(1), Segment.first(solver, y)

    def outcomes(draw):
        members = [Experiment(start, [draw()], 100, to_end=False) for _ in range(700)]
        sizes = [len(each) for each in Experiments(columns, members).candidates(4)]
        return sizes, [each.segment.level for each in members]

    hidden = outcomes(lambda: VirtualDummies(count, Space(columns.rows.axes), rng))
    drawn = outcomes(lambda: stored(rng.standard_normal((20, count)), columns.rows))
    assert stats.ttest_ind(hidden[0], drawn[0]).pvalue > 0.001
    assert stats.ks_2samp(hidden[1], drawn[1]).pvalue > 0.001


@pytest.mark.parametrize("count", [3, 10**7])
def test_the_first_virtual_dummy_has_the_law_of_a_maximum(count):
    columns, y = problem(30, 5)
    rng, start = np.random.default_rng(2), Segment.first("lar", y)
    pools = [VirtualDummies(count, Space(columns.rows.axes), rng) for _ in range(500)]
    levels = np.array([pool.join(start, Knot()).level for pool in pools])
    uniforms = np.exp(count * np.log1p(-stats.beta.sf(levels**2, 0.5, 14)))
    assert stats.kstest(uniforms, "uniform").pvalue > 0.001
    assert max(len(pool.revealed) for pool in pools) < 400


def test_overlapping_caps_reveal_their_exact_share(monkeypatch):
    """With large caps in few dimensions, any error in the runs of redraws would show."""
    monkeypatch.setattr(virtual, "CROWDED", 1.0)
    rng = np.random.default_rng(3)
    poles = np.array([[1, 0, 0, 0, 0], [0.8, 0.6, 0, 0, 0], [0.6, 0, 0.8, 0, 0]])
    pool = VirtualDummies(200_000, Space(np.empty((0, 5))), rng)
    ours = [pool._reveal(pole, 0.6) for pole in poles]
    points = stats.uniform_direction(5).rvs(200_000, rng)
    inside = np.abs(points @ poles.T) > 0.6
    theirs = np.bincount(inside.argmax(1)[inside.any(1)])
    assert pool.hidden
    assert (np.abs(ours - theirs) < 4 * np.sqrt(2 * theirs)).all()


KURTOSES = {
    "normal": 0,
    "rademacher": -2,
    "uniform": -1.2,
    "student_t": 6 / 16,
    "laplace": 3,
    "logistic": 1.2,
    "gumbel": 2.4,
    "triangle": -0.6,
    "uniform_sphere": -1.2,
    "mammen": -1,
    "sparse_rademacher": 7,
}


@pytest.mark.parametrize("name", LAWS)
def test_each_law_has_its_shape(name):
    draw = law(name, {"df": 20} if name == "student_t" else {})
    values = draw(np.random.default_rng(0), (2000, 100))
    assert values.shape == (2000, 100)
    assert abs(values.mean()) < 0.01
    assert stats.kurtosis(values, None) == pytest.approx(KURTOSES[name], rel=0.1, abs=0.05)
