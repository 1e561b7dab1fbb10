"""Random problems made to be awkward. `python -m tests.engine.hostile COUNT` runs many."""

import sys

import numpy as np
import scipy.sparse

import riata
from riata.kit.optimality import optimality
from riata.support.parallel import using_threads

LOSSES = ["squared", "huber", "quantile", "smoothed_quantile", "binomial", "poisson"]
SMALL = [3, 4, 8, 25, 60], [1, 2, 5, 20, 70, 120]
#: Shapes that reach the row window, a growing pool of columns and a second factor.
LARGE = [(2000, 5), (4000, 20), (30000, 20), (1600, 70), (300, 260), (100, 6000), (150, 500)]


def columns(rng, n, p):
    rho = rng.choice([0, 0, 0.5, 0.95, 0.9999])
    X = np.sqrt(1 - rho) * rng.normal(size=(n, p)) + np.sqrt(rho) * rng.normal(size=(n, 1))
    kind = rng.integers(5)
    if kind == 0:
        X = np.clip(np.round(X), -2, 2) + 3
    elif kind == 1:
        X = (rng.uniform(0, 1.8, p) < X).astype(float)
    if p > 3 and rng.random() < 0.3:
        X[:, 1], X[:, 3] = X[:, 0], X[:, 0] - 2 * X[:, 2]
    if rng.random() < 0.1:
        X[:, -1] = 7.0
    return X


def arrays(rng, loss="squared", large=False):
    """X, y and the scale of y."""
    n, p = LARGE[rng.integers(len(LARGE))] if large else map(rng.choice, SMALL)
    X = columns(rng, n, p)
    signal = (X - X.mean(axis=0))[:, :4] @ rng.normal(size=min(p, 4))
    y = signal + rng.choice([0, 0.1, 1, 1]) * rng.standard_t(rng.choice([1, 30]), n)
    y = np.round(y) if rng.random() < 0.3 else y
    y = np.full(n, 2.0) if rng.random() < 0.02 else y
    if rng.random() < 0.2:
        rows = rng.integers(n, size=n)
        X, y = X[rows], y[rows]
    if rng.random() < 0.4:
        X = X * 10.0 ** rng.uniform(-12, 12, p)
    if loss == "binomial":
        return X, (y > np.median(y)).astype(float), 1.0
    if loss == "poisson":
        return X, rng.poisson(np.exp(np.clip(y, -4, 6))).astype(float), 1.0
    scale = 10.0 ** rng.uniform(-12, 12) if rng.random() < 0.4 else 1.0
    return X, y * scale, scale


def problem(loss, seed):
    """A small problem or, for a negative seed, a large one."""
    rng = np.random.default_rng([abs(seed), LOSSES.index(loss)])
    X, y, scale = arrays(rng, loss, large=seed < 0)
    (n, p), given = X.shape, {}
    if rng.random() < 0.3:
        given["weights"] = rng.integers(0, 4, n) * 10.0 ** rng.choice([0, 0, -3, 3], n)
        given["weights"][:2] = 1
    if rng.random() < 0.3:
        given["factors"] = 10.0 ** rng.uniform(-15, 15, p) if seed % 2 else rng.exponential(size=p)
        given["factors"][rng.random(p) < 0.1] = np.inf
        given["factors"][rng.random(p) < 0.05] = 0
    if rng.random() < 0.2:
        size = scale / np.where(X.std(axis=0) > 0, X.std(axis=0), 1)
        given["lower"] = -size * rng.choice([0, 0.2, np.inf], p)
        given["upper"] = size * rng.choice([0, 0.2, np.inf], p)
    if rng.random() < 0.1:
        given["offset"] = scale * rng.normal(size=n)
    data = riata.Data.of(
        scipy.sparse.csc_array(X) if rng.random() < 0.1 else X,
        y,
        intercept=bool(rng.random() < 0.85),
        **given,
    )
    parameters = {}
    if loss in ("huber", "smoothed_quantile"):
        parameters["delta"] = scale * rng.choice([1e-3, 0.1, 1.345, 100])
    if "quantile" in loss:
        parameters["tau"] = rng.choice([0.5, 0.5, 0.25, 0.001, 0.99])
    alpha = rng.choice([1, 1, 1, 0.9, 0.5, 0.01, 0])
    penalty = riata.penalty("elastic_net", alpha=alpha, y_scale=scale)
    standardize = rng.choice(["classical", "robust"])
    return riata.Problem.of(data, riata.loss(loss, **parameters), penalty, standardize)


def violation(loss, seed):
    """The worst optimality violation along a short path."""
    posed = problem(loss, seed)
    with using_threads():
        path = posed.path(posed.grid(6 if seed >= 0 else 12, [1e-2, 1e-4][seed % 3 == 0]))
        assert np.isfinite(path.values).all()
        assert np.isfinite(path.intercept).all()
        return optimality(posed, path).max()


if __name__ == "__main__":
    faults = 0
    for loss in sys.argv[2:] or LOSSES:
        for seed in range(-int(sys.argv[1]) // 100, int(sys.argv[1])):
            try:
                worst = violation(loss, seed)
            except riata.ConvergenceError as error:
                worst = error
            if isinstance(worst, Exception) or not worst <= 1e-8:
                faults += not isinstance(worst, Exception)  # a refusal is listed, but is no fault
                print(loss, seed, worst, flush=True)
    sys.exit(f"{faults} faults" if faults else 0)
