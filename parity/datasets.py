"""Data for cases. It comes from R's stream, which no NumPy release can change."""

import numpy as np

from riata.r.random import Stream


def simulated(
    n: int,
    p: int,
    seed: int = 1,
    *,
    correlation: float = 0.0,
    discrete: bool = False,
    outliers: float = 0.0,
    family: str = "gaussian",
) -> dict[str, np.ndarray]:
    """Equicorrelated columns x of unequal mean and spread, and a y that depends on the first four.

    ``outliers`` is the share of errors that are N(2, 5²).
    """
    stream = Stream(seed)
    x = np.sqrt(1 - correlation) * stream.rnorm(n * p).reshape(n, p, order="F")
    x += np.sqrt(correlation) * stream.rnorm(n)[:, None]
    if discrete:
        x = np.digitize(x, [-0.5, 0.8]) - 1.0
    signal = x[:, :4] @ np.array([2.0, -1.5, 1.0, 0.5])[:p]
    if family == "binomial":
        y = (stream.runif(n) < 1 / (1 + np.exp(-signal / 2))).astype(float)
    elif family == "poisson":
        arrivals = np.cumsum(-np.log(stream.runif(n * 100)).reshape(n, 100), axis=1)
        y = (arrivals < np.exp(0.5 + signal / 4)[:, None]).sum(axis=1).astype(float)
    else:
        noise = stream.rnorm(n)
        y = 1 + signal + np.where(stream.runif(n) < outliers, 2 + 5 * noise, noise)
    if not discrete:
        x = x * stream.runif(p, 0.5, 2) + stream.runif(p, -1, 1)
    return {"x": x, "y": y}


def diabetes() -> dict[str, np.ndarray]:
    """The data of Efron, Hastie, Johnstone and Tibshirani (2004), as scikit-learn ships it."""
    from sklearn.datasets import load_diabetes

    x, y = load_diabetes(return_X_y=True, scaled=False)
    return {"x": x, "y": y}


def survival_times(n: int, p: int, seed: int = 1, *, digits: int = 8) -> dict[str, np.ndarray]:
    """x as above, and a y of times and events. Few ``digits`` make ties."""
    data, stream = simulated(n, p, seed), Stream(seed + 1)
    times = np.round(0.1 + stream.rexp(n, np.exp(data["y"] / 4)), digits)
    return data | {"y": np.column_stack([times, stream.runif(n) < 0.7])}
