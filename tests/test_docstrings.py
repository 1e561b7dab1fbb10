"""The examples in the docstrings run, and print what they say."""

import doctest
import re
from importlib import import_module
from pathlib import Path

import matplotlib
import pytest

from riata import tuning
from riata.registry import discovery as registry

ROOT = Path(__file__).parents[1]
MODULES = [
    ".".join(file.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")
    for package in (ROOT / "src" / "riata", ROOT / "plugins" / "riata_plugins")
    for file in sorted(package.rglob("*.py"))
    if re.search(r"^ *>>> ", file.read_text("utf-8"), re.MULTILINE)
]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@pytest.fixture(scope="module")
def shared():
    """The names of riata.tuning's example, such as ``problem``, which other examples go on from."""
    names = dict(vars(tuning))
    exec(
        "\n".join(each.source for each in doctest.DocTestParser().get_examples(tuning.__doc__)),
        names,
    )
    return {name: value for name, value in names.items() if not name.startswith("_")}


@pytest.mark.parametrize("name", MODULES)
def test_examples_print_what_they_say(name, shared, tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    module = import_module(name)
    found = doctest.testmod(module, globs=shared | vars(module), optionflags=FLAGS)
    registry.installed.cache_clear()
    assert found.attempted
    assert not found.failed
