"""The protocols that plugins implement."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from riata import stats
from riata.arrays import Floats, Indices
from riata.registry.named import Named

if TYPE_CHECKING:
    from riata.compiled.kernels import Call, Kernel
    from riata.model.estimate import Estimate
    from riata.model.method import Context
    from riata.model.path import Path
    from riata.model.problem import Problem


class Component(Named):
    """A named, immutable bundle of parameters.

    Every subclass becomes a frozen dataclass: an annotated attribute is a parameter. Check
    parameters in ``__post_init__`` with ``require`` and ``require_count``.
    """

    def variants(self, problem: Problem, context: Context) -> Iterable[Problem]:
        """The problems this component turns one problem into, once it has seen the data.

        This is where a loss fixes its scale and a weighting sets its weights. Several problems
        form a tuning axis for the selector; label each with ``Problem.tuned``.
        """
        return [problem]


class Loss(Component):
    """How a linear predictor η is scored against y. The engine picks a solver from the flags."""

    kind = "loss"
    #: The kind of response that the loss is for, such as "binomial".
    family: ClassVar[str] = "gaussian"
    #: The smooth part, from ``loss_kernel`` or ``joint_loss_kernel``, or the whole loss, from
    #: ``proximal_loss_kernel``. None if there is only a kink.
    kernel: ClassVar[Kernel | None] = None
    #: Whether the loss is exactly (y − η)²/2, so that Gram matrices can stand in for the rows.
    quadratic: ClassVar[bool] = False
    #: Whether every stationary point is a minimum.
    convex: ClassVar[bool] = True
    #: Whether the loss depends on y − η alone. Likelihoods do not.
    residual: ClassVar[bool] = True
    #: Multiplying y, η and the loss's own scale by c multiplies a residual loss by c to this power.
    degree: ClassVar[int] = 2
    #: Whether y is a matrix with several numbers for each row, such as a time and an event.
    structured: ClassVar[bool] = False
    #: Whether adding one number to all of η changes nothing. The intercept is then the median
    #: residual or, for a likelihood, has mean 0.
    shift_invariant: ClassVar[bool] = False
    #: Whether rows mean something only beside one another, as in risk sets or pairs. Held-out rows
    #: are then scored by ``held_out``.
    coupled: ClassVar[bool] = False
    #: Whether the proximal map only shifts the errors, and averages those that it makes equal.
    averages_ties: ClassVar[bool] = False

    @property
    def kink(self) -> tuple[float, float] | None:
        """Slopes (a, b) of a term a·max(η − y, 0) + b·max(y − η, 0) that is added to the kernel."""
        return None

    def check_response(self, y: Floats) -> None:
        """Raise ``InputError`` if the loss is undefined for this response."""

    def example(self, eta: Floats, rng: np.random.Generator) -> Floats | None:
        """A response drawn at this η, for ``riata.kit``. None lets the kit try the usual kinds."""
        return None

    def strata(self, y: Floats) -> Floats | None:
        """A number for each row, such as its class or event, to spread evenly over the folds."""
        return None

    def outputs(self, y: Floats) -> int:
        """How many linear predictors each row has. Each gets its own intercept and coefficients."""
        return 1

    def prepare(self, y: Floats, weights: Floats) -> dict[str, Any]:
        """Arguments of the kernel that depend on the rows, such as their order in time.

        It runs once for each set of rows that is fitted or scored.
        """
        return {}

    def start(self, y: Floats, weights: Floats) -> Any:
        """A first guess at the intercept: one number, or one for each output."""
        return 0.0 if self.structured else stats.median(y, weights)

    def bind(self, y: Floats, weights: Floats, outputs: int = 1) -> Call:
        """The kernel as the engine calls it on these rows."""
        assert self.kernel is not None
        columns = y.shape[1] if y.ndim > 1 else 0
        return self.kernel.bind(self, self.prepare(y, weights), columns, outputs * (outputs > 1))

    def derivatives(self, y: Floats, eta: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """The kernel's score and curvature at one η. A proximal map gives a subgradient, and 0."""
        shares = weights / weights.sum()
        if self.kernel is None:
            return np.zeros(eta.shape), np.zeros(eta.shape)
        call = self.bind(y, weights, eta[0].size)
        if self.kernel.proximal:
            step = 1e-9 * (stats.spread(y, weights) or 1.0)
            return call.map(eta - y, step, shares)[1], np.zeros(eta.shape)
        _, score, curvature = call.evaluate(y, eta[None], shares, 1)
        return score[0], curvature[0]

    def mean(self, eta: Floats) -> Floats:
        """The prediction that a linear predictor stands for: the inverse link."""
        return eta

    def value(self, y: Floats, eta: Floats, weights: Floats) -> Floats:
        """The weighted mean loss of each of K models. ``eta`` is (K, n), or (K, n, outputs)."""
        shares = weights / weights.sum()
        total = np.zeros(len(eta))
        if self.kernel is not None:
            call = self.bind(y, weights, eta.shape[2] if eta.ndim > 2 else 1)
            if self.kernel.proximal:
                total += [call.map(each - y, 0.0, shares)[2] for each in eta]
            else:
                total += call.evaluate(y, eta, shares, 1)[0]
        if self.kink is not None:
            over, under = self.kink
            errors = eta - y
            total += (over - under) / 2 * (errors @ shares)
            total += (over + under) / 2 * (np.abs(errors, out=errors) @ shares)
        return total

    def held_out(self, y: Floats, eta: Floats, weights: Floats, training: Floats) -> Floats:
        """What the held-out rows add to the total loss, for each unit of their weight.

        This is the cross-validated likelihood of Verweij and van Houwelingen (1993). ``eta`` has
        every row, and ``training`` is ``weights`` with zeros for the held-out ones.
        """
        whole, part = weights.sum(), training.sum()
        added = whole * self.value(y, eta, weights) - part * self.value(y, eta, training)
        return added / (whole - part)

    def dispersion(self, y: Floats, eta: Floats, weights: Floats) -> float:
        """φ such that 2n·loss/φ falls by about 1 for each useless coefficient: E ψ² / E ψ′."""
        shares = weights / weights.sum()
        score, curvatures = self.derivatives(y, eta, weights)
        score, curvature = score.T / np.where(shares > 0, shares, 1), curvatures.sum()
        if self.kink is not None:
            over, under = self.kink
            score = score + np.where(eta > y, over, -under)
            # The density of the residuals at 0. Those that the fit itself put there say nothing.
            spread, distance = stats.spread(y, weights), np.abs(y - eta)
            rounding = 1e-9 * spread + 1e-4 * stats.median(distance, weights)
            off = weights * (distance > rounding)
            scale = min(stats.NORMAL_MAD * stats.median(distance, off), spread) if off.any() else 0
            curvature += (over + under) / (np.sqrt(2 * np.pi) * scale) if scale else np.inf
        return float(np.sum(score**2 @ shares) / curvature) if curvature > 0 else np.inf

    def lambda_max(self, problem: Problem) -> float:
        """Where a grid of λ begins: the smallest λ at which the null model is stationary."""
        from riata.model.solving.threshold import least_squares_lambda_max  # imports numba

        if self.quadratic and (closed := least_squares_lambda_max(problem)) is not None:
            return closed
        return problem.replace(start=None).solver().lambda_max()

    def path(self, problem: Problem, lambdas: Floats) -> Path:
        """Solve a problem at each λ. A loss with local minima overrides this to search."""
        return problem.solver().solve(lambdas)


class Penalty(Component):
    """What coefficients cost, as a function of their size and their level λ·w."""

    kind = "penalty"
    #: From ``penalty_kernel`` or ``joint_penalty_kernel``. Its slope at zero must be proportional
    #: to the level. Or else from ``proximal_penalty_kernel``.
    kernel: ClassVar[Kernel]
    #: The blocks that the kernel is applied to: "coefficients" one by one, the "groups" of the
    #: data's columns, or "all" at once. A block has the coefficients of every output.
    acts_on: ClassVar[str] = "coefficients"
    #: Whether a proximal map's penalty depends on absolute values only, so that columns at zero can
    #: be screened out.
    sign_invariant: ClassVar[bool] = False
    #: Whether a proximal map only shifts sizes, zeroes some and averages those that it ties.
    averages_ties: ClassVar[bool] = False
    #: Whether every stationary point is a minimum.
    convex: ClassVar[bool] = True

    @property
    def curved(self) -> bool:
        """Whether the second derivative is positive anywhere. If not, a simplex can be used."""
        return True

    @property
    def quadratic(self) -> bool:
        """Whether the penalty is a multiple of level·size², so that paths have a closed form."""
        return False

    def textbook(self) -> Self:
        """The penalty of a bare path: as written down, with no scaling left to the data."""
        return self

    def degrees_of_freedom(self, problem: Problem, path: Path) -> Indices:
        """The number of free slopes in each model of a path."""
        return np.count_nonzero(path.values, axis=tuple(range(1, path.values.ndim)))


class Weighting(Component):
    """Penalty factors, observation weights or bounds drawn from the data, in ``variants``."""

    kind = "weighting"


class Selector(Component):
    """Decides which variables stay."""

    kind = "selector"

    def select(self, problems: Sequence[Problem], context: Context) -> Estimate:
        """Choose one model from the problems, which differ only in their tuning values."""
        raise NotImplementedError
