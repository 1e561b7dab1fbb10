"""From data and settings to experiments that are ready to run."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

import riata
from riata.arrays import Floats, Indices, require_room
from riata_plugins.protection.checks import protect
from riata_plugins.protection.columns import Columns, Rows, unit_response
from riata_plugins.protection.compression import rotate
from riata_plugins.protection.scores import TOLERATED
from riata_plugins.trex import dependence, laws
from riata_plugins.trex.dummies import Dummies, Supply, given, stored
from riata_plugins.trex.experiments import Experiment, Experiments
from riata_plugins.trex.groups import Groups, cross_validated_ridge
from riata_plugins.trex.permuted import Copies
from riata_plugins.trex.rotation import Padded, repays_rotation
from riata_plugins.trex.segments import Segment
from riata_plugins.trex.settings import RandomExperiments

#: About how many vectors an experiment holds: its basis, its dummies and the caps it has searched.
VECTORS = 80


class Setup:
    """What the experiments of one fit share, whatever their number of dummies."""

    def __init__(
        self, problem: riata.Problem, settings: RandomExperiments, context: riata.Context
    ) -> None:
        data = problem.data
        self.settings = settings
        scaled = settings.scaling != "none"
        # Prepared data need not have unit norms, nor lie in the space of their dummies.
        self._rotates = settings.draws_virtually and scaled and repays_rotation(*data.X.shape)
        self._check_size(*data.X.shape)
        robust = problem.standardize == "robust" and settings.protection == "auto"
        protection = "always" if robust else settings.protection
        self.protected = protect(problem, protection, context, scaled, protection == "none")
        self.notes = self.protected.notes
        self._rotates &= repays_rotation(*self.protected.columns.X.shape)
        #: The columns that race. Each one's null score has at most the variance of a dummy's.
        self.columns = self.protected.columns.shortened(1 / np.sqrt(self.protected.variances))
        #: How many dummies each multiple adds. Constant columns need none.
        given_shape = settings.grouped or settings.law is None
        self.p = self.columns.p if given_shape else self.columns.varying
        self.y = unit_response(self.columns.rows, self.protected.y)
        self.start = Segment.first(settings.path_solver, self.y)
        self.correlation, self.ridge = settings.correlation, settings.ridge
        self.neighbours = self._neighbours()
        self.groups = self._groups(context.rng)
        self.copies = self._copies(context.rng)
        # Prepared data may have been centred, and then their dummies must be too.
        rows = self.columns.rows
        rows = rows if scaled else Rows.weighted(rows.weights, self._has_zero_means())
        drawn = self.p - (0 if self.copies is None else self.copies.columns.p)
        self.supply = Supply(self._law(), settings.dummy_strategy, drawn, rows, context.rng)

    def _check_size(self, n: int, p: int) -> None:
        settings = self.settings
        if not self._rotates:
            remedy = "Use fewer rows or experiments, or normal dummies and at most 7·√n columns."
            require_room("The paths of the experiments", VECTORS * settings.experiments * n, remedy)
        if settings.grouped or settings.variant == "bt":
            dependence.check_clusterable(p)

    def _copies(self, rng: np.random.Generator) -> Copies | None:
        """The source of dummies for the columns whose null scores are far from normal."""
        which = np.flatnonzero(self.protected.tails > 1 + TOLERATED)
        if not len(which) or self.settings.dummies != "auto" or self.settings.grouped:
            return None
        self._rotates = False
        self._check_size(self.columns.n, self.columns.p)
        self.notes.append(
            f"Tail protection: {len(which)} rare or skewed columns raced permuted copies of "
            "themselves."
        )
        return Copies(self.protected.columns, which, rng)

    def _has_zero_means(self) -> bool:
        sums = self.columns.products(np.ones((1, self.columns.n))) / self.columns.norms
        return bool(max(abs(self.y.sum()), np.abs(sums).max()) < 1e-5)

    def _neighbours(self) -> dependence.Neighbours | None:
        settings, columns = self.settings, self.columns
        levels = settings.correlation_levels or min(20, columns.p)
        if settings.variant == "nn":
            return dependence.nearest(columns, levels)
        if settings.variant == "bt":
            return dependence.clustered(columns, levels, settings.linkage)
        if settings.variant == "ar1":
            if self.correlation is None:
                self.correlation = dependence.serial_correlation(columns)
            return dependence.autoregressive(columns, self.correlation, settings.weak_correlation)
        if settings.variant == "equi":
            if self.correlation is None:
                self.correlation = dependence.mean_correlation(columns)
            if abs(self.correlation) > settings.weak_correlation:
                return dependence.equicorrelated(columns, self.correlation)
        return None

    def _groups(self, rng: np.random.Generator) -> Groups | None:
        settings, columns = self.settings, self.columns
        if settings.variant not in ("en", "ien"):
            return None
        unit = 1 if settings.scaling == "zscore" else columns.n - 1
        if self.ridge is None:
            self.ridge = cross_validated_ridge(columns, self.y, rng) / unit
        return Groups(columns, settings.variant, settings.group_correlation, self.ridge * unit)

    def _law(self) -> laws.Law | None:
        settings = self.settings
        if self.groups is not None:
            return self.groups.law
        if settings.law is None:
            return None
        law = laws.law(settings.law, settings.dummy_parameters or {})
        return None if settings.draws_virtually else law

    @cached_property
    def _rotated(self) -> tuple[Floats, Floats]:
        return rotate(self.columns, self.y)

    def _shortened(self, multiple: int) -> tuple[Columns, Segment]:
        """The columns and the start of the paths, in fewer coordinates if that is possible."""
        columns, axes = self.columns, self.supply.rows.axes
        most = getattr(self.settings, "max_dummy_multiple", 1) if self.supply.grows else multiple
        length = (most + 1) * columns.p + 1
        if not self._rotates or length >= columns.n - len(axes):
            return columns, self.start
        X, y = self._rotated
        padded = Padded(X, columns, length)
        return padded, Segment.first(self.start.solver, padded.pad(y))

    def _matrices(self, multiple: int) -> Iterator[Floats]:
        """The dummies of each experiment as one matrix, drawn in order."""
        source, (n, p) = self.settings.dummies, (self.columns.n, self.columns.p)
        self.supply.check_size(multiple, self.settings.experiments)
        for k in range(self.settings.experiments):
            if callable(source):
                yield given(source, multiple, k, (n, multiple * p))
            else:
                yield self.supply.matrix(multiple, k, multiple * p)

    def experiments(self, multiple: int, to_end: bool = False) -> Experiments:
        """K new experiments, each with ``multiple``·p dummies."""
        columns, start, groups = self.columns, self.start, self.groups
        dealt: list[list[Dummies]]
        if groups is not None:
            rows = groups.rows(multiple)
            columns = Columns(groups.augmented(groups.values, 0, multiple), rows, columns.context)
            start = Segment.first(
                start.solver, rows.centre(np.pad(self.y, (0, columns.n - len(self.y))))
            )
            tall = (
                groups.augmented(each, columns.p, multiple) for each in self._matrices(multiple)
            )
            dealt = [[stored(matrix, rows)] for matrix in tall]
        elif callable(self.settings.dummies):
            rows = self.supply.rows._replace(axes=np.empty((0, columns.n)))
            dealt = [[stored(matrix, rows)] for matrix in self._matrices(multiple)]
        else:
            columns, start = self._shortened(multiple)
            dealt = self.supply.deal(multiple, self.settings.experiments, columns)
            if self.copies is not None:
                dealt = [[*each, self.copies.deal(multiple)] for each in dealt]
        steps = 8 * min(columns.n, (multiple + 1) * self.p)
        members = [Experiment(start, dummies, steps, to_end) for dummies in dealt]
        return Experiments(columns, members)

    def votes(self, selected: Indices, fdp: float) -> dict[str, Any]:
        """The fields that the results of both selectors have."""
        columns = self.protected.columns
        return {
            "selected_indices": selected,
            "fdp_estimate": fdp,
            "x_means": columns.means,
            "x_l2_norms": columns.norms,
            "y_mean": columns.rows.mean(self.protected.y),
            "row_weights": self.protected.weights,
            "correlation": self.correlation,
            "ridge": self.ridge,
        }


class Normalized(NamedTuple):
    """Prepared data, and what was taken out of them."""

    X: Floats
    y: Floats
    x_means: Floats
    x_scales: Floats
    y_mean: float


def normalize(X: Any, y: Any, scaling: str) -> Normalized:
    """The preparation that the selectors apply implicitly, as new arrays."""
    data, scaled = riata.as_data(X, y), scaling != "none"
    columns = Columns(data.X, Rows.weighted(np.ones(len(data.y)), scaled), scaled=scaled)
    columns.check(data.columns)
    unit = np.sqrt(columns.n - 1) if scaling == "zscore" else 1.0
    mean = float(data.y.mean()) if scaled else 0.0
    values = unit * columns.take(slice(None)).T
    scales = np.where(columns.constant, 1, columns.norms / unit) if scaled else np.ones(columns.p)
    return Normalized(values, data.y - mean, columns.means, scales, mean)
