"""From data and settings to experiments that are ready to run."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import riata
from riata.arrays import Floats, require_room
from riata_plugins.trex import dependence, laws
from riata_plugins.trex.columns import Columns, Rows, unit_response
from riata_plugins.trex.dummies import Dummies, Supply, given, stored
from riata_plugins.trex.experiments import Experiment, Experiments
from riata_plugins.trex.factors import common_factors
from riata_plugins.trex.groups import Groups, cross_validated_ridge
from riata_plugins.trex.outliers import protect
from riata_plugins.trex.rotation import Padded, repays_rotation, rotate
from riata_plugins.trex.segments import Segment

if TYPE_CHECKING:
    from riata_plugins.selectors.trex import RandomExperiments

#: About how many vectors an experiment holds: its basis, its dummies and the caps it has searched.
VECTORS = 80


class Setup:
    """What the experiments of one fit share, whatever their number of dummies."""

    def __init__(
        self, data: riata.Data, settings: RandomExperiments, context: riata.Context
    ) -> None:
        refuse_constraints(data)
        # Prepared data need not have unit norms, nor lie in the space of their dummies.
        rotatable = settings.draws_virtually and settings.scaling != "none"
        self._rotates = rotatable and repays_rotation(*data.X.shape)
        if not self._rotates:
            cells = VECTORS * settings.experiments * len(data.y)
            remedy = "Use fewer rows or experiments, or virtual dummies and at most 7·√n columns."
            require_room("The paths of the experiments", cells, remedy)
        if settings.grouped or settings.variant == "bt":
            dependence.check_clusterable(data.X.shape[1])
        self.settings, self.progress, self._bar = settings, context.progress, None
        quiet, scaled = riata.Context(context.rng, context.threads), settings.scaling != "none"
        centred = scaled and data.intercept
        self.weights = np.ones(len(data.y))
        self.notes: list[str] = []
        self.columns = checked_columns(data, centred, scaled, quiet)
        if settings.protection != "none":
            self.weights, self.notes = protect(
                self.columns, data.y, settings.protection == "always"
            )
        if (self.weights != 1).any():
            self.columns = Columns(data.X, Rows.weighted(self.weights, centred), quiet, scaled)
        #: The columns that the selection is refitted on, which keep their common factors.
        self.unadjusted = self.columns
        if settings.checks_rivals and len(factors := common_factors(self.columns)):
            rows = self.columns.rows
            self.columns = Columns(
                data.X, rows._replace(axes=np.vstack([rows.axes, factors])), quiet
            )
            self.notes.append(f"Factor protection: common factors were removed ({len(factors)}).")
        self.y = unit_response(self.columns.rows, data.y)
        self.start = Segment.first(settings.path_solver, self.y)
        self.correlation, self.ridge = settings.correlation, settings.ridge
        self.neighbours = self._neighbours()
        self.groups = self._groups(context.rng)
        # Prepared data may have been centred, and then their dummies must be too.
        rows = self.columns.rows if scaled else Rows.weighted(self.weights, self._has_zero_means())
        self.supply = Supply(
            self._law(), settings.dummy_strategy, self.columns.p, rows, context.rng
        )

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
        if callable(settings.dummies):
            return None
        law = laws.law(settings.dummies, settings.dummy_parameters or {})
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
        steps = 8 * min(columns.n, (multiple + 1) * columns.p)
        members = [Experiment(start, dummies, steps, to_end) for dummies in dealt]
        return Experiments(columns, members, lambda count: self._report(multiple, count))

    def _report(self, multiple: int, count: int) -> None:
        bar: Any = self._bar
        if bar is not None:
            bar.set_postfix_str(f"L={multiple}, T={count}", refresh=False)
            bar.update()

    @contextmanager
    def progress_bar(self) -> Iterator[None]:
        """Count the steps of the paths on stderr, if progress is wanted and they take a while."""
        if not self.progress:
            yield
            return
        from tqdm import tqdm

        with tqdm(desc="T-Rex", unit=" steps", delay=2, leave=False) as self._bar:
            yield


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
    columns = checked_columns(data, scaled, scaled, riata.Context())
    unit = np.sqrt(columns.n - 1) if scaling == "zscore" else 1.0
    mean = float(data.y.mean()) if scaled else 0.0
    values = unit * columns.take(slice(None)).T
    return Normalized(values, data.y - mean, columns.means, 1 / (unit * columns.scales), mean)


def checked_columns(
    data: riata.Data, centred: bool, scaled: bool, context: riata.Context
) -> Columns:
    """The columns on all rows, once none has proved constant."""
    ones = np.ones(len(data.y))
    columns = Columns(data.X, Rows.weighted(ones), context)
    columns.check(data.columns)
    return columns if centred else Columns(data.X, Rows.weighted(ones, False), context, scaled)


def refuse_constraints(data: riata.Data) -> None:
    """Refuse what the dummies have no counterpart for."""
    present = {
        "sample_weight": (data.weights != 1).any(),
        "penalty_factor": (data.factors != 1).any(),
        "bounds on the coefficients": np.isfinite(data.lower).any()
        or np.isfinite(data.upper).any(),
        "an offset": data.offset is not None,
    }
    for name, is_present in present.items():
        if is_present:
            raise riata.InputError(
                f"T-Rex cannot honour {name}. Leave it out or use another method."
            )
    if len(data.y) < 3:
        raise riata.InputError(f"T-Rex needs at least 3 rows, and X has {len(data.y)}.")
