"""Every registered method on awkward data. `python -m tests.hostile_methods COUNT [METHOD ...]`."""

import re
import sys
import warnings
from collections import Counter

import numpy as np
import scipy.sparse

import riata
from tests.engine.hostile import arrays


def quick(name):
    """The method with a coarser search, which changes nothing that is tested here."""
    method = riata.method(name)
    selector = method.part("selector")
    coarse = {"count": 20, "splits": 2, "pairs": 4}
    changes = {
        key: value for key, value in coarse.items() if selector.parameters.get(key, 0) > value
    }
    return method.replace(selector=selector.replace(**changes))


def inputs(name, seed):
    """X, y and the other arguments of a fit. Each method meets problems of its own."""
    rng = np.random.default_rng([seed, *name.encode()])
    X, y, _ = arrays(rng)
    (n, p), given = X.shape, {}
    if rng.random() < 0.3:
        given["sample_weight"] = rng.integers(0, 4, n) * 10.0 ** rng.choice([0, 0, -3, 3], n)
        given["sample_weight"][:2] = 1
    if rng.random() < 0.3:
        factors = 10.0 ** rng.uniform(-15, 15, p) if seed % 2 else rng.exponential(size=p)
        factors[rng.random(p) < 0.1] = np.inf
        factors[rng.random(p) < 0.05] = 0
        given["penalty_factor"] = factors
    sparse = rng.random() < 0.1
    if rng.random() < 0.1:  # gross errors
        X[rng.integers(n, size=3), rng.integers(p, size=3)] = 1e12 * np.abs(X).mean()
        y[rng.integers(n)] = 1e15 * np.abs(y).mean()
    if rng.random() < 0.05:  # one row outweighs all the others
        given["sample_weight"] = np.where(np.arange(n) == 0, 1e6, 1.0)
    return scipy.sparse.csc_array(X) if sparse else X, y, given


def outcome(name, seed):
    """Whether the method "answered", "refused" its input, or "explained" why it could not converge.

    Anything else is raised: a warning, unless of a likelihood with no maximum, and a stall for
    which the data shows no cause.
    """
    X, y, given = inputs(name, seed)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            fit = riata.fit(X, y, quick(name), threads=1, progress=False, **given)
        except riata.InputError:
            return "refused"
        except riata.ConvergenceError as error:
            if not re.search(r"lambda = \S+ \w", str(error)):
                raise
            return "explained"
        except RuntimeWarning as warning:
            if "likelihood has no maximum" not in str(warning):
                raise
            return "explained"
        assert np.isfinite(fit.predict(X)).all()
        assert fit.summary()
    return "answered"


if __name__ == "__main__":
    counts = Counter()
    for seed in range(int(sys.argv[1])):
        for name in sys.argv[2:] or riata.names("method"):
            try:
                counts[found := outcome(name, seed)] += 1
                if found == "explained":
                    print(name, seed, found, flush=True)
            except Exception as error:
                counts["faults"] += 1
                print(name, seed, repr(error), flush=True)
    print(dict(counts))
    sys.exit(counts["faults"] > 0)
