import os
import signal
from dataclasses import dataclass

import numpy as np
import pytest

import riata
from parity import rsession
from parity.benchmarks import clock, peers
from parity.benchmarks.harness import Options, Timing, attempt
from parity.benchmarks.inputs import normal, samples, simulated, thinned
from parity.benchmarks.jobs import JOBS, Job
from parity.benchmarks.rivals import InPython, InR, in_data_units, scikit_learn
from parity.benchmarks.tables import Cell, Row, cells, duration, markdown

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="the limits need fork and timers")


def endless(*_):
    while True:
        pass


def refusing(*_):
    raise riata.InputError("p exceeds n")


def test_rows_become_a_matrix_with_misses_in_italics():
    rows = [
        Row("Path", (10, 3), "glmnet", 0.001, 0.001, 2, 3),
        Row("Path", (20, 5), "glmnet", 32.0, 2.0, 2, 3),
        Row("CV", (20, 5), "cv.glmnet", None, 0.00019, 5),
        "A note.",
    ]
    lines = list(markdown(cells(rows)))
    assert lines[2:6] == [
        "| Work | Peer | Aim | 10 × 3 | 20 × 5 |",
        "|---|---|---|--:|--:|",
        "| Path | glmnet | 2× | *1.0× (1.0 ms)* | 16× (2.0 s) |",
        "| CV | cv.glmnet | 5× |  | no peer (0.19 ms) |",
    ]
    assert lines[-3:] == ["| Path | glmnet | 3× | 4.0× |", "", "- A note."]


def test_durations_round_into_the_next_unit():
    assert [duration(s) for s in (0.0344, 0.9999, -0.002)] == ["34 ms", "1.0 s", "-2.0 ms"]


def test_only_needs_every_pattern():
    found = samples(Options(only=["lasso", "TINY|likert"]), ["Lasso path", "Huber path"])
    assert [(name, jobs) for name, _, jobs in found] == [
        ("tiny", ["Lasso path"]),
        ("Likert", ["Lasso path"]),
    ]


def test_a_long_call_is_timed_once():
    assert clock.shortest(2.0, refusing) == 2.0
    assert clock.shortest(0.4, lambda: 0.3) == 0.3


@pytest.mark.parametrize(
    ("work", "text", "missed"),
    [(endless, "> 0.05 s", True), (refusing, "refused", False), (lambda: 1 / 0, "failed", True)],
)
def test_an_unfinished_call_says_why(work, text, missed):
    found = attempt(work, 0.05)
    assert (str(found), found.missed, found.seconds) == (text, missed, None)
    assert signal.getitimer(signal.ITIMER_REAL) == (0, 0)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_peer_is_stopped_inside_compiled_code_and_its_crash_is_survived():
    with pytest.raises(clock.Overtime):
        clock.race(lambda: sum(range(10**12)), 0.05, str)
    with pytest.raises(clock.PeerError, match="crashed with status 3"):
        clock.race(lambda: os._exit(3), 5, str)
    assert clock.race(lambda: 7, 5, str)[1] == "7"


def test_r_survives_a_stopped_call():
    if not rsession.version("base"):
        pytest.skip("needs R")
    rsession.prepare("repeat {}", {})
    with pytest.raises(clock.Overtime):
        rsession.race(0.05, "list()")
    rsession.prepare("total <- sum(x)", {"x": [1, 2]})
    assert rsession.race(5, "list(total = total)")[1]["total"] == 3


@dataclass(frozen=True)
class Scripted(InPython):
    """A peer whose ``solve`` is its outcome: seconds, or an error."""

    def time(self, *_, read):
        if isinstance(self.solve, BaseException):
            raise self.solve
        return self.solve, None


@pytest.mark.parametrize(
    ("outcomes", "text", "missed", "winner"),
    [
        ([1.2, 0.45, clock.Overtime()], "1.5× (300 ms)", True, "peer 1"),
        ([clock.Overtime(), clock.PeerError("p > n")], "> 5.0× (300 ms)", False, "all stopped"),
        ([clock.PeerError("p > n")], "no peer (300 ms)", False, "none"),
    ],
)
def test_a_cell_is_against_the_fastest_peer(monkeypatch, outcomes, text, missed, winner):
    monkeypatch.setattr(peers, "attempt", lambda *_: Timing(0.3))
    monkeypatch.setattr(rsession, "version", lambda package: None)
    absent = [InR("absent", "absent::fit(x)"), InPython("absent", "no_such_module", endless)]
    present = [Scripted(f"peer {k}", "numpy", each) for k, each in enumerate(outcomes)]
    job = Job(endless, absent + present, lambda x, y: np.ones(1))
    speed, fastest, *notes = peers.compare("Work", job, "input", np.eye(3), np.ones(3), 5)
    assert isinstance(speed, Cell)
    assert (speed.text, speed.missed, fastest.text) == (text, missed, winner)
    assert len(notes) == sum(isinstance(each, clock.PeerError) for each in outcomes)


@pytest.mark.parametrize("design", [lambda: normal(40, 6) + 3, lambda: thinned(40, 6, 0.5)])
def test_riata_and_a_peer_minimise_the_objective_that_is_reported(design):
    pytest.importorskip("sklearn")
    job, (x, y) = JOBS["Elastic net path"], simulated(design)
    lambdas = job.lambdas(x, y)[::20]
    path = job.ours(x, y, lambdas)
    ours = job.objective(x, y, lambdas, np.vstack([path.intercept, path.coef]))
    theirs = job.objective(x, y, lambdas, in_data_units(x, *scikit_learn(x, y, lambdas, 0.5)))
    assert np.all(ours <= theirs * (1 + 1e-12))
    np.testing.assert_allclose(ours, theirs, rtol=1e-3)
