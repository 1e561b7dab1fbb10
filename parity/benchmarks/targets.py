"""Likelihoods, sparse X and tall data against the fastest peer, each with its aim, in one run.

python -m parity.benchmarks targets --seed 1 --data DIR
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from statistics import geometric_mean
from typing import Any

import numpy as np

import riata
from parity.benchmarks import engine, peers, protocol, r
from parity.benchmarks.harness import Options, Timing, attempt
from parity.benchmarks.inputs import REAL, SHAPES, Sample, regression, sources, word_counts
from parity.benchmarks.jobs import DEFAULT, JOBS, Job
from parity.benchmarks.peers import Race
from parity.benchmarks.tables import Cell, Row, duration, size, times

LIKELIHOODS = ["Binomial path", "Poisson path"]
SPARSE_PATHS = ["Lasso path", "Elastic net path", *LIKELIHOODS, "Huber path", "MCP path"]
USUAL = [size(shape) for shape in SHAPES]
DENSE = [*USUAL, "tiny", "Likert", "square", "correlated", "dummies", "wide", "tall logistic"]
SPARSE = ["sparse", "word counts", "genotypes"]
#: The tolerances that are tried, until riata's objective is as low as the peer's at its worst.
TOLERANCES = [3e-2, 1e-2, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 1e-6, 1e-7, 1e-8]
#: skglm's own, for a penalty with local minima, where objectives say nothing about accuracy.
CONCAVE_TOLERANCE = 1e-4
#: The seconds after which riata is stopped, and those after which any peer is.
LIMIT, PEER_LIMIT = 30.0, 50.0
LOOSE = "Paths at the peer's accuracy, through tol"


class Table:
    """Makes the cells, and keeps their ratios by title."""

    def __init__(self, options: Options) -> None:
        self.options, self.ratios = options, defaultdict(list)
        self.sources = sources(options)
        self.sources |= {size(shape): partial(regression, *shape) for shape in SHAPES}
        self.sources["20000 × 50000"] = partial(word_counts, 20_000, 50_000)

    def rows(
        self, title: str, works: Iterable[str], inputs: Iterable[str], aim: float
    ) -> Iterator[Cell]:
        """Each job on each input. A path is timed both exactly and at the peer's accuracy."""
        for name in inputs:
            wanted = [work for work in works if self.options.wants(work, name)]
            sample = self.sources[name]() if wanted and name in self.sources else None
            for work in wanted if sample else ():
                job = JOBS.get(work, DEFAULT)
                x, y = job.prepare(*sample)
                lambdas = job.lambdas(x, y)
                ours = attempt(partial(job.ours, x, y, lambdas), LIMIT)
                patience = max(2.5, 1.2 * aim) * (ours.seconds or LIMIT)
                theirs = peers.race(job, x, y, lambdas, min(max(patience, 1.5), PEER_LIMIT))
                yield self.cell(title, work, name, ours, theirs, aim)
                if job.loose and ours.seconds and theirs.winner:
                    tol = matching_tolerance(job, (x, y), lambdas, ours.result, theirs.models)
                    loose = attempt(partial(job.loose, x, y, lambdas, tol), LIMIT)
                    yield self.cell(LOOSE, work, name, loose, theirs, 2, f"tol {tol}")

    def cell(
        self, title: str, work: str, name: str, ours: Timing, theirs: Race, aim: float, *more: str
    ) -> Cell:
        if ours.seconds and (theirs.winner or theirs.stopped):
            self.ratios[title].append(theirs.seconds / ours.seconds)
        detail = "; ".join(filter(None, [ours.reason, *more, *theirs.details, *theirs.unable]))
        text, missed = peers.verdict(ours, theirs, aim)
        return Cell(title, {"Work": work, "Aim": f"{aim:.2g}×"}, name, text, missed, detail)

    def means(self, aims: dict[str, float]) -> Iterator[Cell]:
        """The geometric means of the cells so far. A stopped peer counts with its limit."""
        for title, aim in aims.items():
            if self.ratios[title]:
                mean, labels = geometric_mean(self.ratios[title]), {"Work": title, "Aim": f"{aim}×"}
                yield Cell("Over the cells", labels, "Geometric mean", times(mean), mean < aim)


def matching_tolerance(
    job: Job, sample: Sample, lambdas: np.ndarray, exact: riata.Path, theirs: Any
) -> float | None:
    """The loosest tolerance at which riata's worst excess over the optimum is within the peer's."""
    if theirs is None:
        return CONCAVE_TOLERANCE

    def objective(path: riata.Path) -> np.ndarray:
        return job.objective(*sample, lambdas, np.vstack([path.intercept, path.coef]))

    least, other = objective(exact), job.objective(*sample, lambdas, theirs)
    allowed = np.max(other / least[: len(other)])
    for tol in TOLERANCES:
        if np.max((objective(job.loose(*sample, lambdas, tol)) / least)[: len(other)]) <= allowed:
            return tol
    return None


def borrowed(part: Any, options: Options, only: str, *aims: float) -> Iterator[Row | Cell | str]:
    """Some cells of another part, with these aims for its rows in turn if any are given."""
    remaining = iter(aims)
    for item in part.run(replace(options, only=[*options.only, only])):
        if isinstance(item, Row):
            yield replace(item, target=next(remaining, item.target))
        elif part is not engine:
            yield item


def run(options: Options) -> Iterator[Row | Cell | str]:
    table, exact = Table(options), "Dense likelihood paths, exact"
    every = [peer for job in JOBS.values() for peer in job.peers]
    if missing := sorted({peer.name for peer in every if not peer.installed()}):
        yield f"Not installed: {', '.join(missing)}."
    yield from table.rows(exact, LIKELIHOODS, [*DENSE, *REAL], 1.5)
    yield from table.rows("Sparse paths, exact", SPARSE_PATHS, SPARSE, 0.7)
    yield from table.means({exact: 2.5, LOOSE: 4})
    tuned = "Cross-validation"
    yield from table.rows(tuned, ["Binomial CV", "Poisson CV"], USUAL, 5)
    yield from table.rows(tuned, ["Binomial CV"], ["tall logistic", "word counts"], 5)
    yield from table.rows(tuned, ["Lasso CV"], SPARSE, 5)
    yield from table.rows("Tall data, 200000 × 50", ["Huber CV", "LAD CV"], ["tall"], 10)
    yield f"On tall data, the aims are also {duration(2)} for Huber and {duration(5)} for LAD."
    yield from table.rows("Word counts", ["The default"], ["20000 × 50000"], 1 / 3)
    yield from table.rows("Real tables", ["PENSE path, 10 λ"], ["prostate", "topgear_numeric"], 2)
    yield from borrowed(r, options, "Ten adaptive steps", 20, 20)
    yield from borrowed(protocol, options, "Huber", 20, 40)
    yield from borrowed(engine, options, "Huber path")
    yield "The parts `threads` and `methods` have the other aims."
