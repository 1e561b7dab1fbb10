import shutil
from dataclasses import replace

import numpy as np
import pytest

import riata
from parity import harness, page, rsession
from parity.__main__ import main
from riata.engine.design.design import DenseDesign
from riata.r import Tolerance
from riata.registry.discovery import Registry

CASES = {case.id: case for case in harness.discover()}
CASE = CASES["glmnet/glmnet-tall"]


@pytest.fixture
def without_r(monkeypatch):
    monkeypatch.setattr(rsession, "version", lambda package: None)


@pytest.mark.parametrize("id", ["glmnet/glmnet-tall", "hqreg/hqreg-huber", "msaenet/msaenet-tall"])
def test_standardising_with_n_minus_one_fails_the_suite(id, monkeypatch):
    moments = DenseDesign.moments

    def unbiased(self, weights):
        mean, deviation = moments(self, weights)
        return mean, deviation * np.sqrt(weights.sum() / (weights.sum() - 1))

    monkeypatch.setattr(DenseDesign, "moments", unbiased)
    assert harness.check(CASES[id], live=False).failures


def test_a_recording_is_refused_once_its_case_changes():
    inputs = CASE.inputs()
    changes = [
        {"r": CASE.r + "; NULL"},
        {"inputs": lambda: inputs | {"y": inputs["y"][::-1]}},
        {"inputs": lambda: inputs | {"arguments": {"alpha": 0.5}}},
        {"name": "unrecorded"},
    ]
    for change in changes:
        with pytest.raises(harness.RecordingError, match="--record"):
            harness.check(replace(CASE, **change), live=False)


def test_live_r_checks_the_recording(monkeypatch):
    monkeypatch.setattr(rsession, "version", lambda package: "1")
    answer = CASE.python(**CASE.inputs())
    monkeypatch.setattr(rsession, "evaluate", lambda *_: answer | {"df": answer["df"] + 1})
    assert any("the recording against live R" in each for each in harness.check(CASE).failures)


@pytest.mark.usefixtures("without_r")
def test_without_r_cases_replay_but_are_neither_strict_nor_recorded(capsys):
    assert main(["base"]) == 0
    assert "base: 0 live, 7 replayed" in capsys.readouterr().out
    assert main(["base", "--strict"]) == main(["base", "--require", "base"]) == 1
    assert main(["base", "--record"]) == 1


def test_a_plugin_brings_its_own_cases(monkeypatch, tmp_path):
    shutil.copytree(harness.RECORDINGS / "glmnet", tmp_path / "glmnet")
    (tmp_path / f"{CASE.id}.npz").rename(tmp_path / "glmnet/glmnet-of-a-plugin.npz")
    offered = replace(CASE, name="of-a-plugin", recordings=tmp_path)

    class Plugin:
        @riata.hookimpl
        def riata_parity_cases(self):
            return [offered]

    registry = Registry()
    registry.load("plugin", Plugin)
    monkeypatch.setattr(harness, "installed", lambda: registry)
    assert harness.discover()[-1] is offered
    outcome = harness.check(offered, live=False)
    assert not outcome.failures
    assert "| `glmnet::glmnet` | 1 | 5 |" in page.render([outcome])


@pytest.mark.parametrize(
    ("kind", "ours", "theirs", "difference"),
    [
        ("absolute", [1, 2.5], [1, 2], 0.5),
        ("absolute", [1, 2], [1, 2, 3], np.inf),
        ("absolute", [np.nan], [1], np.inf),
        ("relative", [0, 3], [0, 2], 0.5),
        ("not above", [1, 2], [2, 2], 0),
        ("not above", [-1], [-2], 0.5),
        ("median", [[0, 1, 9], [2, 0, 0]], [[0, 0, 0], [0, 0, 0]], 2),
    ],
)
def test_differences(kind, ours, theirs, difference):
    assert (
        Tolerance(0, kind).difference(np.array(ours, float), np.array(theirs, float)) == difference
    )


def test_every_recording_has_a_case_and_is_small():
    for file in harness.RECORDINGS.rglob("*.npz"):
        assert f"{file.parent.name}/{file.stem}" in CASES
        assert file.stat().st_size < 200_000
