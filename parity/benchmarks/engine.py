"""riata.path and riata.fit against the peers at their default tolerances, on the same λs."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

import riata
from parity import rsession
from parity.benchmarks.harness import Options, extra_memory, seconds, seconds_in_r
from parity.benchmarks.inputs import SHAPES, regression
from parity.benchmarks.rivals import adelie, scikit_learn
from parity.benchmarks.tables import Cell, Row, size

GAMMA = 1.345


def grid(call: str, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The λs of an R call."""
    return np.ravel(rsession.evaluate(f"list(grid = {call}$lambda)", {"x": x, "y": y})["grid"])


def gaussian_path(x: np.ndarray, y: np.ndarray) -> tuple[Callable[[], Any], dict[str, Any]]:
    call = "glmnet::glmnet(x, y)"
    lambdas = grid(call, x, y)
    peers = {"glmnet": seconds_in_r("glmnet", call, x=x, y=y)}
    for name, module, peer in (
        ("scikit-learn", "sklearn", scikit_learn),
        ("adelie", "adelie", adelie),
    ):
        peers[name] = seconds(partial(peer, x, y, lambdas)) if find_spec(module) else None
    return partial(riata.path, x, y, lambdas=lambdas), peers


def cross_validation(x: np.ndarray, y: np.ndarray) -> tuple[Callable[[], Any], dict[str, Any]]:
    selector = riata.selector("cv", lambdas=grid("glmnet::glmnet(x, y)", x, y))
    theirs = seconds_in_r("glmnet", "set.seed(1); glmnet::cv.glmnet(x, y)", x=x, y=y)
    return partial(riata.fit, x, y, "lasso", selector=selector), {"cv.glmnet": theirs}


def huber_path(x: np.ndarray, y: np.ndarray) -> tuple[Callable[[], Any], dict[str, Any]]:
    call = f"hqreg::hqreg(x, y, gamma = {GAMMA})"
    loss, lambdas = riata.loss("huber", delta=GAMMA), GAMMA * grid(call, x, y)
    theirs = seconds_in_r("hqreg", call, x=x, y=y)
    return partial(riata.path, x, y, loss=loss, lambdas=lambdas), {"hqreg": theirs}


def quantile_path(x: np.ndarray, y: np.ndarray) -> tuple[Callable[[], Any], dict[str, Any]]:
    call = "hqreg::hqreg(x, y, method = 'quantile')"
    ours = partial(riata.path, x, y, loss="quantile", lambdas=grid(call, x, y))
    return ours, {"hqreg": seconds_in_r("hqreg", call, x=x, y=y)}


WORK = [
    ("Gaussian path", gaussian_path, 2, None),
    ("Gaussian 10-fold cross-validation", cross_validation, 5, None),
    ("Huber path", huber_path, 4, 10),
    ("Exact quantile path", quantile_path, 4, 30),
]


def run(options: Options) -> Iterator[Row | Cell | str]:
    if not all(map(rsession.version, ("glmnet", "hqreg"))):
        yield "Skipped: the λs come from glmnet and hqreg, which are not both installed."
        return
    for work, prepare, target, mean_target in WORK:
        for shape in options.shapes(work, SHAPES):
            x, y = regression(*shape)
            ours, peers = prepare(x, y)
            time = seconds(ours)
            for peer, theirs in peers.items():
                yield Row(work, shape, peer, theirs, time, target, mean_target)
            if shape in SHAPES[2:]:
                copies = f"{extra_memory(ours) / x.nbytes:.2f}"
                yield Cell("Peak extra memory, in copies of X", {"Work": work}, size(shape), copies)
