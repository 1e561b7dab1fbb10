"""Information criteria."""

import math
from collections.abc import Sequence

import numpy as np

import riata
from riata import stats, tuning
from riata.arrays import Floats, Indices
from riata_plugins.selectors._grid import GridSelector
from riata_plugins.selectors._prices import criterion


class InformationCriterion(GridSelector):
    """Minimises 2n·loss/φ plus a price for the number of non-zero slopes.

    The usual n·log(RSS) rewards interpolation without limit once p nears n. Holding the dispersion
    φ fixed, as Mallows' Cp does, avoids that, and carries over to robust losses and likelihoods.
    With clusters, each column's price is multiplied by its design effect.
    """

    def price(self, sizes: Indices, rows: float, columns: int) -> Floats:
        """What models of these sizes must gain."""
        raise NotImplementedError

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        data, penalty = problems[0].data, problems[0].penalty
        if penalty.quadratic:
            raise riata.InputError(
                f"The selector {self.name} counts non-zero coefficients, and the penalty "
                f"{penalty.name} leaves none at zero. Use the selector cv."
            )
        rows, columns = stats.effective_rows(data.weights), len(data.factors)
        paths = context.map(
            lambda problem: problem.path(self.grid(problem)),
            problems,
            "Paths",
            np.prod(data.X.shape),
        )
        dispersion = reference_dispersion(problems[0], paths[0], rows)
        scores = []
        for problem, path in zip(problems, paths, strict=True):
            price = self.price(problem.degrees_of_freedom(path), rows, columns * problem.outputs)
            scores.append(criterion(problem, path, 2 * rows * path.loss / dispersion, price))
        best = tuning.first_minimum(np.array([score.min() for score in scores]))
        chosen = tuning.first_minimum(scores[best])
        curve = riata.Curve(self.name.upper(), paths[best].lambdas, scores[best], None, chosen)
        return problems[best].estimate(paths[best], chosen, curve=curve)


def reference_dispersion(problem: riata.Problem, path: riata.Path, rows: float) -> float:
    """φ at the fullest model if there are rows to spare, or else at BIC's own choice.

    That choice depends on φ, so the two are iterated from the null model down.
    """
    data, sizes = problem.data, problem.degrees_of_freedom(path) / problem.outputs

    def at(k: int) -> float:
        eta = data.linear_predictor(path.intercept[k], path.coef_at(k))
        spare = max(rows - sizes[k] - data.intercept, 1.0)
        return problem.loss.dispersion(data.y, eta, data.weights) * rows / spare

    first = at(0)
    if not 0 < first < np.inf:
        return float(path.loss[0]) or 1.0
    least, dispersion, chosen = 1e-12 * first, first, 0  # an exact fit has no dispersion
    if 2 * len(data.factors) < rows:
        return min(max(at(len(sizes) - 1), least), first)
    price = np.where(2 * sizes <= rows, sizes * math.log(rows), np.inf)
    for _ in range(20):
        previous, chosen = chosen, tuning.first_minimum(2 * rows * path.loss / dispersion + price)
        if chosen <= previous:
            break
        dispersion = min(max(at(chosen), least), dispersion)
    return dispersion


class AIC(InformationCriterion):
    """Akaike's criterion: 2 per coefficient. It aims at prediction."""

    name = "aic"

    def price(self, sizes: Indices, rows: float, columns: int) -> Floats:
        # Hurvich and Tsai's correction for small samples.
        spare = rows - sizes - 1.0
        return np.divide(2 * sizes * rows, spare, np.full(len(sizes), np.inf), where=spare > 0)


class BIC(InformationCriterion):
    """Schwarz's criterion: log n per coefficient, in models of at most n/2 if p is near n."""

    name = "bic"

    def price(self, sizes: Indices, rows: float, columns: int) -> Floats:
        too_large = (2 * sizes > rows) & (sizes > sizes.min()) & (columns > 0.8 * rows)
        return np.where(too_large, np.inf, sizes * math.log(rows))


class EBIC(BIC):
    """BIC plus 2·gamma·log C(p, size), for many candidates (Chen and Chen 2008).

    By default gamma is 1 − log n / (2 log p), the least that is consistent, or 0 if that is less.
    """

    name = "ebic"
    gamma: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(self.gamma is None or self.gamma >= 0, "gamma", "at least 0")

    def price(self, sizes: Indices, rows: float, columns: int) -> Floats:
        consistent = max(1 - math.log(rows) / (2 * math.log(max(columns, 2))), 0.0)
        steps = np.arange(1, sizes.max() + 1)
        log_subsets = np.append(0.0, np.cumsum(np.log((columns + 1 - steps) / steps)))
        gamma = consistent if self.gamma is None else self.gamma
        return super().price(sizes, rows, columns) + 2 * gamma * log_subsets[sizes]


@riata.hookimpl
def riata_selectors() -> list[riata.Selector]:
    return [AIC(), BIC(), EBIC()]
