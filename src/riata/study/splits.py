"""Random divisions of a real table into training and test rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from riata import tuning
from riata.arrays import Floats, Mask, Matrix
from riata.errors import InputError, RiataError
from riata.model import families
from riata.model.data import Data
from riata.model.method import Context, Method
from riata.results.outliers import scale_and_outliers
from riata.study.fingerprint import fingerprint
from riata.study.sample import Sample
from riata.tables.imputation import Imputation
from riata.tables.intake import Intake


@dataclass(frozen=True, eq=False)
class Splits:
    """Splits that keep clusters and copies of a row whole, and classes and events in proportion."""

    label: str
    #: All the rows. Its missing cells are filled, and its outliers are the gross errors.
    table: Sample
    #: The cells that were missing.
    gaps: Mask | None
    #: The table whose rows are dealt out: this one, or the one that it is a changed copy of.
    dealt: Sample
    units: int
    test_units: int

    @classmethod
    def of(
        cls, label: str, intake: Intake, family: str, quantile: float | None, train: float
    ) -> Splits:
        """The splits that train on some share of the rows, or of the clusters."""
        data = intake.data_for(family)
        families.likelihood(family).check_response(data.y)
        table = Sample(
            data.X,
            data.y,
            outliers=None if quantile else gross_errors(data, family),
            clusters=data.clusters,
            groups=data.groups,
            weights=None if (data.weights == 1).all() else data.weights,
            family=family,
            quantile=quantile,
        )
        units = int(tuning.sampling_units(_problem(table)).max()) + 1
        count = round(float(train) * units) if isinstance(train, Real) and 0 < train < 1 else 0
        if not 2 <= count < units:
            raise InputError(
                f"train must be a share of the {units} {_noun(table)} that gives at least 2 to "
                f"training and 1 to testing, not {train!r}."
            )
        return cls(label, table, intake.gaps, table, units, units - count)

    @property
    def n(self) -> int:
        """The usual number of training rows."""
        return round(len(self.table.y) * (1 - self.test_units / self.units))

    @property
    def p(self) -> int:
        return self.table.X.shape[1]

    @property
    def family(self) -> str:
        return self.table.family

    @cached_property
    def _dealing(self) -> Any:
        return _problem(self.dealt)

    def draw(self, random_state: np.random.Generator) -> Sample:
        """One split. Units stand in a random order, class by class, and evenly spaced ones test."""
        turn = tuning.fold_labels(self._dealing, self.units, random_state)
        first = random_state.integers(self.units)
        tested = (first + turn * self.test_units) % self.units < self.test_units
        table, train, test = self.table, ~tested & (turn >= 0), tested & (turn >= 0)
        X, clusters = self._imputed(train), _rows(table.clusters, train)
        return Sample(
            X[train],
            table.y[train],
            X_test=X[test],
            y_test=table.y[test],
            outliers=_rows(table.outliers, train),
            test_outliers=_rows(table.outliers, test),
            clusters=None if clusters is None else np.unique(clusters, return_inverse=True)[1],
            groups=table.groups,
            weights=_rows(table.weights, train),
            test_weights=_rows(table.weights, test),
            family=table.family,
            quantile=table.quantile,
        )

    def _imputed(self, train: Mask) -> Matrix:
        """X, with its missing cells filled by what the training rows alone teach."""
        if self.gaps is None:
            return self.table.X
        X: Floats = np.array(self.table.X)
        X[self.gaps] = np.nan
        return Imputation.of(X, train * self.table.data.weights).filled(X)

    def summary(self) -> str:
        """The table and its splits, in words."""
        table, rows = self.table, len(self.table.y)
        text = f"{rows:,} rows and {self.p:,} predictors, in the {self.family} family. "
        if self.units == rows:
            text += f"Each split trains on {self.n:,} rows and tests on the rest."
        else:
            trained = f"{self.units - self.test_units:,} of the {self.units:,} {_noun(table)}"
            text += f"Each split trains on {trained}, and tests on the rest."
        if table.quantile:
            text += f" The {table.quantile:g} quantile is predicted."
        if self.gaps is not None:
            text += f" Missing cells, {self.gaps.sum():,} in all, are filled within each split."
        return text

    def description(self) -> dict[str, Any]:
        """The cell's entry in the manifest."""
        table, sizes = self.table, {"n": self.n, "p": self.p}
        X = (table.X.data, table.X.indices, table.X.indptr) if sparse.issparse(table.X) else table.X
        return {
            "factors": sizes,
            "definition": sizes | fingerprint(vars(table) | {"X": X, "gaps": self.gaps}),
            "rows": len(table.y),
            "units": self.units,
            "test_units": self.test_units,
            "gross_errors": 0 if table.outliers is None else int(table.outliers.sum()),
        }


def gross_errors(data: Data, family: str) -> Mask | None:
    """The rows that the family's default sets aside when it sees all the rows, if there are any."""
    try:
        estimate = families.default_method(family).estimate(data.replace(), Context())
    except RiataError:  # the default's own fits will say why
        return None
    outliers = estimate.outliers
    if outliers is None and data.y.ndim == 1:
        outliers = scale_and_outliers(estimate, estimate.residuals())[1]
    return outliers if outliers is not None and outliers.any() else None


def _problem(table: Sample) -> Any:
    from riata.model.problem import Problem  # imports numba

    return Problem.of(table.data, families.likelihood(table.family), Method().part("penalty"))


def _rows(values: Any, rows: Mask) -> Any:
    return None if values is None else values[rows]


def _noun(table: Sample) -> str:
    return "distinct rows" if table.clusters is None else "clusters"
