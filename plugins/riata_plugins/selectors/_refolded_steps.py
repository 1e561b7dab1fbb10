"""The multi-step adaptive elastic net as Multach (2021) calls msaenet."""

from collections.abc import Sequence

import numpy as np

import riata
from riata.arrays import Floats
from riata_plugins.selectors._refolding import Training, search, training_sets
from riata_plugins.weightings._raw import exponent_grid, raw_factors

#: A column whose factor is this many times the least cannot enter a grid of four decades.
OUT_OF_REACH = 1e12


class RefoldedSteps(riata.Selector):
    """A ridge fit, then ``steps`` fits with factors |β|^−ν from the one before (Xiao and Xu 2015).

    Each fit takes the minimum of ``folds``-fold cross-validation on glmnet's own grid, with new
    folds for each step. The last step's error chooses among ``exponents`` values of ν. A null
    model ends the steps, and competes like any other.
    """

    name = "refolded_steps"
    steps: int = 10
    folds: int = 5
    exponents: int = 10

    def __post_init__(self) -> None:
        self.require_count("steps")
        self.require_count("exponents")

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        problem = problems[0]
        ratio = 1e-2 if len(problem.data.y) < len(problem.data.factors) else 1e-4
        penalty = riata.penalty("ridge")
        (ridge,) = penalty.variants(problem.replace(penalty=penalty), context)
        start = _stage(ridge, ratio, training_sets(ridge, self.folds, context.rng), np.inf)
        latest = dict.fromkeys(exponent_grid(self.exponents), start)
        for step in range(self.steps):
            sets = training_sets(problem, self.folds, context.rng)
            for exponent, (error, estimate) in latest.items():
                if step == 0 or estimate.coef.any():
                    weighted = problem.with_data(factors=_factors(problem, estimate.coef, exponent))
                    latest[exponent] = _stage(weighted.tuned(exponent=exponent), ratio, sets, error)
        return min(latest.values(), key=lambda stage: stage[0])[1]


def _factors(problem: riata.Problem, coef: Floats, exponent: float) -> Floats:
    """msaenet takes a zero for 2⁻⁵², so that under a small exponent it may come back."""
    sizes = np.maximum(np.abs(coef), np.finfo(float).eps)
    factors = raw_factors(problem, sizes / sizes.max(), exponent)
    return np.where(factors < OUT_OF_REACH, factors, np.inf)


def _stage(
    problem: riata.Problem, ratio: float, sets: Sequence[Training], last_error: float
) -> tuple[float, riata.Estimate]:
    solver = problem.solver()
    path = solver.solve((solver.lambda_max() or 1.0) * ratio ** np.linspace(0, 1, 100))
    lambdas = path.lambdas[: _glmnet_length(path.loss)]
    # A step seldom does much worse than the last, which makes a bar worth trying.
    choice = search(problem, lambdas, sets, 1.3 * last_error) or search(problem, lambdas, sets)
    assert choice is not None
    return choice.error, problem.estimate(path, choice.position)


def _glmnet_length(loss: Floats) -> int:
    """glmnet ends a path, from its fifth point on, once the explained share stalls or is 0.999."""
    explained = loss[0] - loss
    ends = (np.diff(explained) < 1e-5 * explained[1:]) | (explained[1:] > 0.999 * loss[0])
    return 5 + int(np.argmax(np.append(ends[3:-1], True)))
