"""Categories, groups, clusters and subsamples under the selectors that control the FDR."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import riata
from riata_plugins.protection.columns import Columns, Rows
from riata_plugins.protection.levels import reference_levels


def sample(signals=0):
    rng, codes = np.random.default_rng(0), np.resize([0, 1, 1, 2], 300)
    X = rng.normal(size=(300, 14))
    frame = pd.DataFrame(X).add_prefix("x").assign(f=np.array(list("abc"))[codes])
    return frame, 3 * codes + X[:, :signals].sum(1) + rng.normal(size=300)


@pytest.mark.parametrize("coded", [pd.DataFrame, pd.get_dummies])
@pytest.mark.parametrize(("method", "signals"), [("trex", 0), ("robust_trex", 0), ("knockoff", 10)])
def test_levels_are_compared_with_the_commonest(method, signals, coded):
    frame, y = sample(signals)
    fit = riata.fit(coded(frame), y, method)
    assert fit.coef.iloc[-3:].tolist() == pytest.approx([-3, 0, 3], abs=0.4)
    notes = " ".join(fit.estimate.notes)
    assert f"left out: {fit.coef.index[-2]!r}" in notes
    assert "not tested" not in notes
    assert "Constant" not in notes


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize(("intercept", "expected"), [(True, [1, 8]), (False, [8])])
def test_only_whole_sets_of_indicators_lose_a_level(form, intercept, expected):
    first, second = np.eye(3)[np.resize([0, 1, 1, 2], 60)], np.eye(4)[np.resize([0, 3, 3], 60)]
    overlapping = np.column_stack([np.arange(60) < 30, np.arange(60) % 2])
    X = form(np.hstack([first, overlapping, second]))
    assert reference_levels(Columns(X, Rows.weighted(np.ones(60), intercept))).tolist() == expected


def test_a_category_is_found_in_the_means_of_clusters():
    (frame, y), rows = sample(), np.arange(600) // 2
    fit = riata.fit(frame.iloc[rows].reset_index(drop=True), y[rows], "trex", clusters=rows)
    assert fit.coef.iloc[-3:].tolist() == pytest.approx([-3, 0, 3], abs=0.4)


def test_untested_columns_are_named():
    frame, y = sample()
    fit = riata.fit(frame.assign(total=frame.x0 + frame.x1), y, "knockoff")
    assert "knockoff: 'x0', 'x1', 'total'." in " ".join(fit.estimate.notes)


@pytest.mark.parametrize("selector", ["trex", "screen_trex", "knockoff"])
def test_a_weight_of_zero_leaves_a_row_out(selector):
    (frame, y), used = sample(10), np.arange(300) % 5 > 0
    y[[5, 6]] += 100
    fit = riata.fit(frame, y, selector=selector, sample_weight=1.0 * used)
    assert np.allclose(fit.coef, riata.fit(frame[used], y[used], selector=selector).coef)
    assert list(fit.outliers) == [6]
    assert not fit.estimate.details.row_weights[~used].any()


@pytest.mark.parametrize("method", ["trex", "robust_trex", "knockoff"])
def test_stability(method):
    fit = riata.fit(*sample(10), method, clusters=np.arange(300) // 3)
    frequency = fit.stability(4)
    assert frequency.iloc[:10].mean() > 0.7 > frequency.iloc[10:14].mean()


@pytest.mark.parametrize("method", ["trex", "knockoff"])
def test_clusters_need_protection(method):
    selector = riata.selector(method, protection="none")
    with pytest.raises(riata.InputError, match='protection="none" cannot allow for clusters'):
        riata.fit(*sample(), method, selector=selector, clusters=np.arange(300) // 3)


@pytest.mark.parametrize("method", ["trex", "knockoff"])
def test_the_summary_says_that_groups_play_no_part(method):
    frame, y = sample()
    fit = riata.fit(frame.drop(columns="f"), y, method, column_groups=np.arange(14) // 2)
    assert "one by one" in " ".join(fit.estimate.notes)
