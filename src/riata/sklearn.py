"""scikit-learn estimators for every riata method."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from riata import api
from riata.arrays import Floats, Mask
from riata.errors import InputError, unknown
from riata.model import families
from riata.model.parts import PARTS
from riata.model.protocols import Component
from riata.registry.discovery import HOOKS, resolve
from riata.support.checks import as_array, is_frame
from riata.tables.weights import MIN_ROWS

#: The kind of component that a parameter names, when it is given as a string.
KINDS = {kind: kind for kind in HOOKS} | {"pilot": "method"}
ARRAYS: dict[str, Any] = {"accept_sparse": "csc", "dtype": [np.float64, np.float32]}


class _Estimator(BaseEstimator):
    """What the estimators share: the arguments of ``riata.fit``."""

    _usual_family = families.GAUSSIAN
    intercept_: Any

    def __init__(
        self,
        method: Any = None,
        *,
        family: str | None = None,
        loss: Any = None,
        penalty: Any = None,
        weighting: Any = None,
        selector: Any = None,
        standardize: str | bool | None = None,
        weight_type: str | None = None,
        missing: str | None = None,
        penalty_factor: Any = None,
        column_groups: Any = None,
        lower: Any = None,
        upper: Any = None,
        fit_intercept: bool = True,
        random_state: Any = None,
        threads: int | None = None,
    ) -> None:
        self.method = method
        self.family = family
        self.loss = loss
        self.penalty = penalty
        self.weighting = weighting
        self.selector = selector
        self.standardize = standardize
        self.weight_type = weight_type
        self.missing = missing
        self.penalty_factor = penalty_factor
        self.column_groups = column_groups
        self.lower = lower
        self.upper = upper
        self.fit_intercept = fit_intercept
        self.random_state = random_state
        self.threads = threads

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None, clusters: Any = None
    ) -> Self:
        """Fit the method. As everywhere in scikit-learn, y and the weights match X by position.

        ``sample_weight``, ``offset`` and ``clusters`` may name a column of a frame, which is then
        no predictor. An offset that is a name or one number is applied to new rows too.
        """
        if is_frame(X):  # riata codes categories, which an array would lose
            X, y = validate_data(self, X, y, skip_check_array=True)
        else:
            X = self._as_array(X, ensure_min_samples=MIN_ROWS, ensure_all_finite=False)
            validate_data(self, X, y, skip_check_array=True)
        if sample_weight is not None and not isinstance(sample_weight, str):
            sample_weight = as_array(sample_weight, "sample_weight")
        options = self.get_params(deep=False)
        options["intercept"] = options.pop("fit_intercept")
        y, options["family"] = self._target(column_or_1d(as_array(y, "y"), warn=True))
        by_row = {"sample_weight": sample_weight, "offset": offset, "clusters": clusters}
        self.fit_ = api.fit(X, y, progress=False, **by_row, **options)
        self.coef_, self.intercept_ = self.fit_.values, self.fit_.intercept
        return self

    def _target(self, y: Any) -> tuple[Any, str | None]:
        """The response and the family to fit."""
        return y, self.family

    def _as_array(self, X: Any, **options: Any) -> Any:
        """scikit-learn's own checks, which would take the values under a mask for data."""
        X = as_array(X, "X") if isinstance(X, np.ma.MaskedArray) else X
        return validate_data(self, X, **ARRAYS | options)

    def _new_rows(self, X: Any) -> Any:
        check_is_fitted(self)
        if is_frame(X):
            return validate_data(self, X, reset=False, skip_check_array=True)
        return self._as_array(X, reset=False, ensure_all_finite=self.missing != "impute")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters and, if ``deep``, those of each part that is given as an object."""
        own = super().get_params(deep=False)
        return dict(_flattened(own)) if deep else own

    def set_params(self, **params: Any) -> Self:
        """Set parameters, also nested ones such as ``penalty__alpha``, of named parts too."""
        own, nested = _split(params)
        super().set_params(**own)
        for name in nested.keys() - {"method", *PARTS}:
            raise unknown("part", name, ["method", *PARTS])
        if "method" in nested:
            self.method = _changed(resolve("method", self._base_method()), nested.pop("method"))
        for kind, changes in nested.items():
            if getattr(self, kind) is None:
                self.method = self._base_method()  # or a first part would displace the default
            part = getattr(self, kind) or getattr(resolve("method", self.method), kind)
            setattr(self, kind, _changed(resolve(kind, part), changes))
        return self

    def _base_method(self) -> Any:
        """The method whose parts nested parameters change."""
        method = api.base_method(self.method, any(getattr(self, kind) for kind in PARTS))
        family = self.family or self._usual_family
        return families.default_method(family).name if families.is_default(method) else method

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing == "impute"
        tags.target_tags.required = True
        return tags


def _flattened(parameters: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in parameters.items():
        yield prefix + name, value
        if isinstance(value, Component):
            yield from _flattened(value.parameters, f"{prefix}{name}__")


def _split(params: dict[str, Any]) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    own: dict[str, Any] = {}
    nested: dict[str, dict[str, Any]] = {}
    for key, value in params.items():
        name, _, rest = key.partition("__")
        if rest:
            nested.setdefault(name, {})[rest] = value
        else:
            own[name] = value
    return own, nested


def _changed(component: Component, params: dict[str, Any]) -> Component:
    """A copy of an immutable component, with nested parameters changed."""
    own, nested = _split(params)
    for name, changes in nested.items():
        inner = (component.parameters | own).get(name)
        if isinstance(inner, str) and name in KINDS:
            inner = resolve(KINDS[name], inner)
        if not isinstance(inner, Component):
            raise InputError(f"{name} of {component!r} is not a part, so it has no parameters.")
        own[name] = _changed(inner, changes)
    return component.replace(**own)


class SparseRegressor(RegressorMixin, _Estimator):
    """Any riata method as a regressor. The objective and the arguments are those of ``riata.fit``.

    The default method is the gaussian one, whatever y holds, unless ``family`` says otherwise.

    Attributes:
        fit_: The ``riata.Fit``, with its summary, outliers and plots.
        coef_: The coefficients, in the order of ``fit_.coef``.
        intercept_: The intercept.

    Examples:
        >>> X = np.random.default_rng(0).normal(size=(50, 3))
        >>> SparseRegressor("lasso").fit(X, 2 * X[:, 0]).coef_.round(1)
        array([2., 0., 0.])
    """

    def _target(self, y: Any) -> tuple[Any, str | None]:
        undecided = self.loss is None and families.is_default(self.method)
        return y, self.family or (self._usual_family if undecided else None)

    def predict(self, X: Any, offset: Any = None) -> Floats:
        """The predicted mean response of each row."""
        X = self._new_rows(X)
        return self.fit_.predict(X, offset)


class SparseClassifier(ClassifierMixin, _Estimator):
    """Sparse logistic regression for two classes. The arguments are those of ``riata.fit``.

    A least-squares method, such as "adaptive_lasso", is fitted with the binomial loss.

    Attributes:
        classes_: The two labels, sorted. The coefficients are for the log odds of the second.
        fit_: The ``riata.Fit``, with its summary, outliers and plots.
        coef_: The coefficients, of shape (1, columns), in the order of ``fit_.coef``.
        intercept_: The intercept, of shape (1,).

    Examples:
        >>> X = np.random.default_rng(0).normal(size=(50, 3))
        >>> model = SparseClassifier("lasso").fit(X, np.where(X[:, 0] > 0, "up", "down"))
        >>> model.predict([[2, 0, 0], [-2, 0, 0]]).tolist()
        ['up', 'down']
    """

    _usual_family = "binomial"

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None, clusters: Any = None
    ) -> Self:
        """Fit the method. The arguments are those of ``SparseRegressor.fit``."""
        super().fit(X, y, sample_weight, offset, clusters)
        self.coef_, self.intercept_ = self.fit_.values[None], np.array([self.fit_.intercept])
        return self

    def _target(self, y: Any) -> tuple[Any, str | None]:
        import pandas as pd

        known = ~pd.isna(y)
        labels = pd.Series(y[known]).infer_objects().to_numpy()
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise InputError("y has only one class, so there is nothing to fit.")
        if len(self.classes_) > 2:
            raise InputError(
                f"Only binary classification is supported, and y has {len(self.classes_)} classes."
            )
        return pd.Categorical(y, self.classes_), self.family or self._usual_family

    def decision_function(self, X: Any, offset: Any = None) -> Floats:
        """The log odds of the second class, for each row."""
        X = self._new_rows(X)
        return self.fit_.linear_predictor(X, offset)

    def predict_proba(self, X: Any, offset: Any = None) -> Floats:
        """The probability of each class, of shape (rows, 2)."""
        X = self._new_rows(X)
        second = self.fit_.predict(X, offset)
        return np.column_stack([1 - second, second])

    def predict(self, X: Any, offset: Any = None) -> Any:
        """The more probable class of each row."""
        likelier = self.predict_proba(X, offset).argmax(axis=1)
        return self.classes_[likelier]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class VariableSelector(SelectorMixin, _Estimator):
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
        selected = {str(sources[j]) for j in np.flatnonzero(self.coef_).tolist()}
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
