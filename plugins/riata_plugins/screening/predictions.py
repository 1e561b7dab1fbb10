"""How well the rows that stay predict every row."""

from dataclasses import dataclass
from typing import Self

import numpy as np

import riata
from riata.arrays import Floats, Mask
from riata_plugins.screening.tails import root_mean_square
from riata_plugins.subsets.least_squares import loosened

#: The λs of the lasso. Its errors need only be about right.
LAMBDAS = 16
#: A column counts as this many in the choice of λ, which cures its overfitting (Kim and Gu 2004).
CAUTION = 1.4


@dataclass(frozen=True)
class Prediction:
    """A lasso on some rows, tuned by generalised cross-validation, and its errors on all rows."""

    fit: riata.Estimate
    eta: Floats
    #: Residuals or, for a likelihood, deviance residuals.
    errors: Floats
    #: The root mean square of the errors on new rows, over that on the fitted ones.
    inflation: float
    #: The least root mean square that the errors can be said to have.
    floor: float

    @classmethod
    def of(cls, data: riata.Data, loss: riata.Loss, counts: Floats, floor: float) -> Self:
        """The prediction from the rows with a count. Those left out cost it no precision."""
        problem = riata.Problem.of(data.reweighted(counts), loss, riata.penalty("lasso"))
        rows, most = counts.sum(), int(np.sum(data.factors == 0) + counts.sum() / 2)
        lambdas = problem.grid(LAMBDAS, 1e-4 if loss.residual else 2e-3)
        path = loosened(problem).solver().solve(lambdas, most)
        inflation = 1 / np.maximum(1 - (path.sizes + 1) / rows, 0.1)
        cautious = 1 / np.maximum(1 - (CAUTION * path.sizes + 1) / rows, 0.1)
        best = riata.tuning.first_minimum(path.loss * cautious**2)
        fit = problem.estimate(path, best)
        eta = data.linear_predictor(fit.intercept, fit.coef)
        return cls(fit, eta, deviance_residuals(loss, data.y, eta), float(inflation[best]), floor)

    def on(self, counts: Floats) -> Self:
        """The prediction from other rows."""
        return self.of(self.data, self.loss, counts, self.floor)

    def on_own_columns(self, counts: Floats) -> Self:
        """The same, with no column that this fit does without."""
        factors = np.where(self.fit.coef != 0, self.data.factors, np.inf)
        return self.of(self.data.replace(factors=factors), self.loss, counts, self.floor)

    @property
    def data(self) -> riata.Data:
        return self.fit.problem.data

    @property
    def loss(self) -> riata.Loss:
        return self.fit.problem.loss

    @property
    def counts(self) -> Floats:
        return self.data.weights

    @property
    def mean(self) -> Floats:
        """Each row's predicted y."""
        return self.loss.mean(self.eta if self.loss.residual else np.clip(self.eta, -300, 300))

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.fit.coef))

    @property
    def scale(self) -> float:
        """The root mean square error to expect on a new row like the fitted ones."""
        return max(self.inflation * root_mean_square(self.errors, self.counts), self.floor)

    def studentised(self, rows: Mask) -> Floats:
        """The errors of rows that were left out, allowing for how far the fit extrapolates."""
        block = self.fit.problem.design.standardised(np.flatnonzero(self.fit.coef))
        far = block[:, rows]
        products = (block * self.counts) @ block.T + np.eye(len(block))
        leverage = np.einsum("ij,ij->j", np.linalg.solve(products, far), far)
        return self.errors[rows] / np.sqrt(1 + leverage)


def deviance_residuals(loss: riata.Loss, y: Floats, eta: Floats) -> Floats:
    """±√(2·loss) of each row, which for least squares is the residual."""
    if loss.residual:
        return y - eta
    from scipy.special import xlogy

    eta = np.clip(eta, -300, 300)
    if loss.family == "binomial":
        costs = np.logaddexp(0, eta) - y * eta + xlogy(y, y) + xlogy(1 - y, 1 - y)
    else:
        costs = np.exp(eta) - y - y * eta + xlogy(y, y)
    return np.sign(y - loss.mean(eta)) * np.sqrt(2 * np.maximum(costs, 0))
