"""Simulated regression data with a known truth."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from riata.arrays import Floats, Indices, dense, require_room
from riata.errors import InputError
from riata.model.protocols import Component
from riata.study.fingerprint import fingerprint
from riata.study.responses import LINKS, RESPONSES
from riata.study.sample import CLASSES, Sample, checked
from riata.study.simulation import SEVERAL_OUTPUTS, SHARES, simulate
from riata.support.checks import is_whole
from riata.tables.predictors import as_predictors

CHOICES = {
    "family": ("gaussian", "mgaussian", *RESPONSES),
    "link": tuple(LINKS),
    "positions": ("first", "spread", "random"),
    "design": ("independent", "ar1", "equicorrelated", "block"),
    "errors": ("normal", "t", "cauchy", "laplace", "gh"),
}
COUNTS = ("n", "p", "block_size", "cluster_size", "group_size", "outputs", "trials")
DISPERSED = ("negative_binomial", "gamma", "inverse_gaussian", "tweedie")
OVERDISPERSED = ("quasipoisson", "quasibinomial")


class Scenario(Component):
    """y = Xβ + ε, or a family's response to Xβ, with normal rows of which some are contaminated.

    A share η of contamination takes the last ⌈ηn⌉ rows, so its kinds overlap. Raises ``InputError``
    for a value that is out of range, or that would have no effect.

    >>> Scenario(n=50, p=8, family="binomial", bad_leverage=0.1).draw(0).X.shape
    (50, 8)
    """

    kind = "scenario"

    #: The training rows and the columns: by default 100 and 30, or two thirds of ``X`` and its own.
    n: int = None  # type: ignore[assignment]
    p: int = None  # type: ignore[assignment]
    #: A real table, whose standardised rows are drawn without replacement, in place of normal ones.
    X: Any = None
    #: The non-zero coefficients, and where they stand: "first", "spread" evenly or "random".
    coef: Sequence[float] = (0.5, 1.0, 1.5, 2.0)
    positions: str = "first"
    intercept: float = 0.0
    #: Neighbouring columns that form a group. Each value of ``coef`` then fills one group.
    group_size: int = 1
    #: "independent", or "ar1", "equicorrelated" or "block" with correlation ``rho``.
    design: str = "independent"
    rho: float = 0.0
    block_size: int = 10
    #: Whether to shuffle the columns, so that their order does not reveal the design.
    shuffle_columns: bool = False
    #: Makes the columns 0 or 1, with this share of ones.
    rare: float | None = None
    #: Neighbouring rows that form a cluster, and their correlation, in X and in the errors.
    cluster_size: int = 1
    cluster_rho: float = 0.0
    #: The kind of response. Counts and amounts have the log link and a ``dispersion``.
    family: str = "gaussian"
    dispersion: float = 1.0
    #: For two classes: "logit", "probit" or "cloglog", and the trials of each row.
    link: str = "logit"
    trials: int = 1
    #: The classes of "multinomial", or the responses of "mgaussian".
    outputs: int = 3
    #: The share of survival times that are censored.
    censoring: float = 0.3
    #: The quantile of y that predictions are scored for, in place of its mean.
    quantile: float | None = None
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
    #: responses move up or down by that many standard deviations of y instead. For another family
    #: the error is added to Xβ, but a class is replaced by the next.
    response_outliers: float = 0.0
    outlier_mean: float = 2.0
    outlier_sd: float = 5.0
    outlier_shift: float | None = None
    #: The shares of rows of X that are redrawn as N(leverage_mean, leverage_sd²), before y is
    #: formed (good) and after (bad).
    good_leverage: float = 0.0
    bad_leverage: float = 0.0
    #: The share of single cells of X that are redrawn so, after y is formed.
    cellwise: float = 0.0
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
        self._take_sizes()
        self._check_types()
        for key, choices in CHOICES.items():
            self.require(getattr(self, key) in choices, key, f"one of {', '.join(choices)}")
        for key in (*SHARES, "cellwise", "cluster_rho", "censoring"):
            self.require(0 <= getattr(self, key) < 1, key, "a share from 0 to below 1")
        for key in ("rare", "quantile"):
            value = getattr(self, key)
            self.require(value is None or 0 < value < 1, key, "between 0 and 1")
        for key in (*COUNTS[1:], "df", "snr", "row_df", "dispersion"):
            self.require(getattr(self, key) is None or getattr(self, key) > 0, key, "positive")
        for key in ("h", "noise", "outlier_sd", "leverage_sd", "test_rows"):
            self.require((getattr(self, key) or 0) >= 0, key, "at least 0")
        self.require(self.n >= 3, "n", "at least 3")
        what = f"X with n = {self.n:,}, p = {self.p:,} and {self.test_size:,} test rows"
        require_room(what, (self.n + self.test_size) * self.p, "Lower n, p or test_rows.")
        room = len(self.places)
        self.require(self.generator or len(self.coef) <= room, "coef", f"at most {room} values")
        self.require(self.outputs > 1, "outputs", "at least 2")
        if self.family in OVERDISPERSED:
            self.require(self.dispersion > 1, "dispersion", f"above 1 for {self.family}")
        if self.family == "quasibinomial":
            self.require(self.trials > self.dispersion, "trials", "above the dispersion")
        if self.X is not None and self.n + self.test_size > len(self.X):
            raise InputError(f"n and test_rows must together be at most {len(self.X):,}, as X is.")
        self.require(self.snr is None or any(self.coef), "snr", "left out when there is no signal")
        self.require(-(self.design == "ar1") <= self.rho < 1, "rho", "a correlation below 1")
        self._refuse_idle_parameters()

    def _take_sizes(self) -> None:
        n, p = 100, 30
        if self.X is not None:
            object.__setattr__(self, "X", np.asarray(dense(as_predictors(self.X).matrix), float))
            n, p = round(len(self.X) * 2 / 3), self.X.shape[1]
            self.require(self.p in (None, p), "p", f"left out, or the {p} columns of X")
        object.__setattr__(self, "n", n if self.n is None else self.n)
        object.__setattr__(self, "p", p if self.p is None else self.p)

    def _check_types(self) -> None:
        """Also gives each value one spelling, since a cell's label and seed come from it."""
        for key, value in self.parameters.items():
            default = getattr(Scenario, key, value)
            if key == "X" or (value is None and default is None):
                continue
            if key in (*COUNTS, "test_rows"):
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
        drawn, added = self.X is None, self.family not in RESPONSES
        two_classes = self.family in ("binomial", "quasibinomial")
        for key, is_used, condition in [
            *((key, drawn, "X is left out") for key in ("design", "rare", "shuffle_columns")),
            *((key, added, "y has errors") for key in ("errors", "noise", "snr")),
            *((key, two_classes, "y has two classes") for key in ("link", "trials")),
            ("outlier_shift", self.family not in CLASSES, "y is no class"),
            ("quantile", self.family == "gaussian", 'family is "gaussian"'),
            ("censoring", self.family == "cox", 'family is "cox"'),
            ("intercept", self.family not in ("cox", "multinomial"), "it changes y"),
            ("outputs", self.family in SEVERAL_OUTPUTS, "y has several columns or classes"),
            ("dispersion", self.family in DISPERSED + OVERDISPERSED, "the family has one"),
            ("cluster_rho", self.cluster_size > 1, "cluster_size is above 1"),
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
    def test_size(self) -> int:
        """The number of test rows."""
        usual = min((self.n + 1) // 2, math.inf if self.X is None else len(self.X) - self.n)
        return int(max(usual, 0)) if self.test_rows is None else self.test_rows

    @cached_property
    def places(self) -> Indices:
        """The groups of columns that can hold a signal. A constant column cannot."""
        if self.X is None:
            return np.arange(math.ceil(self.p / self.group_size))
        return np.unique(np.flatnonzero(np.ptp(self.X, axis=0)) // self.group_size)

    @cached_property
    def standardised(self) -> Floats:
        """The real table, with means of 0 and standard deviations of 1."""
        varies = np.ptp(self.X, axis=0) > 0
        return varies * (self.X - self.X.mean(axis=0)) / np.where(varies, self.X.std(axis=0), 1)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """n, p and the parameters that shape the data and are not at their defaults."""
        values = self.parameters | {"X": None if self.X is None else fingerprint(self.X)[:8]}
        return {
            key: getattr(value, "__name__", type(value).__name__) if callable(value) else value
            for key, value in values.items()
            if key != "group" and value != getattr(Scenario, key, None)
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
        if self.generator is None:
            return simulate(self, rng)
        return checked(self.generator(self, rng), self)


def _is_finite(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
