"""One penalised regression, for every λ."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from riata import stats
from riata.arrays import Floats, Indices, Mask
from riata.compiled.kernels import Kernel
from riata.engine.design.design import Design
from riata.model.data import Data
from riata.model.estimate import Estimate
from riata.model.grids import geometric
from riata.model.path import Path
from riata.model.protocols import Loss, Penalty
from riata.model.solving.gram import Gram, Grams
from riata.model.solving.pairing import check_pairing, check_shapes, check_substitute
from riata.model.solving.solver import Solver

if TYPE_CHECKING:
    from riata.model.solving.proximal.solver import ProximalSolver


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise Σ vᵢ·loss(yᵢ, ηᵢ) / Σ vᵢ + Σ penalty(sⱼ|βⱼ|, λ·wⱼ) within the bounds.

    v, w and the bounds are ``data.weights``, ``data.factors``, ``data.lower`` and ``data.upper``,
    and s is ``scales``. A penalty that acts on groups has one term for each, in place of each
    coefficient's.
    """

    data: Data
    loss: Loss
    penalty: Penalty
    standardize: str
    design: Design
    scales: Floats
    #: The values that tell this problem from its siblings, such as ``{"exponent": 2.0}``.
    tuning: dict[str, Any] = field(default_factory=dict)
    #: The model that a loss with local minima descends from.
    start: Estimate | None = None
    #: Sentences for the summary of any estimate of this problem.
    notes: tuple[str, ...] = ()
    #: The rows that a loss or a weighting has set aside as outlying, by the reason.
    aside: dict[str, Mask] | None = None
    #: The optimality condition, as a share of the null model's mean absolute score. None is exact.
    tolerance: float | None = None

    @classmethod
    def of(cls, data: Data, loss: Loss, penalty: Penalty, standardize: str = "classical") -> Self:
        """The problem of some data."""
        check_shapes(loss, data)
        design = data.design(standardize)
        scales = np.ones(len(data.factors)) if standardize == "none" else design.scale
        return cls(data, loss, penalty, standardize, design, scales)

    def replace(self, **fields: Any) -> Self:
        """A copy with some fields changed."""
        check_substitute(self.loss, fields.get("loss", self.loss))
        return replace(self, **fields)

    def with_data(self, **fields: Any) -> Self:
        """A copy with other y, weights, factors, bounds or offset. A fold is a set of weights."""
        return replace(self, data=self.data.replace(**fields))

    def tuned(self, **values: Any) -> Self:
        """A copy labelled with some tuning values."""
        return replace(self, tuning=self.tuning | values)

    def noted(self, note: str) -> Self:
        """A copy whose estimates carry one more sentence."""
        return self if note in self.notes else replace(self, notes=(*self.notes, note))

    @cached_property
    def proximal(self) -> bool:
        """Whether the loss or the penalty is of a kind that only the proximal solver takes."""
        loss, penalty = self.loss, self.penalty
        alone = penalty.acts_on == "groups" and self.data.groups is None  # each column is a group
        if (
            loss.structured
            or loss.shift_invariant
            or not (alone or penalty.acts_on == "coefficients")
        ):
            return True
        if type(loss).prepare is not Loss.prepare or loss.coupled or self.outputs > 1:
            return True
        kernels = [(getattr(part, "kernel", None), part) for part in (loss, penalty)]
        return any(
            isinstance(kernel, Kernel) and (kernel.proximal or kernel.takes_arrays(part))
            for kernel, part in kernels
        )

    @property
    def outputs(self) -> int:
        """How many linear predictors each row has."""
        return int(self.loss.outputs(self.data.y))

    def sizes(self, coef: Floats) -> Floats:
        """Each column's standardised coefficient, in absolute value.

        Several outputs, and the columns of a group under a penalty that acts on groups, share
        their root mean square.
        """
        if coef.ndim == 1 and self.penalty.acts_on != "groups":
            return np.abs(coef * self.scales)
        from riata.model.solving.proximal.coordinates import column_sizes

        return column_sizes(self, coef)

    def degrees_of_freedom(self, path: Path) -> Indices:
        """The number of free slopes in each model of a path, for information criteria."""
        return self.penalty.degrees_of_freedom(self, path)

    def solver(self) -> Solver | ProximalSolver:
        """A solver at the null model, or at ``start`` if there is one."""
        check_pairing(self.loss, self.penalty)
        if self.proximal:
            from riata.model.solving.proximal.solver import ProximalSolver  # imports scipy.linalg

            return ProximalSolver(self)
        return Solver(self)

    def gram(self) -> Gram:
        """The Gram matrix of a dense X under these weights. Folds and solvers share the work."""
        return Grams.of(self.design, self.data)

    def lambda_max(self) -> float:
        """The smallest λ at which the null model is stationary."""
        return self.loss.lambda_max(self)

    def dual_norms(self, scores: Floats) -> Floats:
        """The smallest λ that keeps every penalised slope at zero, under each of some scores.

        A score is a gradient of the loss in η, and ``scores`` has one in each row.
        """
        from riata.model.solving.proximal.threshold import dual_norms

        return dual_norms(self, scores)

    def grid(self, count: int = 100, ratio: float | None = None) -> Floats:
        """λs evenly spaced in the logarithm, from ``lambda_max`` down to ``ratio`` times it."""
        if ratio is None:
            usable = np.isfinite(self.data.factors).sum()
            ratio = 1e-4 if stats.effective_rows(self.data.weights) > usable else 1e-2
            ratio /= 100 if self.penalty.quadratic else 1  # a ridge grid starts 1000 times higher
        return geometric(self.lambda_max() or 1.0, ratio, count)

    def path(self, lambdas: Floats | None = None) -> Path:
        """The solutions at each λ, in the order given."""
        return self.loss.path(self, self.grid() if lambdas is None else lambdas)

    def estimate(self, path: Path, index: int, **fields: Any) -> Estimate:
        """One point of a path of this problem, as an estimate."""
        intercept: Any = path.intercept[index]
        return Estimate(
            intercept=intercept if intercept.ndim else float(intercept),
            coef=path.coef_at(index),
            problem=self,
            tuning=self.tuning | {"lambda": float(path.lambdas[index])},
            path=path,
            notes=(*self.notes, *fields.pop("notes", ())),
            **fields,
        )
