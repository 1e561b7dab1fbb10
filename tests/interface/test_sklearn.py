import pickle

import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import riata
from riata.sklearn import SparseClassifier, SparseRegressor, VariableSelector


@pytest.mark.filterwarnings("ignore:No features were selected")
@parametrize_with_checks(
    [SparseRegressor(), SparseClassifier(), VariableSelector("lasso", selector="bic")]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_feature_names():
    check_dataframe_column_names_consistency("SparseRegressor", SparseRegressor(selector="bic"))


def test_grid_search_reaches_the_parameters_of_named_parts(arrays):
    model = make_pipeline(SparseRegressor("elastic_net", selector="fixed"))
    grid = {
        "sparseregressor__selector__lambda_": [5.0, 0.01],
        "sparseregressor__penalty__alpha": [0.9],
    }
    best = GridSearchCV(model, grid, cv=2, error_score="raise").fit(*arrays).best_estimator_[0]
    assert best.fit_.tuning["lambda"] == 0.01
    assert best.get_params()["penalty__alpha"] == 0.9


def test_a_nested_parameter_leaves_the_rest_of_the_default_alone():
    model = clone(SparseRegressor().set_params(selector__folds=5))
    assert (model.method, model.loss, model.selector.folds) == ("default", None, 5)
    with pytest.raises(ValueError, match="Did you mean folds"):
        model.set_params(selector__fods=4)


def test_frames_keep_their_categories(X, y):
    model = pickle.loads(pickle.dumps(SparseRegressor("huber_lasso", selector="bic").fit(X, y)))
    assert_array_equal(model.predict(X), riata.fit(X, y, "huber_lasso", selector="bic").predict(X))
    selector = VariableSelector(penalty_factor={"noise": float("inf")}).set_output(
        transform="pandas"
    )
    assert selector.fit_transform(X, y).equals(X[["age", "dose", "site"]])


def test_a_selector_feeds_a_pipeline(arrays):
    pipeline = make_pipeline(VariableSelector("adaptive_lasso", selector="bic"), LinearRegression())
    assert list(pipeline.fit(*arrays)[0].get_feature_names_out()) == ["x0", "x2"]
