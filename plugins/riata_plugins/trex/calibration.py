"""From the votes of the experiments to a selection: the L-loop, the T-loop and the final choice."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from riata.arrays import Floats, Indices
from riata_plugins.trex.dependence import Neighbours
from riata_plugins.trex.experiments import Experiments
from riata_plugins.trex.settings import Calibrated

EPS = float(np.finfo(float).eps)
#: Far below one vote, and far above rounding.
MARGIN = 1e-11


def voting_grid(experiments: int) -> Floats:
    """The levels from ½ to 1 in steps of one vote."""
    grid = np.minimum(0.5 + np.arange(experiments // 2 + 1) / experiments, 1 - EPS)
    return np.append(grid, 1 - EPS) if experiments % 2 else grid


def exceeds(phi: Floats, level: Floats | float) -> np.ndarray:
    """Φ > v, whatever the rounding."""
    return phi > np.minimum(level + MARGIN, 1 - MARGIN)


class Tally:
    """Relative occurrences Φ of the variables that have had a vote, in order of their first."""

    def __init__(self, p: int, neighbours: Neighbours | None) -> None:
        self.p, self.neighbours = p, neighbours
        self.variables = np.empty(0, np.intp)
        self._slots: dict[int, int] = {}
        self._history = np.empty((1, 0, 0))

    def add(self, candidates: list[list[int]]) -> Floats:
        """Count the votes at the next T. Returns Φ by (correlation level, t ≤ T, variable)."""
        votes = [self._slots.setdefault(j, len(self._slots)) for j in chain(*candidates)]
        self.variables = np.fromiter(self._slots, np.intp)
        phi = np.bincount(np.array(votes, np.intp), minlength=len(self._slots)) / len(candidates)
        _, rows, known = self._history.shape
        history = np.zeros((1, rows + 1, len(phi)))
        history[:, :rows, :known], history[:, rows] = self._history, phi
        self._history = history
        if self.neighbours is None:
            return history
        penalties = self.neighbours.penalties(self.variables, phi)
        if self.neighbours.grid is not None:
            return history / penalties[:, None]
        history[:, rows] /= penalties
        return history


def deflated(phi: Floats, p: int, dummies: int) -> Floats:
    """Φ′: each gain in Φ, less the share of it that null variables are expected to hold."""
    gains = np.diff(phi, axis=1, prepend=0)
    majority = (gains * exceeds(phi[:, -1:], 0.5)).sum(2)
    nulls = (p - phi.sum(2)) / (dummies - np.arange(phi.shape[1]))
    counts = majority > MARGIN
    shares = np.where(counts, 1 - nulls / np.where(counts, majority, 1), 0)
    return np.einsum("ht,htj->hj", shares, gains)


class Row(NamedTuple):
    """The calibration at one T. The first axis of each array is the correlation level."""

    phi: Floats
    phi_prime: Floats
    #: The size and the FDP estimate of the selection at each voting level.
    sizes: Indices
    fdp: Floats


class Cell(NamedTuple):
    """A candidate selection. The largest tuple is the preferred one."""

    size: int
    level: int
    correlation: int
    row: int


@dataclass
class Calibration:
    """The rows T = 1, 2, ... of one set of experiments."""

    experiments: Experiments
    tally: Tally
    multiple: int
    grid: Floats
    cap: float

    def __post_init__(self) -> None:
        self.rows: list[Row] = []
        self.add_row()

    def add_row(self) -> None:
        """Raise T by one."""
        self.history = self.tally.add(self.experiments.candidates(len(self.rows) + 1))
        phi = self.history[:, -1].copy()
        prime = deflated(self.history, self.tally.p, self.multiple * self.tally.p)
        prime = np.minimum(prime, self.cap)
        chosen = exceeds(phi[:, None], self.grid[:, None])
        sizes = chosen.sum(2)
        fdp = np.einsum("hvj,hj->hv", chosen, 1 - prime) / np.maximum(sizes, 1)
        self.rows.append(Row(phi, prime, sizes, np.minimum(fdp, 1)))

    @property
    def kept_rows(self) -> list[Row]:
        """The rows to choose from: all but the one that ended the T-loop."""
        return self.rows[:-1] or self.rows

    def feasible(self, fdr: float) -> Iterator[Cell]:
        """The cells whose FDP estimate meets a target."""
        for t, row in enumerate(self.kept_rows):
            for h, v in np.argwhere(row.fdp <= fdr).tolist():
                yield Cell(int(row.sizes[h, v]), v, h, t)

    def selection(self, cell: Cell) -> Indices:
        """The variables of a cell."""
        phi = self.rows[cell.row].phi[cell.correlation]
        return np.sort(self.tally.variables[: len(phi)][exceeds(phi, self.grid[cell.level])])

    def estimate(self, cell: Cell) -> float:
        """The FDP estimate of a cell."""
        return float(self.rows[cell.row].fdp[cell.correlation, cell.level])


def calibrate(
    run: Callable[[int], Experiments],
    shape: tuple[int, int],
    neighbours: Neighbours | None,
    settings: Calibrated,
) -> Calibration:
    """Add dummies until T = 1 meets the target, then raise T for as long as the top level does."""
    (n, p), fdr, most = shape, settings.fdr, settings.max_dummy_multiple
    given = settings.voting_grid
    grid = voting_grid(settings.experiments) if given is None else np.array(given, float)
    reference = np.flatnonzero(grid <= settings.reference_level + MARGIN)[-1]
    h = 0 if neighbours is None else neighbours.reference

    # More dummies leave part of the target for signals that are put on the wrong column.
    first_target = fdr / 2 if settings.locates_signals else fdr
    skips = settings.locates_signals and settings.strategy in ("standard", "seeded")

    multiple = most if settings.strategy == "skipl" else 1
    while True:
        tally = Tally(p, neighbours)
        found = Calibration(run(multiple), tally, multiple, grid, settings.occurrence_cap)
        estimate = found.rows[0].fdp[h, reference]
        if estimate <= first_target or multiple == most:
            break
        # The estimate falls no faster than 1/L, so the multiples in between would fail too.
        multiple = min(max(multiple + 1, int(skips * multiple * estimate / first_target)), most)
        del found  # so that two rounds of explicit dummies are never held together

    deepest = min(found.multiple * p, -(-n // 2)) if settings.limit_depth else found.multiple * p
    stagnant = 0
    while found.rows[-1].fdp[h, -1] <= fdr and len(found.rows) < deepest:
        found.add_row()
        grew = found.rows[-1].sizes[h, -1] > found.rows[-2].sizes[h, -1]
        stagnant = 0 if grew else stagnant + 1
        if settings.stops_on_stagnation and stagnant >= settings.stagnant_steps:
            break
    return found
