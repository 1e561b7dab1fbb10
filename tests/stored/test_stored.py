"""What a release stored opens whole, and says what that release said of it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import riata

RELEASES = sorted(folder.parent for folder in Path(__file__).parent.glob("*/table.csv"))
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def expected(release, name):
    return json.loads((release / f"{name}.expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", ["array", "frame", "formula", "poisson", "binomial"])
def test_a_model(release, name, tmp_path):
    table, said = pd.read_csv(release / "table.csv", index_col="id"), expected(release, name)
    X = table[["age", "dose", "noise"]].to_numpy() if name == "array" else table
    offset = table["exposure"] if name == "poisson" else None
    stored = riata.load(release / f"{name}.json")
    stored.save(tmp_path / "again.json")
    for fit in stored, riata.load(tmp_path / "again.json"):
        np.testing.assert_allclose(fit.predict(X, offset=offset), said["predictions"], rtol=1e-12)
        assert [list(pair) for pair in fit.coef.items()] == said["coef"]
        for fact in "intercept", "selected", "outliers", "scale", "tuning":
            assert getattr(fit, fact) == said[fact]
        assert all(str(term) in fit.summary() for term in said["selected"])


def assert_holds(table, said):
    """A later table may have more rows and columns."""
    old = pd.DataFrame(**said)
    if keys := [key for key in ("cell", "replicate", "method", "metric") if key in old]:
        old, table = old.set_index(keys), table.set_index(keys)
    for row, values in old.iterrows():
        for column, value in values.dropna().items():
            now = table.loc[row, column]
            assert (list(now) if isinstance(value, list) else now) == pytest.approx(
                value, abs=1e-12
            )


def test_a_study(release, tmp_path):
    results, said = riata.study.read(release / "study"), expected(release, "study")
    assert_holds(results.fits, said.pop("fits"))
    assert_holds(results.ranking("test_rmse"), said.pop("ranking"))
    for name, table in said.items():
        assert_holds(getattr(results, name)(), table)
    assert "huber" in results.report(tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_comparison(release):
    results = riata.study.read(release / "comparison")
    assert_holds(results.fits, expected(release, "comparison")["fits"])
