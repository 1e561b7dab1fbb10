"""How a method's intervals fare against the true coefficients."""

from __future__ import annotations

import warnings

import numpy as np

from riata.errors import InputError
from riata.model.estimate import Estimate
from riata.model.inference import Inference, Question
from riata.model.method import Context, Method
from riata.study.sample import Sample


def interval_scores(
    inference: Inference, method: Method, estimate: Estimate, sample: Sample, context: Context
) -> dict[str, float]:
    """The share of the signals that 95% intervals hold, and the median width of those intervals."""
    from riata.results.inference import answer  # imports pandas

    signals = sample.support
    if sample.coef is None or sample.coef.ndim > 1 or not len(signals):
        return {}
    terms = list(np.union1d(signals, np.flatnonzero(estimate.coef))[:, None])
    question = Question(method=method, estimate=estimate, data=sample.data, terms=terms)
    try:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            table = answer(inference, question, context, picked=True).loc[signals]
    except InputError:  # the way to infer refuses this method or these data
        return {}
    truth, lower, upper = sample.coef[signals], table["lower"], table["upper"]
    held = (lower <= truth) & (truth <= upper)
    return {"coverage": float(held.mean()), "width": float(np.median(upper - lower))}
