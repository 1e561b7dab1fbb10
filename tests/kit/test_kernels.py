"""An author's mistake is explained, and an author's edit takes effect."""

import runpy

import numpy as np
import pytest

import riata

ONE = np.ones(1)


def value(kernel):
    return kernel.evaluate(None, ONE, ONE[None], ONE)[0][0]


@pytest.fixture
def load(tmp_path):
    """Runs source from one file, so that each version meets the disk cache of the last."""

    def run(source, **constants):
        file, text = tmp_path / "mine.py", f"import math, riata\n{source}\n"
        if not file.exists() or file.read_text() != text:  # older numbas go by the file's time
            file.write_text(text)
        return runpy.run_path(str(file), constants, "mine")["mine"]

    return run


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return oops, 0, 0", r"line 4: return oops, 0, 0\n.*'oops' is not defined"),
        ("return math.log('e'), 0, 0", r"line 4: return math.log.*\n.*log\(.*str"),
        ("return eta, y", r"must return \(value, first.* returns UniTuple\(float64 x 2\)"),
        ("return eta", "but it returns float64"),
        ("return [eta, y]", "but it returns list"),
        ("if y > 0: return eta, y, y", "on every branch"),
        ("import os", "cannot be compiled"),
    ],
)
def test_mistake_is_explained(load, body, message):
    kernel = load(f"@riata.loss_kernel\ndef mine(y, eta):\n    {body}")
    with pytest.raises(riata.PluginError, match=rf"(?s)kernel mine \(.*mine.py, line 2.*{message}"):
        value(kernel)


def test_joint_kernel_returns_one_number(load):
    kernel = load("@riata.joint_loss_kernel\ndef mine(y, eta, w, a, b):\n    return 1.0, 2.0")
    with pytest.raises(riata.PluginError, match="must return one number"):
        value(kernel)


def test_disk_cache_serves_only_the_same_code_and_constants(load):
    source = (
        "def helper():\n    return K\n"
        "@riata.loss_kernel\ndef mine(y, eta):\n    return {} * helper(), 0, 0"
    )
    assert value(load(source.format(2), K=1.0)) == 2
    again = load(source.format(2), K=1.0)
    assert value(again) == 2
    assert [compiled.cache_hits for compiled in again._versions.values()] == [1]
    assert value(load(source.format(2), K=5.0)) == 10  # the file is the same
    assert value(load(source.format(3), K=5.0)) == 15


def test_notebook_edits_take_effect():
    cell = """
import riata
@riata.penalty_kernel
def mine(size, level):
    return {0} * K[0] * level * size, {0} * K[0] * level, 0.0
class Mine(riata.Penalty):
    name, kernel = "mine", mine
"""
    X, notebook = np.random.default_rng(0).normal(size=(20, 3)), {"K": np.ones(1)}
    notebook["__name__"] = "__main__"

    def strength():
        own = riata.path(X, X[:, 0], penalty=notebook["Mine"]())
        return riata.path(X, X[:, 0]).lambdas[0] / own.lambdas[0]

    exec(compile(cell.format(1), "<ipython-input-1-a>", "exec"), notebook)
    assert strength() == pytest.approx(1)
    notebook["K"][0] = 2
    assert strength() == pytest.approx(2)
    exec(compile(cell.format(3), "<ipython-input-2-b>", "exec"), notebook)
    assert strength() == pytest.approx(6)
