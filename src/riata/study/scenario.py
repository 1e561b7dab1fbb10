"""Simulated regression data with a known truth."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from riata.arrays import Floats, Indices, Mask, require_room
from riata.errors import InputError
from riata.model.protocols import Component
from riata.support.checks import is_whole

CHOICES = {
    "positions": ("first", "spread", "random"),
    "design": ("independent", "ar1", "equicorrelated", "block"),
    "errors": ("normal", "t", "cauchy", "laplace", "gh"),
}
SHARES = ("response_outliers", "good_leverage", "bad_leverage")


@dataclass(frozen=True, eq=False)
class Sample:
    """One data set, with its true coefficients and new rows to test on where it has them."""

    X: Floats
    y: Floats
    coef: Floats | None = None
    X_test: Floats | None = None
    y_test: Floats | None = None
    #: The rows that do not follow the model. Good leverage points do follow it.
    outliers: Mask | None = None

    @property
    def support(self) -> Indices:
        """The positions of the true signals."""
        return np.flatnonzero(() if self.coef is None else self.coef)


class Scenario(Component):
    """y = Xβ + ε, with normal rows of unit variance and some rows contaminated.

    A share η of contamination takes the last ⌈ηn⌉ rows, so its kinds overlap.
    """

    kind = "scenario"

    n: int = 100
    p: int = 30
    #: The non-zero coefficients, and where they stand: "first", "spread" evenly or "random".
    coef: Sequence[float] = (0.5, 1.0, 1.5, 2.0)
    positions: str = "first"
    #: "independent", or "ar1", "equicorrelated" or "block" with correlation ``rho``.
    design: str = "independent"
    rho: float = 0.0
    block_size: int = 10
    #: Whether to shuffle the columns, so that their order does not reveal the design.
    shuffle_columns: bool = False
    #: "normal", "t" with ``df``, "cauchy", "laplace", or Tukey's "gh" with ``g`` and ``h``.
    errors: str = "normal"
    df: float = 3.0
    g: float = 0.0
    h: float = 0.0
    #: The factor on the errors. Given ``snr``, it is √(Var(Xβ)/snr) over the clean rows instead.
    noise: float = 1.0
    snr: float | None = None
    #: Makes whole rows of (X, y) multivariate t with these degrees of freedom.
    row_df: float | None = None
    #: The share of errors that are N(outlier_mean, outlier_sd²). Given ``outlier_shift``, their
    #: responses move up or down by that many standard deviations of y instead.
    response_outliers: float = 0.0
    outlier_mean: float = 2.0
    outlier_sd: float = 5.0
    outlier_shift: float | None = None
    #: The shares of rows of X that are redrawn as N(leverage_mean, leverage_sd²), before y is
    #: formed (good) and after (bad).
    good_leverage: float = 0.0
    bad_leverage: float = 0.0
    leverage_mean: float = 10.0
    leverage_sd: float = 1.0
    #: The number of test rows, by default ⌈n/2⌉, and whether they are contaminated too.
    test_rows: int | None = None
    contaminate_test: bool = False
    #: ``generator(scenario, rng)`` returns a ``Sample`` in place of all the above.
    generator: Callable[[Scenario, np.random.Generator], Sample] | None = None
    #: The part of a study that this scenario belongs to. It has no effect on the data.
    group: str = ""

    def __post_init__(self) -> None:
        self._check_types()
        for key, choices in CHOICES.items():
            self.require(getattr(self, key) in choices, key, f"one of {', '.join(choices)}")
        for key in SHARES:
            self.require(0 <= getattr(self, key) < 1, key, "a share from 0 to below 1")
        for key in ("p", "block_size", "df", "snr", "row_df"):
            self.require(getattr(self, key) is None or getattr(self, key) > 0, key, "positive")
        for key in ("h", "noise", "outlier_sd", "leverage_sd", "test_rows"):
            self.require((getattr(self, key) or 0) >= 0, key, "at least 0")
        self.require(self.n >= 3, "n", "at least 3")
        what = f"X with n = {self.n:,}, p = {self.p:,} and {self._test_size:,} test rows"
        require_room(what, (self.n + self._test_size) * self.p, "Lower n, p or test_rows.")
        self.require(self.generator or len(self.coef) <= self.p, "coef", f"at most {self.p} values")
        self.require(self.snr is None or any(self.coef), "snr", "left out when there is no signal")
        self.require(-(self.design == "ar1") <= self.rho < 1, "rho", "a correlation below 1")
        self._refuse_idle_parameters()

    def _check_types(self) -> None:
        """Also gives each value one spelling, since a cell's label and seed come from it."""
        for key, value in self.parameters.items():
            default = getattr(Scenario, key, value)
            if value is None and default is None:
                continue
            if key in ("n", "p", "block_size", "test_rows"):
                self.require(is_whole(value), key, "a whole number")
                value = int(value)
            elif key == "coef":
                listed = isinstance(value, list | tuple | np.ndarray)
                self.require(listed and all(map(_is_finite, value)), key, "a list of numbers")
                value = tuple(map(float, value))
            elif key == "generator":
                self.require(callable(value), key, "a function")
            elif isinstance(default, bool | str):
                expected = "true or false" if isinstance(default, bool) else "text"
                self.require(isinstance(value, type(default)), key, expected)
            elif hasattr(Scenario, key):
                self.require(_is_finite(value), key, "a number")
                value = float(value)
            object.__setattr__(self, key, value)

    def _refuse_idle_parameters(self) -> None:
        """A value that would be ignored is a mistake: the data would not be what was meant."""
        for key, is_used, condition in [
            ("rho", self.design != "independent", "design is correlated"),
            ("df", self.errors == "t", 'errors is "t"'),
            ("g", self.errors == "gh", 'errors is "gh"'),
            ("h", self.errors == "gh", 'errors is "gh"'),
            ("noise", self.snr is None, "snr is left out"),
        ]:
            unset = getattr(self, key) == getattr(Scenario, key)
            self.require(is_used or unset or self.generator, key, f"left out unless {condition}")

    def require(self, holds: object, parameter: str, expected: str) -> None:
        if not holds:
            raise InputError(f"{parameter} must be {expected}, not {getattr(self, parameter)!r}.")

    @property
    def _test_size(self) -> int:
        return (self.n + 1) // 2 if self.test_rows is None else self.test_rows

    @property
    def settings(self) -> dict[str, Any]:
        """n, p and the parameters that shape the data and are not at their defaults."""
        return {
            key: getattr(value, "__name__", type(value).__name__) if callable(value) else value
            for key, value in self.parameters.items()
            if key in ("n", "p") or (key != "group" and value != getattr(Scenario, key, None))
        }

    @property
    def label(self) -> str:
        """The scenario's name in results, such as ``n=100, p=30, bad_leverage=0.1``."""
        return ", ".join(f"{key}={value}" for key, value in self.settings.items())

    def __repr__(self) -> str:
        return f"Scenario({self.label})"

    def draw(self, random_state: int | np.random.Generator | None = None) -> Sample:
        """One data set."""
        rng = np.random.default_rng(random_state)
        if self.generator is not None:
            return _checked(self.generator(self, rng), self)
        order = rng.permutation(self.p) if self.shuffle_columns else slice(None)
        coef = np.zeros(self.p)
        coef[self._signal_positions(rng)] = self.coef
        X = self._predictors(self.n, rng)[:, order]
        noise = self.noise if self.snr is None else float(np.sqrt(np.var(X @ coef) / self.snr))
        y, outliers = self._respond(X, coef, noise, rng, contaminate=True)
        if not self._test_size:
            return Sample(X, y, coef, outliers=outliers)
        X_test = self._predictors(self._test_size, rng)[:, order]
        y_test, _ = self._respond(X_test, coef, noise, rng, self.contaminate_test)
        return Sample(X, y, coef, X_test, y_test, outliers)

    def _signal_positions(self, rng: np.random.Generator) -> Indices:
        count = len(self.coef)
        if self.positions == "random":
            return rng.choice(self.p, count, replace=False)
        return np.arange(count) * (self.p // max(count, 1) if self.positions == "spread" else 1)

    def _predictors(self, rows: int, rng: np.random.Generator) -> Floats:
        X = rng.standard_normal((self.p, rows))  # transposed, so that columns are contiguous
        if self.design == "ar1":
            X[1:] *= math.sqrt(1 - self.rho**2)
            for j in range(1, self.p):
                X[j] += self.rho * X[j - 1]
        elif self.design != "independent":
            size = self.block_size if self.design == "block" else self.p
            X *= math.sqrt(1 - self.rho)
            for start in range(0, self.p, size):
                X[start : start + size] += math.sqrt(self.rho) * rng.standard_normal(rows)
        return X.T

    def _errors(self, rows: int, rng: np.random.Generator) -> Floats:
        if self.errors in ("t", "cauchy"):
            return rng.standard_t(self.df if self.errors == "t" else 1, rows)
        if self.errors == "laplace":
            return rng.laplace(size=rows)
        z = rng.standard_normal(rows)  # the normal is g = h = 0
        return (np.expm1(self.g * z) / self.g if self.g else z) * np.exp(self.h * z**2 / 2)

    def _respond(
        self, X: Floats, coef: Floats, noise: float, rng: np.random.Generator, contaminate: bool
    ) -> tuple[Floats, Mask]:
        """The response and the outlying rows. Leverage points and heavy tails are written to X."""
        rows = len(X)
        wild, good, bad = (_last(getattr(self, key) * contaminate, rows) for key in SHARES)
        errors = noise * self._errors(rows, rng)
        if self.row_df is not None:
            stretch = np.sqrt(self.row_df / rng.chisquare(self.row_df, rows))
            X *= stretch[:, None]
            errors *= stretch
        X[good] = rng.normal(self.leverage_mean, self.leverage_sd, (good.sum(), self.p))
        signal = X @ coef
        if self.outlier_shift is None:
            errors[wild] = rng.normal(self.outlier_mean, self.outlier_sd, wild.sum())
        else:
            shift = self.outlier_shift * np.std(signal + errors)
            errors[wild] += shift * rng.choice([-1, 1], wild.sum())
        X[bad] = rng.normal(self.leverage_mean, self.leverage_sd, (bad.sum(), self.p))
        return signal + errors, wild | bad


def _is_finite(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _last(share: float, rows: int) -> Mask:
    count = math.ceil(round(share * rows, 9))  # 0.07 × 100 is just above 7
    return np.arange(rows) >= rows - count


def _checked(sample: object, scenario: Scenario) -> Sample:
    """A user's sample as float arrays that fit together."""
    if not isinstance(sample, Sample):
        raise InputError(f"generator must return a Sample, not a {type(sample).__name__}.")
    n, p = scenario.n, scenario.p
    shapes: dict[str, tuple[int, ...]] = {"X": (n, p), "y": (n,), "coef": (p,)}
    if sample.X_test is not None or sample.y_test is not None:
        rows = np.size(sample.y_test)  # type: ignore[arg-type]
        shapes |= {"X_test": (rows, p), "y_test": (rows,)}
    arrays = {key: np.asarray(getattr(sample, key), dtype=float) for key in shapes}
    for key, shape in shapes.items():
        if arrays[key].shape != shape or not np.isfinite(arrays[key]).all():
            raise InputError(f"generator must give {key} as finite numbers of shape {shape}.")
    return Sample(**arrays, outliers=sample.outliers)
