"""The reversed Huber penalty with a concomitant scale (Lambert-Lacroix and Zwald 2016)."""

import riata
from riata.arrays import Floats
from riata_plugins.scales import response_scale
from riata_plugins.weightings.adaptive import Adaptive


@riata.joint_penalty_kernel
def berhu(
    sizes: Floats,
    levels: Floats,
    factors: Floats,
    slope: Floats,
    bend: Floats,
    knee: float,
    price: float,
    least: float,
) -> float:
    # With t = knee·τ, the best τ solves Σ w·(β²/t² − 1)₊ = 2·price/knee. The left side is convex
    # and piecewise linear in 1/t², so Newton's steps from the least τ rise to the root.
    square, level = (knee * least) ** 2, 0.0
    while True:
        mass, count = 0.0, 2 * price / knee
        for j in range(len(sizes)):
            if sizes[j] ** 2 > square:
                mass += factors[j] * sizes[j] ** 2
                count += factors[j]
        if not mass / count > square:
            break
        square = mass / count
    turn, total = square**0.5, 0.0
    for j in range(len(sizes)):
        excess = max(sizes[j] - turn, 0.0)
        total += levels[j] * (sizes[j] + excess**2 / (2 * turn))
        slope[j] = levels[j] * (1 + excess / turn)
        bend[j] = levels[j] / turn if excess > 0 else 0.0
        level = levels[j] / factors[j] if factors[j] > 0 else level
    return total + level * price * (turn / knee - least)


class BerHu(riata.Penalty):
    """λ times the minimum over τ of τ·[price + Σ w·B(β/τ)].

    B(z) is |z| up to the knee and (z² + knee²)/(2·knee) beyond, so small coefficients are selected
    as by the lasso and large ones grouped as by ridge. ``price`` is Σ 1/w if left out. τ is kept
    above ``least``, by default a thousandth of the scale of y, since at τ = 0 the penalty has no
    slope of its own for each coefficient. The constant λ·price·least is dropped. The formula and
    its floor are riata's reading.
    """

    name = "berhu"
    kernel = berhu
    knee: float = 1.345
    price: float | None = None
    least: float | None = None

    def __post_init__(self) -> None:
        for name, value in self.parameters.items():
            self.require(value is None or value > 0, name, "positive")

    def variants(self, problem: riata.Problem, context: riata.Context) -> list[riata.Problem]:
        factors = problem.data.factors
        price = self.price or float((1 / factors[factors > 0]).sum()) or 1.0
        least = self.least or 1e-3 * response_scale(problem)
        return [problem.replace(penalty=self.replace(price=price, least=least))]


class AdaptiveBerHu(Adaptive):
    """Adaptive weights, with BerHu's price set to Σ 1/w of those weights."""

    name = "adaptive_berhu"

    def variants(self, problem: riata.Problem, context: riata.Context) -> list[riata.Problem]:
        weighted = super().variants(problem, context)
        if not isinstance(problem.penalty, BerHu):
            return weighted
        unpriced = problem.penalty.replace(price=None)
        return [priced for each in weighted for priced in unpriced.variants(each, context)]


@riata.hookimpl
def riata_penalties() -> list[riata.Penalty]:
    return [BerHu()]


@riata.hookimpl
def riata_weightings() -> list[riata.Weighting]:
    return [AdaptiveBerHu()]
