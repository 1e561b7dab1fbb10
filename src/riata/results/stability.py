"""``Fit.stability``: what the method selects from subsamples."""

from __future__ import annotations

import warnings
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from riata import tuning
from riata.arrays import Indices, Mask, dense, require_room
from riata.errors import InputError
from riata.model.data import Data
from riata.model.method import Context
from riata.registry.named import MOST_COUNT
from riata.results.inference import training_data
from riata.support.checks import require_whole

if TYPE_CHECKING:
    from riata.results.fit import Fit

#: A substitute is correlated with its column, and is selected this much more often without it.
LEAST_CORRELATION, LEAST_GAIN = 0.3, 0.2


def stability(fit: Fit, resamples: int, share: float, context: Context) -> pd.Series:
    """The series of ``Fit.stability``."""
    require_whole("resamples", resamples, 2, MOST_COUNT)
    if not (isinstance(share, Real) and 0 < share < 1):
        raise InputError(f"share must be between 0 and 1, such as 0.5, not {share!r}.")
    data, labels = training_data(fit), fit.coding.columns
    require_room("The selections", resamples * len(labels) / 8, "Use fewer resamples.")
    chosen = _selections(fit, data, resamples, float(share), context)
    series = pd.Series(chosen.mean(axis=0), pd.Index(labels, tupleize_cols=False), name="frequency")
    weights = (
        data.weights if fit.estimate.outliers is None else data.weights * ~fit.estimate.outliers
    )
    series.attrs["substitutes"] = {
        labels[j]: {labels[k]: float(chosen[~chosen[:, j], k].mean()) for k in found}
        for j in np.flatnonzero(fit.active).tolist()
        if (found := _substitutes(chosen, j, data.replace(weights=weights)).tolist())
    }
    return series


def _selections(fit: Fit, data: Data, resamples: int, share: float, context: Context) -> Mask:
    """What the whole method, tuning included, selects from each subsample that it can fit."""
    units = tuning.sampling_units(fit.estimate.problem.with_data(weights=data.weights))
    refusals: list[InputError] = []

    def select(rng: np.random.Generator) -> Mask | None:
        subsample = data.reweighted(data.weights * tuning.subsample(units, share, rng))
        try:
            return fit.training.method.estimate(subsample, Context(rng, 1)).active
        except InputError as refusal:  # such as a subsample with no events
            refusals.append(refusal)
            return None

    found = context.map(select, context.rng.spawn(resamples), "Resamples", np.prod(data.X.shape))
    if refusals:
        why = f"The method refused {len(refusals)} of {resamples} subsamples. {refusals[0]}"
        if 2 * len(refusals) > resamples:
            raise InputError(f"{why} Try a larger share.")
        warnings.warn(why, RuntimeWarning, stacklevel=4)
    return np.array([row for row in found if row is not None])


def _substitutes(chosen: Mask, column: int, data: Data) -> Indices:
    """The columns that take one's place, the most frequent first."""
    present = chosen[:, column]
    if np.count_nonzero(~present) < 2:
        return np.empty(0, np.intp)
    without = chosen[~present].mean(axis=0)
    gain = without - chosen[present].sum(axis=0) / max(present.sum(), 1)
    rivals = np.flatnonzero(gain >= LEAST_GAIN)
    block = dense(data.X[:, np.append(column, rivals)])
    products = np.atleast_2d(np.cov(block.T, aweights=data.weights, bias=True))
    least = LEAST_CORRELATION**2 * products[0, 0] * products.diagonal()[1:]
    rivals = rivals[products[0, 1:] ** 2 > least]
    return rivals[np.argsort(-without[rivals], kind="stable")]
