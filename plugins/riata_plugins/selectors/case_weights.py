"""Penalized weighted LAD (Gao and Feng 2018; Jiang et al. 2020)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

import riata
from riata import stats, tuning
from riata.arrays import Floats
from riata_plugins.selectors._grid import GridSelector
from riata_plugins.selectors._prices import criterion
from riata_plugins.selectors.full_model import charged_sizes
from riata_plugins.selectors.information import EBIC
from riata_plugins.selectors.shifting import scale_of
from riata_plugins.weightings.leverage import leverage_weights

MOST_ROUNDS = 1000


class CaseWeights(GridSelector):
    """Minimises mean[v²·|r|/2 + m·(1 − v)] + penalty over β and a weight v ≤ 1 for each row.

    A row's knot is m = cutoff·σ/|log v⁰|, with v⁰ its leverage weight, so only far rows can lose
    weight. Each λ descends from the ``pilot``, whose MAD is σ, and EBIC chooses λ. The chosen v is
    in ``details``. This is riata's reading of the papers, which also tune the cutoff.
    """

    name = "case_weights"
    count: int = 50
    cutoff: float = 2.5
    pilot: str | riata.Method = "weighted_lad_lasso"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(self.cutoff > 0, "cutoff", "positive")

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        problem, data = problems[0], problems[0].data
        if len(problems) > 1 or problem.loss != riata.loss("quantile"):
            raise riata.InputError(
                "The selector case_weights needs the loss quantile with tau = 0.5, and one setting "
                "of every other part."
            )
        pilot, rows = context.pilot(self.pilot, data), stats.effective_rows(data.weights)
        scale = scale_of(pilot)
        with np.errstate(divide="ignore"):
            knots = self.cutoff * scale / np.abs(np.log(leverage_weights(data)))
        start = case_weights(pilot.residuals(), knots)
        lambdas = self.grid(problem.with_data(weights=data.weights * start**2))
        path = riata.Path.join([descend(problem, knots, start, level) for level in lambdas])
        dispersion = np.sqrt(2 * np.pi) * scale / 4  # of |r|/2 on normal errors
        price = EBIC().price(charged_sizes(path, data), rows, len(data.factors))
        score = criterion(problem, path, 2 * rows * path.loss / dispersion, price)
        chosen = tuning.first_minimum(score)
        curve = riata.Curve("EBIC", lambdas, score, None, chosen)
        estimate = problem.estimate(path, chosen, curve=curve)
        return estimate.replace(details=case_weights(estimate.residuals(), knots))


def case_weights(residuals: Floats, knots: Floats) -> Floats:
    """The best v for each row: min(1, m/|r|)."""
    return 1 / np.maximum(np.abs(residuals) / knots, 1.0)


def descend(problem: riata.Problem, knots: Floats, v: Floats, level: float) -> riata.Path:
    """Alternate a LAD fit weighted by v² with the best v. Neither step raises the objective."""
    data = problem.data
    shares = data.weights / data.weights.sum()
    for _ in range(MOST_ROUNDS):
        weighted = problem.with_data(weights=data.weights * v**2)
        point = weighted.path(np.array([level / (shares @ v**2)]))
        residuals = data.y - point.fitted(data)[0]
        previous, v = v, case_weights(residuals, knots)
        if np.abs(v - previous).max() < 1e-8:
            loss = shares @ (np.abs(residuals) * v * (1 - v / 2))
            return replace(point, lambdas=np.array([level]), loss=np.array([loss]))
    raise riata.ConvergenceError(f"The case weights did not settle at lambda = {level:.6g}.")


@riata.hookimpl
def riata_selectors() -> list[riata.Selector]:
    return [CaseWeights()]
