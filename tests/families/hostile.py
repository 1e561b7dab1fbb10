"""Awkward problems for each family. `python -m tests.families.hostile COUNT [LOSS ...]`."""

import sys
import warnings
from collections import Counter

import numpy as np

import riata
from riata.kit.optimality import optimality
from riata.support.parallel import using_threads
from tests.engine import hostile
from tests.hostile_methods import quick

POSITIVE = ["gamma", "inverse_gaussian", "tweedie", "negative_binomial"]
LOSSES = ["cox", "multinomial", "mgaussian", *POSITIVE, "probit", "cloglog", "cauchit"]


def response(loss, signal, rng):
    """A y for the loss that follows a signal, with ties, zeros and odd units."""
    n, unit = len(signal), 10.0 ** rng.choice([0, 0, -9, 9])
    noise = rng.choice([0, 0.3, 1]) * rng.normal(size=(n, 3))
    eta = np.clip(signal[:, None] * [1, -1, 0.2] + noise, -6, 6)
    if loss == "cox":
        time = np.ceil(np.exp(eta[:, 0])) if rng.random() < 0.5 else np.exp(eta[:, 0])
        event = (rng.random(n) < rng.choice([0.1, 0.7, 1])) | (np.arange(n) == 0)
        start = time * rng.random(n) * rng.choice([0, 0, 1])
        strata = rng.integers(rng.choice([1, 1, 3, n]), size=n)
        return np.column_stack([time * unit, event, start * unit, strata])
    if loss == "multinomial":
        classes = eta[:, : min(3, n // 2)].argmax(axis=1)
        classes[: 2 * min(3, n // 2)] = np.arange(min(3, n // 2)).repeat(2)
        return np.eye(classes.max() + 1)[classes]
    if loss == "mgaussian":
        return eta * unit * rng.choice([1, 1, 1e3, 0], 3) + rng.choice([0, 1e3]) * unit
    if loss in ("tweedie", "negative_binomial"):
        return rng.poisson(np.exp(eta[:, 0])) * (unit if loss == "tweedie" else 1.0)
    return np.exp(eta[:, 0]) * unit if loss in POSITIVE else (eta[:, 0] > 0) * 1.0


def problem(loss, seed):
    """One of the engine's awkward problems, with the response of a family."""
    rng, data = (
        np.random.default_rng([abs(seed), *loss.encode()]),
        hostile.problem("poisson", seed).data,
    )
    y = response(loss, np.log(data.y + 0.5), rng)
    parameters = {
        "cox": {"efron": bool(seed % 2)},
        "negative_binomial": {"theta": rng.choice([0.1, 3, 1e4])},
    }.get(loss, {})
    grouped = loss == "mgaussian" or (loss == "multinomial" and seed % 2)
    if grouped:  # it takes no bound but 0
        lower, upper = np.where(data.lower, -np.inf, 0), np.where(data.upper, np.inf, 0)
        data = data.replace(lower=lower, upper=upper)
    if loss in POSITIVE:  # in odd units of y, η = 0 is no model of it
        data = data.replace(intercept=True)
    name, alpha = "group_elastic_net" if grouped else "elastic_net", rng.choice([1, 1, 0.5, 0])
    penalty = riata.penalty(name, alpha=alpha, y_scale=1.0)
    return riata.Problem.of(data.replace(y=y), riata.loss(loss, **parameters), penalty)


def violation(loss, seed):
    """The worst optimality violation along a short path."""
    posed = problem(loss, seed)
    with using_threads():
        path = posed.path(posed.grid(6, [1e-2, 1e-4][seed % 3 == 0]))
        assert np.isfinite(path.values).all()
        return optimality(posed, path).max()


def default_fit(loss, seed):
    """Run the family's default on the same data. It may say that there is no maximum."""
    data = problem(loss, seed).data
    y = riata.survival(*data.y.T) if loss == "cox" else data.y
    given = {"sample_weight": data.weights, "offset": data.offset, "threads": 1, "progress": False}
    with warnings.catch_warnings(action="error"):
        warnings.filterwarnings("ignore", ".*no maximum")
        fit = riata.fit(data.X, y, quick(f"default_{loss}"), **given)
        assert np.isfinite(fit.values).all()
        assert fit.summary()
    return 0.0


def outcome(check, loss, seed):
    try:
        worst = check(loss, seed)
    except riata.InputError:
        return "refused"
    except Exception as error:
        print(check.__name__, loss, seed, repr(error), flush=True)
        return "not converged" if isinstance(error, riata.ConvergenceError) else "faults"
    if not worst <= 1e-8:
        print(check.__name__, loss, seed, worst, flush=True)
    return "answered" if worst <= 1e-8 else "faults"


if __name__ == "__main__":
    count, faults = int(sys.argv[1]), 0
    for loss in sys.argv[2:] or LOSSES:
        paths = Counter(outcome(violation, loss, seed) for seed in range(-(count // 200), count))
        fits = Counter(outcome(default_fit, loss, seed) for seed in range(count // 5))
        print(loss, "paths", dict(paths), "fits", dict(fits), flush=True)
        faults += paths["faults"] + fits["faults"]
    sys.exit(f"{faults} faults" if faults else 0)
