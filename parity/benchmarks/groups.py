"""Group lasso and SLOPE paths against adelie, skglm, gglasso and sortedl1, at equal accuracy.

Accuracy is the worst excess of the objective over its minimum along the path, as a share. Each
side runs at the loosest of its tolerances that reaches the accuracy of the row. The columns are
standardised beforehand, so every package minimises the same objective.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

import riata
from parity import rsession
from parity.benchmarks.clock import Overtime, race
from parity.benchmarks.harness import Options, Timing, attempt
from parity.benchmarks.inputs import SHAPES, dense, regression
from parity.benchmarks.rivals import standardised
from parity.benchmarks.tables import Row

SIZE, TARGET = 5, 2
#: Each accuracy, and the tolerances that riata tries before its default. The first is about what
#: the peers' defaults reach.
ACCURACIES = {1e-5: (1e-4, 1e-5, 1e-6), 1e-10: (1e-7, 1e-8)}
#: A peer is stopped after this many times riata's time, but not before these seconds.
PATIENCE, LEAST = 2.5, 0.1
LIMIT = 120.0


def thresholds(p: int) -> np.ndarray:
    """SLOPE's default weights."""
    return -ndtri(np.arange(1, p + 1) * 0.1 / (2 * p))


def group_cost(coef: np.ndarray) -> np.ndarray:
    return SIZE**0.5 * np.linalg.norm(coef.reshape(-1, SIZE, coef.shape[1]), axis=1).sum(axis=0)


def slope_cost(coef: np.ndarray) -> np.ndarray:
    return thresholds(len(coef)) @ -np.sort(-np.abs(coef), axis=0)


def ours(penalty: str, x: Any, y: Any, lambdas: Any, tol: float | None) -> riata.Path:
    options = {"column_groups": np.arange(x.shape[1]) // SIZE, "standardize": False}
    return riata.path(x, y, penalty=penalty, lambdas=lambdas, tol=tol, **options)


def adelie(x: Any, y: Any, lambdas: Any, tol: float) -> Any:
    import adelie as ad

    options = {"lmda_path": lambdas, "early_exit": False, "progress_bar": False, "tol": tol}
    return ad.grpnet(
        x, ad.glm.gaussian(y), groups=np.arange(0, x.shape[1], SIZE), **options
    ).betas.T


def skglm(x: Any, y: Any, lambdas: Any, tol: float) -> Any:
    from skglm import GroupLasso

    weights = np.full(x.shape[1] // SIZE, SIZE**0.5)
    model = GroupLasso(SIZE, weights=weights, tol=tol, fit_intercept=False, warm_start=True)
    return np.column_stack([model.set_params(alpha=at).fit(x, y).coef_.copy() for at in lambdas])


def sortedl1(x: Any, y: Any, lambdas: Any, tol: float) -> Any:
    from sortedl1 import Slope

    whole = {"tol_dev_change": 0.0, "tol_dev_ratio": 1.0, "max_clusters": x.shape[1] + 1}
    model = Slope(thresholds(x.shape[1]), tol=tol, fit_intercept=False)
    return np.reshape(model.path(x, y, lambdas, **whole).coefs, (x.shape[1], -1))


def in_python(solve: Callable[..., Any], x: Any, y: Any, lambdas: Any, tol: float, limit: float):
    solve(np.asfortranarray(x[:50, :10]), y[:50], lambdas[:2], tol)  # it may compile
    return race(partial(solve, x, y, lambdas, tol), limit, dense)


def gglasso(x: Any, y: Any, lambdas: Any, tol: float, limit: float):
    groups = f"rep(seq_len(ncol(x) / {SIZE}), each = {SIZE})"
    code = f"fit <- gglasso::gglasso(x, y, {groups}, lambda = lambdas, eps = {tol})"
    rsession.prepare(code, {"x": x, "y": y, "lambdas": lambdas})
    taken, values = rsession.race(limit, "list(coef = fit$beta)")
    return taken, values["coef"].reshape(x.shape[1], -1)


class Peer(NamedTuple):
    name: str
    #: The seconds and the coefficients, from x, y, λs, a tolerance and a limit in seconds.
    time: Callable[..., tuple[float, np.ndarray]]
    tolerances: np.ndarray

    def installed(self) -> bool:
        return bool(rsession.version(self.name) if self.time is gglasso else find_spec(self.name))


JOBS = {
    "group_lasso": (
        group_cost,
        [
            Peer("adelie", partial(in_python, adelie), 10.0 ** -np.arange(6, 19)),
            Peer("gglasso", gglasso, 10.0 ** -np.arange(6, 19)),
            Peer("skglm", partial(in_python, skglm), 10.0 ** -np.arange(3, 11)),
        ],
    ),
    "slope": (
        slope_cost,
        [Peer("sortedl1", partial(in_python, sortedl1), 10.0 ** -np.arange(2, 12))],
    ),
}


def run(options: Options) -> Iterator[Row | str]:
    yield f"A peer that takes {PATIENCE} times riata's time is stopped, and marked '>'."
    for penalty, (cost, peers) in JOBS.items():
        for shape in options.shapes(f"{penalty} path", SHAPES):
            x, y = regression(*shape)
            x, y = np.asfortranarray(standardised(x)), (y - y.mean()) / y.std()
            yield from compare(penalty, cost, peers, x, y)


def compare(penalty: str, cost: Any, peers: list[Peer], x: Any, y: Any) -> Iterator[Row]:
    data = riata.Data.of(x, y, groups=np.arange(x.shape[1]) // SIZE)
    method = riata.method("lasso", penalty=penalty, standardize="none")
    lambdas = method.problems(data, riata.Context())[0].grid()

    def solve(tol: float | None) -> Timing:
        return attempt(partial(ours, penalty, x, y, lambdas, tol), LIMIT)

    def objective(coef: np.ndarray) -> np.ndarray:
        used = np.flatnonzero(coef.any(axis=1))
        return ((y[:, None] - x[:, used] @ coef[used]) ** 2).mean(axis=0) / 2 + lambdas * cost(coef)

    def reaches(coef: np.ndarray, accuracy: float) -> bool:
        return coef.shape[1] == len(lambdas) and (objective(coef) / least - 1).max() <= accuracy

    exact = solve(None)
    least = objective(exact.result.coef)
    for accuracy, tolerances in ACCURACIES.items():
        tried = (each for each in map(solve, tolerances) if reaches(each.result.coef, accuracy))
        time = next(tried, exact).seconds
        work, limit = f"{penalty} path to {accuracy:.0e}", max(PATIENCE * time, LEAST)
        for peer in peers:
            name, theirs = f"> {peer.name}", limit if peer.installed() else None
            with suppress(Overtime):
                for tol in peer.tolerances if theirs else []:
                    taken, coef = peer.time(x, y, lambdas, tol, limit)
                    if reaches(coef, accuracy):
                        name, theirs = peer.name, taken
                        break
            yield Row(work, x.shape, name if theirs else peer.name, theirs, time, TARGET)
