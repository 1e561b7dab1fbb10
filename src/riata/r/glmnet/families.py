"""glmnet's families: those that it knows by name, and R's family objects."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from riata.model import lookup
from riata.model.protocols import Loss
from riata.r import arguments as check
from riata.r import inputs


@dataclass(frozen=True, repr=False)
class Family:
    """A variance and a link, and the loss that is half their deviance."""

    #: R's names for them.
    family: str
    link: str
    variance: str
    loss_name: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    #: Whether it was given by name. glmnet has other conventions for those than for objects.
    built_in: bool = False
    #: Whether a column's coefficients, one for each class or response, are penalised together.
    grouped: bool = False

    @cached_property
    def loss(self) -> Loss:
        """riata's loss."""
        return lookup.loss(self.loss_name, **self.parameters)

    @property
    def response(self) -> inputs.Reader:
        """How y is read."""
        if self.loss.family == "binomial":
            return inputs.two_classes if self.built_in else inputs.proportions
        return READERS.get(self.loss.family, inputs.numbers)

    @property
    def kind(self) -> str:
        """The name that decides its measures: its own, or "GLM" for any object."""
        return self.family if self.built_in else "GLM"

    def __repr__(self) -> str:
        return self.family if self.built_in else f"{self.family}(link={self.link!r})"


NAMED = {
    "gaussian": Family("gaussian", "identity", "constant", "squared", built_in=True),
    "binomial": Family("binomial", "logit", "mu(1-mu)", "binomial", built_in=True),
    "poisson": Family("poisson", "log", "mu", "poisson", built_in=True),
    "multinomial": Family("multinomial", "logit", "mu(1-mu)", "multinomial", built_in=True),
    "cox": Family("cox", "log", "", "cox", {"efron": False}, built_in=True),
    "mgaussian": Family("mgaussian", "identity", "constant", "mgaussian", {}, True, grouped=True),
}
READERS = {"multinomial": inputs.classes, "cox": inputs.times, "mgaussian": inputs.responses}
CANONICAL = {
    ("identity", "constant"): "squared",
    ("logit", "mu(1-mu)"): "binomial",
    ("log", "mu"): "poisson",
}
POWERS = {"constant": 0, "mu": 1, "mu^2": 2, "mu^3": 3}
POWER_LINKS = ("log", "identity", "sqrt", "inverse", "1/mu^2")
BINOMIAL_LINKS = ("logit", "probit", "cloglog", "cauchit")


def family_of(given: Any) -> Family:
    """The family of a name, an object or, as in R, a function that makes one."""
    given = given() if callable(given) else given
    return given if isinstance(given, Family) else NAMED[check.choice("family", given, NAMED)]


def quasi(link: str = "identity", variance: str = "constant") -> Family:
    """The quasi-likelihood of a variance: "constant", "mu", "mu^2", "mu^3" or "mu(1-mu)".

    >>> quasi("log", "mu^2")
    quasi(link='log')
    """
    return _family("quasi", link, check.choice("variance", variance, [*POWERS, "mu(1-mu)"]))


def gaussian(link: str = "identity") -> Family:
    """Least squares. Unlike the name "gaussian", it leaves the ridge term undivided."""
    return _family("gaussian", link, "constant")


def binomial(link: str = "logit") -> Family:
    """Classes or proportions, with the "logit", "probit", "cloglog" or "cauchit" link."""
    return _family("binomial", link, "mu(1-mu)")


def quasibinomial(link: str = "logit") -> Family:
    """``binomial`` with a free dispersion, which leaves the path as it is."""
    return _family("quasibinomial", link, "mu(1-mu)")


def poisson(link: str = "log") -> Family:
    """Counts, with the variance μ."""
    return _family("poisson", link, "mu")


def quasipoisson(link: str = "log") -> Family:
    """``poisson`` with a free dispersion."""
    return _family("quasipoisson", link, "mu")


def Gamma(link: str = "inverse") -> Family:
    """A positive y, with the variance φμ²."""
    return _family("Gamma", link, "mu^2")


def inverse_gaussian(link: str = "1/mu^2") -> Family:
    """A positive y, with the variance φμ³."""
    return _family("inverse_gaussian", link, "mu^3")


def negative_binomial(theta: float, link: str = "log") -> Family:
    """MASS's family for counts with the variance μ + μ²/theta."""
    link, theta = check.choice("link", link, POWER_LINKS), check.number("theta", theta, ends="(]")
    name = "negative_binomial"
    return Family(name, link, "mu + mu^2/theta", name, {"link": link, "theta": theta})


def _family(name: str, link: str, variance: str) -> Family:
    link = check.choice("link", link, POWER_LINKS if variance in POWERS else BINOMIAL_LINKS)
    if canonical := CANONICAL.get((link, variance)):
        return Family(name, link, variance, canonical)
    if variance not in POWERS:
        return Family(name, link, variance, link)
    if own := {"mu^2": "gamma", "mu^3": "inverse_gaussian"}.get(variance):
        return Family(name, link, variance, own, {"link": link})
    return Family(name, link, variance, "tweedie", {"link": link, "power": POWERS[variance]})
