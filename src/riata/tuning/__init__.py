"""Folds, grids and held-out scores: what every cross-validation and resampling is made of.

>>> import numpy as np, riata
>>> from riata import tuning
>>> rng = np.random.default_rng(0)
>>> X = rng.normal(size=(100, 5))
>>> data = riata.Data.of(X, 3 * X[:, 0] + rng.normal(size=100))
>>> problem = riata.Problem.of(data, riata.loss("squared"), riata.penalty("lasso"))
>>> folds = tuning.make_folds(problem, 5, rng)
>>> found = tuning.cross_validate(problem, np.array([4.0, 2.0, 0.1]), folds)
>>> tuning.first_minimum(found.score)
2
"""

from riata.model.grids import geometric
from riata.tuning.choice import first_minimum, within_one_error
from riata.tuning.clusters import Dependence
from riata.tuning.folds import Folds, fold_labels, make_folds, subsample
from riata.tuning.scores import CRITERIA, Validation, mean_and_error
from riata.tuning.units import distinct_rows, numbered, sampling_units
from riata.tuning.validation import cross_validate, cross_validate_each, fold_paths

__all__ = [
    "CRITERIA",
    "Dependence",
    "Folds",
    "Validation",
    "cross_validate",
    "cross_validate_each",
    "distinct_rows",
    "first_minimum",
    "fold_labels",
    "fold_paths",
    "geometric",
    "make_folds",
    "mean_and_error",
    "numbered",
    "sampling_units",
    "subsample",
    "within_one_error",
]
