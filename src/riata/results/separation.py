"""Finding out whether a likelihood has no maximum (Albert and Anderson 1984)."""

import numpy as np

from riata.arrays import Floats, Indices, Mask, dense, mostly_used
from riata.model.estimate import Estimate
from riata.support.checks import listing

#: A solver stops only once every separated row is fitted far more closely than this.
CLOSE = 1e-3
#: A standardised gradient, margin or singular value below this is rounding error.
ZERO = 1e-7
#: A solver stops only once a runaway slope moves η by more than this per standard deviation.
STEEP = 0.5


def separation(estimate: Estimate) -> str | None:
    """A sentence for the user, if some coefficients could grow for ever and fit ever better.

    That is so just if a direction in the unpenalised coefficients moves some rows' η towards the
    end of the range at which their y lies, such as a count of 0, and moves no row otherwise. A
    linear program finds the direction, so a steep slope alone is never taken for separation.
    """
    loss, data = estimate.problem.loss, estimate.problem.data
    if loss.residual or loss.quadratic:
        return None
    if data.y.ndim > 1:
        return _runaway(estimate)
    with np.errstate(all="ignore"):
        least, most = loss.mean(np.array([-np.inf, np.inf]))
    used, residuals = data.weights > 0, estimate.residuals()
    sides = ((data.y >= most) * 1.0 - (data.y <= least)) * (np.abs(residuals) < CLOSE)
    if not sides[used].any():
        return None
    free = _unpenalised(estimate, residuals)
    X = dense(data.X[:, free])[used]
    if data.intercept:
        X = np.column_stack([X - X.mean(axis=0), np.ones(len(X))])
    sizes = np.abs(X).max(axis=0)
    # A bound stops a coefficient from growing in its direction.
    bounded = np.isfinite([data.upper[free], data.lower[free]])
    axes = np.eye(len(free), X.shape[1])
    limits = np.vstack([-axes[bounded[0]], axes[bounded[1]]])
    found = _direction(X / np.where(sizes > 0, sizes, 1), sides[used], limits)
    if found is None:
        return None
    moving, rows = found
    return _note(estimate, f"{rows} rows", free[moving[: len(free)]])


def _note(estimate: Estimate, rows: str, columns: Indices) -> str:
    labels = estimate.problem.data.columns
    names = [repr(str(j if labels is None else labels[j])) for j in columns]
    culprits = f"the unpenalised {listing(names)}" if names else "the intercept"
    return (
        f"The likelihood has no maximum: {rows} are predicted perfectly by {culprits}. The "
        "size of such a coefficient means nothing, since a larger one always fits better."
    )


def _runaway(estimate: Estimate) -> str | None:
    """The same for any convex loss: it does not rise when some unpenalised slopes are doubled.

    The directions tried are each large coefficient, each column, and all of those columns at once.
    """
    problem, data = estimate.problem, estimate.problem.data
    coef = estimate.coef.reshape(len(estimate.coef), -1)
    free = (data.factors == 0) | (estimate.tuning.get("lambda") == 0)
    free &= np.isinf(data.lower) & np.isinf(data.upper)
    columns = np.flatnonzero(free & (np.abs(coef).max(axis=1) * problem.design.scale > STEEP))
    eta = data.linear_predictor(estimate.intercept, estimate.coef)

    def is_flat(step: Floats) -> bool:
        both = np.stack([eta, eta + step.reshape(eta.shape)])
        here, there = problem.loss.value(data.y, both, data.weights)
        return bool(there <= here + ZERO)

    def runs_alone(j: int) -> bool:
        x = dense(data.X[:, [j]])
        ends = np.argmin(coef[j]), np.argmax(coef[j])
        steps = [coef[j], *(coef[j] * (np.arange(coef.shape[1]) == k) for k in ends)]
        # The intercept may have to follow, so that the rows at one end of x stay as they are.
        shifted = (x - end for end in (x.min(), x.max()))
        return any(is_flat(z * s) for z in shifted for s in steps if np.ptp(z * s) > STEEP)

    found = columns[[runs_alone(j) for j in columns.tolist()]] if len(columns) else columns
    if not len(found) and len(columns) and free[estimate.active].all() and is_flat(eta):
        found = columns
    return _note(estimate, "some rows", found) if len(found) else None


def _unpenalised(estimate: Estimate, residuals: Floats) -> Indices:
    """The selected columns on which no penalty pulls."""
    data, support = estimate.problem.data, np.flatnonzero(estimate.coef)
    if estimate.tuning.get("lambda") == 0:
        return support
    score = data.weights * residuals / data.weights.sum()
    whole = mostly_used(data.X, support)
    gradient = (score @ data.X)[support] if whole else score @ data.X[:, support]
    flat = np.abs(gradient) < ZERO * estimate.problem.design.scale[support]
    return support[flat | (data.factors[support] == 0)]


def _direction(X: Floats, sides: Floats, limits: Floats) -> tuple[Mask, int] | None:
    """The coefficients that can run away, and the number of rows that they separate.

    The direction d has Xd = 0 where ``sides`` is 0, sides·Xd ≥ 0 elsewhere, and limits·d ≥ 0.
    """
    from scipy.linalg import null_space
    from scipy.optimize import linprog

    fixed = X[sides == 0]
    basis = null_space(np.linalg.qr(fixed, mode="r"), ZERO) if fixed.size else np.eye(X.shape[1])
    if not basis.size:
        return None
    margins = (X * sides[:, None])[sides != 0] @ basis
    constraints = -np.vstack([margins, limits @ basis])
    best = linprog(-margins.sum(axis=0), constraints, np.zeros(len(constraints)), bounds=(-1, 1))
    if not best.success or not (separated := int(np.sum(margins @ best.x > 10 * ZERO))):
        return None
    return np.abs(basis @ best.x) > 10 * ZERO, separated
