"""Gaussian dummies that are drawn only when a path runs into them.

A scaled Gaussian dummy d is uniform on a sphere. It joins a segment above level λ exactly if it
lies in the cap |dᵀu| > c, where u is the direction of the residual at λ and c is λ over that
residual's length. So all that is known of a dummy that has not been met is that it lies outside
the caps searched so far, and one can sample just the few that lie in the next cap.

Think of redrawing each hidden dummy until it falls outside the old caps. One draw proposes cap i
with a probability mᵢ that bounds the cap's area, and thinning makes the proposals that count
uniform on the part of the cap that no earlier one covers. A dummy is revealed if a run of such
hits in old caps ends with one in the new cap, and only runs of that form need to be simulated.
The law is exact, and the cost does not grow with the number of dummies.
"""

import math

import numpy as np

import riata
from riata.arrays import Floats
from riata_plugins.trex.rotation import Space
from riata_plugins.trex.segments import Knot, Segment, add, dot, first_joins, rescale

#: A search widens in stages, each of which proposes about this many more dummies.
STAGE = 64
#: Once the caps' bounds add up to this, it is cheaper to draw every dummy.
CROWDED = 0.9


class VirtualDummies:
    """``count`` dummies, uniform on the unit sphere of a space."""

    def __init__(self, count: int, space: Space, rng: np.random.Generator) -> None:
        self.hidden, self.rng = count, rng
        self.space, self.axes, n = space, space.axes, space.axes.shape[1]
        self.revealed = np.empty((0, n))
        self._shape = (space.dimension - 1) / 2  # 1 − (dᵀu)² is Beta(shape, ½)
        self._constant = math.exp(math.lgamma(self._shape + 0.5) - math.lgamma(self._shape + 1))
        self._caps = 0
        self._poles, self._heights, self._masses = np.empty((16, n)), np.empty(16), np.empty(16)
        self._covered = 0.0

    @property
    def cells(self) -> int:
        """How many numbers a search reads."""
        return self.revealed.size

    def release(self) -> None:
        """Nothing here can be drawn again, so nothing is freed."""

    def join(self, segment: Segment, knot: Knot) -> Knot:
        """The first dummy to join a segment, or ``knot`` if that comes earlier."""
        knot = self._first_revealed(segment, knot)
        r, v = segment.line
        rr, vv = dot(r, r), dot(v, v)

        def height(level: float) -> float:
            return level / math.sqrt(rr + level * level * vv)

        searched = segment.level if vv else math.sqrt(rr)
        while self.hidden and searched > knot.level and rr > 1e-18:
            level, allowed = knot.level, 2 * self._mass(height(searched)) + STAGE / self.hidden
            while self._mass(height(level)) > allowed:
                level += (searched - level) / 4
            if self._reveal(r + level * v, height(level)):
                knot = self._first_revealed(segment, knot)
            searched = level
        return knot

    def _first_revealed(self, segment: Segment, knot: Knot) -> Knot:
        if not len(self.revealed):
            return knot
        level, j, sign = first_joins(segment.line @ self.revealed.T, 0)[0].tolist()
        return (
            Knot(level, ~int(j), sign, self.revealed[int(j)].copy()) if level > knot.level else knot
        )

    def _mass(self, height: float) -> float:
        """A bound on the probability of a cap: that of Mills' ratio, for the sphere."""
        if height <= 0:
            return 1.0
        tail = max(1 - height * height, 0.0) ** self._shape
        return min(1.0, tail * self._constant / (height * math.sqrt(math.pi)))

    def _reveal(self, pole: Floats, height: float) -> int:
        """Draw the hidden dummies that lie in a cap, and count them."""
        mass = self._mass(height)
        if self._covered + mass > CROWDED:
            found = self._all_hidden()
        else:
            self._add_cap(pole, height, mass)
            runs = self.rng.binomial(self.hidden, mass / (1 - self._covered))
            found = self._ends_of_runs(runs) if runs else self.revealed[:0]
            self._covered += mass
        if len(found):
            self.revealed = np.concatenate((self.revealed, self.space.admit(self.rng, found)))
            self.hidden -= len(found)
        return len(found)

    def _add_cap(self, pole: Floats, height: float, mass: float) -> None:
        i = self._caps
        if i == len(self._poles):
            self._poles, self._heights, self._masses = (
                np.concatenate((full, full)) for full in (self._poles, self._heights, self._masses)
            )
        rescale(self._poles[i], 1 / math.sqrt(dot(pole, pole)), pole)
        self._heights[i], self._masses[i] = height, mass
        self._caps += 1

    def _ends_of_runs(self, runs: int) -> Floats:
        """The last draws come first, since few of them hit."""
        ends = self._hits(self._caps - 1, runs)
        return ends[[self._rest_of_run_hits() for _ in ends]] if len(ends) else ends

    def _rest_of_run_hits(self) -> bool:
        while (uniform := self.rng.random()) < self._covered:
            cap = np.cumsum(self._masses[: self._caps]).searchsorted(uniform, side="right")
            if not len(self._hits(int(cap), 1)):
                return False
        return True

    def _hits(self, cap: int, proposals: int) -> Floats:
        """The proposals in a cap that survive thinning and lie in no earlier cap."""
        points = self.space.normals(self.rng, proposals)
        uniforms, poles = self.rng.random((proposals, 2)), self._poles[: cap + 1]
        return points[: _propose(points, uniforms, poles, self._heights, self.axes, self._shape)]

    def _all_hidden(self) -> Floats:
        poles, heights = self._poles[: self._caps], self._heights[: self._caps]
        found = self.revealed[:0]
        while missing := self.hidden - len(found):
            points = self.space.normals(self.rng, missing)
            points -= points @ self.axes.T @ self.axes
            points /= np.linalg.norm(points, axis=1, keepdims=True)
            found = np.concatenate((found, points[(np.abs(points @ poles.T) <= heights).all(1)]))
        return found


@riata.jit
def _propose(
    points: Floats, uniforms: Floats, poles: Floats, heights: Floats, axes: Floats, shape: float
) -> int:
    """Turn normal vectors into proposals in the last cap. Move the hits to the front, and count."""
    cap, hits = len(poles) - 1, 0
    for i in range(len(points)):
        along = np.sqrt(1 - (1 - heights[cap] ** 2) * uniforms[i, 0] ** (1 / shape))
        _place(points[i], poles[cap], along, axes)
        if uniforms[i, 1] * along < heights[cap] and _outside(points[i], poles[:cap], heights):
            rescale(points[hits], 1.0, points[i])
            hits += 1
    return hits


@riata.jit
def _place(point: Floats, pole: Floats, along: float, axes: Floats) -> None:
    """Move a normal vector to the sphere, with the component ±``along`` on the pole."""
    for i in range(len(axes)):
        add(point, -dot(point, axes[i]), axes[i])
    drawn = dot(point, pole)
    add(point, -drawn, pole)
    rescale(point, np.sqrt((1 - along**2) / dot(point, point)), point)
    add(point, np.copysign(along, drawn), pole)


@riata.jit
def _outside(point: Floats, poles: Floats, heights: Floats) -> bool:
    cap = len(poles) - 1  # the latest cap is the likeliest to hold the point
    while cap >= 0 and abs(dot(point, poles[cap])) <= heights[cap]:
        cap -= 1
    return cap < 0
