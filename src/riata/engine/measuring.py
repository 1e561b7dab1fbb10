"""Computing η and the derivatives of a smooth loss from the coefficients."""

from riata.compiled import blas
from riata.compiled.native import inner
from riata.engine.design.columns import Columns
from riata.engine.state import LossTerm, Point, evaluate_loss

#: η gathers rounding error with each update, and with long ones. It is computed afresh after so
#: many, or after a coefficient has moved so many times η's scale.
MOST_UPDATES, LONGEST_MOVE = 200, 1e3


@inner
def measure(columns: Columns, loss: LossTerm, point: Point) -> None:
    """Compute the loss and its derivatives, and first η if the solver has been restarted."""
    tally, candidates = point.tally, point.candidates[: point.tally.candidates]
    if tally.restarted:
        columns.combine(candidates, point.coef, point.eta)
        blas.add_scaled(point.eta, 1.0, loss.origin)
        tally.updates, tally.longest_move = 0, 0.0
    evaluate_loss(loss, point, point.eta, 0.0, columns.gram)
    columns.correlate(candidates, point.score, point.gradient)
    total = 0.0
    for i in range(len(point.eta)):
        total += abs(point.score[i])
    tally.score_scale = tally.score_scale or total
    tally.restarted, tally.moved = False, True


@inner
def has_drifted(point: Point) -> bool:
    """Whether rounding may have moved η away from what the coefficients give."""
    tally = point.tally
    return tally.updates > MOST_UPDATES or tally.longest_move > LONGEST_MOVE * tally.eta_scale
