"""The method of multipliers, which lets Newton's method solve a loss with a kink."""

from riata.compiled.native import inner
from riata.engine.state import ROUNDING, LossTerm, Point

#: The range of widths over which a kink is rounded off, relative to the scale of y.
WIDEST, NARROWEST = 3e-2, 5e-7


@inner
def update_multipliers(loss: LossTerm, point: Point, stride: float) -> float:
    """Move the multipliers. Returns the largest miss of the kink by a row on it.

    A stride above 1 ends where the first meets its bound, since the others would then turn.
    """
    gap, moves = 0.0, point.change
    for i in range(len(moves)):
        old, error = loss.multipliers[i], point.eta[i] - loss.y[i]
        moves[i] = min(max(old + error / point.tally.width, -loss.under), loss.over) - old
        if loss.weights[i] > 0 and moves[i]:
            gap = max(gap, abs(moves[i]) * point.tally.width - 8 * ROUNDING * abs(loss.y[i]))
            stride = min(stride, ((loss.over if moves[i] > 0 else -loss.under) - old) / moves[i])
    for i in range(len(moves)):
        moved = loss.multipliers[i] + max(stride, 1.0) * moves[i]
        loss.multipliers[i] = min(max(moved, -loss.under), loss.over)
    return gap
