"""Built-in plugins use no more of the core than the manual offers to any plugin."""

import ast
import re
from pathlib import Path

import pytest

import riata

ROOT = Path(__file__).parents[1]
DOCUMENTED = re.findall(r"^::: (\S+)", (ROOT / "docs" / "api.md").read_text("utf-8"), re.MULTILINE)
PLUGINS = sorted(file for file in (ROOT / "plugins").rglob("*.py") if "tests" not in file.parts)


def names_used(source):
    """The dotted names that some code imports or reads."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names=names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module=module, names=names):
                yield from (f"{module}.{alias.name}" for alias in names)
            case ast.Attribute(value=ast.Name(id="riata"), attr=name):
                yield f"riata.{name}"


def not_public(source):
    return {
        name
        for name in names_used(source)
        if name.startswith("riata.")
        and ("._" in name or not {name, name.rpartition(".")[0]} & set(DOCUMENTED))
    }


def test_private_names_are_noticed():
    source = "import riata.support\nfrom riata.stats import mad, _x\nriata.fit\nriata.engine.walk"
    assert not_public(source) == {"riata.support", "riata.stats._x", "riata.engine"}


def test_built_ins_use_only_documented_names():
    assert PLUGINS
    found = {file.name: not_public(file.read_text("utf-8")) for file in PLUGINS}
    assert {file: names for file, names in found.items() if names} == {}


@pytest.mark.parametrize("home", riata._HOMES)
def test_public_names_are_documented_and_typed(home):
    typed = set(names_used((ROOT / "src" / "riata" / "_public.py").read_text("utf-8")))
    for name in riata._HOMES[home]:
        assert f"riata.{home}.{name}" in typed
        assert f"riata.{name}" in DOCUMENTED
