"""What the estimators share."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from riata import api
from riata.errors import unknown
from riata.model import families
from riata.model.parts import PARTS
from riata.registry.discovery import resolve
from riata.sklearn.nested import changed, flattened, split
from riata.support.checks import as_array, is_frame
from riata.tables.survival import Survival
from riata.tables.weights import MIN_ROWS

ARRAYS: dict[str, Any] = {"accept_sparse": "csc", "dtype": [np.float64, np.float32]}


class Estimator(BaseEstimator):
    """An estimator whose parameters are the arguments of ``riata.fit``."""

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
        if not is_frame(X):  # riata codes a frame's categories, which an array would lose
            X = self._as_array(X, ensure_min_samples=MIN_ROWS, ensure_all_finite=False)
        validate_data(self, X, y, skip_check_array=True)
        if sample_weight is not None and not isinstance(sample_weight, str):
            sample_weight = as_array(sample_weight, "sample_weight")
        options = self.get_params(deep=False)
        options["intercept"] = options.pop("fit_intercept")
        y, options["family"] = self._target(_by_position(y))
        by_row = {"sample_weight": sample_weight, "offset": offset, "clusters": clusters}
        self.fit_ = api.fit(X, y, progress=False, **by_row, **options)
        self.coef_, self.intercept_ = self.fit_.values.T, self.fit_.intercept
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
        return dict(flattened(own)) if deep else own

    def set_params(self, **params: Any) -> Self:
        """Set parameters, also nested ones such as ``penalty__alpha``, of named parts too."""
        own, nested = split(params)
        super().set_params(**own)
        for name in nested.keys() - {"method", *PARTS}:
            raise unknown("part", name, ["method", *PARTS])
        if "method" in nested:
            self.method = changed(resolve("method", self._base_method()), nested.pop("method"))
        for kind, changes in nested.items():
            if getattr(self, kind) is None:
                self.method = self._base_method()  # or a first part would displace the default
            part = getattr(self, kind) or getattr(resolve("method", self.method), kind)
            setattr(self, kind, changed(resolve(kind, part), changes))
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


def _by_position(y: Any) -> Any:
    """y without its row labels."""
    if isinstance(y, Survival):
        return Survival(**{name: _by_position(part) for name, part in y.parts.items()})
    return y if isinstance(y, str) else as_array(y, "y")
