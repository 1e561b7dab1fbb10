import json
import os
import shutil
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import filelock
import numpy as np
import pandas as pd
import pytest

import riata
from riata.study import Sample, Scenario, read
from tests.study.toys import Fragile, Screen, Slow, assert_same, crash, hang, run, study

ROOT = Path(__file__).parents[2]
posix = pytest.mark.skipif(os.name != "posix", reason="sends SIGKILL")


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def parts(folder):
    return list(Path(folder, "results").glob("part-*"))


def test_a_study_run_in_pieces_equals_one_run(tmp_path):
    run(study(), tmp_path, replicates=2, methods=["slow"], where={"n": 30})
    first = run(study(), tmp_path, replicates=3, methods=["fragile", "screen"], where={"n": [20]})
    whole = run(study(), tmp_path)
    assert_same(whole, run(study()))
    assert set(first.fits["seconds"]) < set(whole.fits["seconds"])  # kept, not redone
    assert len(parts(tmp_path)) == 1
    assert len(pd.read_parquet(tmp_path / "results")) == 80


def test_a_cell_does_not_depend_on_the_others():
    alone = run(study(cells=[study().cells[3]], methods=[Screen()])).models
    among = run(study()).fits
    among = among[(among["cell"] == alone["cell"].iloc[0]) & (among["method"] == "screen")]
    assert list(alone["coef_error"]) == list(among["coef_error"])
    assert alone["coef_error"].is_unique


def test_size_and_time_are_stated(capsys):
    run(study(), progress=True)
    said = capsys.readouterr()
    assert "= 80 fits" in said.err
    assert "Expected time" in said.err
    assert not said.out


def test_a_failure_is_recorded_and_never_scored():
    results = run(study())
    expected = sum(study().sample(c, r).y[0] > 0 for c in study().cells for r in range(5))
    failed = results.fits.dropna(subset="error")
    assert 0 < len(failed) == expected == results.failures()["count"].sum()
    assert set(failed["error"]) == {"ValueError: <b>y starts high</b>"}
    assert failed[["size", "null_model", "fpr"]].isna().all(axis=None)
    summary = results.summary("null_model")
    assert summary[summary["method"] == "fragile"]["count"].sum() == 20 - expected


def test_a_careless_method_harms_only_itself():
    class Careless(Screen):
        def estimate(self, data, context):
            estimate = super().estimate(data, context)
            data.X[:], data.y[:] = 0, 0
            return estimate.replace(coef=estimate.coef * np.nan)

    results = run(study(methods={"careless": Careless(), "screen": Screen()}))
    assert list(results.failures()["count"]) == [20]
    alone = run(study(methods=[Screen()]))
    assert list(results.succeeded["test_rmse"]) == list(alone.fits["test_rmse"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 1}, "seed is 0, not 1"),
        ({"name": "other"}, "name is 'study'"),
        ({"cells": [Scenario(n=20, p=8, noise=2)]}, "cell 'n=20, p=8'"),
        ({"methods": [Screen(threshold=0.1)]}, "method 'screen'"),
        ({"methods": [Fragile(name="screen")]}, "method 'screen'"),
    ],
)
def test_a_different_study_is_refused(tmp_path, changes, message):
    before = run(study(), tmp_path, replicates=1)
    with pytest.raises(riata.InputError, match=f"different study.*{message}"):
        run(study(**changes), tmp_path)
    assert_same(read(tmp_path), before)


def test_an_edited_generator_is_noticed(tmp_path):
    def with_noise(noise):
        def generator(scenario, rng):
            X = rng.normal(size=(20, 2))
            return Sample(X, X[:, 0] + rng.normal(0, noise, 20), coef=[1, 0])

        return study(cells=[Scenario(n=20, p=2, generator=generator)])

    run(with_noise(1), tmp_path, replicates=1)
    assert "test_rmse" not in run(with_noise(1), tmp_path).metrics
    with pytest.raises(riata.InputError, match="different study"):
        run(with_noise(2), tmp_path)


@pytest.mark.parametrize("edit", [("0.5", "0.6"), ("[1, 0]", "[2, 0]")])
def test_an_edit_to_what_a_generator_calls_or_reads_is_noticed(tmp_path, edit):
    source = """
COEF, UNSTABLE = [1, 0], object()
def noise(rng):
    return UNSTABLE and rng.normal(0, 0.5, 20)
def generator(scenario, rng):
    X = rng.normal(size=(20, 2))
    return Sample(X, X @ COEF + noise(rng), coef=COEF)
"""

    def defined_by(source):
        exec(source, scope := {"Sample": Sample, "__name__": "__main__"})
        return study(cells=[Scenario(n=20, p=2, generator=scope["generator"])])

    first = defined_by(source)
    run(first, tmp_path, replicates=1)
    run(defined_by(source), tmp_path, replicates=2)
    with pytest.raises(riata.InputError, match="different study"):
        run(defined_by(source.replace(*edit)), tmp_path)


DAMAGE = {
    "no readable manifest": lambda at: (at / "manifest.json").write_text('{"riata_res'),
    "lacks 'kind'": lambda at: (at / "manifest.json").write_text('{"riata_results_format": 1}'),
    "Cannot read": lambda at: os.truncate(parts(at)[0], 500),
    "delete it and run": lambda at: os.truncate(parts(at)[0], 0),
    "manifest.json of riata's": lambda at: (at / "manifest.json").write_text('["another tool"]'),
    "not hold riata's": lambda at: pd.DataFrame({"a": [1]}).to_parquet(parts(at)[0]),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_damaged_folder_is_refused_and_left_alone(tmp_path, message):
    def contents():
        return {file: file.read_bytes() for file in tmp_path.rglob("[!.]*.*")}

    run(study(methods=[Screen()]), tmp_path, replicates=1)
    DAMAGE[message](tmp_path)
    before = contents()
    for use in (lambda: read(tmp_path), lambda: run(study(), tmp_path)):
        with pytest.raises(riata.InputError, match=message):
            use()
    assert contents() == before


def test_busy_foreign_and_newer_folders_are_refused(tmp_path):
    with (
        filelock.FileLock(tmp_path / ".lock"),
        pytest.raises(riata.InputError, match="Another run"),
    ):
        run(study(), tmp_path)
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(riata.InputError, match="holds other files"):
        run(study(), tmp_path)
    (tmp_path / "manifest.json").write_text(json.dumps({"riata_results_format": 3}))
    with pytest.raises(riata.InputError, match="format 3"):
        run(study(), tmp_path)


def test_leftovers_of_an_interrupted_merge_count_once(tmp_path):
    whole = run(study(), tmp_path)
    shutil.copy(parts(tmp_path)[0], tmp_path / "results" / "part-copy.parquet")
    (tmp_path / "results" / ".half.parquet").write_text("PAR")
    assert_same(read(tmp_path), whole)
    run(study(), tmp_path)
    assert len(pd.read_parquet(tmp_path / "results")) == 80
    parts(tmp_path)[0].write_text("damaged")
    with pytest.raises(riata.InputError, match="delete it and run again"):
        read(tmp_path)


@posix
def test_sigkill_loses_nothing_and_leaves_no_workers(tmp_path):
    psutil = pytest.importorskip("psutil")
    out, pids = tmp_path / "out", tmp_path / "pids"
    pids.mkdir()
    script = f"from tests.study.toys import *; run(study(), {str(out)!r}, replicates=40, jobs=2)"
    environment = os.environ | {"TOY_SECONDS": "0.03", "TOY_PIDS": str(pids)}
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, env=environment) as process:
        try:
            wait_until(lambda: len(parts(out)) >= 10)
            workers = [psutil.Process(int(file.name)) for file in pids.iterdir()]
        finally:
            process.kill()
    saved = read(out).fits
    assert 8 < len(saved) < 640
    resumed = run(study(), out, replicates=40)
    assert set(saved["seconds"]) < set(resumed.fits["seconds"])
    assert_same(resumed, run(study(), replicates=40))

    def has_ended(worker):
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(has_ended, workers)))


@posix
def test_a_dask_run_survives_a_killed_worker(tmp_path):
    distributed, psutil = map(pytest.importorskip, ("distributed", "psutil"))
    out, pids = tmp_path / "out", tmp_path / "pids"
    pids.mkdir()
    chosen = study(methods=[Slow(), Fragile()], replicates=25)
    killed_at = []

    def kill_a_worker():
        wait_until(lambda: len(parts(out)) >= 7)
        psutil.Process(int(next(pids.iterdir()).name)).parent().kill()
        killed_at.append(len(parts(out)))

    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path / "dask"),
        env={"TOY_SECONDS": "0.03", "TOY_PIDS": str(pids)},
    ) as cluster:
        killer = threading.Thread(target=kill_a_worker)
        killer.start()
        results = run(chosen, out, jobs=None, scheduler=cluster.scheduler_address)
        killer.join()
    assert 7 <= killed_at[0] < 12  # six probes, then at least six batches
    assert_same(results, run(chosen))


def test_a_crash_or_a_hang_costs_only_its_own_fit(tmp_path, monkeypatch):
    chosen = study(cells=[Scenario(n=20, p=8)], methods=[crash, hang, Screen()], replicates=1)
    results = run(chosen, tmp_path, time_limit=1)
    errors = results.fits.set_index("method")["error"]
    assert "process died" in errors["crash"]
    assert "time limit of 1 s" in errors["hang"]
    assert list(results.succeeded["method"]) == ["screen", "null model"]
    monkeypatch.setenv("TOY_AWAKE", "yes")
    assert_same(run(chosen, tmp_path, time_limit=1), results)
    assert list(run(chosen, tmp_path).failures()["method"]) == ["crash"]  # another limit retries


def test_replicates_are_added_until_the_error_is_small_enough(tmp_path):
    cells = [Scenario(n=30, p=4, noise=noise) for noise in (1, 4)]
    chosen = study(cells=cells, methods=[Screen(threshold=-1)], mc_error={"coef_error": 0.06})
    results = run(chosen)
    summary = results.summary("coef_error").query("method == 'screen'")
    assert (summary["se"] <= 0.06).all()
    assert summary["count"].iloc[0] == 20 < summary["count"].iloc[1] < 300
    run(chosen, tmp_path, mc_error=1, replicates=31, where={"noise": 4})
    assert_same(run(chosen, tmp_path), results)
    with pytest.warns(RuntimeWarning, match="in 1 of the cells, such as n=30, p=4, noise=4"):
        run(replace(chosen, max_replicates=22))
