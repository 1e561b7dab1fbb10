"""Binomial regression with the probit, complementary log-log and cauchit links."""

import math
from statistics import NormalDist

import numpy as np

import riata
from riata.arrays import Floats
from riata_plugins.losses._elementary import exp, log
from riata_plugins.losses.binomial import Binomial

Derivatives = tuple[float, float, float]


def half_deviance(y: float, event: Derivatives, other: Derivatives) -> Derivatives:
    """From −log μ and −log(1 − μ), each with its two derivatives in η."""
    value = y * (event[0] + log(y)) + (1 - y) * (other[0] + log(1 - y))
    return value, y * event[1] + (1 - y) * other[1], y * event[2] + (1 - y) * other[2]


def mirrored(at_minus_eta: Derivatives) -> Derivatives:
    """For a symmetric link, 1 − μ(η) is μ(−η)."""
    return at_minus_eta[0], -at_minus_eta[1], at_minus_eta[2]


def normal_surprise(eta: float) -> Derivatives:
    """−log Φ(η)."""
    log_density = -(eta**2 + math.log(2 * math.pi)) / 2
    if eta < -30:  # Φ underflows, so φ/Φ comes from Laplace's continued fraction
        excess = -1 / (eta + 2 / (eta + 3 / (eta + 4 / (eta + 5 / eta))))
        return log(excess - eta) - log_density, eta - excess, (excess - eta) * excess
    below = math.erfc(-eta / math.sqrt(2)) / 2
    hazard = exp(log_density) / below
    return -log(below), -hazard, hazard * (hazard + eta)


def cauchy_surprise(eta: float) -> Derivatives:
    """−log(½ + arctan(η)/π)."""
    angle = math.atan2(1.0, -eta)
    hazard = 1 / ((1 + eta**2) * angle)
    return -log(angle / math.pi), -hazard, hazard * (hazard + 2 * eta / (1 + eta**2))


@riata.loss_kernel
def probit(y: float, eta: float) -> Derivatives:
    return half_deviance(y, normal_surprise(eta), mirrored(normal_surprise(-eta)))


@riata.loss_kernel
def cauchit(y: float, eta: float) -> Derivatives:
    return half_deviance(y, cauchy_surprise(eta), mirrored(cauchy_surprise(-eta)))


@riata.loss_kernel
def cloglog(y: float, eta: float) -> Derivatives:
    rate = exp(eta)
    chance = -math.expm1(-rate)
    hazard = exp(eta - rate) / chance if rate < 700 else 0.0
    event = -log(chance), -hazard, hazard * (hazard + rate - 1)
    return half_deviance(y, event, (rate, rate, rate))


def _share(y: Floats, weights: Floats) -> float:
    return float(np.clip(np.average(y, weights=weights), 1e-6, 1 - 1e-6))


class Probit(Binomial):
    """Half the binomial deviance with μ = Φ(η)."""

    name = "probit"
    kernel = probit

    def start(self, y: Floats, weights: Floats) -> float:
        return NormalDist().inv_cdf(_share(y, weights))

    def mean(self, eta: Floats) -> Floats:
        from scipy.special import ndtr

        return ndtr(eta)


class Cloglog(Binomial):
    """Half the binomial deviance with μ = 1 − exp(−exp η), as for grouped survival times."""

    name = "cloglog"
    kernel = cloglog

    def start(self, y: Floats, weights: Floats) -> float:
        return math.log(-math.log1p(-_share(y, weights)))

    def mean(self, eta: Floats) -> Floats:
        return -np.expm1(-np.exp(np.minimum(eta, 700)))


class Cauchit(Binomial):
    """Half the binomial deviance with μ = ½ + arctan(η)/π, whose tails forgive a wrong label."""

    name = "cauchit"
    kernel = cauchit
    convex = False

    def start(self, y: Floats, weights: Floats) -> float:
        return math.tan(math.pi * (_share(y, weights) - 0.5))

    def mean(self, eta: Floats) -> Floats:
        return np.arctan2(1.0, -eta) / np.pi


@riata.hookimpl
def riata_losses() -> list[riata.Loss]:
    return [Probit(), Cloglog(), Cauchit()]
