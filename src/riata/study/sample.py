"""One data set of a study or comparison."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from riata.arrays import Floats, Indices, Mask, Matrix
from riata.errors import InputError
from riata.model.data import Data

if TYPE_CHECKING:
    from riata.study.scenario import Scenario

CLASSES = ("binomial", "quasibinomial", "multinomial")


@dataclass(frozen=True, eq=False)
class Sample:
    """One data set, with its true coefficients and new rows to test on where it has them.

    y is as the family's loss reads it: 0 or 1 for two classes, a column of indicators for each of
    more classes, and the columns time, event, start and stratum for survival.
    """

    X: Matrix
    y: Floats
    coef: Floats | None = None
    X_test: Matrix | None = None
    y_test: Floats | None = None
    #: The rows that do not follow the model. Good leverage points do follow it.
    outliers: Mask | None = None
    test_outliers: Mask | None = None
    #: The cluster of each row and the group of each column, numbered from 0.
    clusters: Indices | None = None
    groups: Indices | None = None
    #: The trials of each row, if y holds shares of them.
    weights: Floats | None = None
    test_weights: Floats | None = None
    family: str = "gaussian"
    #: The quantile of y that is to be predicted, in place of its mean.
    quantile: float | None = None

    @property
    def support(self) -> Indices:
        """The positions of the true signals."""
        return np.flatnonzero(() if self.coef is None else sizes(self.coef))

    @property
    def data(self) -> Data:
        """The training rows, as methods take them."""
        known = {"weights": self.weights, "clusters": self.clusters, "groups": self.groups}
        return Data.of(self.X, self.y, **known)


def sizes(coef: Floats) -> Floats:
    """One number for each column: its coefficient, or the norm of those for several outputs."""
    return coef if coef.ndim == 1 else np.linalg.norm(coef, axis=1)


def checked(sample: object, scenario: Scenario) -> Sample:
    """A user's sample as arrays that fit together."""
    if not isinstance(sample, Sample):
        raise InputError(f"generator must return a Sample, not a {type(sample).__name__}.")
    n, p = scenario.n, scenario.p
    family = scenario.family if sample.family == "gaussian" else sample.family
    width, outputs = np.shape(sample.y)[1:], np.shape(sample.coef)[1:]  # type: ignore[arg-type]
    if family == "gaussian":
        width = outputs = ()
    shapes: dict[str, tuple[int, ...]] = {"X": (n, p), "y": (n, *width), "coef": (p, *outputs)}
    optional = {"outliers": n, "clusters": n, "weights": n, "groups": p}
    if sample.X_test is not None or sample.y_test is not None:
        rows = len(np.atleast_1d(sample.y_test))  # type: ignore[arg-type]
        shapes |= {"X_test": (rows, p), "y_test": (rows, *width)}
        optional |= {"test_outliers": rows, "test_weights": rows}
    shapes |= {key: (size,) for key, size in optional.items() if getattr(sample, key) is not None}
    arrays: dict[str, Any] = {key: np.asarray(getattr(sample, key), dtype=float) for key in shapes}
    for key, shape in shapes.items():
        if arrays[key].shape != shape or not np.isfinite(arrays[key]).all():
            raise InputError(f"generator must give {key} as finite numbers of shape {shape}.")
        if key.endswith("outliers"):
            arrays[key] = arrays[key] != 0
        elif key in ("clusters", "groups"):
            arrays[key] = np.unique(arrays[key], return_inverse=True)[1]
    return Sample(**arrays, family=family, quantile=sample.quantile or scenario.quantile)
