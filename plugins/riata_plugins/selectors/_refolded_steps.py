"""The multi-step adaptive elastic net as Multach (2021) calls msaenet."""

from collections.abc import Sequence

import numpy as np

import riata
from riata import tuning
from riata.arrays import Floats
from riata_plugins.selectors._refolding import SQUARED, refolded
from riata_plugins.weightings._raw import exponent_grid

#: Where glmnet ends a Gaussian path.
GLMNET_STOP = tuning.Stop(explained=0.999, gain=0.0, relative_gain=1e-5, shortest=5)
#: A step seldom does worse than the last by this factor, so λs that do are given up at first.
USUAL_LOSS = 1.3

Stage = tuple[float, riata.Estimate]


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
        problem, data = problems[0], problems[0].data
        grid = tuning.geometric(1.0, 1e-2 if len(data.y) < len(data.factors) else 1e-4, 100)
        penalty = riata.penalty("ridge")
        (ridge,) = penalty.variants(problem.replace(penalty=penalty), context)
        (start,) = _stages([ridge], grid, refolded(ridge, self.folds, context.rng), [np.inf])
        latest = dict.fromkeys(exponent_grid(self.exponents), start)
        for step in range(self.steps):
            folds = refolded(problem, self.folds, context.rng)
            going = [power for power, (_, fit) in latest.items() if step == 0 or fit.coef.any()]
            if not going:
                break
            weighted = [_reweighted(problem, latest[power][1].coef, power) for power in going]
            errors = [latest[power][0] for power in going]
            latest |= zip(going, _stages(weighted, grid, folds, errors), strict=True)
        return min(latest.values(), key=lambda stage: stage[0])[1]


def _reweighted(problem: riata.Problem, coef: Floats, exponent: float) -> riata.Problem:
    given = problem.data.factors
    factors = given * tuning.step_factors(coef, given > 0, exponent)[1]
    return problem.with_data(factors=factors).tuned(exponent=exponent)


def _stages(
    problems: Sequence[riata.Problem], grid: Floats, folds: tuning.Folds, last: Sequence[float]
) -> list[Stage]:
    """Each problem's least cross-validated error and its model, given the last step's errors."""
    whole = tuning.Folds.untested(problems[0].data.weights)
    fits = tuning.solve_folds(
        problems, [grid] * len(problems), whole, relative=True, stop=GLMNET_STOP, paths=True
    )
    paths, stages = [each.paths[0] for each in fits], []
    bars = USUAL_LOSS * np.array(last)
    raced = tuning.race(problems, [path.lambdas for path in paths], folds, SQUARED, bars)
    for problem, path, errors, bar in zip(problems, paths, raced, bars, strict=True):
        if not errors.min() < bar:
            (errors,) = tuning.race([problem], [path.lambdas], folds, SQUARED)
        stages.append((float(errors.min()), problem.estimate(path, tuning.first_minimum(errors))))
    return stages
