"""Rough descents, thousands to a call: reweighting, with coordinate descent in between."""

from typing import NamedTuple

import numpy as np

from riata.arrays import Floats, Indices
from riata.compiled.jit import jit
from riata.compiled.native import call_kernel, inner

#: A descent ends once a step gains less than this share of the objective.
ROUGH, FINE = 1e-4, 1e-7
#: A trial is given up once this many more steps like its last would not catch up with the best.
PATIENCE = 10


class Landscape(NamedTuple):
    """An elastic net with any loss. The columns are rows here, and one of them is the intercept."""

    columns: Floats
    y: Floats
    shares: Floats
    address: int
    parameters: Floats
    slope: Floats  # of the penalty at λ = 1, by column
    bend: Floats
    lower: Floats
    upper: Floats
    #: Numbers the rows by content. Random subsets are drawn by number.
    keys: Indices


class Walker(NamedTuple):
    """A model on its way down."""

    coef: Floats
    eta: Floats
    score: Floats
    weights: Floats

    @classmethod
    def on(cls, land: Landscape) -> "Walker":
        """Room for one model."""
        return cls(np.zeros(len(land.columns)), *np.zeros((3, len(land.y))))


@inner
def place(land: Landscape, walker: Walker, coef: Floats) -> None:
    """Move to a model."""
    eta = walker.eta
    for i in range(len(eta)):
        eta[i] = 0.0
    for j in range(len(coef)):
        walker.coef[j] = value = coef[j]
        for i in range(len(eta) if value else 0):
            eta[i] += value * land.columns[j, i]


@inner
def reweigh(land: Landscape, walker: Walker, level: float) -> float:
    """Set the row weights to the loss's tangent. Returns the objective."""
    coef, eta, score, weights = walker
    y = land.y
    value = call_kernel(land.address, len(y), y, eta, land.shares, land.parameters, score, weights)
    for i in range(len(y)):
        weights[i] = score[i] / (eta[i] - y[i]) if eta[i] != y[i] else weights[i]
    for j in range(len(coef)):
        value += level * abs(coef[j]) * (land.slope[j] + land.bend[j] * abs(coef[j]) / 2)
    return value


@inner
def sweep(land: Landscape, walker: Walker, level: float, everything: bool) -> None:
    """One cycle of coordinate descent on the weighted squares, over all or the non-zero columns."""
    coef, eta, score, weights = walker
    columns, n = land.columns, len(eta)
    for j in range(len(coef)):
        if coef[j] == 0 and not everything:
            continue
        gradient, curvature = 0.0, 0.0
        for i in range(n):
            gradient += columns[j, i] * score[i]
        if coef[j] == 0 and abs(gradient) <= level * land.slope[j]:
            continue
        for i in range(n):
            curvature += weights[i] * columns[j, i] ** 2
        pull = curvature * coef[j] - gradient
        size = max(abs(pull) - level * land.slope[j], 0.0)
        new = np.copysign(size, pull) / (curvature + level * land.bend[j] + 1e-30)
        new = min(max(new, land.lower[j]), land.upper[j])
        step, coef[j] = new - coef[j], new
        for i in range(n):
            change = step * columns[j, i]
            eta[i] += change
            score[i] += weights[i] * change


@inner
def descend(land: Landscape, walker: Walker, level: float, rival: float) -> float:
    """Descend for as long as there is hope of beating the rival. Returns the objective."""
    value, everything = reweigh(land, walker, level), True
    for step in range(200):
        sweep(land, walker, level, everything)
        sweep(land, walker, level, False)
        previous, value = value, reweigh(land, walker, level)
        gain, ahead = previous - value, value < rival * (1 - FINE)
        done = gain <= FINE * value if ahead else PATIENCE * gain <= value - rival + ROUGH * value
        if done and (everything or value > 1.02 * rival):
            break
        everything = done or step % 4 == 1
    return value


@inner
def uniform(key: int, draw: int) -> float:
    """A number in [0, 1) that looks random, by the SplitMix64 finaliser."""
    bits = np.uint64(key + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits += np.uint64(draw) * np.uint64(0xD1B54A32D192ED03)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(bits >> np.uint64(11)) / 2.0**53


@inner
def shake(
    land: Landscape, walker: Walker, level: float, draw: int, drop: float, admit: float
) -> None:
    """Refit to a random subset. Rows in use leave by chance ``drop``; others join by ``admit``."""
    reweigh(land, walker, level)
    _, eta, score, weights = walker
    for i in range(len(eta)):
        chance = 1 - drop if weights[i] > 0.3 * land.shares[i] else admit
        weights[i] = land.shares[i] * (uniform(land.keys[i], draw) < chance)
    total = 1e-300
    for i in range(len(eta)):
        total += weights[i]
    for i in range(len(eta)):
        weights[i] /= total
        score[i] = weights[i] * (eta[i] - land.y[i])
    for cycle in range(3):
        sweep(land, walker, level, cycle == 0)


@jit(_nrt=False)
def improve(
    land: Landscape,
    walker: Walker,
    level: float,
    starts: Floats,
    moves: Floats,
    draw: int,
    best: Floats,
    least: float,
) -> float:
    """Descend from each start, then from shakes of the best model so far, which is kept in place.

    A move is a row (drop, admit) for ``shake``. Returns the least objective.
    """
    for trial in range(len(starts) + len(moves)):
        move = trial - len(starts)
        place(land, walker, starts[trial] if move < 0 else best)
        if move >= 0:
            shake(land, walker, level, draw + move, moves[move, 0], moves[move, 1])
        value = descend(land, walker, level, least)
        if value < least * (1 - FINE):
            least = value
            for j in range(len(best)):
                best[j] = walker.coef[j]
    return least
