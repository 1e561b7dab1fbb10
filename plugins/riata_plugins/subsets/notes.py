"""What the reader of a default fit's summary must know, so as not to be misled by it."""

from collections.abc import Iterator

import numpy as np

import riata
from riata.arrays import Floats
from riata_plugins.subsets.contest import gain_in_errors, separates
from riata_plugins.subsets.exchange import JITTER
from riata_plugins.subsets.moments import Moments
from riata_plugins.subsets.procedures import TunedLasso

DENSE = (
    "The lasso predicts better here than the best subset, so the signal seems spread over many "
    "weak or correlated columns. Some of the selected columns are likely to be noise."
)
HEAVY_TAILS = (
    "The errors have heavy tails, so the slopes are a bisquare fit's, which is more precise."
)
WEAK = "The model predicts no better than the null model, or not clearly so."
SEPARATED = (
    "The selected columns separate the classes perfectly, so the sizes of their slopes mean "
    "little. Check that none of them gives y away."
)
#: The usual limit of a variance inflation factor, and the largest model that is checked.
INFLATION, MOST_COLUMNS = 10.0, 1000
MOST_NAMES = 6


def cautions(lasso: TunedLasso, fit: riata.Estimate, eta: Floats) -> Iterator[str]:
    """Notes on a fit to the lasso's rows, whose held-out predictions are ``eta``."""
    problem, columns = lasso.problem, np.flatnonzero(fit.coef)
    penalised = problem.data.factors[columns] > 0
    if penalised.any() and gain_in_errors(lasso, lasso.null_eta, eta) < 1:
        yield WEAK
    if separates(fit):
        yield SEPARATED
    if 1 < len(columns) <= MOST_COLUMNS and problem.data.intercept:
        correlations = Moments.of(problem, columns).correlations[:-1, :-1]
        inflation = np.linalg.inv(correlations + JITTER * np.eye(len(columns))).diagonal()
        effects = np.abs(fit.coef * problem.design.scale)[columns]
        entangled = [columns[j] for j in np.argsort(-effects) if inflation[j] > INFLATION]
        if entangled:
            labels = problem.data.columns
            names = [str(j if labels is None else labels[j]) for j in entangled[:MOST_NAMES]]
            more = f" and {len(entangled) - MOST_NAMES} more" * (len(entangled) > MOST_NAMES)
            yield (
                "The other selected columns nearly determine each of these, so its size and sign "
                f"mean little alone: {', '.join(names)}{more}."
            )
