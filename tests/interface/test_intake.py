import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import riata
from riata import InputError
from riata.tables.intake import as_data, as_predictors


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "layout", [np.asarray, np.asfortranarray, lambda X: X[::-1, ::2], pd.DataFrame]
)
def test_floats_are_neither_copied_nor_masked(dtype, layout):
    X = layout(np.ones((4000, 200), dtype))
    as_data(X, np.ones(4000))
    tracemalloc.start()
    data = as_data(X, np.ones(4000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.shares_memory(data.X, np.asarray(X))
    assert peak < X.size / 2


def test_a_sum_that_overflows_is_no_fault():
    assert as_data(np.full((4, 2), 3e38, np.float32), np.ones(4)).X.shape == (4, 2)


def test_sparse_duplicates_are_summed_without_touching_the_input():
    X = sparse.csc_array(([1.0, 2.0, 4.0], [1, 1, 0], [0, 3]), shape=(3, 1))
    assert_array_equal(as_data(X, [1, 2, 3]).X.data, [4, 3])
    assert_array_equal(X.data, [1, 2, 4])


@pytest.mark.parametrize("kind", [np.asarray, np.ma.masked_invalid, sparse.csr_matrix])
@pytest.mark.parametrize("bad", [np.nan, -np.inf])
def test_a_bad_cell_is_located(arrays, kind, bad):
    X, y = arrays
    X[17, 4] = bad
    with pytest.raises(InputError, match="column 4, at row 17"):
        as_data(kind(X), y)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"y": [1, 2]}, "X has 3 rows, but y has 2"),
        ({"y": [1, None, 2]}, "y has NaN or infinity in row 1"),
        ({"y": [1, "a", 2]}, r"y\[1\] is 'a'"),
        ({"y": np.ones((3, 2))}, "has 2 columns"),
        ({"y": [1j, 2, 3]}, "real numbers"),
        ({"X": [[1, 2], [3], [4, 5]]}, "differ in length"),
        ({"X": [[1, 2]], "y": [1]}, "at least 2 rows"),
        ({"X": np.ones((3, 0))}, "1 column"),
        ({"sample_weight": [1, 1, -1]}, "negative in row 2"),
        ({"sample_weight": [0, 0, 1]}, "zero in all but 1"),
        ({"offset": [0, np.inf, 0]}, "offset has NaN or infinity in row 1"),
        ({"penalty_factor": [1, -1]}, "negative in column 1"),
        ({"penalty_factor": [1, 1, 1]}, "X has 2 columns"),
        ({"penalty_factor": {5: 0}}, "Unknown column"),
        ({"lower": [0, 1]}, "0 or less, but is positive in column 1"),
        ({"upper": -1}, "0 or more, but is negative in columns 0, 1"),
        ({"upper": [np.nan, 1]}, "upper is NaN in column 0"),
    ],
)
def test_bad_arguments_are_named(given, message):
    with pytest.raises(InputError, match=message):
        as_data(**{"X": np.eye(3, 2), "y": [1, 2, 3]} | given)


def test_rows_in_another_order_are_refused(X, y):
    with pytest.raises(InputError, match="another order"):
        as_data(X, y.sort_values())


def test_a_categorical_column_shares_its_factor_among_its_levels(X, y):
    assert_array_equal(as_data(X, y, penalty_factor=[1, 2, 3, 4]).factors, [1, 2, 3, 4, 4, 4])
    by_name = {"site": 0, "site[Süd]": 5, "age": np.inf}
    assert_array_equal(as_data(X, y, penalty_factor=by_name).factors, [np.inf, 1, 1, 0, 0, 5])


def test_pandas_and_polars_columns_of_every_kind():
    cells = {
        "n": [1, 2, 3, 4],
        "b": [True, False, True, True],
        "s": list("uvwu"),
        "c": list("baab"),
    }
    expected = [[1, 1, 1, 0, 0, 0], [2, 0, 0, 1, 0, 1], [3, 1, 0, 0, 1, 1], [4, 1, 1, 0, 0, 0]]
    declared = pd.CategoricalDtype(["b", "unused", "a"])
    for frame in (
        pd.DataFrame(cells).astype({"n": "Int64", "b": "boolean", "c": declared}),
        pd.DataFrame(cells, dtype=object).astype({"c": declared}),
        pd.DataFrame(cells).convert_dtypes(dtype_backend="pyarrow").astype({"c": declared}),
        pl.DataFrame(cells, schema_overrides={"c": pl.Enum(["b", "unused", "a"])}),
    ):
        matrix, coding, _ = as_predictors(frame)
        assert coding.columns == ["n", "b", "s[u]", "s[v]", "s[w]", "c[a]"]
        assert_array_equal(matrix, expected)


def test_without_an_intercept_both_of_two_levels_are_kept():
    assert as_predictors(pd.DataFrame({"c": list("abab")}), False).coding.columns == [
        "c[a]",
        "c[b]",
    ]


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (pd.array([1, None] + [2] * 58, "Int64"), r"'new' \(row 1\)"),
        (["1.5"] * 59 + ["<1"], "'new'.*'<1' in row 59"),
        (["5%", "10%"] * 30, "'new' has text where numbers"),
        ([f"S{i}" for i in range(60)], "labels.*'new'"),
        (["Nord"] * 59 + ["NORD."], r"both 'Nord' and 'NORD.' \(row 59"),
        ([None] * 60, "no values: 'new'"),
        (pd.date_range("2020", periods=60), "'new' holds datetime"),
        ([np.inf] + [1] * 59, "column new, at row 0"),
    ],
)
def test_columns_that_would_be_misread_are_named(X, y, column, message):
    with pytest.raises(InputError, match=message):
        as_data(X.assign(new=column), y)


@pytest.mark.parametrize("name", ["age", "site[Süd]"])
def test_a_name_may_stand_for_one_column_only(X, y, name):
    with pytest.raises(InputError, match=r"More than one|names both"):
        as_data(X.rename(columns={"noise": name}), y)


@pytest.mark.parametrize("label", [0, 2.5, None, np.nan, ("a", 1), pd.Timestamp("2020"), True])
def test_a_category_stays_one_whatever_its_label(label, ols):
    k = pd.Categorical([10, 20, 30] * 4)
    frame = pd.DataFrame({"x": np.arange(12.0), "k": k})
    frame.columns = pd.Index(["x", label], dtype=object, tupleize_cols=False)
    y = frame.iloc[:, 0] + 5 * (k == 20)
    assert_allclose(riata.fit(frame, y, ols).predict(frame), y, atol=1e-9)


@pytest.mark.parametrize(
    ("given", "groups"),
    [
        (None, [0, 1, 2, 3, 3, 3]),
        (["u", "v", "u", "v"], [0, 1, 0, 1, 1, 1]),
        ([7, 7, 7, 7, 3, 3], [0, 0, 0, 0, 1, 1]),
        ({"age": "dose", "noise": "dose"}, [0, 1, 0, 2, 2, 2]),
    ],
)
def test_a_category_is_a_group_unless_told_otherwise(X, y, given, groups):
    assert_array_equal(as_data(X, y, column_groups=given).groups, groups)


def test_clusters_are_numbered_by_label_and_are_no_predictor(X, y):
    data = as_data(X, y, clusters="site")
    assert (data.columns, data.clusters[:3].tolist()) == (["age", "dose", "noise"], [1, 0, 2])
    for clusters, message in [(["a"] * 60, "two different"), ([1] * 59 + [None], "row 59")]:
        with pytest.raises(InputError, match=message):
            as_data(X, y, clusters=clusters)


@pytest.mark.parametrize("intercept", [True, False])
def test_kept_levels_are_identified(X, y, intercept):
    X = X.assign(arm=np.repeat(list("abc"), 20))[["site", "arm"]]
    fit = riata.fit(X, y, "lasso", penalty_factor=0, intercept=intercept)
    baselines = ["site[None]", "arm[a]"][not intercept :]
    assert fit.coef.index[fit.coef == 0].tolist() == baselines
    design = pd.get_dummies(X, dtype=float)
    assert_allclose(fit.predict(X), design @ np.linalg.lstsq(design, y)[0], atol=1e-6)
    assert "arm[a] is the baseline" in fit.summary()
