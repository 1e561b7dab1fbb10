"""Plain numeric columns go through every route in blocks."""

import cProfile
import pstats

import numpy as np
import pandas as pd
import pytest

import riata
from riata.cli import main
from riata.tables.formulas.parsing import Terms


def evaluate(formula, frame):
    terms = Terms.of(formula, frame)
    return terms.predictors(terms.table())


def table(p, n=30):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((n, p)) + 1, columns=[f"x{j}" for j in range(p)])
    frame.insert(3, "site", rng.choice(["a", "b", "c"], n))
    frame.insert(6, "flag", rng.random(n) < 0.5)
    return frame.assign(y=5 * frame["x2"] + rng.random(n))


def calls(work):
    profile = cProfile.Profile()
    profile.runcall(work)
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize("rest", ["", " - 1", " - x0 + log(x4)", " + x5:site + C(flag) - flag"])
def test_a_dot_equals_its_columns_written_out(rest, tmp_path):
    frame = table(9)
    written = " + ".join(frame.columns[:-1])
    dot, listed = (evaluate(f"y ~ {terms}{rest}", frame) for terms in (".", written))
    np.testing.assert_array_equal(dot.matrix, listed.matrix)
    for field in ("names", "columns", "sources"):
        assert getattr(dot.coding, field) == getattr(listed.coding, field)
    riata.fit_formula(f"y ~ .{rest}", frame, selector="bic").save(tmp_path / "model.json")
    restored = riata.load(tmp_path / "model.json").coding
    np.testing.assert_array_equal(restored.matrix(frame.iloc[:, ::-1]), dot.matrix)


def test_a_column_named_1_is_never_lost_to_the_intercept():
    frame = pd.DataFrame(np.random.default_rng(0).random((9, 3))).assign(y=range(9))
    assert evaluate("y ~ .", frame).coding.columns == ["0", "1", "2"]
    assert evaluate("`1` ~ .", frame).coding.columns == ["0", "2", "y"]
    for formula in ("y ~ .^2", "y ~ `1` + `2`"):
        with pytest.raises(riata.InputError, match="column '1' for the intercept"):
            evaluate(formula, frame)


def test_a_column_named_like_a_term_is_refused():
    with pytest.raises(riata.InputError, match="names both a column and a term"):
        evaluate("y ~ .", table(9).rename(columns={"x0": "site[T.b]"}))


def test_a_formula_makes_few_calls_for_a_plain_column():
    def work(p):
        frame = table(p)
        return calls(lambda: evaluate("y ~ . - x0 + log(x4)", frame).coding.matrix(frame))

    work(10)
    assert work(2010) - work(10) < 2000 * 20


def test_the_command_line_adds_few_calls_to_the_parser(tmp_path):
    def work(p):
        file, frame = tmp_path / "table.csv", table(p)
        frame.iloc[0, 0] = np.nan
        frame.to_csv(file, index=False)
        words = ["fit", str(file), "--target", "y", "--selector", "bic", "--drop-missing"]
        assert main(words) == 0
        return calls(lambda: main(words)) - calls(lambda: pd.read_csv(file))

    assert work(2010) - work(10) < 2000 * 100
