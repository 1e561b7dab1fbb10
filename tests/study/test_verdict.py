import numpy as np
import pandas as pd
import pytest
from scipy import stats

from riata.study.verdict import Overlap, judge


def verdict(overlap=None, metric="test_rmse", cells=1, **columns):
    count = len(next(iter(columns.values())))
    index = pd.MultiIndex.from_product([range(cells), range(count // cells)])
    costs = pd.DataFrame(columns, index).rename(columns={"null": "null model"})
    return judge(costs, metric, overlap or Overlap())


NOISE = np.random.default_rng(0).normal(size=(3, 40))


def test_independent_data_sets_give_the_paired_t_interval():
    row = verdict(a=NOISE[0], b=NOISE[1] + 1).table.loc["b"]
    expected = stats.ttest_rel(NOISE[1] + 1, NOISE[0]).confidence_interval()
    assert (row["lower"], row["upper"]) == pytest.approx(expected)


def test_two_cells_give_welchs_interval():
    gaps = NOISE[0] * np.repeat([1, 5], 20) + 9
    row = verdict(cells=2, a=np.zeros(40), b=gaps).table.loc["b"]
    expected = stats.ttest_ind(gaps[:20] / 2, -gaps[20:] / 2, equal_var=False).confidence_interval()
    assert (row["lower"], row["upper"]) == pytest.approx(expected)


def test_shared_rows_and_more_pairs_widen_the_interval():
    found = verdict(Overlap(0.5, 90), a=NOISE[0], b=NOISE[1] + 1, null=NOISE[2] + 9)
    error = np.sqrt(np.var(NOISE[1] - NOISE[0], ddof=1) * (1 / 40 + 0.5))
    row = found.table.loc["b"]
    assert row["upper"] - row["difference"] == pytest.approx(stats.t.isf(0.05 / 6, 39) * error)
    assert (found.winner, found.best) == (None, ["a", "b"])
    assert "b cannot be told from it. Every method beats the null model." in str(found)


def test_a_method_that_does_not_beat_the_null_model_is_marked():
    found = verdict(a=NOISE[0], b=NOISE[1] + 5, null=NOISE[2] + 5)
    assert found.winner == "a"
    assert found.table["beats_null"].to_dict() == {"a": True, "b": False, "null model": False}
    assert "Not clearly better than the null model: b." in str(found)


def test_a_higher_score_can_be_the_better():
    found = verdict(metric="test_auc", a=NOISE[0] / 99 - 0.7, b=NOISE[1] / 99 - 0.9)
    assert found.winner == "b"
    assert found.table["mean"].round(1).tolist() == [0.9, 0.7]


@pytest.mark.parametrize(
    "columns",
    [
        {"a": NOISE[0] + 9, "b": (NOISE[0] + 9) * (1 + 1e-10)},
        {"a": [0.0, 0.0, 0.0], "b": [0.25, 0.25, 0.25]},
        {"a": [1.0], "b": [9.0]},
    ],
    ids=["rounding", "a few equal rates", "one data set"],
)
def test_no_evidence_makes_no_winner(columns):
    assert verdict(**columns).winner is None


def test_failing_on_the_hard_data_sets_is_no_way_to_win():
    hard = np.arange(40) % 2 * 10.0
    found = verdict(honest=hard, shirker=np.where(hard, np.inf, 0.5), null=hard + 3)
    assert found.winner == "honest"


def test_equal_methods_seldom_have_a_winner():
    rng = np.random.default_rng(1)
    winners = 0
    for _ in range(100):  # two fixed predictors, whose costs on each of 60 rows are exchangeable
        tested = rng.permuted(np.tile(np.arange(60), (50, 1)), axis=1)[:, :20]
        a, b = (rng.chisquare(1, 60)[tested].mean(axis=1) for _ in "ab")
        winners += verdict(Overlap(0.5, 60), a=a, b=b, null=a + b + 9).winner is not None
    assert winners <= 5
