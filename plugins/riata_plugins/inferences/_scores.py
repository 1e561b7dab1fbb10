"""The first two derivatives of a loss at a fit, in the form that a sandwich needs."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

import riata
from riata import stats
from riata.arrays import Floats, Mask


@dataclass(frozen=True)
class Score:
    """The derivatives of Σ vᵢ·loss(yᵢ, ηᵢ) in η, for a loss that is a sum over rows."""

    gradient: Floats
    curvature: Floats
    #: A positive stand-in for the curvature, under which columns are compared.
    weights: Floats

    def times_hessian(self, block: Floats) -> Floats:
        """The Hessian times each column of a block."""
        return self.curvature[:, None] * block

    def contributions(self, block: Floats, gradient: Floats) -> Floats:
        """Each row's part of blockᵀ·gradient."""
        return gradient[:, None] * block


def derivatives(loss: riata.Loss, y: Floats, eta: Floats) -> tuple[Floats, Floats]:
    """ψ and ψ′ of each row. A kink adds to ψ alone."""
    first, second = np.zeros((2, len(y)))
    if loss.kernel is not None:
        first, second = (len(y) * each for each in loss.derivatives(y, eta, np.ones(len(y))))
    if loss.kink is not None:
        over, under = loss.kink
        first = first + np.where(eta > y, over, -under)
    return first, second


def smooth_score(loss: riata.Loss, data: riata.Data, eta: Floats) -> Score:
    """The score of least squares or of a likelihood."""
    first, second = derivatives(loss, data.y, eta)
    usual = np.average(np.abs(second), weights=data.weights)
    # Rows that the model separates have ψ and ψ′ on their way to 0, and hold no information.
    informative = np.abs(first) + np.abs(second) > 1e-6 * usual
    weights = data.weights * informative
    return Score(weights * first, weights * second, data.weights * np.maximum(second, usual / 100))


def robust_score(loss: riata.Loss, data: riata.Data, eta: Floats, block: Floats) -> Score:
    """The score of a loss of the residuals, whose model has the columns of ``block``.

    ψ′ may jump, or be a point mass, so it is averaged over a window (Powell 1991). The window is
    centred on each row's left-out residual, since a fit pulls its own rows towards zero.
    """
    y, counts, size = data.y, data.weights, block.shape[1]
    rows, first = counts.sum(), derivatives(loss, y, eta)[0]
    scale = stats.spread(y - eta, counts)
    width = scale * _bandwidth(loss, rows)

    def secant(at: Floats) -> Floats:
        above, below = (derivatives(loss, y, at + side)[0] for side in (width, -width))
        return (above - below) / (2 * width)

    slope = np.average(secant(eta), weights=counts)
    if not slope > 0:
        raise riata.InputError(f"The {loss.name} loss has no curvature at this fit's residuals.")
    local = secant(eta + first / slope * size / max(rows - size, size))
    slope = np.average(local, weights=counts)
    # Rows that a bounded loss rejects have no say.
    say = np.ones(len(y)) if loss.convex else _relative_weights(loss, y, eta, first, scale)
    even = slope * say / np.average(say, weights=counts)
    # Too few rows in the window cannot fill a Hessian, so it is shrunk towards that of equal rows.
    shrinkage = size / (size + stats.kish_rows(np.abs(local) * np.sqrt(counts)) / 4)
    gradient = counts * first
    if loss.kink is not None:
        gradient = _balanced(gradient, block, np.abs(y - eta) <= 1e-7 * scale)
    return Score(gradient, counts * (local + shrinkage * (even - local)), counts * even)


def _bandwidth(loss: riata.Loss, rows: float) -> float:
    """Hall and Sheather's (1988) half-width at the normal, in standard deviations."""
    over, under = loss.kink or (1.0, 1.0)
    q = ndtri(under / (over + under))
    density = np.exp(-(q**2) / 2) / np.sqrt(2 * np.pi)
    return float((1.5 * 1.96**2 / (rows * density * (2 * q**2 + 1))) ** (1 / 3))


def _relative_weights(
    loss: riata.Loss, y: Floats, eta: Floats, first: Floats, scale: float
) -> Floats:
    """ψ(r)/r, the weights of iteratively reweighted least squares."""
    near = np.abs(eta - y) < 1e-6 * scale
    ratio = np.where(near, derivatives(loss, y, eta)[1], first / np.where(near, 1, eta - y))
    return np.maximum(ratio, 1e-9 * ratio.max())


def _balanced(gradient: Floats, block: Floats, on_kink: Mask) -> Floats:
    """The subgradient at which the model's own columns have no gradient left."""
    balanced = np.where(on_kink, 0.0, gradient)
    balanced[on_kink] = np.linalg.lstsq(block[on_kink].T, -balanced @ block)[0]
    return balanced
