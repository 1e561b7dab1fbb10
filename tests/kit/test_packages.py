"""Generated packages and the example work. .ci/clean-install.sh also installs the example."""

import runpy
import sys
import tomllib
from importlib import import_module
from pathlib import Path

import pytest

from riata.cli import main


@pytest.fixture
def run_package(own_registry, monkeypatch):
    """Loads a package by its entry point, and runs its own tests."""

    def run(folder):
        project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        (module,) = project["entry-points"]["riata"].values()
        monkeypatch.syspath_prepend(folder)
        if module not in own_registry.versions:
            own_registry.load(module, lambda: import_module(module))
        (file,) = folder.glob("tests/*.py")
        tests = [test for name, test in runpy.run_path(str(file)).items() if name[:5] == "test_"]
        assert tests
        for test in tests:
            test()
        del sys.modules[module]

    return run


@pytest.mark.parametrize("kind", ["loss", "penalty", "weighting", "selector", "inference"])
def test_generated_package_works(kind, tmp_path, run_package):
    folder = tmp_path / f"riata-my-{kind}"
    assert main(["plugin", "new", str(folder), "--kind", kind]) == 0
    run_package(folder)
    assert main(["plugin", "check", f"my_{kind}"]) == 0


@pytest.mark.parametrize(
    "form", ["structured-loss", "multi-output-loss", "proximal-loss", "proximal-penalty"]
)
def test_generated_package_of_a_form_works(form, tmp_path, run_package):
    assert main(["plugin", "new", str(tmp_path / "riata-mine"), "--kind", form]) == 0
    run_package(tmp_path / "riata-mine")


def test_example_works(run_package):
    run_package(Path(__file__).parents[2] / "plugins" / "riata-pseudo-huber")


@pytest.mark.parametrize(
    ("name", "message"),
    [("full", "not an empty folder"), ("riata-huber", "is taken"), ("2nd", "ASCII letters")],
)
def test_unusable_folder_is_refused(name, message, tmp_path, capsys):
    (tmp_path / "full").mkdir()
    (tmp_path / "full" / "README.md").write_text("mine")
    assert main(["plugin", "new", str(tmp_path / name), "--kind", "loss"]) == 1
    assert message in capsys.readouterr().err
    assert [file.read_text() for file in tmp_path.rglob("*.*")] == ["mine"]
