"""msaenet's simulated data sets."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import toeplitz
from scipy.special import expit

from riata.arrays import Floats, require_room
from riata.errors import InputError
from riata.r import arguments as check
from riata.r.random import Stream, stream

_COEF = (0.2,) * 50


class Split(NamedTuple):
    """Training rows, in a random order, and test rows."""

    x_tr: Floats
    y_tr: Any
    x_te: Floats
    y_te: Any


def _generator(name: str, law: str, respond: Callable[[Stream, Floats, Floats], Any]) -> Any:
    """The four calls differ only in how y follows from xβ and the noise."""

    def generate(
        n: int = 300,
        p: int = 500,
        rho: float = 0.5,
        coef: Any = _COEF,
        snr: float = 1.0,
        p_train: float = 0.7,
        seed: int = 1001,
    ) -> Split:
        n, p = check.count("n", n, 1), check.count("p", p, 1)
        beta = check.numbers("coef", coef, -np.inf)
        if (k := len(beta)) > p:
            raise InputError(f"coef has {k} values, but there are only p={p} columns.")
        require_room("The columns and their correlations", max(n, p) * p, "Use a smaller n or p.")
        correlation = toeplitz(check.number("rho", rho, -1, 1) ** np.arange(p))
        variance = beta @ correlation[:k, :k] @ beta / check.number("snr", snr, ends="(]")
        size = round(n * check.number("p_train", p_train, 0, 1))
        with stream.seeded(seed) as draws:
            x = draws.rmvnorm(n, sigma=correlation)
            y = respond(draws, x[:, :k] @ beta, draws.rnorm(n, sd=np.sqrt(variance)))
            train = draws.sample(n, size)
        test = np.setdiff1d(np.arange(n), train)
        return Split(x[train], y[train], x[test], y[test])

    generate.__name__ = generate.__qualname__ = f"msaenet_sim_{name}"
    generate.__doc__ = f"""R's ``msaenet.sim.{name}``: {law}.

    The rows of x are normal with the correlations rho^|j − k|, β is ``coef`` and then zeros, and e
    is normal with Var(xβ)/Var(e) = ``snr``. It restarts the stream at ``seed``. Returns x_tr, y_tr,
    x_te and y_te, and raises ``InputError`` for an argument out of its range.

    >>> {generate.__name__}(n=20, p=5, coef=[1, 1]).x_tr.shape
    (14, 5)
    """
    return generate


def _numbers(draws: Stream, signal: Floats, noise: Floats) -> Floats:
    return signal + noise


def _events(draws: Stream, signal: Floats, noise: Floats) -> Any:
    return draws.rbinom(len(signal), 1, expit(signal + noise))


def _counts(draws: Stream, signal: Floats, noise: Floats) -> Any:
    return draws.rpois(len(signal), np.exp(signal + noise))


def _survival(draws: Stream, signal: Floats, noise: Floats) -> Floats:
    return np.column_stack([np.exp(np.minimum(signal, 0) + noise), signal <= 0])


msaenet_sim_gaussian = _generator("gaussian", "y = xβ + e", _numbers)
msaenet_sim_binomial = _generator("binomial", "y is 1 with the log-odds xβ + e", _events)
msaenet_sim_poisson = _generator("poisson", "y has the mean exp(xβ + e)", _counts)
msaenet_sim_cox = _generator(
    "cox", "y holds the time exp(xβ + e), censored at exp(e), and the status", _survival
)
