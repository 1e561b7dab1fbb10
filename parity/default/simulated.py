"""Selection and slopes on simulated data."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

import riata
from parity.default.panel import spoil
from riata.study.metrics import score
from riata.study.scenario import Sample, Scenario

#: A measure, its value, and the most that it may be.
Row = tuple[str, float, float | None]
#: Scenarios, with the FPR + FNR and the slope error of version 0.1.0 on their first 240 samples.
RELEASED = {
    "clean": ({}, 0.0234, 0.2575),
    "20% response outliers": ({"response_outliers": 0.2}, 0.0527, 0.3619),
    "10% bad leverage": ({"bad_leverage": 0.1}, 0.0268, 0.2699),
    "t₃ errors": ({"errors": "t"}, None, 0.3595),
}
RELEASED_CELLS = 0.0575, 0.3200
SHARES = (0.0, 0.1, 0.2)


def fit(X: np.ndarray, y: np.ndarray, method: str = "default", family: str | None = None):
    return riata.fit(X, y, method, family=family, threads=1, progress=False)


def draw(scenario: Scenario, count: int) -> list[Sample]:
    rng = np.random.default_rng(list(scenario.label.encode()))
    return [scenario.draw(rng) for _ in range(count)]


def means(samples: list[Sample], method: str, *metrics: str) -> np.ndarray:
    rows = [score(sample, fit(sample.X, sample.y, method).estimate) for sample in samples]
    return np.array([np.mean([row[metric] for row in rows]) for metric in metrics])


def selection(options: argparse.Namespace) -> Iterator[Row]:
    for label, (settings, rates, slopes) in RELEASED.items():
        samples = draw(Scenario(**settings), options.replicates)
        ours = means(samples, "default", "selection_error", "coef_error")
        yield f"FPR + FNR at 100 x 30, {label}", ours[0], rates and rates + 0.01
        yield (
            "The adaptive Huber lasso's",
            *means(samples, "adaptive_huber_lasso", "selection_error"),
            None,
        )
        yield "Slope error over 0.1.0's", ours[1] / slopes, 1.1


def cell_samples(replicates: int) -> Iterator[list[Sample]]:
    """Multach's (2021) cells with n ≥ 50, at a tenth of the replicates, or a fortieth if wide."""
    kinds = [{"good_leverage": x, "response_outliers": y} for x, y in product(SHARES, SHARES)]
    kinds += [{"errors": "gh", "g": g, "h": h} for g, h in ((0.2, 0.0), (0.0, 0.2), (0.2, 0.2))]
    shapes = [*product((50, 100, 200), (8, 30)), (200, 1000)]
    scenarios = [Scenario(n=n, p=p, **kind) for (n, p), kind in product(shapes, kinds)]
    for scenario in scenarios + [Scenario(n=200, p=p) for p in (190, 200, 210, 500)]:
        yield draw(scenario, max(replicates // (10 if scenario.p < 99 else 40), 2))


def cells(options: argparse.Namespace) -> Iterator[Row]:
    found = [
        means(samples, "default", "selection_error", "coef_error")
        for samples in cell_samples(options.replicates)
    ]
    rates, slopes = np.mean(found, axis=0)
    yield f"FPR + FNR, mean of {len(found)} cells of 2021", rates, RELEASED_CELLS[0] + 0.01
    yield "Slope error over 0.1.0's", slopes / RELEASED_CELLS[1], 1.1


def logistic(options: argparse.Namespace) -> Iterator[Row]:
    rng, scenario = (
        np.random.default_rng(options.seed),
        Scenario(n=400, p=50, coef=(1.0,) * 5, family="binomial"),
    )
    for how in ("clean", "leverage"):
        samples = []
        for sample in draw(scenario, options.replicates // 2):
            X, y, _ = spoil(sample.X, sample.y, how, rng)
            samples.append(replace(sample, X=X, y=y))
        ours, lasso = (
            means(samples, m, "selection_error")[0] for m in ("default", "logistic_lasso")
        )
        yield f"Logistic FPR + FNR at 400 x 50, {how}", ours, None
        yield "That over the logistic lasso's", ours / lasso, 0.5


def dense(options: argparse.Namespace) -> Iterator[Row]:
    """Where the lasso is at its best."""
    for p, design, size in ((30, "ar1", 0.3), (50, "equicorrelated", 0.2), (200, "ar1", 0.3)):
        scenario = Scenario(p=p, coef=(size,) * 20, design=design, rho=0.5, test_rows=1000)
        samples = draw(scenario, max(options.replicates // 4, 2))
        ours, lasso = (means(samples, method, "test_rmse")[0] for method in ("default", "lasso"))
        label = f"Test error over the lasso's, 20 weak signals, 100 x {p}, {design} 0.5"
        yield label, (ours / lasso) ** 2, 1.1
