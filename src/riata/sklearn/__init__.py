"""scikit-learn estimators for every riata method."""

from riata.sklearn.estimators import (
    SparseClassifier,
    SparseRegressor,
    SparseSurvival,
    VariableSelector,
)

__all__ = ["SparseClassifier", "SparseRegressor", "SparseSurvival", "VariableSelector"]
