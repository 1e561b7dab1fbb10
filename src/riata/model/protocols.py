"""The protocols that plugins implement."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from riata import stats
from riata.arrays import Floats, Indices
from riata.registry.named import Named

if TYPE_CHECKING:
    from riata.compiled.kernels import Kernel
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
    #: The smooth part, from ``loss_kernel`` or ``joint_loss_kernel``. None if there is only a kink.
    kernel: ClassVar[Kernel | None] = None
    #: Whether the loss is exactly (y − η)²/2, so that Gram matrices can stand in for the rows.
    quadratic: ClassVar[bool] = False
    #: Whether every stationary point is a minimum.
    convex: ClassVar[bool] = True
    #: Whether the loss depends on y − η alone. Likelihoods do not.
    residual: ClassVar[bool] = True
    #: Multiplying y, η and the loss's own scale by c multiplies a residual loss by c to this power.
    degree: ClassVar[int] = 2

    @property
    def kink(self) -> tuple[float, float] | None:
        """Slopes (a, b) of a term a·max(η − y, 0) + b·max(y − η, 0) that is added to the kernel."""
        return None

    def check_response(self, y: Floats) -> None:
        """Raise ``InputError`` if the loss is undefined for this response."""

    def start(self, y: Floats, weights: Floats) -> float:
        """A first guess at the intercept."""
        return stats.median(y, weights)

    def mean(self, eta: Floats) -> Floats:
        """The prediction that a linear predictor stands for: the inverse link."""
        return eta

    def value(self, y: Floats, eta: Floats, weights: Floats) -> Floats:
        """The weighted mean loss of each row of ``eta``, which is (K, n)."""
        shares = weights / weights.sum()
        total = np.zeros(len(eta))
        if self.kernel is not None:
            total += self.kernel.values(self, y, eta, shares)
        if self.kink is not None:
            over, under = self.kink
            errors = eta - y
            total += (over - under) / 2 * (errors @ shares)
            total += (over + under) / 2 * (np.abs(errors, out=errors) @ shares)
        return total

    def dispersion(self, y: Floats, eta: Floats, weights: Floats) -> float:
        """φ such that 2n·loss/φ falls by about 1 for each useless coefficient: E ψ² / E ψ′."""
        shares = weights / weights.sum()
        score, curvature = np.zeros(len(y)), 0.0
        if self.kernel is not None:
            _, scores, curvatures = self.kernel.evaluate(self, y, eta[None], shares)
            score, curvature = scores[0] / np.where(shares > 0, shares, 1), curvatures.sum()
        if self.kink is not None:
            over, under = self.kink
            score = score + np.where(eta > y, over, -under)
            # The density of the residuals at 0. Those that the fit itself put there say nothing.
            spread, distance = stats.spread(y, weights), np.abs(y - eta)
            rounding = 1e-9 * spread + 1e-4 * stats.median(distance, weights)
            off = weights * (distance > rounding)
            scale = min(stats.NORMAL_MAD * stats.median(distance, off), spread) if off.any() else 0
            curvature += (over + under) / (np.sqrt(2 * np.pi) * scale) if scale else np.inf
        return float(shares @ score**2 / curvature) if curvature > 0 else np.inf

    def lambda_max(self, problem: Problem) -> float:
        """Where a grid of λ begins: the smallest λ at which the null model is stationary."""
        return problem.replace(start=None).solver().lambda_max()

    def path(self, problem: Problem, lambdas: Floats) -> Path:
        """Solve a problem at each λ. A loss with local minima overrides this to search."""
        return problem.solver().solve(lambdas)


class Penalty(Component):
    """What a coefficient costs, as a function of its size and its level λ·wⱼ."""

    kind = "penalty"
    #: From ``penalty_kernel`` or ``joint_penalty_kernel``. Its slope at zero must be proportional
    #: to the level.
    kernel: ClassVar[Kernel]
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
        return path.sizes


class Weighting(Component):
    """Penalty factors, observation weights or bounds drawn from the data, in ``variants``."""

    kind = "weighting"


class Selector(Component):
    """Decides which variables stay."""

    kind = "selector"

    def select(self, problems: Sequence[Problem], context: Context) -> Estimate:
        """Choose one model from the problems, which differ only in their tuning values."""
        raise NotImplementedError
