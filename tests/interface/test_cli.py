import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import riata

FIT = ("fit", "t.csv", "--target", "score", "--loss", "huber", "--selector", "bic")


@pytest.fixture(autouse=True)
def saved(table, command):
    table.to_csv("t.csv", index=False)


def test_json_is_the_python_fit_with_rows_counted_from_one(command, X, y):
    printed = json.loads(command(*FIT, "--json")[1])
    fit = riata.fit(X, y, loss="huber", selector="bic")
    assert printed["coef"] == pytest.approx(fit.coef.to_dict())
    assert printed["intercept"] == pytest.approx(fit.intercept)
    assert (printed["selected"], printed["outliers"]) == (fit.selected, [7, 23])


def test_parts_take_parameters_and_kept_columns_stay(command):
    words = "--selector", "fixed", "lambda_=100", "--keep", "noise", "--weights", "age", "--json"
    printed = json.loads(command(*FIT, *words)[1])
    assert (printed["selected"], printed["tuning"]["lambda"]) == (["noise"], 100)
    assert "age" not in printed["coef"]


def test_save_predict_export_and_plot(command, X):
    assert command(*FIT, "--save", "m.json", "--out", "c.csv", "--plot", "p.png")[0] == 0
    X.iloc[:2, ::-1].assign(comment=None).to_csv("new.csv", index=False)
    output = command("predict", "m.json", "new.csv")[1]
    printed, fit = (
        pd.read_csv(io.StringIO(output)),
        riata.load("m.json"),
    )
    assert_allclose(printed["prediction"], fit.predict(X.iloc[:2]), rtol=1e-14)
    assert pd.read_csv("c.csv")["coef"].tolist() == pytest.approx([fit.intercept, *fit.coef])
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_the_options_that_errors_suggest_lead_to_a_fit(command, table):
    table["car id"] = [f"car {i}" for i in range(1, 61)]
    table["cylinders"] = ["rotary"] + ["4", "6", "8"] * 19 + ["4", "6"]
    table.loc[2, "dose"] = np.nan
    Path("t.csv").write_text("Export\n" + table.to_csv(index=False), encoding="utf-8")
    words = list(FIT)
    for cause, remedy in [
        ("line 2", ["--skip", "1"]),
        ("'dose' (row 3)", ["--drop-missing"]),
        ("'rotary' in row 1", ["--categorical", "cylinders"]),
        ("'car id' (59 values)", ["--labels", "car id"]),
    ]:
        status, output, errors = command(*words)
        assert (status, output) == (1, "")
        assert cause in errors
        assert remedy[0] in errors
        words += remedy
    status, output, errors = command(*words)
    assert "car 7, car 23" in output
    assert "row car 3" in errors


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["fit", "absent.csv", "--target", "y"], "absent.csv: No such file"),
        ([*FIT, "--target", "Score"], "Did you mean 'score'"),
        ([*FIT, "--target", "site"], "'Nord'"),
        ([*FIT, "--drop", "weight"], "no column 'weight'"),
        ([*FIT, "--method", "laso"], "Did you mean lasso"),
        ([*FIT, "--loss", "quantile", "tau=high"], "tau"),
        ([*FIT, "--out", "t.csv"], "already an input"),
        ([*FIT, "--save", "absent/m.json"], "no folder"),
        ([*FIT, "--plot", "p.doc"], "end its name"),
        (["predict", "t.csv", "t.csv"], "not a riata model"),
    ],
)
def test_an_error_is_one_line(command, words, message):
    status, output, errors = command(*words)
    assert (status, output, errors.count("\n")) == (1, "", 1)
    assert message in errors


def test_text_that_leaves_with_an_incomplete_row_does_no_harm(command):
    clean = command(*FIT)[1]
    with open("t.csv", "a") as file:
        file.write("points,years,mg,,\n")
    assert command(*FIT, "--drop-missing")[1] == f"{clean}Rows left out for missing cells (1): 61\n"


def test_the_demo_shows_the_robust_fit_holding(command):
    output = command("demo")[1]
    line = next(line for line in output.splitlines() if line.startswith("distance"))
    lasso, robust = map(float, line.split()[-2:])
    assert robust < 0.5 < 2 < lasso
    assert "rows 1, 2, 3, 4, 5, 6, 7, 8, 9, 10." in output


def test_plugin_list_names_everything(command):
    status, output, _ = command("plugin", "list")
    assert status == 0
    assert {*riata.names("loss"), *riata.names("method")} <= set(output.split())


def test_output_is_utf8_in_any_locale(command, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding="ascii"))
    assert command(*FIT)[0] == 0
    assert "site[Süd]".encode() in sys.stdout.buffer.getvalue()


def test_help_imports_nothing_slow():
    script = (
        "import sys, riata.cli; riata.cli.build_parser().format_help();"
        "print(*{'numba', 'pandas', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


def test_a_folder_as_output_is_refused_before_anything_is_written(command, table, tmp_path):
    table.to_csv("t.csv", index=False)
    status, _, errors = command("fit", "t.csv", "--target", "score", "--save", "m", "--out", ".")
    assert status == 1
    assert "it is a folder" in errors
    assert not (tmp_path / "m").exists()
