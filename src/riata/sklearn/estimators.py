"""The estimators."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from riata.arrays import Floats, Mask
from riata.errors import InputError
from riata.model import families
from riata.sklearn.base import Estimator
from riata.support.checks import is_frame
from riata.tables.response import as_response
from riata.tables.weights import as_weights
from riata.tuning.concordance import concordance


class SparseRegressor(MultiOutputMixin, RegressorMixin, Estimator):
    """Any riata method as a regressor. The objective and the arguments are those of ``riata.fit``.

    The default method is the gaussian one, whatever y holds, unless ``family`` says otherwise or
    y has several columns.

    Attributes:
        fit_: The ``riata.Fit``, with its summary, outliers and plots.
        coef_: The coefficients, in the order of ``fit_.coef``; a row for each of several responses.
        intercept_: The intercept, or one for each response.

    Examples:
        >>> X = np.random.default_rng(0).normal(size=(50, 3))
        >>> SparseRegressor("lasso").fit(X, 2 * X[:, 0]).coef_.round(1)
        array([2., 0., 0.])
    """

    def _target(self, y: Any) -> tuple[Any, str | None]:
        undecided = self.loss is None and families.is_default(self.method)
        undecided &= np.prod(np.shape(y)[1:]) == 1
        return y, self.family or (self._usual_family if undecided else None)

    def predict(self, X: Any, offset: Any = None) -> Floats:
        """The predicted mean response of each row."""
        X = self._new_rows(X)
        return self.fit_.predict(X, offset)


class SparseClassifier(ClassifierMixin, Estimator):
    """Sparse logistic or multinomial regression. The arguments are those of ``riata.fit``.

    A least-squares method, such as "adaptive_lasso", is fitted with the loss of the classes.

    Attributes:
        classes_: The labels, sorted. Of two, the coefficients are for the log odds of the second.
        fit_: The ``riata.Fit``, with its summary, outliers and plots.
        coef_: The coefficients, (1, columns) for two classes and (classes, columns) for more.
        intercept_: The intercept of each row of ``coef_``.

    Examples:
        >>> X = np.random.default_rng(0).normal(size=(50, 3))
        >>> model = SparseClassifier("lasso").fit(X, np.where(X[:, 0] > 0, "up", "down"))
        >>> model.predict([[2, 0, 0], [-2, 0, 0]]).tolist()
        ['up', 'down']
    """

    _usual_family = families.BINOMIAL

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None, clusters: Any = None
    ) -> Self:
        """Fit the method. The arguments are those of ``SparseRegressor.fit``."""
        super().fit(X, y, sample_weight, offset, clusters)
        self.coef_, self.intercept_ = np.atleast_2d(self.coef_), np.atleast_1d(self.intercept_)
        return self

    def _target(self, y: Any) -> tuple[Any, str | None]:
        import pandas as pd

        y = column_or_1d(y, warn=True)
        known = ~pd.isna(y)
        labels = pd.Series(y[known]).infer_objects().to_numpy()
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise InputError("y has only one class, so there is nothing to fit.")
        family = families.BINOMIAL if len(self.classes_) == 2 else families.MULTINOMIAL
        return pd.Categorical(y, self.classes_), self.family or family

    def decision_function(self, X: Any, offset: Any = None) -> Floats:
        """Each row's log odds of the second class or, with more classes, its η for each."""
        X = self._new_rows(X)
        return self.fit_.linear_predictor(X, offset)

    def predict_proba(self, X: Any, offset: Any = None) -> Floats:
        """The probability of each class, of shape (rows, classes)."""
        X = self._new_rows(X)
        chances = self.fit_.predict(X, offset)
        return chances if chances.ndim > 1 else np.column_stack([1 - chances, chances])

    def predict(self, X: Any, offset: Any = None) -> Any:
        """The more probable class of each row."""
        likelier = self.predict_proba(X, offset).argmax(axis=1)
        return self.classes_[likelier]


class SparseSurvival(Estimator):
    """A sparse Cox model. The arguments and attributes are those of ``SparseRegressor``.

    y is ``riata.survival(time, event)``, or scikit-survival's array of (event, time) records.

    Examples:
        >>> import riata
        >>> X = np.random.default_rng(0).normal(size=(100, 3))
        >>> y = riata.survival(np.exp(-X[:, 0] + np.sin(np.arange(100))), X[:, 1] < 1)
        >>> SparseSurvival().fit(X, y).score(X, y) > 0.7
        True
    """

    _usual_family = families.COX

    def _target(self, y: Any) -> tuple[Any, str | None]:
        return y, self.family or self._usual_family

    def predict(self, X: Any, offset: Any = None) -> Floats:
        """Each row's risk score: the logarithm of its hazard relative to the average row's."""
        X = self._new_rows(X)
        return self.fit_.linear_predictor(X, offset)

    def predict_survival(self, X: Any, times: Any = None, **options: Any) -> Any:
        """Each row's chance of surviving to each time, as ``Fit.survival`` gives it."""
        X = self._new_rows(X)
        return self.fit_.survival(X, times, **options)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Harrell's concordance: the share of comparable pairs that the risks put in order."""
        risks = self.predict(X)
        times = as_response(y, len(risks)).coded(families.COX).values
        weights = np.ones(len(risks)) if sample_weight is None else sample_weight
        return concordance(times, risks, as_weights(weights, len(risks), None))


class VariableSelector(SelectorMixin, Estimator):
    """Keeps the columns that a riata method selects; a categorical one if any level is selected.

    The arguments and attributes are those of ``SparseRegressor``. As in ``riata.fit``, the default
    method follows y: it is the binomial one if y has two values.

    Examples:
        >>> X = np.random.default_rng(0).normal(size=(50, 3))
        >>> VariableSelector("lasso").fit(X, 2 * X[:, 0]).get_support()
        array([ True, False, False])
    """

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None, clusters: Any = None
    ) -> Self:
        """Fit the method. The arguments are those of ``SparseRegressor.fit``."""
        super().fit(X, y, sample_weight, offset, clusters)
        sources = self.fit_.coding.sources
        selected = {str(sources[j]) for j in np.flatnonzero(self.fit_.active).tolist()}
        labels = list(getattr(X, "column_names", X.columns)) if is_frame(X) else sources
        self.support_ = np.array([str(label) in selected for label in labels])
        return self

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
