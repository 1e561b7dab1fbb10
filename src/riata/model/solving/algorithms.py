"""Which algorithm solves a problem, and how much memory it gets."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import numpy as np

from riata.engine.coordinate.coordinate import Coordinate
from riata.engine.coordinate.copies import DenseCopies, SparseCopies
from riata.engine.newton.cholesky import Cholesky
from riata.engine.newton.matrix_free import MatrixFree
from riata.engine.newton.newton import Newton, System
from riata.engine.newton.woodbury import Woodbury
from riata.engine.simplex.simplex import Simplex
from riata.engine.simplex.window import TALL, Window
from riata.engine.state import Point
from riata.model.solving.formulation import Formulation

if TYPE_CHECKING:
    from riata.model.problem import Problem

#: Free columns that an algorithm has room for at first.
FIRST_CAPACITY = 224
#: The most free columns for which a factor can replace Woodbury's identity.
STEADY = 5000
#: The sweeps at one λ after which coordinate descent hands over to Newton's method: so many, and so
#: many more for each free column. A Hessian costs about a sweep for every few columns.
SPARSE_BUDGET, DENSE_BUDGET = (200.0, 1.0), (20.0, 0.1)
#: Among local minima, Newton's method takes about this many times its usual steps.
NONCONVEX_STEPS = 10
#: From this tolerance on, a sweep or two solve a λ. That is cheaper on dense columns than following
#: a changing Hessian, once so many are free.
FEW_SWEEPS, MANY_COLUMNS = 1e-4, 64
#: For tests: every smooth loss starts with coordinate descent, whatever the size of the problem.
FORCE_COORDINATE = os.environ.get("RIATA_FORCE_COORDINATE") == "1"


def sparse_limit(nonzeros: int) -> int:
    """The most columns of a sparse X to factorise, so that memory follows its non-zeros."""
    return max(1000, int(3 * nonzeros**0.5))


class Algorithms:
    """Holds the algorithm in use, and replaces it when the model outgrows it or it stalls."""

    def __init__(self, problem: Problem, form: Formulation, careful: bool) -> None:
        self.X, self.form = problem.data.X, form
        #: Whether the problem is a linear programme, up to a concave penalty.
        self.linear = problem.loss.kernel is None and not problem.penalty.curved
        self.may_sweep = problem.loss.kink is None and form.gram is None and not careful
        self.dense_from: float = np.inf
        if self.may_sweep and (problem.tolerance or 0.0) >= FEW_SWEEPS:
            self.dense_from = FIRST_CAPACITY if problem.loss.residual else MANY_COLUMNS
        self.may_use_woodbury = problem.penalty.curved and not (
            careful and self.X.shape[1] <= STEADY
        )
        self.current: Coordinate | Newton | Simplex | Window | None = None
        self.reset(0)

    def reset(self, free: int) -> None:
        """Be ready to start another path. A factor's memory is kept if it is the first choice."""
        system = getattr(self.current, "system", None)
        self.woodbury = self.may_use_woodbury
        #: The number of free columns from which coordinate descent is worth another try.
        self.sweep_from = 0
        first = min(FIRST_CAPACITY, self.dense_from) * (not self._suits_sweeps(free))
        if isinstance(system, Cholesky) and free < system.capacity() <= first:
            system.ledger["stale"] = True
        else:
            self.current = None

    def grow(self, point: Point, usable: int) -> None:
        """Make room for more columns than there are now."""
        n, free = len(point.eta), int(point.tally["free"])
        point.tally["grown"] = self.current is not None
        crowded = 3 * n // 2 + 16  # free columns from which Woodbury's identity is the cheaper
        likely = min(n + 1 if self.linear else crowded, usable + 1)
        capacity = min(likely, max(2 * free, FIRST_CAPACITY * (3 if self.form.gram else 1)))
        if free < self.dense_from:
            capacity = int(min(capacity, self.dense_from))
        capacity = capacity if free < likely else free + 1 + free // 4
        if self.linear:
            self.current = self._simplex(point, capacity, usable)
        elif self._suits_sweeps(free):
            self.current = self._coordinate(point)
        else:
            self.current = Newton.around(self._system(point, capacity, free >= crowded), n)

    def fall_back(self, point: Point) -> bool:
        """After a stall, give up coordinate descent or Woodbury's identity, if that is possible."""
        if isinstance(self.current, Coordinate):
            self.sweep_from = 2 * int(point.tally["free"]) + FIRST_CAPACITY
            return True
        in_use = isinstance(getattr(self.current, "system", None), Woodbury)
        if in_use and point.tally["free"] <= STEADY:
            self.woodbury = False
        return in_use and not self.woodbury

    def _suits_sweeps(self, free: int) -> bool:
        """Whether coordinate descent is likely to be the cheaper. If it is not, it will stall."""
        if not self.may_sweep or free < self.sweep_from:
            return False
        if FORCE_COORDINATE or isinstance(self.current, Coordinate):
            return True
        if isinstance(self.X, np.ndarray):
            return free >= self.dense_from
        return self.X.shape[1] > FIRST_CAPACITY

    def _coordinate(self, point: Point) -> Coordinate:
        n, size = len(point.eta), len(point.coef)
        dense = isinstance(self.X, np.ndarray)
        budget = np.array(DENSE_BUDGET if dense and not FORCE_COORDINATE else SPARSE_BUDGET)
        budget *= 1 if point.tally["convex"] else NONCONVEX_STEPS
        if isinstance(self.X, np.ndarray):
            capacity = min(size, 2 * int(point.tally["candidates"]) + FIRST_CAPACITY)
            return Coordinate.around(DenseCopies.empty(n, capacity), n, capacity, *budget.tolist())
        return Coordinate.around(SparseCopies.empty(self.X.nnz, size), n, size, *budget.tolist())

    def _simplex(self, point: Point, capacity: int, usable: int) -> Simplex | Window:
        loss, smaller = self.form.loss, getattr(self.current, "whole", self.current)
        simplex = Simplex.at_null(loss.y, self.form.eta_scale, len(point.coef), capacity)
        if isinstance(smaller, Simplex):
            simplex = simplex.resuming(smaller, point.tally["free"])
        if len(loss.y) >= TALL and isinstance(self.X, np.ndarray):
            return Window.onto(simplex, loss, point, usable)
        return simplex

    def _system(self, point: Point, capacity: int, crowded: bool) -> System:
        n, size = len(point.eta), len(point.coef)
        limit = capacity if isinstance(self.X, np.ndarray) else sparse_limit(self.X.nnz)
        if limit < min(capacity, n):
            if point.tally["free"] >= limit:
                return MatrixFree.empty(n, size)
            capacity = limit
        if crowded and self.woodbury:
            return Woodbury.empty(n, size)
        return Cholesky.empty(n, size, capacity)
