"""Each job on each input, against the fastest of the peers that do it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import sparse

from parity.benchmarks.clock import Overtime, PeerError
from parity.benchmarks.harness import Options, Timing, attempt, gist
from parity.benchmarks.inputs import normal, samples, simulated
from parity.benchmarks.jobs import JOBS, Job
from parity.benchmarks.tables import Cell, duration, times

TARGET = 2
#: A peer is stopped after this many times riata's time, but not before these seconds.
PATIENCE, LEAST = 4, 1.5
ROUNDING = 1e-9
SPEED = f"The fastest peer's time over riata's, with riata's time in brackets. The aim is {TARGET}×"
FASTEST = (
    "The fastest peer and, on convex paths, the worst relative excess of its objective over "
    "riata's. It is negative if riata's is the higher at any λ"
)


@dataclass
class Race:
    """What the peers of one cell did. Without a winner, ``seconds`` is when they were stopped."""

    seconds: float
    winner: str = ""
    models: np.ndarray | None = None
    stopped: list[str] = field(default_factory=list)
    unable: list[str] = field(default_factory=list)
    details: list[str] = field(default_factory=list)


def run(options: Options) -> Iterator[Cell | str]:
    peers = [peer for job in JOBS.values() for peer in job.peers]
    if missing := sorted({peer.name for peer in peers if not peer.installed()}):
        yield f"Not installed: {', '.join(missing)}."
    yield "A peer's function that takes no sparse X gets a dense copy, made outside its time."
    for name, sample, wanted in samples(options, JOBS):
        for work in wanted:
            yield from compare(work, JOBS[work], name, *JOBS[work].prepare(*sample), options.limit)


def compare(
    work: str, job: Job, name: str, x: Any, y: np.ndarray, limit: float
) -> Iterator[Cell | str]:
    lambdas = job.lambdas(x, y)
    ours = attempt(partial(job.ours, x, y, lambdas), limit)
    theirs = race(
        job, x, y, lambdas, max(PATIENCE * ours.seconds, LEAST) if ours.seconds else limit
    )
    detail = "; ".join(filter(None, [ours.reason, *theirs.details]))
    yield Cell(SPEED, {"Work": work}, name, *verdict(ours, theirs), detail)
    text, missed = theirs.winner or ("all stopped" if theirs.stopped else "none"), False
    if theirs.models is not None and ours.seconds:
        models = np.vstack([ours.result.intercept, ours.result.coef])
        least, other = (job.objective(x, y, lambdas, each) for each in (models, theirs.models))
        excess = other / least[: len(other)] - 1
        missed = not excess.min() >= -ROUNDING
        text += f" {excess.min() if missed else max(excess.max(), 0):.0e}"
        text += f" ({len(other)} of {len(least)} λ)" * (len(other) < len(least))
    yield Cell(FASTEST, {"Work": work}, name, text, missed)
    yield from (f"{work}, {name}: {reason}" for reason in theirs.unable)


def race(job: Job, x: Any, y: np.ndarray, lambdas: np.ndarray, limit: float) -> Race:
    """Time the peers in turn, each only while it may still be the fastest."""
    found = Race(limit)
    for peer in (peer for peer in job.peers if peer.installed()):
        _warm_up(peer, job.prepare, job.lambdas, sparse.issparse(x))
        allowed = min(limit, 1.5 * found.seconds + 0.1)  # a first call is the slowest
        try:
            seconds, models = peer.time(x, y, lambdas, allowed, read=job.row_loss is not None)
            if models is not None and not models.size:
                raise PeerError("it returns no model")
        except Overtime:
            found.stopped.append(peer.name)
            found.details.append(f"{peer.name} > {duration(allowed)}")
        except PeerError as error:
            found.unable.append(f"{peer.name} fails with `{gist(error)}`")
        else:
            found.details.append(f"{peer.name} {duration(seconds)}")
            if seconds < found.seconds or not (found.winner or found.stopped):
                copied = " (dense copy)" * (sparse.issparse(x) and not peer.takes_sparse)
                found.seconds, found.winner, found.models = seconds, peer.name + copied, models
    return found


@cache
def _warm_up(peer: Any, prepare: Any, grid: Any, is_sparse: bool) -> None:
    """Load and compile on a small input. If the peer fails, its timed call will say why."""
    x, y = simulated(partial(normal, 60, 8))
    x, y = prepare(sparse.csc_matrix(x) if is_sparse else x, y)
    with suppress(Exception):
        peer.warm_up(x, y, grid(x, y)[:3])


def verdict(ours: Timing, theirs: Race, target: float = TARGET) -> tuple[str, bool]:
    """A cell's text, and whether it misses the target."""
    if not ours.seconds:
        peer = f" (peer {duration(theirs.seconds)})" if theirs.winner else ""
        return f"{ours}{peer}", ours.missed or bool(theirs.winner)
    if not (theirs.winner or theirs.stopped):
        return f"no peer ({ours})", False
    ratio = theirs.seconds / ours.seconds
    return f"{'' if theirs.winner else '> '}{times(ratio)} ({ours})", ratio < target
