"""The front door: ``fit``, ``fit_formula`` and ``path``."""

from riata.api.fitting import fit, fit_formula
from riata.api.methods import base_method, compose, method_for
from riata.api.paths import path

__all__ = ["base_method", "compose", "fit", "fit_formula", "method_for", "path"]
