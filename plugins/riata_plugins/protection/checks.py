"""The protection, step by step, and the estimate that a selection on protected data becomes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

import riata
from riata.arrays import Floats, Indices, Mask
from riata_plugins.protection import refit
from riata_plugins.protection.columns import Columns, Rows
from riata_plugins.protection.dependence import cluster_means, independent
from riata_plugins.protection.levels import named, reference_levels
from riata_plugins.protection.outliers import set_aside
from riata_plugins.protection.pilot import Pilot, fit_pilot
from riata_plugins.protection.scores import TOLERATED, Departures, departures
from riata_plugins.protection.sizes import row_sizes

#: With fewer rows than this, no check can tell anything.
FEWEST_ROWS = 10
#: A row this many times the median size can outweigh many others.
LARGE = 3.0


@dataclass
class Protected:
    """The columns as a selector is to see them, and what it still has to allow for."""

    problem: riata.Problem
    columns: Columns
    #: For each column, the variance of its null score over that of a normal dummy's; at least 1.
    variances: Floats
    #: For each column, how much more often than a normal dummy's its null score is very large.
    tails: Floats
    notes: list[str] = field(default_factory=list)
    #: The rows that were set aside, by reason.
    reasons: dict[str, Mask] = field(default_factory=dict)
    #: If the columns hold the means of clusters: the cluster of each of the user's rows.
    places: Indices | slice = field(default_factory=lambda: slice(None))

    @classmethod
    def as_they_are(cls, problem: riata.Problem, columns: Columns, *notes: str) -> Protected:
        """Columns whose null scores are taken to be normal."""
        return cls(problem, columns, np.ones(columns.p), np.ones(columns.p), list(notes))

    @property
    def y(self) -> Floats:
        """The response, for each row of the columns' matrix."""
        y = np.empty(self.columns.X.shape[0])
        y[self.places] = self.problem.data.y
        return y

    @property
    def family(self) -> refit.Family | None:
        """The likelihood of y, unless it is normal."""
        return refit.FAMILIES.get(self.problem.loss.family)

    @property
    def weights(self) -> Floats:
        """The multiplier of each row, which is 0 for those set aside."""
        rows = self.columns.rows
        return rows.scattered(rows.weights, self.columns.X.shape[0])[self.places]

    def estimate(self, selected: Indices, **fields: Any) -> riata.Estimate:
        """The unpenalised fit of the selected columns."""
        notes = list(self.notes)
        if not any("protection" in note for note in notes):
            notes.insert(0, "The data were checked and needed no protection.")
        if self.family is None:
            model = refit.least_squares(self.columns, self.y, selected)
        else:
            model = refit.likeliest(self.columns, self.y, selected, self.family)
        if model.separated:
            notes.append(
                "The selected columns predict some rows perfectly, so the likelihood has no "
                "maximum. The coefficients are Firth's estimates."
            )
        data, references = self.problem.data, np.flatnonzero(self.columns.left_out)
        if len(references):
            notes.append(
                "The levels of a category were compared with its commonest, which was left out: "
                f"{named(data, references)}."
            )
        if data.groups is not None:
            notes.append("Columns were selected one by one, and not by category or column_groups.")
        if constant := int(self.columns.constant.sum()) - len(references):
            notes.append(f"Constant columns were left out ({constant}).")
        coef = np.zeros(self.columns.p)
        coef[selected] = model.coef
        return riata.Estimate(
            intercept=model.intercept,
            coef=coef,
            problem=self.problem,
            outliers=self.weights == 0,
            reasons={why: rows[self.places] for why, rows in self.reasons.items()},
            notes=tuple(notes),
            **fields,
        )


def protect(
    problem: riata.Problem,
    protection: str,
    context: riata.Context,
    scaled: bool = True,
    all_levels: bool = False,
) -> Protected:
    """Set gross errors aside, even out the rows, whiten them, and measure what is left.

    ``protection`` is "auto", "always" or "none". Columns that are not ``scaled`` are taken as they
    are, which needs "none". Each category loses its commonest level, unless ``all_levels``.
    """
    data = problem.data
    if protection == "none" and data.clusters is not None:
        raise riata.InputError(
            'protection="none" cannot allow for clusters, so the false discovery rate would not '
            "hold. Leave out one of the two."
        )
    centred, quiet = scaled and data.intercept, riata.Context(context.rng, context.threads)
    columns = Columns(data.X, Rows.weighted(np.ones(len(data.y)), centred), quiet, scaled)
    columns.check(data.columns)
    if not all_levels:
        columns = columns.without(reference_levels(columns))
    if protection == "none":
        return Protected.as_they_are(
            problem, columns, "No protection against outliers or correlated columns was applied."
        )
    if (means := cluster_means(data)) is None:
        return _protected(problem, columns, protection == "always")
    fewer = riata.Problem.of(means[0], problem.loss, problem.penalty, problem.standardize)
    averaged = Columns(fewer.data.X, Rows.weighted(fewer.data.weights, centred), quiet)
    protected = _protected(fewer, averaged.without(columns.left_out), protection == "always")
    protected.notes.insert(
        0, "Dependence protection: y is constant within clusters, so their means were used."
    )
    return replace(protected, problem=problem, places=means[1])


def _protected(problem: riata.Problem, columns: Columns, always: bool) -> Protected:
    data = problem.data
    if columns.n < FEWEST_ROWS:
        return Protected.as_they_are(problem, columns, "There are too few rows for any protection.")
    sizes = row_sizes(data.X, always, columns.context)
    errors, pilot = set_aside(problem, columns, sizes > LARGE)
    notes = []
    if errors.aside.any():
        notes.append(f"Outlier protection: {errors.aside.sum()} rows were set aside.")
    plain, found = pilot, departures(pilot, pilot.residual)
    if (even := _evened(pilot, found, data.y, sizes, always)) is not None:
        pilot = even
        notes.append("Leverage protection: rows were scaled by their size in X.")
    clusters = None if data.clusters is None else data.clusters[~errors.aside]
    pilot, dependence = independent(pilot, data.y, clusters)
    if pilot is not plain or clusters is not None:
        found = departures(pilot, pilot.residual, clusters)
    protected = Protected.as_they_are(problem, pilot.columns, *notes, *dependence)
    protected.reasons = errors.reasons
    if found.inflation > 1 or found.has_long_tails:
        _allow_for(protected, found, departures(pilot, pilot.residual, clusters, whole=True))
    return protected


def _evened(
    pilot: Pilot, found: Departures, y: Floats, sizes: Floats, always: bool
) -> Pilot | None:
    """The pilot with each row divided by its size in X, if the noise grows with that size."""
    columns, rows = pilot.columns, pilot.columns.rows
    if not always:
        if not np.ptp(sizes):
            return None
        # In a wide X, the pilot may have fitted the noise of the large rows.
        shown = found if found.inflation > 1 or pilot.is_tall else departures(pilot, pilot.response)
        if shown.inflation == 1 and sizes[rows.kept].max() <= LARGE:
            return None
    weights = rows.scattered(1 / np.maximum(sizes[rows.kept], 0.5), len(y))
    even = fit_pilot(columns.on(Rows.weighted(weights, len(rows.axes) > 0)), y)
    return even if always or even.criterion < pilot.criterion else None


def _allow_for(protected: Protected, sample: Departures, whole: Departures) -> None:
    """Keep, for every column, the departures that a sample of the columns has shown."""
    if sample.has_long_tails:
        protected.tails = whole.tails
    if sample.inflation > 1:
        # A long-tailed column's own sandwich variance rests on too few rows.
        own = protected.tails <= 1 + TOLERATED
        protected.variances = np.where(own, np.maximum(whole.variances, 1), sample.inflation)
        protected.notes.append(
            "Variance protection: the noise is uneven, so each column was judged by the sandwich "
            "variance of its score."
        )


def refuse_constraints(problems: Sequence[riata.Problem], name: str) -> None:
    """Refuse what artificial columns have no counterpart for."""
    problem, data = problems[0], problems[0].data
    plain = problem.loss.quadratic or problem.loss.name in refit.FAMILIES
    if len(problems) > 1 or problem.penalty.name != "lasso" or not plain:
        raise riata.InputError(
            f"The selector {name} takes only the squared loss, or the binomial or Poisson, with "
            "the lasso penalty and no weighting. It protects against outliers by itself."
        )
    present = {
        "sample_weight other than 0 and 1": not np.isin(data.weights, (0, 1)).all(),
        "penalty_factor": (data.factors != 1).any(),
        "bounds on the coefficients": np.isfinite([data.lower, data.upper]).any(),
        "an offset": data.offset is not None,
    }
    for option in filter(present.get, present):
        raise riata.InputError(
            f"The selector {name} cannot honour {option}. Leave it out or use another method."
        )
    if (rows := np.count_nonzero(data.weights)) < 3:
        raise riata.InputError(f"The selector {name} needs 3 rows, and X has {rows}.")
