"""One fold, for the selector subset_or_lasso."""

from typing import NamedTuple

from riata.arrays import Floats, Indices


class Fold(NamedTuple):
    held_out: Indices
    training_weights: Floats
