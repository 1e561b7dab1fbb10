"""What any contestant makes of a sample, in one form."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riata.arrays import Floats, product
from riata.errors import ConvergenceError, InputError
from riata.model.estimate import Estimate
from riata.model.families import likelihood
from riata.model.protocols import Loss
from riata.results.fit import Fit
from riata.study.sample import CLASSES, Sample


@dataclass(frozen=True)
class Model:
    """Predictions for the test rows and, from a linear model, its coefficients.

    A prediction is of the mean of y, so a probability for a class. For survival it is the log of
    the relative hazard.
    """

    predictions: Floats | None = None
    intercept: Any = None
    coef: Floats | None = None
    #: The whole result, if one of riata's methods made the model.
    estimate: Estimate | None = None
    #: The CPU time, if it was spent in another process.
    seconds: float | None = None


def as_model(fitted: Any, sample: Sample) -> Model:
    """The model of a riata fit, a fitted estimator, a function of new rows or (intercept, coef)."""
    if isinstance(fitted, Model):
        return fitted
    if isinstance(fitted, Fit):
        fitted = fitted.estimate
    if isinstance(fitted, Estimate):
        model = linear(fitted.intercept, fitted.coef, sample, fitted.problem.loss)
        return replace(model, estimate=fitted)
    if isinstance(fitted, tuple) and len(fitted) == 2:
        return linear(fitted[0], fitted[1], sample)
    if hasattr(fitted, "predict"):
        return _of_estimator(fitted, sample)
    if callable(fitted):
        return Model(None if sample.X_test is None else fitted(sample.X_test))
    raise InputError(
        "A function must return a fitted model, a function that predicts new rows, or "
        f"(intercept, coef), not a {type(fitted).__name__}."
    )


def linear(intercept: Any, coef: Any, sample: Sample, loss: Loss | None = None) -> Model:
    """A linear model, with the link of a loss or else the family's usual one."""
    coef = np.asarray(coef, dtype=float)
    if coef.shape[:1] != sample.X.shape[1:] or not np.isfinite(coef.sum() + np.sum(intercept)):
        raise ConvergenceError("The method did not give one finite coefficient for each column.")
    if sample.X_test is None:
        return Model(None, intercept, coef)
    eta = intercept + (product(sample.X_test, coef) if coef.ndim == 1 else sample.X_test @ coef)
    if sample.family == "cox":
        return Model(eta, intercept, coef)
    return Model((loss or likelihood(sample.family)).mean(eta), intercept, coef)


def _of_estimator(fitted: Any, sample: Sample) -> Model:
    predictions = None if sample.X_test is None else _predictions(fitted, sample)
    inner = getattr(fitted, "best_estimator_", fitted)
    coef = np.asarray(getattr(inner, "coef_", ()), dtype=float).T
    if coef.shape[:1] != sample.X.shape[1:]:
        return Model(predictions)
    coef = coef[:, 0] if coef.shape[1:] == (1,) else coef
    return Model(predictions, np.squeeze(getattr(inner, "intercept_", 0.0)), coef)


def _predictions(fitted: Any, sample: Sample) -> Floats:
    if sample.family not in CLASSES or not hasattr(fitted, "classes_"):
        return fitted.predict(sample.X_test)
    if not hasattr(fitted, "predict_proba"):
        raise InputError("A classifier needs predict_proba, since probabilities are scored.")
    known = fitted.predict_proba(sample.X_test)
    chances = np.zeros((len(known), 2 if sample.y.ndim == 1 else sample.y.shape[1]))
    chances[:, np.asarray(fitted.classes_, dtype=int)] = known  # training may have lacked a class
    return chances[:, 1] if sample.y.ndim == 1 else chances
