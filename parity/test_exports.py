"""Every export of the R packages is in riata.r, or is excluded with a reason.

A module of cases/ gives the reasons for its packages in a dict called ``EXCLUDED``.
"""

import tomllib
from pathlib import Path

import pytest

from parity import harness, rsession
from riata import r

LISTS = tomllib.loads(Path(__file__).with_name("exports.toml").read_text("utf-8"))
EXCLUDED = {
    name: reason
    for module in harness.modules()
    for name, reason in getattr(module, "EXCLUDED", {}).items()
}


def covered(name):
    return name.replace(".", "_") in dir(r)


@pytest.mark.parametrize("package", LISTS)
def test_each_export_is_covered_or_excluded(package):
    assert [
        name for name in LISTS[package].split() if not (covered(name) or EXCLUDED.get(name))
    ] == []


def test_only_missing_exports_are_excluded():
    exports = " ".join(LISTS.values()).split()
    assert [name for name in EXCLUDED if name not in exports or covered(name)] == []


def test_every_name_loads_and_is_in_the_reference():
    page = (Path(__file__).parents[1] / "docs" / "r-reference.md").read_text("utf-8")
    assert all(callable(getattr(r, name)) for name in dir(r))
    assert [name for name in dir(r) if f"`{name}`" not in page] == []


@pytest.mark.parametrize("package", LISTS)
def test_the_lists_are_those_of_r(package):
    if not rsession.version(package):
        pytest.skip(f"needs rpy2 and R with {package}")
    code = "sapply(getNamespaceExports(package), function(name) 1, simplify = FALSE)"
    assert set(rsession.evaluate(code, {"package": package})) == set(LISTS[package].split())
