"""Cached machine code is used while it is right, and only then."""

import importlib
import subprocess
import sys
from typing import NamedTuple

import numba
import numpy as np
import pytest

from riata.compiled import cache_keys, disk_cache, jit
from riata.compiled.guard import USE_INTERNALS

HELPERS = {
    "jit": "@riata.jit",
    "njit": "@numba.njit",
    "vectorize": "@numba.vectorize",
    "typed vectorize": "@numba.vectorize(['f8(f8)'])",
}
MAIN = """
import riata
from mine.helpers import helper

@riata.jit
def jitted(x):
    return helper(x)

@riata.loss_kernel
def kernel(y, eta):
    return helper(y), 0, 0
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Writes some files of a package, and imports all of it anew, as another process would."""

    def forget():
        for name in [name for name in sys.modules if name.partition(".")[0] == "mine"]:
            del sys.modules[name]
        cache_keys.sources_key.cache_clear()

    def load(**sources):
        for name, source in sources.items():
            (tmp_path / "mine" / f"{name}.py").write_text(source)
        forget()
        importlib.invalidate_caches()
        return importlib.import_module("mine.main")

    (tmp_path / "mine").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield load
    forget()


def values(main):
    one = np.ones(1)
    return main.jitted(1.0), main.kernel.evaluate(None, one, one[None], one)[0][0]


def hits(function):
    return sum(function.stats.cache_hits.values())


@pytest.mark.parametrize("kind", HELPERS)
def test_an_edit_to_a_helper_or_its_constants_takes_effect(package, kind):
    helpers = "import numba, riata\nfrom mine.constants import K\n{}\ndef helper(x):\n    return {}"
    first = package(main=MAIN, constants="K = 2.0", helpers=helpers.format(HELPERS[kind], "K * x"))
    assert values(first) == (2, 2)
    assert values(same := package()) == (2, 2)
    assert hits(same.jitted) == 1
    assert values(package(constants="K = 3.0")) == (3, 3)
    assert values(package(helpers=helpers.format(HELPERS[kind], "K + x"))) == (4, 4)


RECORD = """
from typing import NamedTuple
from riata.compiled.records import record

@record
class {}(NamedTuple):
    x: int

    def advanced(self):
        return self.x + {}
"""
SOLVER = """
import riata
from solvers import one, two
from riata.compiled.records import by_reference

@riata.jit
def run(step):
    return by_reference(step).advanced()

print(run(one.One(1)), run(two.Two(1)), sum(run.stats.cache_hits.values()))
"""


def test_an_edit_to_one_record_recompiles_only_for_that_record(tmp_path):
    """Records are the engine's, so they share a package with the function that takes them."""

    def output(step):
        (folder / "two.py").write_text(RECORD.format("Two", step))
        command = [sys.executable, "-B", "-c", "import solvers.run"]
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    (folder := tmp_path / "solvers").mkdir()
    (folder / "one.py").write_text(RECORD.format("One", 1))
    (folder / "run.py").write_text(SOLVER)
    assert output(2) == "2 3 0\n"
    assert output(5) == f"2 6 {USE_INTERNALS:d}\n"


def test_an_edit_to_the_compiler_recompiles(package, monkeypatch):
    assert package(main="import riata\n@riata.jit\ndef f():\n    return 1").f() == 1
    monkeypatch.setattr(disk_cache, "COMPILER_KEY", "edited")
    assert (again := package()).f() == 1
    assert hits(again.f) == 0


def test_a_key_follows_the_order_of_a_records_fields():
    keys = {
        cache_keys.cache_key(NamedTuple("Pair", [(name, float) for name in names]))
        for names in ("ab", "ba")
    }
    assert len(keys) == 2


def test_with_no_cache_there_is_no_promise(monkeypatch, capsys):
    listener = jit._FirstCompilation()
    monkeypatch.setattr(jit, "_solvers", [])
    solver = jit.announced(jit.jit(eval("lambda: 1")))  # it has no file to keep a cache beside
    with numba.core.event.install_listener("numba:compile", listener):
        assert solver() == 1
    assert "Every run will, until NUMBA_CACHE_DIR" in capsys.readouterr().err
