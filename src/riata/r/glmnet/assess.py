"""Scoring a fit, or predictions, on test rows."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from riata.arrays import Floats
from riata.errors import InputError
from riata.r.glmnet.cv_result import CvGlmnetFit
from riata.r.glmnet.families import Family, family_of
from riata.r.glmnet.fit import GlmnetFit
from riata.r.glmnet.measures import KINDS, measure_of
from riata.r.inputs import as_survival
from riata.support import checks
from riata.tables.response import as_response
from riata.tables.weights import as_weights


def assess_glmnet(
    object: Any,
    newx: Any = None,
    newy: Any = None,
    weights: Any = None,
    family: Any = "gaussian",
    **options: Any,
) -> dict[str, Any]:
    """R's ``assess.glmnet``: every measure of the family on test rows, by name.

    ``object`` is a fit, whose ``predict`` gets the ``options``, or else η of that ``family``. Each
    measure is a number for one model, or an array for several. Raises ``InputError`` if newy does
    not match.

    >>> assess_glmnet([1.0, 2.0], newy=[2.0, 5.0])
    {'mse': 5.0, 'mae': 2.0}
    """
    test = _Test(object, newx, newy, family, options)
    given = test.trials * (1.0 if weights is None else as_weights(weights, len(test.y), None))
    scores = {}
    for name in KINDS[test.model.kind]:
        if name == "auc" and not (given @ test.y and given @ (1 - test.y)):
            scores[name] = np.full(len(test.eta), np.nan)
        else:
            scores[name] = measure_of(test.model, name).mean(test.y, test.eta, given)
    if test.model.family == "cox":  # its deviance is a total
        scores["deviance"] *= len(test.y)
    return {name: float(each[0]) if len(each) == 1 else each for name, each in scores.items()}


def roc_glmnet(object: Any, newx: Any = None, newy: Any = None, **options: Any) -> Any:
    """R's ``roc.glmnet``: a frame of FPR and TPR at each distinct prediction, from the highest.

    The arguments are those of ``assess_glmnet``, for two classes. Several models give a list.

    >>> roc_glmnet([3.0, 2.0, 1.0], newy=[1, 0, 1]).TPR.tolist()
    [0.5, 0.5, 1.0]
    """
    test = _Test(object, newx, newy, "binomial", options)
    if test.model.loss.family != "binomial":
        raise InputError(f"roc_glmnet needs the binomial family, not {test.model}.")
    counts = {"FPR": test.trials * (1 - test.y), "TPR": test.trials * test.y}
    curves = []
    for eta in test.eta:
        totals = pd.DataFrame(counts).groupby(-eta).sum().cumsum().reset_index(drop=True)
        curves.append(totals / totals.iloc[-1])
    return curves[0] if len(curves) == 1 else curves


class ConfusionTable(pd.DataFrame):
    """Counts of rows by predicted and true class. It prints its totals."""

    def __repr__(self) -> str:
        table = pd.DataFrame(self).assign(Total=self.sum(axis=1))
        table.loc["Total"] = table.sum()
        correct = np.trace(self.to_numpy()) / self.to_numpy().sum()
        return f"{table.to_string()}\n\nPercent correct: {100 * correct:.4g}"


def confusion_glmnet(
    object: Any, newx: Any = None, newy: Any = None, family: str = "binomial", **options: Any
) -> Any:
    """R's ``confusion.glmnet``: a frame of counts, by predicted class and true class.

    The arguments are those of ``assess_glmnet``, for classes. Several models give a list. Unlike
    R's, a table keeps the row of a class that is never predicted.

    >>> confusion_glmnet([3.0, 2.0, -1.0], newy=["b", "a", "a"]).to_numpy()
    array([[1, 0],
           [1, 1]])
    """
    test = _Test(object, newx, newy, family, options)
    loss, y = test.model.loss, test.y
    if loss.family not in ("binomial", "multinomial"):
        raise InputError(f"confusion_glmnet needs a family of classes, not {test.model}.")
    truth = (y if y.ndim > 1 else np.column_stack([1 - y, y])) * test.trials[:, None]
    truth = truth.round().astype(int) if np.allclose(truth, truth.round()) else truth
    chosen = test.eta.argmax(axis=2) if y.ndim > 1 else loss.mean(test.eta) > 0.5
    classes = np.arange(truth.shape[1])
    names = classes if test.classes is None else test.classes
    axes = pd.Index(names, name="Predicted"), pd.Index(names, name="True")
    tables = [ConfusionTable((each == classes[:, None]) @ truth, *axes) for each in chosen]
    return tables[0] if len(tables) == 1 else tables


class _Test:
    """Test rows: y as the family's loss reads it, its trials, and η as (K, rows, ...)."""

    def __init__(self, object: Any, newx: Any, newy: Any, family: Any, options: dict[str, Any]):
        self.classes: Any = None
        if isinstance(object, GlmnetFit | CvGlmnetFit):
            fit = object if isinstance(object, GlmnetFit) else object.glmnet_fit
            self.model: Family = fit.glm
            self.classes, eta = fit.classnames, object.predict(newx, **options)
        else:
            self.model, eta = family_of(family), checks.as_floats(object, "object")
        if newy is None:
            raise InputError("newy is needed.")
        self.y, self.trials = self._response(newy, len(eta))
        shape = self.y.shape if self.model.loss.outputs(self.y) > 1 else self.y.shape[:1]
        if eta.shape[: len(shape)] != shape or eta.ndim > len(shape) + 1:
            raise InputError(f"The predictions have the shape {eta.shape}, but newy needs {shape}.")
        self.eta = np.moveaxis(np.asarray(eta, float).reshape(*shape, -1), -1, 0)

    def _response(self, newy: Any, count: int) -> tuple[Floats, Floats]:
        loss, ones = self.model.loss, np.ones(count)
        if self._labelled(newy):
            return self._indicators(newy, count), ones
        response = as_response(as_survival(newy) if loss.family == "cox" else newy, count)
        response = response._replace(successes_first=not self.model.built_in).coded(loss.family)
        if loss.family != "multinomial":
            loss.check_response(response.values)
        self.classes = response.classes if self.classes is None else self.classes
        return response.values, ones if response.trials is None else response.trials

    def _labelled(self, newy: Any) -> bool:
        """Whether newy is one column of classes, of which test rows may lack some."""
        kind = self.model.loss.family
        plain = kind == "multinomial" or (kind == "binomial" and self.classes is not None)
        return plain and np.size(newy) == len(newy)

    def _indicators(self, newy: Any, count: int) -> Floats:
        column = checks.as_column(newy, "newy", count, None)
        if self.classes is None:
            response = as_response(column)
            self.classes = response.classes or np.unique(column)
        codes = pd.Index(self.classes).get_indexer(np.asarray(column))
        checks.refuse(codes < 0, "newy has a class that the model lacks", "row", None)
        indicators = np.eye(len(self.classes))[codes]
        return indicators[:, 1] if self.model.loss.family == "binomial" else indicators
