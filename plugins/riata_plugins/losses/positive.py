"""Generalised linear models whose mean is positive: gamma, Tweedie, negative binomial and others.

Each loss is half the deviance. It is written in θ = log μ, and the link enters by the chain rule.
"""

from typing import ClassVar

import numpy as np

import riata
from riata.arrays import Floats, Mask
from riata_plugins.losses._elementary import exp, log

Derivatives = tuple[float, float, float]

#: For each link, the m in η = μᵐ. 0 stands for the logarithm.
LINKS = {"log": 0.0, "identity": 1.0, "sqrt": 0.5, "inverse": -1.0, "1/mu^2": -2.0}
#: The range of an estimated theta. At its top the counts are all but Poisson.
THETAS = (1e-3, 1e5)


def log_mean(eta: float, m: float) -> float:
    return log(max(eta, 0.0)) / m if m else eta


def in_eta(value: float, slope: float, bend: float, eta: float, m: float) -> Derivatives:
    """A loss and its derivatives in θ, as those in η."""
    if m == 0:
        return value, slope, bend
    if eta <= 0:  # no mean has this η, so a line search must turn back
        return np.inf, np.nan, 0.0
    return value, slope / (m * eta), (bend - m * slope) / (m * eta) ** 2


def integral(a: float, log_from: float, log_to: float) -> float:
    """∫ tᵃ⁻¹ dt between two points that are given by their logarithms."""
    return (exp(a * log_to) - exp(a * log_from)) / a if a else log_to - log_from


@riata.loss_kernel
def tweedie(y: float, eta: float, power: float, m: float) -> Derivatives:
    theta = log_mean(eta, m)
    mean, scaled = exp(theta), exp((1 - power) * theta)
    if power == 0:
        value = (y - mean) ** 2 / 2
    elif y == 0 and power < 2:
        value = scaled * mean / (2 - power)
    else:
        value = integral(2 - power, log(y), theta) - y * integral(1 - power, log(y), theta)
    bend = scaled * ((2 - power) * mean - (1 - power) * y)
    return in_eta(value, scaled * (mean - y), bend, eta, m)


@riata.loss_kernel
def gamma(y: float, eta: float, m: float) -> Derivatives:
    excess = log(y) - log_mean(eta, m)
    ratio = exp(excess)
    return in_eta(ratio - 1 - excess, 1 - ratio, ratio, eta, m)


@riata.loss_kernel
def negative_binomial(y: float, eta: float, theta: float, m: float) -> Derivatives:
    mean = exp(log_mean(eta, m))
    share = theta / (theta + mean)
    value = y * (log(y) - log_mean(eta, m)) - (y + theta) * log((y + theta) / (mean + theta))
    return in_eta(value, share * (mean - y), share * mean * (theta + y) / (theta + mean), eta, m)


class _Positive(riata.Loss):
    residual = False
    #: One of ``LINKS``.
    link: str = "log"

    def __post_init__(self) -> None:
        self.require(self.link in LINKS, "link", f"one of {', '.join(LINKS)}")

    @property
    def m(self) -> float:
        return LINKS[self.link]

    def refuse(self, y: Floats, bad: Mask, wanted: str) -> None:
        if bad[row := bad.argmax()]:
            raise riata.InputError(
                f"The {self.name} loss needs {wanted}, but y[{row}] is {y[row]}."
            )

    def start(self, y: Floats, weights: Floats) -> float:
        mean = float(np.average(y, weights=weights))
        mean = mean if mean > 0 else 1e-6
        return float(mean**self.m if self.m else np.log(mean))

    def mean(self, eta: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return eta ** (1 / self.m) if self.m else np.exp(eta)


class _PowerVariance(_Positive):
    kernel = tweedie
    power: ClassVar[float]

    @property
    def convex(self) -> bool:  # type: ignore[override]
        return 1 - self.power <= self.m <= 2 - self.power

    def check_response(self, y: Floats) -> None:
        if self.power >= 2:
            self.refuse(y, y <= 0, "y > 0")
        elif self.power:
            self.refuse(y, y < 0, "y >= 0")


class Gamma(_PowerVariance):
    """Half the gamma deviance, for a positive y whose deviation is proportional to its mean."""

    name = family = "gamma"
    kernel = gamma
    power = 2.0


class InverseGaussian(_PowerVariance):
    """Half the inverse Gaussian deviance, for a positive y with the variance φμ³."""

    name = family = "inverse_gaussian"
    power = 3.0


class Tweedie(_PowerVariance):
    """Half the quasi-deviance of the variance φμ^power. Between 1 and 2, y may have exact zeros."""

    name = family = "tweedie"
    power: float = 1.5  # type: ignore[misc]

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(self.power == 0 or 1 <= self.power <= 4, "power", "0, or from 1 to 4")


class NegativeBinomial(_Positive):
    """Half the negative binomial deviance, for counts with the variance μ + μ²/theta.

    If theta is left out, a method takes its likeliest value at a cross-validated lasso's means.
    """

    name = family = "negative_binomial"
    kernel = negative_binomial
    theta: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(self.theta is None or 0 < self.theta < np.inf, "theta", "positive and finite")

    @property
    def convex(self) -> bool:  # type: ignore[override]
        return self.link == "log"

    def check_response(self, y: Floats) -> None:
        self.refuse(y, y < 0, "y >= 0")

    def variants(self, problem: riata.Problem, context: riata.Context) -> list[riata.Problem]:
        if self.theta is not None:
            return [problem]
        data, pilot = problem.data, problem.replace(penalty=riata.penalty("lasso"))
        null = pilot.replace(loss=self.replace(theta=1.0)).path(np.array([np.inf]))
        theta = likeliest_theta(data.y, self.mean(null.fitted(data)[0]), data.weights)
        pilot = pilot.replace(loss=self.replace(theta=theta))
        fitted = data.y - riata.selector("cv").select([pilot], context).residuals()
        theta = likeliest_theta(data.y, fitted, data.weights)
        return [problem.replace(loss=self.replace(theta=theta)).tuned(theta=theta)]


def likeliest_theta(y: Floats, mean: Floats, weights: Floats) -> float:
    """The root of the likelihood's slope in theta, within ``THETAS``."""
    from scipy.optimize import brentq
    from scipy.special import digamma

    y, mean, weights = (each[weights > 0] for each in (y, mean, weights))

    def slope(log_theta: float) -> float:
        theta = np.exp(log_theta)
        rise = digamma(y + theta) - digamma(theta)
        return weights @ (rise - np.log1p(mean / theta) + (mean - y) / (mean + theta))

    low, high = np.log(THETAS)
    if slope(low) <= 0 or slope(high) >= 0:
        return THETAS[int(slope(low) > 0)]
    return float(np.exp(brentq(slope, low, high)))


@riata.hookimpl
def riata_losses() -> list[riata.Loss]:
    return [Gamma(), InverseGaussian(), Tweedie(), NegativeBinomial()]
