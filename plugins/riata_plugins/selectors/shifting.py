"""Selectors that pull in or shift outlying responses, and tune on what is left."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

import riata
from riata import stats, tuning
from riata.arrays import Floats
from riata_plugins.losses.capped import CappedHuber, CappedSquared
from riata_plugins.losses.huber import Huber
from riata_plugins.scales.unfitted import LEAST_SHARE
from riata_plugins.selectors._grid import GridSelector
from riata_plugins.selectors._refolding import SQUARED, refolded


def scale_of(estimate: riata.Estimate) -> float:
    """The MAD of a model's residuals, which an exact fit leaves above zero."""
    data = estimate.problem.data
    least = LEAST_SHARE * (stats.spread(data.y, data.weights) or 1.0)
    return max(stats.mad(estimate.residuals(), data.weights), least)


def descend(start: riata.Estimate, loss: riata.Loss, level: float) -> riata.Estimate:
    """The minimum under another loss that is reached from a model."""
    problem = start.problem.replace(loss=loss)
    return problem.estimate(problem.replace(start=start).solver().solve(np.array([level])), 0)


class _FromLeastSquares(riata.Selector):
    #: The cross-validation that chooses λ.
    tuner: str | riata.Selector = "cv"

    def least_squares(
        self, problems: Sequence[riata.Problem], context: riata.Context
    ) -> tuple[riata.Estimate, riata.Selector]:
        """The tuned fit, and the tuner with its folds and its grid held fixed."""
        tuner = riata.selector(self.tuner)
        folded = isinstance(tuner, GridSelector) and "folds" in tuner.parameters
        self.require(folded, "tuner", "a cross-validation")
        if not problems[0].loss.quadratic:
            raise riata.InputError(
                f"The selector {self.name} needs the loss squared, not {problems[0].loss.name}."
            )
        folds = tuner.parameters["folds"]
        if not np.ndim(folds) and tuner.parameters.get("groups") is None:
            tuner = tuner.replace(folds=tuning.fold_labels(problems[0], folds, context.rng))
        estimate = tuner.select(problems, context)
        assert isinstance(tuner, GridSelector)
        return estimate, tuner.replace(lambdas=tuner.grid(estimate.problem))


class Winsorised(_FromLeastSquares):
    """The Huber lasso, with λ cross-validated on winsorised responses (Multach 2018).

    The knee κ is ``knee`` times the MAD of the tuned lasso's residuals. Each round tunes a lasso
    on z = fit + clip(y − fit, ±κ), and solves the Huber lasso at that λ, which is where refitting
    on z would end. It stops when a λ comes up again. The thesis clips the residuals of the last z
    instead of those of y, and so does not reach the Huber lasso.

    With ``shift`` it is his outlier-shifted Huber lasso. If m residuals of the result lie more than
    2.5 standard deviations from their mean, the rounds go on with z = fit wherever
    |y − fit| ≥ MAD·Φ⁻¹(1 − m/2n).
    """

    name = "winsorised"
    knee: float = 1.5
    shift: bool = False

    def __post_init__(self) -> None:
        self.require(self.knee > 0, "knee", "positive")

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        estimate, tuner = self.least_squares(problems, context)
        plain, delta = estimate.problem, self.knee * scale_of(estimate)

        def settle(estimate: riata.Estimate, loss: riata.Loss, cap: float) -> riata.Estimate:
            tried: list[float] = []
            while True:  # the grid is finite
                residuals = estimate.residuals()
                pull = np.clip(residuals, -delta, delta) * (np.abs(residuals) < cap)
                tamed = plain.with_data(y=plain.data.y - residuals + pull)
                level = tuner.select([tamed], context).tuning["lambda"]
                estimate = descend(estimate, loss, level)
                if level in tried:
                    return estimate.replace(tuning=estimate.tuning | {"delta": delta})
                tried.append(level)

        estimate = settle(estimate, Huber(delta=delta), np.inf)
        if not (self.shift and (share := _far_share(estimate))):
            return estimate
        scale, cutoff = scale_of(estimate), -NormalDist().inv_cdf(share / 2)
        loss = CappedHuber(scale=scale, knee=delta / scale, cutoff=cutoff)
        return settle(estimate, loss, cutoff * scale)


def _far_share(estimate: riata.Estimate) -> float:
    weights = estimate.problem.data.weights
    shares, rows = weights / weights.sum(), stats.effective_rows(weights)
    squares = (estimate.residuals() - shares @ estimate.residuals()) ** 2
    return float(shares @ (squares * (rows - 1) > 2.5**2 * rows * (shares @ squares)))


class Shifted(_FromLeastSquares):
    """The outlier-shifted lasso (Jung, Lee and Hu 2016) as Multach tunes it.

    λ and the MAD σ are those of the tuned lasso. From that fit it descends on
    mean min(r², c²σ²)/2 + penalty, whose stationary points are the fixed points of shifting. The
    multiplier c is the first of ``multipliers`` with the least squared error over ``folds``.
    """

    name = "shifted"
    multipliers: Sequence[float] = tuple(np.linspace(1, 4, 50).tolist())
    folds: int = 5

    def __post_init__(self) -> None:
        given = np.ravel(self.multipliers)
        self.require(len(given) and np.all(given > 0), "multipliers", "positive")

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        lasso = self.least_squares(problems, context)[0]
        data, scale, level = lasso.problem.data, scale_of(lasso), lasso.tuning["lambda"]
        multipliers: Floats = np.ravel(self.multipliers)
        folds = refolded(lasso.problem, self.folds, context.rng)

        def shifted(k: int) -> riata.Path:
            """One fold's model under each multiplier. One that flags no row leaves the lasso."""
            fold, at = folds.training(lasso.problem, k), np.array([level * folds.unit(k)])
            points = [fold.path(at)]
            start = fold.estimate(points[0], 0)
            flagging = multipliers * scale <= np.abs(start.residuals()[fold.data.weights > 0]).max()
            solver = fold.replace(loss=CappedSquared(scale=scale)).solver()
            for cutoff in multipliers[flagging]:
                solver.set_loss(CappedSquared(scale=scale, cutoff=cutoff))
                solver.restart(start.intercept, start.coef)
                points.append(solver.solve(at))
            return riata.Path.join(points).take(flagging * flagging.cumsum())

        eta = tuning.predict_folds(shifted, len(multipliers), data, folds, context).eta
        assert eta is not None
        errors = SQUARED.value(data.y[folds.rows], eta, data.weights[folds.rows])
        cutoff = float(multipliers[tuning.first_minimum(errors)])
        estimate = descend(lasso, CappedSquared(scale=scale, cutoff=cutoff), level)
        return estimate.replace(tuning=estimate.tuning | {"multiplier": cutoff})


@riata.hookimpl
def riata_selectors() -> list[riata.Selector]:
    return [Winsorised(), Shifted()]
