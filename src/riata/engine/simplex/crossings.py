"""The simplex's line search: a weighted median of the steps at which rows cross the kink."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from riata.arrays import Floats, Indices
from riata.compiled.records import record
from riata.engine.state import LossTerm, Point


@record
class Crossings(NamedTuple):
    """Scratch, by row."""

    rate: Floats  # 1 / the step at which the row crosses; not positive if it never does
    rise: Floats  # how much the objective's slope rises there
    rows: Indices

    @classmethod
    def empty(cls, n: int) -> Crossings:
        """Room for n rows."""
        return cls(np.empty(n), np.empty(n), np.empty(n, np.intp))

    def search(
        self, loss: LossTerm, point: Point, status: Floats, y: Floats, gain: float, longest: float
    ) -> tuple[float, int, int]:
        """Follow an edge that starts with slope −gain until it stops falling, or to ``longest``.

        Returns the step, the row that ends it (or -1), and how many of ``rows`` were passed.
        """
        tiny, jump, fastest = 1e-18 * point.tally.eta_scale, loss.over + loss.under, 0.0
        for i in range(len(y)):
            closing = -status[i] * point.change[i]
            self.rate[i] = closing / max(status[i] * (point.eta[i] - y[i]), tiny)
            self.rise[i] = loss.weights[i] * jump * closing
        needed = gain * (1 - 1e-10)  # an edge that turns exactly flat ends there too
        for i in range(len(y)):
            fastest = max(fastest, self.rate[i])
        # Few rows are passed, so widen the horizon in cheap sweeps before sorting anything.
        cutoff, slowest, shrink, enough = fastest, 1 / longest, 0.25, False
        while not enough and cutoff > slowest:
            cutoff, shrink = max(cutoff * shrink, slowest), shrink / 2
            total = 0.0
            for i in range(len(y)):
                total += self.rise[i] if self.rate[i] > cutoff else 0.0
            enough = total >= needed
        count = 0
        for i in range(len(y)):
            if self.rate[i] > cutoff:
                self.rows[count] = i
                count += 1
        if not enough:
            return longest, -1, count
        passed = self.select(count, needed)
        return 1 / self.rate[self.rows[passed]], self.rows[passed], passed

    def select(self, count: int, needed: float) -> int:
        """Quickselect: order ``rows`` so that those before the result rise by less than needed."""
        rows, low, high = self.rows, 0, count - 1
        while low < high:
            middle = (low + high) // 2
            rows[middle], rows[high] = rows[high], rows[middle]
            split, earlier = low, 0.0
            for at in range(low, high):
                if self.rate[rows[at]] > self.rate[rows[high]]:
                    earlier += self.rise[rows[at]]
                    rows[at], rows[split] = rows[split], rows[at]
                    split += 1
            rows[split], rows[high] = rows[high], rows[split]
            if earlier >= needed:
                high = split - 1
            elif earlier + self.rise[rows[split]] >= needed or split == high:
                return split
            else:
                low, needed = split + 1, needed - earlier - self.rise[rows[split]]
        return low
