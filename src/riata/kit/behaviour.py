"""Checks that hold for every kind of component, on whole fits."""

import cloudpickle
import numpy as np

from riata.arrays import Floats
from riata.errors import InputError
from riata.kit.trial import ROWS, TRUTH, Inapplicable, Trial, expect
from riata.model.estimate import Estimate
from riata.model.problem import Problem

COLUMNS = len(TRUTH)


def runs(trial: Trial) -> None:
    """The component's parts compile, are accepted, and make well-formed problems."""
    problems = trial.problems(trial.changed())
    expect(problems, "variants returned no problem.")
    for problem in problems:
        expect(isinstance(problem, Problem), f"variants must return problems, not {problem!r}.")
        for name, count in (("factors", COLUMNS), ("weights", ROWS)):
            values = getattr(problem.data, name)
            expect(np.shape(values) == (count,), f"There must be {count} {name}.")
            expect(np.all(values >= 0), f"Some {name} are negative or NaN.")
        problem.solver()
    labels = {repr(problem.tuning) for problem in problems}
    expect(len(labels) == len(problems), "Tell the variants apart with problem.tuned(name=value).")


def estimate(trial: Trial) -> None:
    """A fit is a finite estimate that finds strong signals."""
    found = trial.estimate
    expect(isinstance(found, Estimate), f"select must return a riata.Estimate, not {found!r}.")
    outputs = found.problem.outputs
    shape = (COLUMNS, outputs) if outputs > 1 else (COLUMNS,)
    expect(np.shape(found.coef) == shape, "coef must have one number for each column of X.")
    expect(np.isfinite(np.append(found.coef, found.intercept)).all(), "The estimate is not finite.")
    # The checks cannot know which way a structured response rises.
    agreement = np.ravel(TRUTH @ found.coef)
    either_way = outputs > 1 or found.problem.loss.structured
    expect(
        agreement.any() if either_way else agreement[0] > 0,
        "The fit finds none of six strong signals.",
    )


def inputs(trial: Trial) -> None:
    """The data are not written to."""
    data, pristine = trial.changed(), trial.changed()
    trial.fit(data)
    for name in ("X", "y", "weights", "factors", "lower", "upper"):
        same = np.array_equal(getattr(data, name), getattr(pristine, name))
        expect(same, f"data.{name} was written to. Pass a new array to problem.with_data.")


def _expect_same(trial: Trial, coef: Floats, change: str, advice: str = "") -> None:
    gap = np.abs(coef - trial.estimate.coef).max()
    expect(
        gap <= 1e-5 * np.abs(trial.estimate.coef).max(),
        f"A coefficient moves by {gap:.2g} when {change}. {advice}".strip(),
    )


def _fit_unless_refused(trial: Trial, **fields: Floats) -> Floats:
    try:
        return trial.fit(trial.changed(**fields)).coef
    except InputError as refusal:
        raise Inapplicable(f"it refuses them: {refusal}") from None


def seed(trial: Trial) -> None:
    """The same seed gives the same fit."""
    coef = trial.fit(trial.changed()).coef
    _expect_same(trial, coef, "the fit is repeated", "Draw random numbers from context.rng.")


def dropped_columns(trial: Trial) -> None:
    """An infinite penalty factor keeps a column out."""
    coef = _fit_unless_refused(trial, factors=np.append(np.inf, np.ones(COLUMNS - 1)))
    expect(not np.any(coef[0]), "A column with an infinite penalty factor is in the model.")


def column_units(trial: Trial) -> None:
    """The units of a column do not matter."""
    units = 4.0 ** (np.arange(COLUMNS) % 5 - 2)
    coef = (trial.fit(trial.changed(X=trial.data.X * units)).coef.T * units).T
    advice = "Compare coefficients after multiplying them by problem.scales."
    _expect_same(trial, coef, "the columns change their units", advice)


def response_units(trial: Trial) -> None:
    """The units and the origin of y do not matter."""
    trial.skip_if_tied_to_units()
    coef = trial.fit(trial.changed(y=64 * trial.data.y + 100)).coef / 64
    advice = "Draw scales from the data in variants, with riata_plugins.scales."
    _expect_same(trial, coef, "y changes its units", advice)


def order(trial: Trial) -> None:
    """The order of the rows and of the columns does not matter."""
    trial.skip_if_random()
    data = trial.data
    if trial.problem.penalty.kernel.proximal:  # it may go by position, as the fused lasso does
        flipped = trial.changed(X=data.X[::-1].copy(), y=data.y[::-1].copy())
        return _expect_same(trial, trial.fit(flipped).coef, "the rows are reversed")
    groups = None if data.groups is None else data.groups[::-1]
    flipped = trial.changed(X=data.X[::-1, ::-1].copy(), y=data.y[::-1].copy(), groups=groups)
    _expect_same(trial, trial.fit(flipped).coef[::-1], "the rows and columns are reversed")


def row_weights(trial: Trial) -> None:
    """A row of weight k counts as k rows."""
    trial.skip_if_random()
    counts = np.resize([1, 2, 0, 1, 3], ROWS)
    rows = np.arange(ROWS).repeat(counts)
    weighted = _fit_unless_refused(trial, weights=1.0 * counts)
    repeated = trial.fit(trial.changed(X=trial.data.X[rows], y=trial.data.y[rows])).coef
    gap = np.abs(weighted - repeated).max()
    same = gap <= 1e-5 * np.abs(repeated).max()
    if trial.problem.loss.coupled and not same:
        raise Inapplicable("the loss couples its rows, and tells a weight from tied copies")
    expect(
        same,
        f"Weights and repeated rows give coefficients {gap:.2g} apart. Use problem.data.weights.",
    )


def pickling(trial: Trial) -> None:
    """The component survives the way to a worker process."""
    copy = cloudpickle.loads(cloudpickle.dumps(trial.component))
    coef = Trial(copy, trial.method.loss).fit(trial.changed()).coef
    _expect_same(trial, coef, "the component is pickled")
