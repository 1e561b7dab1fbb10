"""One penalised regression, for every λ."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from riata import stats
from riata.arrays import Floats, Indices
from riata.engine.design.design import Design
from riata.model.data import Data
from riata.model.estimate import Estimate
from riata.model.grids import geometric
from riata.model.path import Path
from riata.model.protocols import Loss, Penalty
from riata.model.solving.gram import Gram, Grams
from riata.model.solving.pairing import check_pairing, check_substitute
from riata.model.solving.solver import Solver


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise Σ vᵢ·loss(yᵢ, ηᵢ) / Σ vᵢ + Σ penalty(sⱼ|βⱼ|, λ·wⱼ) within the bounds.

    v, w and the bounds are ``data.weights``, ``data.factors``, ``data.lower`` and ``data.upper``,
    and s is ``scales``.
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
    #: The optimality condition, as a share of the null model's mean absolute score. None is exact.
    tolerance: float | None = None

    @classmethod
    def of(cls, data: Data, loss: Loss, penalty: Penalty, standardize: str = "classical") -> Self:
        """The problem of some data."""
        loss.check_response(data.y)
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

    @property
    def proximal(self) -> bool:
        """Whether the loss or the penalty is of a kind that only the proximal solver takes."""
        return False

    def degrees_of_freedom(self, path: Path) -> Indices:
        """The number of free slopes in each model of a path, for information criteria."""
        return self.penalty.degrees_of_freedom(self, path)

    def solver(self) -> Solver:
        """A solver at the null model, or at ``start`` if there is one."""
        check_pairing(self.loss, self.penalty)
        return Solver(self)

    def gram(self) -> Gram:
        """The Gram matrix of a dense X under these weights. Folds and solvers share the work."""
        return Grams.of(self.design, self.data)

    def lambda_max(self) -> float:
        """The smallest λ at which the null model is stationary."""
        return self.loss.lambda_max(self)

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
        return Estimate(
            intercept=float(path.intercept[index]),
            coef=path.coef_at(index),
            problem=self,
            tuning=self.tuning | {"lambda": float(path.lambdas[index])},
            path=path,
            notes=(*self.notes, *fields.pop("notes", ())),
            **fields,
        )
