"""The manual's examples run, and the pages that list things are current."""

import pkgutil
import re
import runpy
import sys
from pathlib import Path
from types import ModuleType

import matplotlib
import pytest

from riata.registry import discovery as registry

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


@pytest.fixture
def session(tmp_path, monkeypatch):
    """A script's namespace, in an empty folder, whose registrations do not outlive it."""
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "__main__", script := ModuleType("__main__"))
    yield vars(script)
    registry.installed.cache_clear()
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


def applied_analysis(fit, lasso, intervals, comparison, **_):
    assert fit.outliers == [7, 10, 50, 200, 300]
    assert lasso.coef["bmi"] < fit.coef["bmi"] / 10
    assert (intervals.loc[["bmi", "s5", "bp"], "lower"] > 0).all()
    assert intervals.loc["s3", "lower"] < 0 < intervals.loc["s3", "upper"]
    assert comparison.verdict().best[0] == "riata"
    assert "5 of the 442 rows" in str(comparison.verdict())


def new_adaptation(results, **_):
    assert results.failures().empty
    cancelled = results.verdict("fpr", results.cells.index[1])
    assert {"mine", "pilot"} <= set(results.verdict(cell=results.cells.index[0]).best)
    assert cancelled.table.loc["mine", "mean"] > 2 * cancelled.table.loc["pilot", "mean"]


#: What the text of a worked example says of its results.
CLAIMS = {"applied-analysis": applied_analysis, "new-adaptation": new_adaptation}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_run(page, session):
    text = page.read_text("utf-8")
    for block in BLOCK.finditer(text):
        lines_above = "\n" * text.count("\n", 0, block.start(1))
        exec(compile(lines_above + block[1], f"<{page.name}>", "exec"), session)
    if page.stem in CLAIMS:
        CLAIMS[page.stem](**session)


def test_table_of_methods_is_current():
    script = runpy.run_path(str(ROOT / "docs" / "write_methods.py"))
    current = script["PAGE"].read_text("utf-8") == script["page"]()
    assert current, "Run: python docs/write_methods.py"


@pytest.mark.parametrize("package", ["src/riata", "plugins/riata_plugins"])
def test_architecture_names_every_module(package):
    table = (ROOT / "docs" / "architecture.md").read_text("utf-8").split(f"| In `{package}`")[1]
    places = " ".join(re.findall(r"^\| (`.*?) \|", table.partition("\n\n")[0], re.MULTILINE))
    modules = {module.name for module in pkgutil.iter_modules([str(ROOT / package)])}
    assert set(re.findall(r"\w+", places)) == modules - {"_public"}
