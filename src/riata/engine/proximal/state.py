"""The proximal solver's loss and current point, and how a walk can end.

A coordinate is one column's coefficient for one output, in the units that the penalty sees. Vectors
over the rows, such as η, hold one output after another.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats, Indices, Mask
from riata.compiled.blas import aligned, padded

SOLVED, NEEDS_COLUMNS, NEEDS_ROOM, NEEDS_NEWTON, PAUSED, STALLED = range(6)
#: The stages of the work at one λ.
PREDICT, MINIMISE, CHECK = range(3)

#: Lists of coordinates are unsigned, so that compiled code need not allow for negative indices.
INDEX: Any = np.uint32
ROUNDING = 1e-15
#: What evaluating the loss costs for each row, in multiply-adds.
ROW_WORK = 100
#: The work that descent may do at one λ, in Newton steps; and that if the last λ needed them.
PATIENCE, SHORT_PATIENCE = 3.0, 0.4

TALLY = np.dtype(
    [
        ("index", np.intp),  # of the λ at hand
        ("stage", np.intp),
        ("count", np.intp),  # of the working set
        ("logged", np.intp),  # coordinates that have a row in the log
        ("sweeps", np.intp),  # at this λ
        ("moved", np.intp),  # since the gradients were last bounded
        ("screened", np.intp),  # whether coordinates at zero may stay out of the working set
        ("convex", np.intp),
        ("most_newton", np.intp),  # the largest working set for Newton's method
        ("last_lambda", float),  # the λs of the last two solutions; infinite if there are none
        ("earlier_lambda", float),
        ("tolerance", float),  # for the gradient of a standardised column
        ("noise", float),  # in that gradient, from rounding
        ("cancels", np.intp),  # whether the loss is a difference of terms as large as η
        ("reach", float),  # the largest |η| if so, and else 0
        ("least_curvature", float),
        ("patience", float),  # the work that descent may do, as a share of a Newton step's
        ("leniency", float),  # a multiple of that, for a loose tolerance that descent soon meets
        ("proposed", np.intp),  # whether ``proposal`` awaits a line search
        ("proposals", np.intp),  # at this λ
        ("loss", float),
        ("work", float),  # multiply-adds at this λ, since the last Newton step
        ("unpaused", float),  # multiply-adds since Python last called
    ]
)


class RowLoss(NamedTuple):
    """A kernel (address 0 for none) plus a kink with slopes ``over`` and ``under``."""

    y: Floats
    weights: Floats
    origin: Floats  # η when all coefficients are 0
    address: int
    parameters: Floats
    proximal: bool  # whether the kernel is a proximal map
    over: float
    under: float


class Iterate(NamedTuple):
    """The current solution, and the quadratic model of the loss that descent steps on."""

    tally: Any  # one TALLY record
    coef: Floats
    earlier: Floats  # the solution before the last
    proposal: Floats  # where a Newton step leads, by position in the working set
    gradient: Floats  # of the loss, in the working set
    listed: Mask  # whether each coordinate is in the working set
    working: Indices  # that set, ascending
    eta: Floats
    score: Floats  # the gradient of the loss in η
    curvature: Floats
    metric: Floats  # the model's curvature in η, which is positive
    model_score: Floats
    zeros: Floats  # scratch, by row, that is kept at zero
    lipschitz: Floats  # the model's largest curvature in each block, or 0 if it is not known
    probe: Floats  # the directions of those curvatures
    visited: Indices  # scratch, by coordinate
    values: Floats
    which: Indices
    by_column: Floats  # scratch, by column

    @classmethod
    def null(cls, rows: int, columns: int, coordinates: int, blocks: int) -> Iterate:
        """All coefficients at zero. ``rows`` counts every output's."""
        by_row = aligned(6, padded(rows))
        by_row[:] = 0.0
        coef, earlier, proposal, gradient, values = np.zeros((5, coordinates))
        working, visited, which = np.zeros((3, coordinates), INDEX)
        eta, score, curvature, metric, model_score, zeros = by_row[:, :rows]
        return cls(
            np.zeros(1, TALLY)[0], coef, earlier, proposal, gradient, np.zeros(coordinates, bool),
            working, eta, score, curvature, metric, model_score, zeros, np.zeros(blocks),
            np.zeros(coordinates), visited, values, which, np.zeros(columns + 1),
        )  # fmt: skip
