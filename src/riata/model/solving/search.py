"""Iterated local search along λ, finished by the exact solver."""

from __future__ import annotations

from functools import partial

import numpy as np

from riata import stats
from riata.arrays import BLOCK_CELLS, Floats, Indices
from riata.engine.search.descent import Landscape, Walker, improve
from riata.errors import InputError
from riata.model.path import Path
from riata.model.problem import Problem
from riata.model.solving.terms import penalty_term, unit_derivatives
from riata.support.parallel import share, stop_if_cancelled

#: The search sees at most this many rows and cells. The exact solver then sees them all.
MOST_ROWS, MOST_CELLS = 2000, 1 << 22
#: Independent lines of search. They are merged at the end.
LINES = 2
#: Chances (drop, admit) of the shakes, taken in turn.
MOVES = np.array(
    [(0.9, 0.1), (0.5, 0.5), (0.1, 0.3), (0.3, 0.1), (0.7, 0.3), (0.03, 0.12), (0.2, 0.5), (0.1, 1)]
)
#: Without trials, only every so many λs are searched, and the exact solver walks on from them.
STRIDE = 8


def searched_path(problem: Problem, lambdas: Floats, keys: Indices, trials: int) -> Path:
    """The best local minimum that is found at each λ.

    Each line of search goes down the λs and up again. At each it descends from its neighbour's
    model, and then from refits of its best model to random subsets of the rows. ``problem.start``
    and the null model are among the starts. ``keys`` number the rows, and fix the random subsets.
    One λ gets ``trials`` descents; K of them share what they find, and get √K times as many in all.

    >>> trimmed = problem.replace(loss=riata.loss("trimmed"))
    >>> searched_path(trimmed, np.ones(1), np.arange(100), 10).support
    array([0])
    """
    if problem.penalty.kernel.proximal:
        raise InputError(
            f"The loss {problem.loss.name} cannot be fitted with the penalty "
            f"{problem.penalty.name}: its search needs derivatives. Use the loss bisquare."
        )
    block = Block(problem, keys)
    order = np.argsort(-lambdas)
    runs = np.array_split(lambdas[order], len(order) if trials else -(-len(order) // STRIDE))
    levels = np.minimum([run[0] for run in runs], 1e150)
    each = int(np.ceil(trials / np.sqrt(len(levels)) / (2 * LINES)))
    lines = share(partial(block.search, levels, each), range(LINES if trials else 1))
    models, values = (np.array(part) for part in zip(*lines, strict=True))
    best = models[values.argmin(axis=0), np.arange(len(levels))]

    def finish(some: Indices) -> Path:
        solver, paths = problem.solver(), []
        for k in some:
            solver.restart(*block.in_units(best[k]))
            paths.append(solver.solve(runs[k]))
        return Path.join(paths)

    groups = min(1 + problem.data.X.size // BLOCK_CELLS, len(runs))
    paths = share(finish, np.array_split(np.arange(len(runs)), groups))
    return Path.join(paths).take(np.argsort(order))


class Block:
    """A dense copy of as much of a problem as the search can afford."""

    def __init__(self, problem: Problem, keys: Indices) -> None:
        data, loss, penalty = problem.data, problem.loss, penalty_term(problem)
        assert loss.kernel is not None
        rows = np.flatnonzero(data.weights)
        rows = rows[np.argsort(keys[rows], kind="stable")]
        rows = rows[:: -(-len(rows) // MOST_ROWS)]
        y = data.response[rows]
        shares = data.weights[rows] / data.weights[rows].sum()
        self.problem, self.origin = problem, stats.median(y, shares) * data.intercept
        usable = np.flatnonzero(penalty.entry[:-1] < np.inf)
        self.which = self._leading(usable, rows, shares * np.sign(y - self.origin), penalty.entry)
        columns = np.vstack([*self._gather(self.which, rows), np.ones(len(rows))])
        # Coordinate descent crawls on columns that lean on the intercept, as sparse ones may.
        self.shift = stats.medians(columns[:-1], shares) * data.intercept
        columns[:-1] -= self.shift[:, None]
        at = np.append(self.which, -1)
        slope = np.append(penalty.entry[self.which], 0.0)
        bend = max(unit_derivatives(problem.penalty)[1], 0.0) * penalty.factor * penalty.unit**2
        self.land = Landscape(
            np.ascontiguousarray(columns), y - self.origin, shares, loss.kernel.address,
            loss.kernel.parameters(loss), slope, bend[at], penalty.lower[at], penalty.upper[at],
            keys[rows],
        )  # fmt: skip
        self.starts = np.zeros((1 + (problem.start is not None), len(at)))
        if problem.start is not None:
            self.starts[1] = self.standardised(problem.start.intercept, problem.start.coef)

    def _gather(self, columns: Indices, rows: Indices) -> list[Floats]:
        pieces = 1 + len(columns) * len(self.problem.data.y) // MOST_CELLS
        design = self.problem.design
        return [design.standardised(some)[:, rows] for some in np.array_split(columns, pieces)]

    def _leading(self, usable: Indices, rows: Indices, signs: Floats, entry: Floats) -> Indices:
        """All usable columns if they fit; or else the start's, and those whose signs follow y."""
        room, start = MOST_CELLS // len(rows), self.problem.start
        if len(usable) <= room:
            return usable
        groups = np.array_split(usable, 1 + len(usable) // room)
        pull = [
            np.clip(part, -2, 2) @ signs for some in groups for part in self._gather(some, rows)
        ]
        merit = np.abs(np.concatenate(pull)) / np.maximum(entry[usable], 1e-100)
        if start is not None:
            merit[start.coef[usable] != 0] = np.inf
        return np.sort(usable[np.argsort(-merit, kind="stable")[:room]])

    def standardised(self, intercept: float, coef: Floats) -> Floats:
        """A model in the block's terms."""
        design, which = self.problem.design, self.which
        slopes = (coef * design.scale)[which]
        level = intercept + design.centre[which] @ coef[which] + self.shift @ slopes - self.origin
        return np.clip(np.append(slopes, level), self.land.lower, self.land.upper)

    def in_units(self, model: Floats) -> tuple[float, Floats]:
        """A model of the block as an intercept and coefficients."""
        design, coef = self.problem.design, np.zeros(len(self.problem.scales))
        coef[self.which] = model[:-1] * design.inverse_scale[self.which]
        return model[-1] + self.origin - self.shift @ model[:-1] - design.centre @ coef, coef

    def search(self, levels: Floats, each: int, line: int) -> tuple[Floats, Floats]:
        """One line's best models and objectives, after ``each`` shakes per λ and direction."""
        count, walker = len(levels), Walker.on(self.land)
        models, values = np.zeros((count, len(walker.coef))), np.full(count, np.inf)
        visits, last = [*range(count), *reversed(range(count))], 0
        for visit, k in enumerate(visits):
            stop_if_cancelled()
            starts = models[[last]]
            if line == 0 and visit < count:
                starts = np.vstack([self.starts, starts])
            draw = (line * len(visits) + visit) * each
            moves = MOVES[(np.arange(draw, draw + each) + line) % len(MOVES)]
            values[k] = improve(
                self.land, walker, levels[k], starts, moves, draw, models[k], values[k]
            )
            last = k
        return models, values
