"""scikit-learn estimators for every riata method."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from riata import api
from riata.arrays import Floats, Mask
from riata.errors import InputError, unknown
from riata.model.parts import PARTS
from riata.model.protocols import Component
from riata.registry.discovery import HOOKS, resolve
from riata.support.checks import is_frame
from riata.tables.intake import MIN_ROWS

#: The kind of component that a parameter names, when it is given as a string.
KINDS = {kind: kind for kind in HOOKS} | {"pilot": "method"}
ARRAYS: dict[str, Any] = {"accept_sparse": "csc", "dtype": [np.float64, np.float32]}


class _Estimator(BaseEstimator):
    """What the regressor and the selector share: the arguments of ``riata.fit``."""

    def __init__(
        self,
        method: Any = None,
        *,
        loss: Any = None,
        penalty: Any = None,
        weighting: Any = None,
        selector: Any = None,
        standardize: str | bool | None = None,
        penalty_factor: Any = None,
        lower: Any = None,
        upper: Any = None,
        fit_intercept: bool = True,
        random_state: Any = None,
        threads: int | None = None,
    ) -> None:
        self.method = method
        self.loss = loss
        self.penalty = penalty
        self.weighting = weighting
        self.selector = selector
        self.standardize = standardize
        self.penalty_factor = penalty_factor
        self.lower = lower
        self.upper = upper
        self.fit_intercept = fit_intercept
        self.random_state = random_state
        self.threads = threads

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the method. Rows of X, y and the weights match by position."""
        if is_frame(X):  # riata codes categories, which an array would lose
            X, y = validate_data(self, X, y, skip_check_array=True)
            y = column_or_1d(y, warn=True)
        else:
            X, y = validate_data(self, X, y, y_numeric=True, ensure_min_samples=MIN_ROWS, **ARRAYS)
        options = self.get_params(deep=False)
        options["intercept"] = options.pop("fit_intercept")
        weights = None if sample_weight is None else np.asarray(sample_weight)
        self.fit_ = api.fit(X, y, sample_weight=weights, progress=False, **options)
        self.coef_, self.intercept_ = self.fit_.values, self.fit_.intercept
        return self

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
        return api.base_method(self.method, any(getattr(self, kind) for kind in PARTS))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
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
    """Any riata method as a regressor. The arguments are those of ``riata.fit``.

    Attributes:
        fit_: The ``riata.Fit``, with its summary, outliers and plots.
        coef_: The coefficients, in the order of ``fit_.coef``.
        intercept_: The intercept.
    """

    def predict(self, X: Any) -> Floats:
        """The predicted response of each row."""
        check_is_fitted(self)
        if is_frame(X):
            validate_data(self, X, reset=False, skip_check_array=True)
            return self.fit_.predict(X)
        return self.fit_.predict(validate_data(self, X, reset=False, **ARRAYS))


class VariableSelector(SelectorMixin, _Estimator):
    """Keeps the columns that a riata method selects; a categorical one if any level is selected.

    The arguments and attributes are those of ``SparseRegressor``.
    """

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        sources = self.fit_.coding.sources
        selected = {sources[j] for j in np.flatnonzero(self.coef_).tolist()}
        return np.array([source in selected for source in dict.fromkeys(sources)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
