"""Quasi-likelihoods (Wedderburn 1974): the usual paths, tuned with an estimated dispersion."""

import riata
from riata_plugins.losses.binomial import Binomial
from riata_plugins.losses.poisson import Poisson


class QuasiBinomial(Binomial):
    """The binomial loss, for proportions with the variance φμ(1 − μ)."""

    name = family = "quasibinomial"
    dispersion = riata.Loss.dispersion


class QuasiPoisson(Poisson):
    """The Poisson loss, for a y with the variance φμ."""

    name = family = "quasipoisson"
    dispersion = riata.Loss.dispersion


@riata.hookimpl
def riata_losses() -> list[riata.Loss]:
    return [QuasiBinomial(), QuasiPoisson()]
