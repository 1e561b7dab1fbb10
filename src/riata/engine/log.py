"""What a path is asked to do, when it ends, and the record of its models."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats, Indices
from riata.compiled.native import inner
from riata.engine.state import LossTerm, PenaltyTerm, Point

#: One path to solve. Its first fields are those of ``Stop``.
JOB = np.dtype(
    [
        ("max_size", float),
        ("floor", float),
        ("explained", float),
        ("gain", float),
        ("relative_gain", float),
        ("lag", np.intp),
        ("shortest", np.intp),
        ("null_loss", float),
        ("multiple", float),  # of the grid; 0 asks for λ_max, which then replaces it
        ("end", np.intp),  # of the grid, or where the path stopped
        ("constant", float),  # what a Gram matrix leaves out of the loss
        ("setting", np.intp),  # in a batch: its grid and penalty
        ("fold", np.intp),
        ("bar", float),  # a λ is skipped once its held-out losses add up to more
    ]
)
MODEL = np.dtype([("size", np.intp), ("intercept", float), ("loss", float), ("held_out", float)])


class Log(NamedTuple):
    """The models found so far, by job and λ, and their non-zero slopes end to end."""

    models: Any
    columns: Indices
    values: Floats

    @classmethod
    def empty(cls, jobs: int, count: int, room: int) -> Log:
        """Room for some slopes. A λ that is never solved keeps an infinite held-out loss."""
        models = np.zeros((jobs, count), MODEL)
        models["held_out"] = np.inf
        return cls(models, np.empty(room, np.intp), np.empty(room))

    def doubled(self, extra: int) -> Log:
        """The same log with more room."""
        room = 2 * len(self.values) + extra
        return Log(self.models, np.resize(self.columns, room), np.resize(self.values, room))

    def table(self, sizes: Indices, first: int, p: int) -> tuple[Indices, Floats]:
        """For models whose slopes start at ``first``: the columns in any, and a row for each."""
        if len(sizes) == 1:
            order = first + self.columns[first : first + sizes[0]].argsort()
            return self.columns[order], self.values[order][None]
        span = slice(first, first + sizes.sum())
        place = np.zeros(p, np.intp)
        place[self.columns[span]] = 1
        support = place.nonzero()[0]
        place[support] = np.arange(len(support))
        cells = place[self.columns[span]]
        cells += (np.arange(len(sizes)) * len(support)).repeat(sizes)
        table = np.zeros(len(sizes) * len(support))
        table[cells] = self.values[span]
        return support, table.reshape(len(sizes), len(support))


@inner
def write_down(loss: LossTerm, penalty: PenaltyTerm, point: Point, log: Log, job: Any) -> None:
    """Append the model to the log."""
    tally, last, first = point.tally, len(point.coef) - 1, point.tally.recorded
    largest = 0.0
    for j in point.candidates[: tally.candidates]:
        largest = max(largest, abs(point.coef[j]))
    # At a degenerate solution, a coefficient that is zero can come out as rounding error.
    negligible = max(1e-15 * largest, 1e-10 * tally.eta_scale if loss.kinked() else 0.0)
    for j in point.candidates[: tally.candidates]:
        coef = min(max(point.coef[j], penalty.lower[j]), penalty.upper[j])
        shrunk = penalty.entry[j] == 0 and penalty.factor[j] > 0  # a ridge term may make it tiny
        if j < last and abs(coef) * penalty.magnification[j] > (0.0 if shrunk else negligible):
            log.columns[tally.recorded], log.values[tally.recorded] = j, coef
            tally.recorded += 1
    model = log.models[tally.job, tally.index]
    model.size, model.intercept = tally.recorded - first, point.coef[last]
    model.loss = max(tally.loss + job.constant, 0.0) if job.constant else tally.loss


@inner
def explained(stop: Any, loss: Any, size: Any) -> Any:
    """The share of the null loss that a model explains: exactly 0 if it is empty."""
    return (1 - loss / (stop.null_loss or 1.0)) * (size > 0)


@inner
def ends_path(stop: Any, position: Any, level: Any, size: Any, now: Any, before: Any) -> Any:
    """The rule of ``Stop``, for one model or for arrays of them.

    ``now`` is the share that the model explains, and ``before`` that of the one ``lag`` earlier.
    """
    levelled = (position >= stop.lag) & (now - before < stop.gain + stop.relative_gain * now)
    enough = (size > stop.max_size) | (now > stop.explained) | levelled
    return (level <= stop.floor) | (enough & (position + 1 >= stop.shortest))
