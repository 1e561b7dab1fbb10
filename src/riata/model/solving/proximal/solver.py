"""The proximal solver as Python sees it: it sets a start, runs the walk and reads its results."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from riata import stats
from riata.arrays import Floats, Indices
from riata.engine.design.columns import Columns, DenseColumns
from riata.engine.proximal.blocks import shrink_rows
from riata.engine.proximal.history import History
from riata.engine.proximal.state import (
    CHECK,
    NEEDS_COLUMNS,
    NEEDS_NEWTON,
    NEEDS_ROOM,
    PATIENCE,
    SOLVED,
    STALLED,
    Iterate,
)
from riata.engine.proximal.walk import Table, walk
from riata.engine.proximal.working_set import Bounds
from riata.errors import InputError
from riata.model.path import Path
from riata.model.protocols import Loss
from riata.model.solving.pairing import check_proximal
from riata.model.solving.proximal.coordinates import Coordinates
from riata.model.solving.proximal.multipliers import Multipliers
from riata.model.solving.proximal.newton import Newton
from riata.model.solving.proximal.rows import rows_of
from riata.model.solving.proximal.threshold import entry_levels
from riata.model.solving.stalls import not_converged
from riata.model.solving.stopping import Stop
from riata.support.parallel import stop_if_cancelled

if TYPE_CHECKING:
    from riata.model.problem import Problem

#: The optimality condition, as a share of the null model's mean absolute score.
TOLERANCE = 1e-10
#: Above this tolerance, descent goes on for so many times as long before Newton's steps take over.
TIGHT, LENIENCY = 1e-6, 3.0
#: How many λs are solved between two looks at a stopping rule.
STRIDE = 8
#: The most coordinates, and cells of their dense columns, for Newton's method.
MOST_NEWTON, MOST_NEWTON_CELLS = 5000, 2 * 10**8
#: A likelihood's mean is within the tolerance of its limit beyond this η.
NO_MAXIMUM = 20.0
#: After so many Newton steps at one λ, the method of multipliers takes over.
MOST_PROPOSALS = 40


class ProximalSolver:
    """``Solver`` for a ``proximal`` problem. It has the same methods."""

    def __init__(self, problem: Problem) -> None:
        self._pose(problem)
        self.restart(*((problem.start.intercept, problem.start.coef) if problem.start else ()))

    def _pose(self, problem: Problem) -> None:
        check_proximal(problem.loss, problem.penalty, problem.outputs)
        self.problem, self._frame = problem, Coordinates(problem)
        self._rows, self._blocks = rows_of(self._frame.problem), self._frame.blocks
        self._columns: Columns | None = self._rows.compressed

    def restart(self, intercept: float | Floats | None = None, coef: Floats | None = None) -> None:
        """Forget the last solution, and start from this model or else from the null model."""
        problem, rows, blocks = self.problem, self._rows, self._blocks
        length, count, p = len(rows.loss.origin), len(blocks.column), len(problem.scales)
        point = self._point = Iterate.null(length, p, count, len(blocks.factor))
        self._history, self._duals = History.empty(count, length), np.zeros(length)
        self._bounds = Bounds.blank(len(rows.loss.weights), p, problem.outputs, blocks)
        tally, penalty = point.tally, problem.penalty
        tally["convex"] = problem.loss.convex and penalty.convex
        tally["screened"] = blocks.radial or (penalty.sign_invariant and penalty.convex)
        tally["cancels"] = problem.loss.shift_invariant and not problem.loss.residual
        tally["most_newton"] = min(MOST_NEWTON, MOST_NEWTON_CELLS // length)
        tally["last_lambda"] = tally["earlier_lambda"] = np.inf
        tally["tolerance"] = max(problem.tolerance or 0.0, TOLERANCE) * rows.score_scale
        tally["least_curvature"], tally["patience"] = 1e-4 * rows.curvature, PATIENCE
        tally["leniency"] = LENIENCY if (problem.tolerance or 0.0) > TIGHT else 1.0
        self._steps: Newton | None = None
        self._at_null = False
        self._started = coef is not None
        if coef is not None:
            start = self._frame.of_model(
                (0.0 if intercept is None else intercept) - rows.guess, coef
            )
            point.coef[:], point.listed[:] = np.clip(start, blocks.lower, blocks.upper), True

    def set_factors(self, factors: Floats) -> None:
        """Change the penalty factors, and start from the null model."""
        self._pose(self.problem.with_data(factors=factors))
        self.restart()

    def set_loss(self, loss: Loss) -> None:
        """Change the parameters of the loss, keeping the solution as the start."""
        last = self._model()
        self._pose(self.problem.replace(loss=loss))
        self.restart(*last)

    @property
    def eta(self) -> Floats:
        """The linear predictor of the last solution, offset included."""
        return self.problem.data.linear_predictor(*self._model())

    @property
    def duals(self) -> Floats:
        """The score of the loss's corners at the last solution, for each unit of a row's weight."""
        return self._duals.copy()

    def _model(self) -> tuple[Floats, Floats]:
        which = np.flatnonzero(self._point.coef)
        path = self._path(np.zeros(1), which, self._point.coef[which, None], np.zeros(1))
        return path.intercept[0], path.coef_at(0)

    def lambda_max(self) -> float:
        """The smallest λ at which the null model is stationary, bounds aside. Goes there."""
        self.solve(np.array([np.inf]))
        point, blocks = self._point, self._blocks
        gradient = np.abs(self._bounds.size[blocks.output, blocks.column]) * blocks.stretch
        exact = blocks.factor[blocks.owner] == 0
        wanted = ~exact & (not point.tally["screened"])
        while True:  # the bounds rule out most columns without a look at them
            for some in np.array_split(np.flatnonzero(wanted), 1 + wanted.sum() // 256):
                gradient[some] = self._matrix(some) @ point.score
            gradient[np.abs(gradient) <= point.tally["noise"] * blocks.spread] = 0.0
            exact |= wanted
            levels = entry_levels(blocks, gradient)
            wanted = ~exact & (levels >= 0.99 * levels.max(initial=0.0))[blocks.owner]
            if not wanted.any():
                return float(levels.max(initial=0.0))

    def solve(self, lambdas: Floats, max_size: int | None = None) -> Path:
        """The solution at each λ, up to the first with more than ``max_size`` columns.

        An infinite λ gives the null model.
        """
        lambdas = np.array(lambdas, float, ndmin=1)
        if max_size is None and len(lambdas) > 1 and lambdas[0] == np.inf:
            return Path.join([self.solve(lambdas[:1]), self.solve(lambdas[1:])])
        if len(lambdas) > 1 and (max_size is not None or np.isinf(lambdas).any()):
            paths = []
            for level in lambdas:
                paths.append(self.solve(level))
                if max_size is not None and paths[-1].sizes[0] > max_size:
                    break
            return Path.join(paths)
        if np.isinf(lambdas).any():
            self.restart()
        elif not self._started:
            self._walk(np.array([np.inf]))
        return self._read(lambdas, self._walk(lambdas))

    def solve_until(self, lambdas: Floats, stop: Stop) -> Path:
        """The solutions at finite, descending λs, as far as a stopping rule lets them go."""
        if not self._started:
            self._walk(np.array([np.inf]))
        table = self._table(len(lambdas))
        for end in range(STRIDE, len(lambdas), STRIDE):
            table = self._walk(lambdas[:end], table)
            # The table has the losses, and counts of coordinates that bound the models' sizes.
            most = np.count_nonzero(table.values[:, :end], axis=0) if stop.max_size < np.inf else 1
            if stop.first_end(lambdas[:end], table.loss[:end], most + np.zeros(end, int)):
                path = self._read(lambdas[:end], table)
                if length := stop.length(path):
                    return path.take(slice(length))
        return stop.cut(self._read(lambdas, self._walk(lambdas, table)))

    def _table(self, count: int) -> Table:
        coordinates, tally = len(self._blocks.column), self._point.tally
        tally["index"] = tally["logged"] = 0
        values = np.zeros((min(2 * coordinates, 512), count))
        return Table(np.full(coordinates, -1), values, np.zeros(count))

    def _read(self, lambdas: Floats, table: Table) -> Path:
        which, count = np.flatnonzero(table.row >= 0), len(lambdas)
        values = table.values[table.row[which], :count]
        return self._path(lambdas, which, values, table.loss[:count])

    def _walk(self, lambdas: Floats, table: Table | None = None) -> Table:
        """Solve along λs or, given the table of the first of them, along the rest."""
        point, blocks, tally = self._point, self._blocks, self._point.tally
        table = table or self._table(len(lambdas))
        self._started, status = True, NEEDS_COLUMNS
        while status != SOLVED:
            stop_if_cancelled()
            if status == NEEDS_COLUMNS and self._rows.compressed is None:
                self._fetch_columns()
            elif status == NEEDS_ROOM:
                room = np.zeros((len(table.values) + tally["count"], len(table.loss)))
                table = table._replace(values=np.vstack([table.values, room]))
            elif status in (NEEDS_NEWTON, STALLED):
                level = lambdas[tally["index"]]
                if status == STALLED or not self._newton(level):
                    raise self._stall(level)
            tally["unpaused"] = 0.0
            assert self._columns is not None
            status = walk(
                self._columns, self._rows.loss, blocks, point, self._history, self._bounds,
                lambdas, table,
            )  # fmt: skip
        if len(lambdas) and lambdas[-1] == np.inf:
            self._at_null = not self._rows.smooth
        return table

    def _fetch_columns(self) -> None:
        design, point = self._frame.problem.design, self._point
        wanted = np.unique(self._blocks.column[point.working[: point.tally["count"]]])
        if not design.repays_screening(design.X.shape[1] + 1):
            wanted = self._bounds.columns
        self._columns = None  # the design may want to free it
        self._columns = design.columns(wanted)

    def _newton(self, level: float) -> bool:
        point, tally, problem = self._point, self._point.tally, self.problem
        if tally["count"] > tally["most_newton"]:
            raise InputError(
                f"The loss {problem.loss.name} with the penalty {problem.penalty.name} can be "
                f"solved for at most {tally['most_newton']:,} coefficients at once on these rows, "
                f"and lambda = {level:.6g} needs {tally['count']:,}. Use larger lambdas, fewer "
                "columns or a smooth loss such as huber."
            )
        working, level = point.working[: tally["count"]], level if level < np.inf else 0.0
        terms = problem, self._rows, self._blocks, point
        with np.errstate(all="ignore"):  # an overflow shows as a stall
            if self._rows.smooth and tally["proposals"] < MOST_PROPOSALS:
                steps = self._steps
                if not (steps and tally["proposals"] and np.array_equal(steps.working, working)):
                    steps = self._steps = Newton(*terms, self._matrix(working))
                bounds = self._blocks.lower[working], self._blocks.upper[working]
                point.proposal[: len(working)] = np.clip(steps.target(level), *bounds)
                tally["proposed"], tally["work"] = True, 0.0
                tally["proposals"] += 1
                return True
            if not (level or problem.loss.residual) and np.abs(point.eta).max() > NO_MAXIMUM:
                return False  # the likelihood has no maximum
            matrix = self._matrix(working)
            self._at_null = self._at_null and self._stays_null(matrix, level)
            solved = self._at_null or Multipliers(*terms, matrix, self._duals, level).solve()
        tally["stage"], tally["moved"] = CHECK, True
        tally["loss"] = np.nan  # it is computed when the path is read
        return solved

    def _stays_null(self, matrix: Floats, level: float) -> bool:
        """Whether the null model is still optimal. At λ_max, a corner makes others optimal too."""
        point, blocks = self._point, self._blocks
        working = point.working[: point.tally["count"]]
        point.gradient[working] = matrix @ point.score
        moved = -point.gradient[None, working]
        shrink_rows(blocks, working, moved, level * (1 + 1e-8), np.ones(len(working)))
        return not moved[0, blocks.factor[blocks.owner[working]] > 0].any()

    def _matrix(self, coordinates: Indices) -> Floats:
        """What each of some coordinates adds to η, as the rows of a dense matrix."""
        blocks, held, n = self._blocks, self._columns, len(self._rows.loss.weights)
        column, design = blocks.column[coordinates], self._frame.problem.design
        if isinstance(held, DenseColumns) and (held.slot[column] < len(held.pool)).all():
            block = held.pool[held.slot[column], :n]
        else:
            block, slopes = np.ones((len(column), n)), column < design.X.shape[1]
            block[slopes] = design.standardised(column[slopes])
        block *= blocks.stretch[coordinates, None]
        if self.problem.outputs == 1:
            return block
        matrix = np.zeros((len(column), self.problem.outputs, n))
        matrix[np.arange(len(column)), blocks.output[coordinates]] = block
        return matrix.reshape(len(column), self.problem.outputs * n)

    def _stall(self, level: float) -> Exception:
        if self._rows.compressed is not None:
            return not_converged(self.problem, level, self.eta)
        return not_converged(self.problem, level, self._point.eta.reshape(self.problem.outputs, -1))

    def _path(self, lambdas: Floats, which: Indices, values: Floats, losses: Floats) -> Path:
        data, loss = self.problem.data, self.problem.loss
        intercept, support, slopes = self._frame.to_models(which, values)
        intercept += self._rows.guess
        if loss.shift_invariant and not loss.residual:
            intercept -= intercept.mean(axis=1, keepdims=True)
        if self.problem.outputs == 1:
            intercept, slopes = intercept[:, 0], slopes[:, :, 0]
        slopes = np.ascontiguousarray(slopes)
        path = Path(lambdas, intercept, support, slopes, losses, len(data.factors), data.columns)
        if loss.shift_invariant and loss.residual and data.intercept:
            intercept += stats.medians(data.y - path.fitted(data), data.weights)
        if len(unknown := np.flatnonzero(np.isnan(losses))):
            losses[unknown] = loss.value(data.y, path.take(unknown).fitted(data), data.weights)
        return path
