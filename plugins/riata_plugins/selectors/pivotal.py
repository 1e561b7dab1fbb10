"""A λ that needs no tuning, for losses whose score at the true model has a known law."""

from collections.abc import Sequence

import numpy as np

import riata
from riata import stats, tuning
from riata.arrays import Floats, Indices, require_room

#: The λs that lead from the null model down to the chosen one.
STEPS = 6


class Pivotal(riata.Selector):
    """The λ that exceeds the noise in the gradient with probability 1 − alpha (Wang et al. 2020).

    At the true coefficients, the score of the rank loss depends only on the ranks of the errors,
    which are a random permutation whatever their law. So that gradient can be simulated from X
    alone. λ is ``c`` times the 1 − ``alpha`` quantile of its dual norm over some ``draws``. Rows of
    one cluster are taken to have equal errors, which errs on the side of a larger λ.
    """

    name = "pivotal"
    alpha: float = 0.1
    c: float = 1.01
    draws: int = 500

    def __post_init__(self) -> None:
        self.require(0 < self.alpha < 1, "alpha", "between 0 and 1")
        self.require(0 < self.c < np.inf, "c", "positive")
        self.require_count("draws")

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        problem, loss = problems[0], problems[0].loss
        if not (loss.residual and loss.shift_invariant and loss.degree == 1):
            raise riata.InputError(
                f"The selector pivotal needs a loss of the residuals' ranks, unlike {loss.name}. "
                "Use the loss rank, or the selector cv."
            )
        if len(problems) > 1:
            raise riata.InputError(
                f"The selector pivotal cannot choose among {len(problems)} settings of "
                f"{', '.join(problem.tuning)}. Give one value, or use the selector cv."
            )
        require_room(
            "The simulated gradients", self.draws * sum(problem.data.X.shape), "Lower draws."
        )
        norms = problem.dual_norms(null_scores(problem, self.draws, context.rng))
        level = self.c * float(np.quantile(norms, 1 - self.alpha)) or 1.0
        top = problem.lambda_max()
        lambdas = np.geomspace(top, level, STEPS) if top > level else np.array([level])
        return problem.estimate(problem.path(lambdas), len(lambdas) - 1)


def null_scores(problem: riata.Problem, draws: int, rng: np.random.Generator) -> Floats:
    """Draws of the loss's score at the true model, (draws, rows)."""
    data, units = problem.data, tuning.sampling_units(problem)
    count, shares = units.max() + 1, data.weights / data.weights.sum()
    ranks = np.arange(count, dtype=float)
    values = count * problem.loss.derivatives(ranks, 0 * ranks, np.ones(count))[0]
    scores = rng.permuted(np.tile(values, (draws, 1)), axis=1)[:, units] * shares
    if data.clusters is None:
        scores /= np.sqrt(_independent_rows(data.weights, units))
    return scores - scores.sum(axis=1, keepdims=True) * shares


def _independent_rows(weights: Floats, units: Indices) -> Floats:
    """How many rows each row's unit stands for. Their mean score is that much less noisy."""
    totals = np.bincount(units + 1, weights)[units + 1]
    return np.where(totals > 0, totals * stats.effective_rows(weights) / weights.sum(), 1.0)


@riata.hookimpl
def riata_selectors() -> list[riata.Selector]:
    return [Pivotal()]
