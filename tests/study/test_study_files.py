import subprocess
import sys
from collections import Counter

import pandas as pd
import pytest

import riata
from riata.cli import main
from riata.study import Scenario, built_in, load, read
from riata.study.contestants import entered

STUDY = """
replicates = 3
metrics = ["fpr"]
methods = ["lasso", { name = "sparse", base = "lasso", selector = { name = "cv", rule = "1se" } }]

[defaults]
p = 8

[[cells]]
n = [30, 40]
coef = [[1, 2], [3]]
"""
GENERATOR = """
from riata.study import Sample

def uniform(scenario, rng):
    X = rng.uniform(size=(scenario.n, scenario.p))
    return Sample(X, 9 * X[:, 1] + rng.normal(size=scenario.n), coef=[0, 9, 0])
"""
NOTEBOOK = """
import sys
import riata
from riata.study import load

@riata.register
class Doubled(riata.Loss):
    name = "doubled"
    factor: float = 2.0

    @riata.loss_kernel
    def kernel(y, eta, factor):
        return factor * (y - eta) ** 2 / 2, factor * (eta - y), factor

riata.register(riata.Method(name="mine", loss="doubled", selector="bic"))
study = load(sys.argv[1])
here, there = (study.run(jobs=1, time_limit=t, progress=False).models for t in (None, 99))
assert len(there) == 3
assert list(here["coef_error"]) == list(there["coef_error"])
assert there["tpp"].min() == 1
"""


def written(folder, text, **options):
    (folder / "mine.toml").write_text(text, **{"encoding": "utf-8"} | options)
    return str(folder / "mine.toml")


def test_built_in_studies_have_the_published_cells():
    assert built_in() == ["harder", "multach2018", "multach2021", "trex-fdr"]
    study = load("multach2021")
    groups = {"outliers": 72, "distributions": 24, "high-dimension": 12, "boundary": 4}
    assert Counter(cell.group for cell in study.cells) == groups
    assert (len(study.methods), study.replicates) == (11, 500)
    assert len(load("multach2018").cells) == 108


@pytest.mark.parametrize("name", ["harder", "trex-fdr"])
def test_built_in_studies_name_methods_that_exist(name):
    assert len(entered(load(name).methods)) > 1


def test_lists_are_crossed_in_a_file_saved_on_windows(tmp_path):
    study = load(written(tmp_path, STUDY, encoding="utf-8-sig", newline="\r\n"))
    assert study.cells == [Scenario(n=n, p=8, coef=c) for n in (30, 40) for c in ([1, 2], [3])]
    assert study.name == "mine"
    assert study.methods[1].part("selector").rule == "1se"


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("replicates", "replicats", "key 'replicats'. Did you mean replicates"),
        ("replicates = 3", 'replicates = "3"', "replicates must be"),
        ("replicates = 3", "replicates = 1_000_000_000", "The limit is"),
        ('"fpr"', '"fdr"', "metrics: 'fdr'"),
        ('["lasso"', '["laso"', "methods: Unknown method 'laso'"),
        ('name = "sparse", ', "", "methods must each have a name of their own"),
        ("rule =", "rul =", "methods: selector: .*'rul'"),
        ('base = "lasso"', 'standardize = "yes"', "methods: .*standardize 'yes'"),
        ("p = 8", "q = 8", "defaults: Unknown key 'q'"),
        ("[30, 40]", "[30, -1]", r"number 1: n must be"),
        ("[30, 40]", "[]", "n must have at least one value"),
        ("[30, 40]", "[30, 30]", "cells must differ"),
        ("[[cells]]", "[cells]", "cells must be given as a list"),
        ("p = 8", "p = ", "line 7"),
        ("p = 8", 'generator = "absent.py:f"', "generator absent.py:f"),
    ],
)
def test_a_mistake_is_named_before_any_work(tmp_path, right, wrong, message):
    with pytest.raises(riata.InputError, match=message):
        load(written(tmp_path, STUDY.replace(right, wrong))).run(tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_notebooks_components_and_a_generator_reach_workers(tmp_path):
    (tmp_path / "data.py").write_text(GENERATOR)
    text = 'methods = ["mine"]\nreplicates = 3\n[[cells]]\np = 3\ngenerator = "data.py:uniform"'
    subprocess.run([sys.executable, "-c", NOTEBOOK, written(tmp_path, text)], check=True)


def test_the_study_command(tmp_path, capsys):
    command = ["study", written(tmp_path, STUDY), "--out", str(tmp_path / "out"), "--jobs", "1"]
    assert main([*command, "--cells", "n=35"]) == 1
    assert "No chosen cell has n = 35. They have 30, 40." in capsys.readouterr().err
    assert main([*command, "--cells", "n=30", "--methods", "sparse", "--replicates", "2"]) == 0
    assert len(read(tmp_path / "out").models) == 4
    assert "sparse" in capsys.readouterr().out
    assert "Fits: 8" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_the_compare_command(tmp_path, capsys):
    sample = Scenario(n=60, p=5).draw(0)
    table = pd.DataFrame(sample.X, columns=list("abcde")).assign(kind=list("uvw") * 20, y=sample.y)
    table.to_csv(tmp_path / "table.csv", index=False)
    table.iloc[5:, ::-1].to_csv(tmp_path / "fewer.csv", index=False)
    files = [tmp_path / "table.csv", "--perturbed", tmp_path / "fewer.csv", "--out", tmp_path / "o"]
    options = ["--target", "y", "--methods", "lasso", "--splits", "3", "--jobs", "1"]
    assert main(["compare", *map(str, files), *options]) == 0
    assert "perturbed" in capsys.readouterr().out
    fits = pd.read_parquet(tmp_path / "o" / "results").query("method == 'lasso'")
    assert len(fits) == 6
    assert all({1, 2, 3} <= set(selected) for selected in fits["selected"])
    (tmp_path / "o" / "report.html").unlink()
    assert main(["report", str(tmp_path / "o")]) == 0
    assert "Change in selection" in (tmp_path / "o" / "report.html").read_text(encoding="utf-8")
