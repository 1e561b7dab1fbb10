"""Folded concave penalties, which stop shrinking a coefficient once it is large.

The objective can have several minima; a path follows one of them from the null model.
"""

from typing import Self

import riata
from riata_plugins.penalties._blend import Blend
from riata_plugins.scales import residual_scale

Derivatives = tuple[float, float, float]


@riata.penalty_kernel
def mcp(
    size: float, level: float, gamma: float, alpha: float, ridge: float, stretch: float
) -> Derivatives:
    start, bend = alpha * level, ridge * level
    reach = min(size, gamma * start * stretch)
    fading = 1 / (gamma * stretch)
    value = start * reach - fading * reach**2 / 2 + bend * size**2 / 2
    if size < gamma * start * stretch:
        return value, start - fading * size + bend * size, bend - fading
    return value, bend * size, bend


@riata.penalty_kernel
def scad(
    size: float, level: float, gamma: float, alpha: float, ridge: float, stretch: float
) -> Derivatives:
    start, bend = alpha * level, ridge * level
    reach = min(size, gamma * start * stretch)
    past, fading = max(reach - start * stretch, 0.0), 1 / ((gamma - 1) * stretch)
    value = start * reach - fading * past**2 / 2 + bend * size**2 / 2
    if size < gamma * start * stretch:
        return value, start - fading * past + bend * size, bend - fading * (past > 0)
    return value, bend * size, bend


class _Concave(Blend):
    convex = False
    alpha: float = 1.0  # type: ignore[misc]
    #: Multiplies the knots. Under a loss like |r|, λ has no units, so a method sets this from y.
    knot_scale: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(self.alpha > 0, "alpha", "above 0")
        self.require(self.knot_scale is None or self.knot_scale > 0, "knot_scale", "positive")

    @property
    def stretch(self) -> float:
        return self.knot_scale or 1.0

    def textbook(self) -> Self:
        return super().textbook().replace(knot_scale=self.stretch)

    def variants(self, problem: riata.Problem, context: riata.Context) -> list[riata.Problem]:
        (problem,) = super().variants(problem, context)
        if self.knot_scale is not None or problem.loss.degree != 1:
            return [problem]
        knot_scale = 2.5 * residual_scale(problem)  # 1 / the normal density at 0
        return [problem.replace(penalty=problem.penalty.replace(knot_scale=knot_scale))]


class MCP(_Concave):
    """The minimax concave penalty (Zhang 2010): slope (a − |β|/gamma)₊ at level a."""

    name = "mcp"
    kernel = mcp
    gamma: float = 3.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(self.gamma > 1, "gamma", "above 1")


class SCAD(_Concave):
    """Fan and Li (2001): slope a up to |β| = a, then (gamma·a − |β|)₊/(gamma − 1)."""

    name = "scad"
    kernel = scad
    gamma: float = 3.7

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(self.gamma > 2, "gamma", "above 2")


@riata.hookimpl
def riata_penalties() -> list[riata.Penalty]:
    return [MCP(), SCAD()]
