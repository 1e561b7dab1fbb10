"""The data that is timed: the four usual shapes, inputs unlike them, and real sets."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.signal import lfilter
from scipy.special import expit, ndtri

from parity.benchmarks.harness import Options

SHAPES = [(100, 30), (200, 1000), (5000, 500), (500, 20000)]
REAL = ("prostate", "diabetes", "barro", "topgear_numeric", "riboflavin")
Sample = tuple[Any, np.ndarray]
_seed = 0


def use_seed(seed: int) -> None:
    """Draw every simulated input afresh."""
    global _seed
    _seed = seed


def generator(stream: int) -> np.random.Generator:
    return np.random.default_rng(10 * _seed + stream)


def regression(n: int, p: int) -> Sample:
    """X in R's layout, and y with 10% of its errors N(2, 5²).

    Small shapes have independent columns and 4 signals; large ones AR(1) 0.5 columns and 20.
    """
    rng = generator(0)
    X, coef = rng.standard_normal((p, n)), np.zeros(p)
    if n * p > 1_000_000:
        X = lfilter([np.sqrt(0.75)], [1, -0.5], X, axis=0)
        coef[np.linspace(0, p - 1, 20).astype(int)] = np.tile([0.5, 1, 1.5, 2], 5)
    else:
        coef[:4] = 0.5, 1, 1.5, 2
    noise = np.where(rng.random(n) < 0.1, rng.normal(2, 5, n), rng.standard_normal(n))
    return np.asfortranarray(X.T), coef @ X + noise


def response(y: np.ndarray, family: str | None) -> np.ndarray:
    """Classes or counts whose link follows y. Classes stay as they are."""
    if np.isin(y, (0, 1)).all():
        return y
    rng, signal = generator(1), (y - y.mean()) / y.std()
    if family == "binomial":
        return rng.binomial(1, expit(2 * signal)).astype(float)
    return rng.poisson(np.exp(signal / 2)).astype(float) if family == "poisson" else y


def normal(n: int, p: int, rho: float = 0.0) -> np.ndarray:
    rng = generator(1)
    return np.sqrt(1 - rho) * rng.normal(size=(n, p)) + np.sqrt(rho) * rng.normal(size=(n, 1))


def thinned(n: int, p: int, density: float) -> sparse.csc_matrix:
    return sparse.csc_matrix(normal(n, p) * (generator(3).random((n, p)) < density))


DESIGNS: dict[str, Callable[[], Any]] = {
    "tiny": lambda: normal(25, 8),
    "Likert": lambda: np.clip(np.round(normal(600, 64, 0.3)), -2, 2) + 3,
    "square": lambda: normal(300, 300),
    "correlated": lambda: normal(200, 100, 0.95),
    "dummies": lambda: (normal(1000, 200) > 2.2).astype(float),
    "tall": lambda: normal(200_000, 50),
    "wide": lambda: normal(100, 100_000),
    "sparse": lambda: thinned(2000, 5000, 0.01),
}


def dense(x: Any) -> np.ndarray:
    return x.toarray() if sparse.issparse(x) else x


def simulated(design: Callable[[], Any]) -> Sample:
    """X, in C order if dense, and y with five signals and t₃ errors."""
    x = design()
    signals, noise = dense(x[:, :5]), generator(2).standard_t(3, x.shape[0])
    return x, signals @ ([2, -1.5, 1, 1, -0.5] / signals.std(axis=0)) + noise


def with_signals(x: Any, candidates: int, signals: int) -> Sample:
    """X, and a y of which some of its first columns explain four fifths."""
    rng, coef = generator(5), np.zeros(x.shape[1])
    coef[rng.choice(candidates, signals, replace=False)] = rng.normal(size=signals)
    signal = x @ coef
    return x, signal + signal.std() / 2 * rng.normal(size=len(signal))


def word_counts(n: int = 10_000, words: int = 30_000) -> Sample:
    """Texts of 70 words, of which the k-th has a chance ∝ 1/(k + 10). 300 common ones matter."""
    chances = 1 / (np.arange(words) + 10)
    drawn = generator(4).choice(words, 70 * n, p=chances / chances.sum())
    x = sparse.csc_matrix((np.ones(70 * n), (np.arange(n).repeat(70), drawn)), (n, words))
    return with_signals(x[:, np.diff(x.indptr) > 0], 3000, 300)


def genotypes(n: int = 2000, p: int = 10_000) -> Sample:
    """Counts of mostly rare alleles, with neighbours in linkage disequilibrium. 50 matter."""
    rng = generator(4)
    thresholds = -ndtri(np.exp(rng.uniform(np.log(0.002), np.log(0.2), p)))[:, None]
    strands = (lfilter([0.6], [1, -0.8], rng.standard_normal((p, n)), axis=0) for _ in range(2))
    x = sparse.csc_matrix(sum(strand > thresholds for strand in strands).T.astype(float))
    x = x[:, np.diff(x.indptr) > 0]
    return with_signals(x, x.shape[1], 50)


def tall_logistic(n: int = 200_000) -> Sample:
    """A table of 15 related measurements, 10 skewed amounts and 25 indicators, with 8% events."""
    rng, x = generator(4), normal(n, 50, 0.2)
    x[:, 15:25], x[:, 25:] = np.exp(x[:, 15:25]), x[:, 25:] > np.linspace(0, 2.3, 25)
    coef = rng.normal(size=50) * (rng.random(50) < 0.4) / x.std(axis=0)
    signal = (x - x.mean(axis=0)) @ coef
    return x, rng.binomial(1, expit(1.5 * signal / signal.std() - 3.2)).astype(float)


def real(file: Path) -> Sample:
    """The numeric columns of a CSV file, with the response first."""
    table = pd.read_csv(file).select_dtypes("number").to_numpy(float)
    return table[:, 1:].copy(), table[:, 0].copy()


def sources(options: Options) -> dict[str, Callable[[], Sample]]:
    """What makes each input, by its name."""
    found = {name: partial(simulated, design) for name, design in DESIGNS.items()}
    found |= {"word counts": word_counts, "genotypes": genotypes, "tall logistic": tall_logistic}
    if options.data:
        found |= {name: partial(real, options.data / f"{name}.csv") for name in REAL}
    return found


def samples(options: Options, jobs: Iterable[str]) -> Iterator[tuple[str, Sample, list[str]]]:
    """Each input on which a job is wanted: its name, its data and those jobs."""
    for name, source in sources(options).items():
        if wanted := [job for job in jobs if options.wants(job, name)]:
            yield name, source(), wanted
