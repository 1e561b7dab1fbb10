"""Which algorithm solves a problem, and how much memory it gets."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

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


def sparse_limit(nonzeros: int) -> int:
    """The most columns of a sparse X to factorise, so that memory follows its non-zeros."""
    return max(1000, int(3 * nonzeros**0.5))


class Algorithms:
    """Holds the algorithm in use, and replaces it when the model outgrows it."""

    def __init__(self, problem: Problem, form: Formulation, careful: bool) -> None:
        self.X, self.form = problem.data.X, form
        #: Whether the problem is a linear programme, up to a concave penalty.
        self.linear = problem.loss.kernel is None and not problem.penalty.curved
        self.may_use_woodbury = problem.penalty.curved and not (
            careful and self.X.shape[1] <= STEADY
        )
        self.woodbury = self.may_use_woodbury
        self.current: Newton | Simplex | Window | None = None

    def reset(self, free: int) -> None:
        """Be ready to start from another point. A factor's memory is kept if it is enough."""
        system = getattr(self.current, "system", None)
        if isinstance(system, Cholesky) and free < system.capacity() <= FIRST_CAPACITY:
            system.ledger["stale"] = True
        else:
            self.current = None

    def grow(self, point: Point, usable: int) -> None:
        """Make room for more free columns than there are now."""
        n, free = len(point.eta), int(point.tally["free"])
        point.tally["grown"] = free > 0
        if not free:  # a new path
            self.current, self.woodbury = None, self.may_use_woodbury
        crowded = 3 * n // 2 + 16  # free columns from which Woodbury's identity is the cheaper
        likely = min(n + 1 if self.linear else crowded, usable + 1)
        capacity = min(likely, max(2 * free, FIRST_CAPACITY * (3 if self.form.gram else 1)))
        capacity = capacity if free < likely else free + 1 + free // 4
        if self.linear:
            self.current = self._simplex(point, capacity, usable)
        else:
            self.current = Newton.around(self._system(point, capacity, free >= crowded), n)

    def fall_back(self, point: Point) -> bool:
        """Give up Woodbury's identity for the slower but steadier factor, if that is possible."""
        in_use = isinstance(getattr(self.current, "system", None), Woodbury)
        if in_use and point.tally["free"] <= STEADY:
            self.woodbury = False
        return in_use and not self.woodbury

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
