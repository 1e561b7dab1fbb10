"""Responses of the families that are not a linear predictor plus an error."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator
from scipy import special

from riata.arrays import Floats

if TYPE_CHECKING:
    from riata.study.scenario import Scenario

#: Beyond this a mean exp(η) is no longer a number that can be drawn from.
LARGEST_ETA = 30.0
LINKS: dict[str, Callable[[Floats], Floats]] = {
    "logit": special.expit,
    "probit": special.ndtr,
    "cloglog": lambda eta: -np.expm1(-np.exp(eta)),
}


def binomial(scenario: Scenario, eta: Floats, rng: Generator) -> Floats:
    """The share of successes in so many trials."""
    return rng.binomial(scenario.trials, LINKS[scenario.link](eta)) / scenario.trials


def quasibinomial(scenario: Scenario, eta: Floats, rng: Generator) -> Floats:
    """Beta-binomial shares, whose variance is ``dispersion`` times the binomial one."""
    chance = LINKS[scenario.link](eta).clip(1e-12, 1 - 1e-12)
    total = (scenario.trials - scenario.dispersion) / (scenario.dispersion - 1)
    chance = rng.beta(total * chance, total * (1 - chance))
    return rng.binomial(scenario.trials, chance) / scenario.trials


def multinomial(scenario: Scenario, eta: Floats, rng: Generator) -> Floats:
    """Indicators of the class."""
    return np.eye(eta.shape[1])[(eta + rng.gumbel(size=eta.shape)).argmax(axis=1)]


def poisson(scenario: Scenario, eta: Floats, rng: Generator) -> Floats:
    """Var y = μ."""
    return np.asarray(rng.poisson(np.exp(eta)), float)


def quasipoisson(scenario: Scenario, eta: Floats, rng: Generator) -> Floats:
    """Var y = φμ."""
    extra = scenario.dispersion - 1
    return np.asarray(rng.poisson(rng.gamma(np.exp(eta) / extra, extra)), float)


def negative_binomial(scenario: Scenario, eta: Floats, rng: Generator) -> Floats:
    """Var y = μ + φμ²."""
    return np.asarray(rng.poisson(gamma(scenario, eta, rng)), float)


def gamma(scenario: Scenario, eta: Floats, rng: Generator) -> Floats:
    """Var y = φμ²."""
    return rng.gamma(1 / scenario.dispersion, scenario.dispersion * np.exp(eta))


def inverse_gaussian(scenario: Scenario, eta: Floats, rng: Generator) -> Floats:
    """Var y = φμ³."""
    return rng.wald(np.exp(eta), 1 / scenario.dispersion)


def tweedie(scenario: Scenario, eta: Floats, rng: Generator) -> Floats:
    """Var y = φμ^1.5: the sum of a Poisson number of exponential amounts."""
    root = np.exp(eta / 2)
    return rng.gamma(rng.poisson(2 * root / scenario.dispersion), scenario.dispersion * root / 2)


def cox(scenario: Scenario, eta: Floats, rng: Generator) -> Floats:
    """Exponential times, censored at one constant rate that gives the expected share."""
    from scipy.optimize import brentq

    times, ends = rng.exponential(np.exp(-eta)), np.full(len(eta), np.inf)
    if share := scenario.censoring:
        rate = brentq(lambda rate: special.expit(rate - eta).mean() - share, -99, 99, xtol=1e-13)
        ends = rng.exponential(np.exp(-rate), len(eta))
    no_start, one_stratum = np.full(len(eta), -1.0), np.zeros(len(eta))
    return np.column_stack([np.minimum(times, ends), times <= ends, no_start, one_stratum])


RESPONSES = {
    draw.__name__: draw
    for draw in (
        *(binomial, quasibinomial, multinomial, poisson, quasipoisson, negative_binomial),
        *(gamma, inverse_gaussian, tweedie, cox),
    )
}
