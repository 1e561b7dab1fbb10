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

from riata.model.folds import Folds
from riata.model.grids import geometric
from riata.model.solving.stopping import Stop
from riata.tuning.batch import predict_folds, solve_folds
from riata.tuning.choice import first_minimum, within_one_error
from riata.tuning.clusters import Dependence
from riata.tuning.fits import FoldFits
from riata.tuning.folds import fold_labels, make_folds, subsample
from riata.tuning.overfitting import promising_length
from riata.tuning.scores import CRITERIA, Validation, fold_means, mean_and_error
from riata.tuning.searching import Search, search
from riata.tuning.single import solve_until
from riata.tuning.steps import step_factors
from riata.tuning.units import distinct_rows, numbered, sampling_units
from riata.tuning.validation import cross_validate, cross_validate_each, fold_paths, race

__all__ = [
    "CRITERIA",
    "Dependence",
    "FoldFits",
    "Folds",
    "Search",
    "Stop",
    "Validation",
    "cross_validate",
    "cross_validate_each",
    "distinct_rows",
    "first_minimum",
    "fold_labels",
    "fold_means",
    "fold_paths",
    "geometric",
    "make_folds",
    "mean_and_error",
    "numbered",
    "predict_folds",
    "promising_length",
    "race",
    "sampling_units",
    "search",
    "solve_folds",
    "solve_until",
    "step_factors",
    "subsample",
    "within_one_error",
]
