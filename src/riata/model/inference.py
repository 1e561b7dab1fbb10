"""Ways to infer: the protocol, what it is asked, and what it answers."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from riata.arrays import Floats, Indices
from riata.model.protocols import Component

if TYPE_CHECKING:
    from riata.model.data import Data
    from riata.model.estimate import Estimate
    from riata.model.method import Context, Method


@dataclass(frozen=True, kw_only=True)
class Question:
    """A fit, and the coefficients that intervals are wanted for."""

    method: Method
    estimate: Estimate
    #: What the method was given. The baseline of each category has an infinite penalty factor.
    data: Data
    #: The columns asked about: one for each term, or all of a category or a spline.
    terms: list[Indices]
    level: float = 0.95
    #: Whether weight k stands for k independent rows. If not, each row is one draw.
    counted: bool = True

    @property
    def columns(self) -> Indices:
        """The columns of all the terms, in the order that ``Intervals`` has them."""
        return np.concatenate(self.terms)

    @property
    def weights(self) -> Floats:
        """The row weights that the method ended with: 0 for the rows that it set aside."""
        weights, aside = self.estimate.problem.data.weights, self.estimate.outliers
        return weights if aside is None else weights * ~aside

    def replace(self, **fields: Any) -> Self:
        """A copy with some fields changed."""
        return replace(self, **fields)


@dataclass(frozen=True, kw_only=True)
class Intervals:
    """For each column of a question, an interval and a p-value for its coefficient being zero.

    Infinite bounds and a p-value of 1 say that the data cannot tell.
    """

    estimate: Floats
    lower: Floats
    upper: Floats
    p_value: Floats
    std_error: Floats | None = None
    #: The degrees of freedom of each interval, if it is from Student's t.
    df: Floats | float = np.inf
    #: For each term, the p-value for all its coefficients being zero. Left out, Bonferroni's.
    term_p_value: Floats | None = None
    #: Sentences for the reader, such as why an interval is infinite.
    notes: tuple[str, ...] = ()

    @classmethod
    def wald(
        cls, estimate: Floats, std_error: Floats, level: float, df: Any = np.inf, **fields: Any
    ) -> Self:
        """estimate ± t·std_error, where t is Student's quantile for ``df`` degrees of freedom.

        >>> Intervals.wald(np.array([3.0]), np.array([1.0]), 0.95).lower.round(2)
        array([1.04])
        """
        from scipy.special import stdtr, stdtrit

        margin = stdtrit(df, (1 + level) / 2) * std_error
        return cls(
            estimate=estimate,
            lower=estimate - margin,
            upper=estimate + margin,
            p_value=2 * stdtr(df, -np.abs(estimate) / std_error),
            std_error=std_error,
            df=df,
            **fields,
        )


class Inference(Component):
    """A way to get intervals and p-values for coefficients of the model with every column.

    Each interval should hold its level for a column that was named in advance. ``Fit.infer`` adds
    the allowance for showing only the selected columns, and adjusts the p-values.
    """

    kind = "inference"
    #: Whether the intervals hold given that their columns were selected, and need no allowance.
    selective: ClassVar[bool] = False

    def intervals(self, question: Question, context: Context) -> Intervals:
        """Answer a question, or raise ``InputError`` to say why no answer would be valid."""
        raise NotImplementedError
