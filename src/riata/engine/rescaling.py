"""Coordinate descent under an adaptively rescaled penalty (Breheny and Huang 2011).

Let gⱼ and vⱼ be the loss's gradient and curvature along column j. A non-zero coefficient satisfies

    gⱼ + sign(bⱼ)·P′(vⱼ|bⱼ|) = 0.

v moves with the fit, so this is the optimality condition of no objective, and Newton's line search
has nothing to descend on. It is solved as the fixed point of a sweep, which Anderson's (1965)
extrapolation speeds up.
"""

from typing import NamedTuple

import numpy as np

from riata.arrays import Floats, Indices, Mask
from riata.compiled.blas import add_scaled, assign, clear, dot
from riata.compiled.jit import jit
from riata.compiled.native import call_kernel, inner

SOLVED, SATURATED, UNSETTLED = range(3)
#: A sweep that moves η by less than the first is at the fixed point. Extrapolation starts at the
#: second, since from further away it could jump to another one.
TOLERANCE, NEAR = 1e-11, 1e-2
MOST_SWEEPS = 20_000
MEMORY = 24


class System(NamedTuple):
    """The equations. The columns are rows here; one with the factor 0 may be the intercept."""

    columns: Floats
    y: Floats
    shares: Floats
    loss: int
    loss_parameters: Floats
    penalty: int
    penalty_parameters: Floats
    factors: Floats
    #: The penalty's slope at zero when λ·factor = 1.
    entry: float
    #: If not empty, a row's curvature is its score plus this, as for a Poisson count.
    counts: Floats
    least_curvature: float
    #: The loss below which the model is saturated.
    least_loss: float


class Iterate(NamedTuple):
    """The columns that have been in the model, in their order, and the model on them."""

    members: Indices
    joined: Mask
    size: Indices
    coef: Floats
    eta: Floats
    score: Floats
    curvature: Floats
    #: Orthonormal differences of the sweeps' steps, and the matching differences of their results.
    steps: Floats
    results: Floats
    scratch: Floats

    @classmethod
    def null(cls, system: System) -> "Iterate":
        """All coefficients at zero, with the unpenalised columns as members."""
        (p, n), free = system.columns.shape, system.factors == 0
        members, count = np.argsort(~free, kind="stable"), np.array([free.sum()])
        room = map(np.zeros, [(p,), (n,), (n,), (n,), (MEMORY + 1, p), (MEMORY + 1, p), (4, 1)])
        return cls(members, free, count, *room)


@inner
def shrunk(system: System, room: Floats, pull: float, level: float, size: float) -> float:
    """The t with t + P′(t) = pull, by Newton's method from ``size`` within a bracket."""
    low, high = 0.0, pull
    size, room[1, 0] = min(size, pull), level
    for _ in range(60):
        room[0, 0] = size
        parameters = system.penalty_parameters
        call_kernel(system.penalty, 1, room[0], room[1], room[1], parameters, room[2], room[3])
        excess = size + room[2, 0] - pull
        if abs(excess) <= 1e-15 * pull:
            break
        low, high = (low, size) if excess > 0 else (size, high)
        size -= excess / (1 + room[3, 0])
        size = size if low < size <= high else (low + high) / 2
    return size


@inner
def expand(system: System, point: Iterate) -> float:
    """Set η and the loss's derivatives. Returns the loss."""
    eta, score, curvature, shares = point.eta, point.score, point.curvature, system.shares
    clear(eta)
    for k in range(point.size[0]):
        if point.coef[k]:
            add_scaled(eta, point.coef[k], system.columns[point.members[k]])
    parameters = system.loss_parameters
    value = call_kernel(system.loss, len(eta), system.y, eta, shares, parameters, score, curvature)
    for i in range(len(system.counts)):
        curvature[i] = score[i] + system.counts[i]
    for i in range(len(eta)):
        curvature[i] = max(curvature[i], system.least_curvature * shares[i])
    return value


@inner
def sweep(system: System, point: Iterate, level: float, step: Floats) -> float:
    """Solve each member's equation in turn, on the quadratic. Returns the largest step."""
    coef, score, curvature, largest = point.coef, point.score, point.curvature, 0.0
    for k in range(point.size[0]):
        column, factor = system.columns[point.members[k]], system.factors[point.members[k]]
        gradient, v, own = 0.0, 0.0, level * factor if factor else 0.0
        for i in range(len(score)):
            gradient += column[i] * score[i]
            v += column[i] ** 2 * curvature[i]
        pull, size = v * coef[k] - gradient, 0.0
        if abs(pull) > system.entry * own * (1 + 1e-12):
            size = shrunk(system, point.scratch, abs(pull), own, v * abs(coef[k])) / v
        new = np.copysign(size, pull)
        step[k] = change = new - coef[k]
        coef[k], largest = new, max(largest, abs(change))
        for i in range(len(score) if change else 0):
            score[i] += change * curvature[i] * column[i]
    return largest


@inner
def remember(point: Iterate, kept: int, step: Floats, result: Floats) -> int:
    """Turn row ``kept``, the sweep before, into its difference from this one. Returns the rows."""
    steps, results = point.steps[:, : len(step)], point.results[:, : len(step)]
    add_scaled(steps[kept], -1.0, step)
    add_scaled(results[kept], -1.0, result)
    before = dot(steps[kept], steps[kept])
    for m in range(kept):
        share = dot(steps[m], steps[kept])
        add_scaled(steps[kept], -share, steps[m])
        add_scaled(results[kept], -share, results[m])
    after = dot(steps[kept], steps[kept])
    if not after > 1e-10 * before:
        return 0
    assign(steps[kept], after**-0.5, steps[kept])
    assign(results[kept], after**-0.5, results[kept])
    return kept + 1


@inner
def extrapolate(point: Iterate, kept: int, step: Floats) -> bool:
    """Move to the mixture of the last sweeps whose steps cancel best.

    It is refused if it changes a sign, or points back at a solution that the sweeps are leaving.
    """
    coef, plain = point.coef[: len(step)], point.results[kept, : len(step)]
    for m in range(kept):
        add_scaled(coef, -dot(step, point.steps[m]), point.results[m])
    progress, crossed = 0.0, False
    for k in range(len(step)):
        coef[k] = coef[k] if plain[k] else 0.0
        progress += step[k] * (coef[k] - plain[k] + step[k])
        crossed |= coef[k] * plain[k] < 0
    if crossed or not progress > 0:
        assign(coef, 1.0, plain)
        return False
    return True


@inner
def settle(system: System, point: Iterate, level: float, step: Floats) -> int:
    """Sweep the members until they stand still."""
    coef, kept, last = point.coef[: len(step)], -1, np.inf
    for _ in range(MOST_SWEEPS):
        value = expand(system, point)
        if not system.least_loss <= value < np.inf:
            return SATURATED if value < np.inf else UNSETTLED
        largest = sweep(system, point, level, step)
        if largest < TOLERANCE:
            return SOLVED
        trusted = 0 <= kept < MEMORY and largest < min(NEAR, 2 * last)
        kept, last = remember(point, kept, step, coef) if trusted else 0, largest
        assign(point.steps[kept, : len(step)], 1.0, step)
        assign(point.results[kept, : len(step)], 1.0, coef)
        if kept and not extrapolate(point, kept, step):
            kept = -1
    return UNSETTLED


@inner
def admit(system: System, point: Iterate, level: float) -> bool:
    """Add the columns that break their condition at zero. Returns whether there are any."""
    count = before = point.size[0]
    for j in range(len(system.factors)):
        limit = system.entry * level * system.factors[j] * (1 + 1e-9)
        if not point.joined[j] and abs(dot(system.columns[j], point.score)) > limit:
            k, point.joined[j], count = count, True, count + 1
            while k and point.members[k - 1] > j:
                point.members[k], point.coef[k] = point.members[k - 1], point.coef[k - 1]
                k -= 1
            point.members[k], point.coef[k] = j, 0.0
    point.size[0] = count
    return count > before


@jit(_nrt=False)
def solve(system: System, point: Iterate, level: float, step: Floats, out: Floats) -> int:
    """Go from the last solution to that at a λ, whose coefficients go into ``out``."""
    while True:
        status = settle(system, point, level, step[: point.size[0]])
        if status != SOLVED or not admit(system, point, level):
            break
    for k in range(point.size[0]):
        out[point.members[k]] = point.coef[k]
    return status
