"""Coefficients for the selected columns: least squares, or logistic or Poisson regression."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

import riata
from riata.arrays import Floats, Indices
from riata_plugins.protection.columns import Columns, Rows

#: Newton's method takes far fewer steps, unless a coefficient runs off to infinity.
MOST_STEPS = 25
Function = Callable[[Floats], Floats]


class Family(NamedTuple):
    """The log likelihood y·η − b(η), by b and its derivatives, and a first η from y."""

    cumulant: Function
    mean: Function
    variance: Function
    #: b‴ / b″.
    skew: Function
    start: Function


FAMILIES = {
    "binomial": Family(
        lambda eta: np.logaddexp(0, eta),
        expit,
        lambda eta: expit(eta) * expit(-eta),
        lambda eta: 1 - 2 * expit(eta),
        lambda y: logit((y + 0.5) / 2),
    ),
    "poisson": Family(np.exp, np.exp, np.exp, np.ones_like, lambda y: np.log(y + 0.5)),
}


class Refit(NamedTuple):
    """A model on some columns, in the units of the data."""

    intercept: float
    coef: Floats
    #: Whether the likelihood has no maximum, so that Firth's estimate stands in.
    separated: bool = False


def least_squares(columns: Columns, y: Floats, chosen: Indices) -> Refit:
    """With the multipliers and the whitening of the rows."""
    rows = columns.rows
    coef = np.linalg.lstsq(columns.take(chosen).T, rows.prepare(y))[0] * columns.scales[chosen]
    return Refit(rows.mean(y) - float(columns.means[chosen] @ coef), coef)


def likeliest(
    columns: Columns, y: Floats, chosen: Indices, family: Family, firth: bool = False
) -> Refit:
    """Maximum likelihood on the rows in use, or Firth's estimate if asked or if there is none."""
    kept, centred = columns.rows.kept, len(columns.rows.axes) > 0
    rows = Rows.weighted(columns.rows.scattered(np.ones(len(kept)), len(y)), centred)
    design, scales, means = rows.axes, np.empty(0), np.empty(0)
    if len(chosen):
        some = Columns(columns.X[:, chosen], rows)
        design, scales, means = np.vstack([design, some.take(slice(None))]), some.scales, some.means
    with np.errstate(over="ignore", invalid="ignore"):  # such a step is halved
        solution = None if firth else _newton(design.T, y[kept], family, firth=False)
        if separated := solution is None:
            solution = _newton(design.T, y[kept], family, firth=True)
    if solution is None:
        raise riata.ConvergenceError("The fit of the selected columns did not converge.")
    coef = solution[len(rows.axes) :] * scales
    intercept = solution[0] / np.sqrt(len(kept)) - means @ coef if centred else 0.0
    return Refit(float(intercept), coef, separated and not firth)


def _newton(design: Floats, y: Floats, family: Family, firth: bool) -> Floats | None:
    """Maximise the log likelihood, plus ½·log det of the information with ``firth``."""
    if not design.shape[1]:
        return np.empty(0)
    basis, spread, axes = np.linalg.svd(design, full_matrices=False)
    rank = spread > 1e-10 * spread[0]
    basis = basis[:, rank]

    def evaluate(coef: Floats) -> tuple[float, Floats, Floats]:
        eta = basis @ coef
        information = basis.T * family.variance(eta) @ basis
        prior = np.linalg.slogdet(information)[1] / 2 if firth else 0.0
        return (y * eta - family.cumulant(eta)).sum() + prior, eta, information

    coef = family.start(y) @ basis
    value, eta, information = evaluate(coef)
    for _ in range(MOST_STEPS * (40 if firth else 1)):  # Firth's scoring converges only linearly
        values, vectors = np.linalg.eigh(information)
        if values[0] < 1e-13 * values[-1]:
            return None
        inverse, residual = vectors / values @ vectors.T, y - family.mean(eta)
        if firth:
            leverages = family.variance(eta) * np.einsum("ij,ij->i", basis @ inverse, basis)
            residual += leverages * family.skew(eta) / 2
        step = inverse @ (residual @ basis)
        if np.abs(basis @ step).max() < 1e-6 * (1 + np.abs(eta).max()):
            return axes[rank].T @ ((coef + step) / spread[rank])
        for share in 0.5 ** np.arange(30):
            if (trial := evaluate(coef + share * step))[0] >= value - 1e-13 * abs(value):
                break
        coef, (value, eta, information) = coef + share * step, trial
    return None
