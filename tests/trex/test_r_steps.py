"""riata.r's single paths and experiments, against the definition of a path."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import riata
from parity.cases.trex import data
from riata.r import plot, set_seed
from riata.r.trex_experiments import add_dummies, add_dummies_GVS, lm_dummy, random_experiments

X, y = data(n=40, p=12, signals=3, rho=0.6).values()


def test_active_columns_are_equally_correlated_with_the_residual():
    set_seed(1)
    both = add_dummies(X, 20)
    set_seed(1)
    model = lm_dummy(X, y, T_stop=3, num_dummies=20)
    correlations = np.abs((y - both @ model.get_beta()) @ both) / np.linalg.norm(both, axis=0)
    np.testing.assert_allclose(correlations[model.get_active_pred()], correlations.max())
    assert model.get_num_active_dummies() == 3
    assert lm_dummy(X, y, model, T_stop=5, num_dummies=20).get_num_active_dummies() == 5


def test_grouped_dummies_have_the_covariance_of_their_groups():
    scattered = data(n=5000, p=4, signals=1, rho=0.8, group=2)["X"][:, [0, 2, 1, 3]] * [1, 2, 3, 4]
    set_seed(1)
    made = add_dummies_GVS(scattered, 4)
    expected = np.corrcoef(scattered[:, [0, 2, 1, 3]].T)
    np.testing.assert_allclose(np.corrcoef(made.X_Dummy[:, 4:].T), expected, atol=0.06)
    np.testing.assert_allclose(made.X_Dummy[:, 4:].std(0), [1, 3, 2, 4], rtol=0.05)


@pytest.mark.parametrize("kind", ["EN", "IEN"])
def test_grouped_experiments_tune_their_ridge(kind):
    found = random_experiments(X, y, K=4, method="trex+GVS", GVS_type=kind, seed=1)
    assert found.Phi[:3].min() >= 0.75


def test_a_path_that_ends_early_warns():
    with pytest.warns(UserWarning, match="ended before 12"):
        random_experiments(X[:8], y[:8], K=2, T_stop=12, seed=1)


def test_the_plot_takes_rs_arguments():
    set_seed(1)
    model = lm_dummy(X, y, T_stop=2)
    left, right = Figure().subplots(1, 2)
    assert len(plot(model, legend_pos="bottom", ax=left).lines) == model.get_num_active()
    lines = plot(model, include_dummies=False, actions=False, col_selected="blue", ax=right).lines
    assert [line.get_color() for line in lines] == ["blue"] * (model.get_num_active() - 2)


@pytest.mark.parametrize(
    "arguments",
    [
        {"T_stop": 13},
        {"num_dummies": 0},
        {"num_dummies": 5, "method": "trex+GVS"},
        {"K": 1},
        {"lars_state_list": [None]},
        {"type": "omp"},
    ],
)
def test_a_bad_argument_is_named(arguments):
    with pytest.raises(riata.InputError, match=next(iter(arguments))):
        random_experiments(X, y, **arguments)
