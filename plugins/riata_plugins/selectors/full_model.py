"""Selectors that need the unpenalised fit of all columns, and so more rows than columns."""

from collections.abc import Sequence

import numpy as np

import riata
from riata import stats, tuning
from riata.arrays import Floats, Indices
from riata_plugins.selectors._grid import GridSelector
from riata_plugins.selectors._prices import criterion

#: An exact fit has no loss. This share of the null model's stands in.
LEAST_LOSS = 1e-12
#: How far to either side of a knot its two models are read, relative to λ.
NUDGE = 1e-7


def spare_rows(problem: riata.Problem) -> float:
    """The rows beyond the full model's coefficients. Refuses data with none."""
    data = problem.data
    rows = stats.effective_rows(data.weights)
    columns = np.count_nonzero(np.isfinite(data.factors) & (problem.design.scale > 0))
    if rows <= columns + data.intercept:
        raise riata.InputError(
            f"This method starts from the unpenalised fit, which needs more rows than its "
            f"{columns + data.intercept} coefficients, but X has {rows:g}. "
            "Use adaptive_lasso or adaptive_lad_lasso, whose pilots are penalised."
        )
    return rows - columns - data.intercept


class Unpenalised(riata.Selector):
    """The fit at λ = 0, as a pilot."""

    name = "unpenalised"

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        spare_rows(problems[0])
        return riata.selector("fixed", lambda_=0.0).select(problems, context)


def charged_sizes(path: riata.Path, data: riata.Data) -> Indices:
    """Each model's number of penalised slopes. An unpenalised one is in the model even at 0."""
    return np.count_nonzero(path.values[:, data.factors[path.support] > 0], axis=1)


def _least(
    label: str, problems: Sequence[riata.Problem], paths: list[riata.Path], fits: list[Floats]
) -> riata.Estimate:
    data = problems[0].data
    price = np.log(stats.effective_rows(data.weights))
    scores = [
        criterion(problem, path, fit, price * charged_sizes(path, data))
        for problem, path, fit in zip(problems, paths, fits, strict=True)
    ]
    best = tuning.first_minimum(np.array([score.min() for score in scores]))
    chosen = tuning.first_minimum(scores[best])
    curve = riata.Curve(label, paths[best].lambdas, scores[best], None, chosen)
    return problems[best].estimate(paths[best], chosen, curve=curve)


def _null_loss(problem: riata.Problem) -> float:
    return float(problem.path(np.array([np.inf])).loss[0]) or 1.0


class LogBIC(GridSelector):
    """Minimises n·log(mean loss) + size·log n, the BIC of Multach's (2018) LAD-lasso."""

    name = "log_bic"

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        spare_rows(problems[0])
        rows, null = stats.effective_rows(problems[0].data.weights), _null_loss(problems[0])
        paths = [problem.path(self.grid(problem)) for problem in problems]
        fits = [rows * np.log(np.maximum(path.loss / null, LEAST_LOSS)) for path in paths]
        return _least("BIC", problems, paths, fits)


class KnotBIC(riata.Selector):
    """Minimises RSS/s² + size·log n over the knots of the exact lasso path (Wang and Leng 2007).

    s² is the full model's unbiased residual variance.
    """

    name = "knot_bic"

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        first, data = problems[0], problems[0].data
        bounded = np.isfinite(data.lower).any() or np.isfinite(data.upper).any()
        lasso = first.penalty.convex and not (first.penalty.curved or first.proximal)
        if bounded or not (first.loss.quadratic and lasso):
            raise riata.InputError(
                "The selector knot_bic needs the loss squared, the penalty lasso and no bounds. "
                "Use the selector bic."
            )
        spare, paths = spare_rows(first), []
        for problem in problems:
            sides = np.outer(knots(problem), [1 + NUDGE, 1 - NUDGE]).ravel()
            paths.append(problem.path(np.append(sides, 0.0)))
        full = max(paths[0].loss[-1], LEAST_LOSS * _null_loss(first))
        return _least("BIC", problems, paths, [spare * path.loss / full for path in paths])


def knots(problem: riata.Problem) -> list[float]:
    """The λs at which a column enters or leaves the lasso, descending."""
    data, solver = problem.data, problem.solver()
    usable = np.flatnonzero(np.isfinite(data.factors) & (problem.design.scale > 0))
    shares, columns = data.weights / data.weights.sum(), problem.design.standardised(usable)
    y = problem.data.response
    if data.intercept:
        columns, y = columns - (columns @ shares)[:, None], y - shares @ y
    gram, target = columns * shares @ columns.T, columns @ (shares * y)
    entry = data.factors[usable] * (problem.scales * problem.design.inverse_scale)[usable]
    found = [solver.lambda_max()]
    while (level := found[-1] * (1 - NUDGE)) > 1e-14 * found[0]:
        signs = np.sign(solver.solve(np.array([level])).coef_at(0)[usable])
        active = (signs != 0) | (entry == 0)
        # Until the next knot, the coefficients are start − λ·fall and the gradients base + λ·rise.
        sides = np.column_stack([target, entry * signs])[active]
        start, fall = np.linalg.lstsq(gram[np.ix_(active, active)], sides)[0].T
        base, rise = target - gram[:, active] @ start, gram[:, active] @ fall
        with np.errstate(divide="ignore", invalid="ignore"):
            entering = [(base / (side * entry - rise))[~active] for side in (1, -1)]
            events = np.concatenate([(start / fall)[entry[active] > 0], *entering])
        found.append(float(events[events < level].max(initial=0.0)))
    return found[:-1]


@riata.hookimpl
def riata_selectors() -> list[riata.Selector]:
    return [Unpenalised(), LogBIC(), KnotBIC()]
