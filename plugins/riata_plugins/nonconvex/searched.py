"""What the losses with many local minima share."""

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats
from riata.tuning import distinct_rows


class Searched(riata.Loss):
    """A loss whose estimate is the lowest local minimum that a search can find.

    The search makes about ``trials`` descents for one λ, from random subsets of the rows that
    ``seed`` fixes and from ``pilot``, which is any method or None. With no trials it only descends
    from the pilot, the null model and the neighbouring λs. That is also all that a fold or a
    subsample gets, if there is a pilot. A subclass gives ``exact_share``, and a kernel that is
    concave in the squared residuals.
    """

    convex = False
    pilot: str | riata.Method | None = "robust_subset"
    trials: int = 280
    seed: int = 0

    def __post_init__(self) -> None:
        self.require_count("trials", 0)
        self.require_count("seed", 0, most=None)

    @property
    def exact_share(self) -> float:
        """The loss is 0 once this share of the rows is fitted exactly."""
        raise NotImplementedError

    def variants(self, problem: riata.Problem, context: riata.Context) -> list[riata.Problem]:
        if self.pilot is None:
            return [problem]
        return [problem.replace(start=context.pilot(self.pilot, problem.data))]

    def path(self, problem: riata.Problem, lambdas: Floats) -> riata.Path:
        data, y = problem.data, problem.data.response
        tied = data.weights * (y == (stats.median(y, data.weights) if data.intercept else 0))
        if tied.sum() >= (self.exact_share - 1e-9) * data.weights.sum():
            # The objective is 0 at a constant, where the loss has no gradient to converge on.
            level = float(y[tied.argmax()])
            count = len(lambdas)
            slopes = np.empty(0, np.intp), np.empty((count, 0))
            return riata.Path(
                lambdas,
                np.full(count, level),
                *slopes,
                np.zeros(count),
                len(data.factors),
                data.columns,
            )
        keys = distinct_rows(problem) + np.random.default_rng(self.seed).integers(1 << 48)
        is_fold = np.count_nonzero(problem.data.weights) < np.count_nonzero(problem.design.weights)
        return riata.searched_path(
            problem, lambdas, keys, 0 if is_fold and problem.start else self.trials
        )
