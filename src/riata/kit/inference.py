"""Checks of a way to infer, on lasso fits to small samples."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cloudpickle
import numpy as np

from riata.arrays import Floats
from riata.errors import InputError
from riata.kit.trial import Inapplicable, Trial, expect
from riata.model.data import Data
from riata.model.inference import Intervals, Question
from riata.model.lookup import selector
from riata.model.method import Context, Method
from riata.results.inference import checked

ROWS, SAMPLES = 80, 40
#: The lasso often drops a weak signal, and its neighbour then takes the credit.
TRUTH = np.array([1.5, 0.25, 0, -1, -0.25, 0, 0.25, 0.25, 0, 0, 0, 0])
#: Well below 0.95, so that chance fails no valid way.
LEAST_COVERAGE = 0.88


def _sample(seed: int, cluster_size: int = 1) -> Data:
    """Correlated columns. The rows of a cluster are nearly the same."""
    rng, clusters = np.random.default_rng(seed), np.arange(ROWS * cluster_size) // cluster_size
    draws = rng.standard_normal((ROWS, len(TRUTH) + 2))[clusters]
    draws += rng.standard_normal(draws.shape) / 10
    X = (draws[:, 1:-1] + draws[:, 2:]) / np.sqrt(2)
    return Data.of(X, X @ TRUTH + draws[:, 0], clusters=clusters if cluster_size > 1 else None)


def _ask(inference: Any, data: Data, level: float = 0.95, **found: Any) -> Intervals:
    method = Method(selector=selector("bic"))
    estimate = method.estimate(data, Context(threads=1)).replace(**found)
    terms = list(np.arange(len(TRUTH))[:, None])
    question = Question(method=method, estimate=estimate, data=data, terms=terms, level=level)
    return checked(inference, inference.intervals(question, Context(threads=1)), question)


def _bounds(inference: Any, data: Data, **found: Any) -> Floats:
    try:
        intervals = _ask(inference, data, **found)
    except InputError as refusal:
        raise Inapplicable(f"it refuses them: {refusal}") from None
    return np.array([intervals.lower, intervals.upper])


def runs(trial: Trial) -> None:
    """The intervals are well formed, grow with the level, and agree with the p-values."""
    found, wider = (_ask(trial.component, _sample(0), level) for level in (0.8, 0.99))
    expect((found.lower <= found.upper).all(), "A lower bound is above its upper bound.")
    expect(((found.p_value >= 0) & (found.p_value <= 1)).all(), "A p-value is outside 0 to 1.")
    grown = (wider.upper - wider.lower > found.upper - found.lower).any()
    expect(grown, "The intervals do not grow with question.level.")
    excludes = (found.lower > 0) | (found.upper < 0)
    expect((excludes == (found.p_value < 0.2)).all(), "A p-value contradicts its interval.")
    expect(excludes[0], "The interval of a very strong signal holds zero.")


def inputs(trial: Trial) -> None:
    """The data are not written to."""
    data, pristine = _sample(0), _sample(0)
    _ask(trial.component, data)
    for name in ("X", "y", "weights", "factors"):
        same = np.array_equal(getattr(data, name), getattr(pristine, name))
        expect(same, f"data.{name} was written to.")


def _expect_same(trial: Trial, bounds: Floats, change: str) -> None:
    same = np.allclose(bounds, _bounds(trial.component, _sample(0)), rtol=0, atol=1e-5)
    expect(same, f"The intervals move when {change}.")


def seed(trial: Trial) -> None:
    """The same seed gives the same intervals."""
    change = "the call is repeated. Draw random numbers from context.rng"
    _expect_same(trial, _bounds(trial.component, _sample(0)), change)


def units(trial: Trial) -> None:
    """The intervals are in the units of the data."""
    data, scales = _sample(0), 4.0 ** (np.arange(len(TRUTH)) % 5 - 2)
    bounds = _bounds(trial.component, Data.of(data.X * scales, 64 * data.y + 100))
    _expect_same(trial, bounds * scales / 64, "the columns and y change their units")


def rows_set_aside(trial: Trial) -> None:
    """A gross error that the fit set aside does not widen the intervals."""
    data, aside = _sample(0), np.arange(ROWS) == 0
    coef = Method(selector=selector("bic")).estimate(data, Context(threads=1)).coef
    spoilt = _bounds(
        trial.component, data.replace(y=data.y + 1e3 * aside), outliers=aside, coef=coef
    )
    widths = np.diff(spoilt, axis=0) / np.diff(_bounds(trial.component, data), axis=0)
    expect(np.median(widths) < 2, "A row that was set aside counts. Use question.weights.")


def _expect_coverage(trial: Trial, cluster_size: int, advice: str) -> None:
    samples = (_sample(seed, cluster_size) for seed in range(SAMPLES))
    lower, upper = np.stack([_bounds(trial.component, data) for data in samples], axis=1)
    share = ((lower <= TRUTH) & (upper >= TRUTH))[:, TRUTH != 0].mean()
    expect(share >= LEAST_COVERAGE, f"95% intervals hold {share:.0%} of the signals. {advice}")


def coverage(trial: Trial) -> None:
    """The intervals cover strong and weak signals."""
    _expect_coverage(trial, 1, "A refit to the selected columns alone does that.")


def clusters(trial: Trial) -> None:
    """They cover with clustered rows too, or refuse those."""
    _expect_coverage(trial, 4, "The rows of data.clusters depend on one another.")


def pickling(trial: Trial) -> None:
    """The component survives the way to a worker process."""
    copy = cloudpickle.loads(cloudpickle.dumps(trial.component))
    _expect_same(trial, _bounds(copy, _sample(0)), "the component is pickled")


CHECKS: dict[str, Callable[[Trial], None]] = {
    check.__name__.replace("_", " "): check
    for check in (runs, inputs, seed, units, rows_set_aside, coverage, clusters, pickling)
}
