"""The reweighting step of sparse least trimmed squares (Alfons, Croux and Gelper 2013)."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import NormalDist

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats, Mask
from riata.tuning import first_minimum
from riata_plugins.scales.estimators import truncated_variance
from riata_plugins.scales.floors import exact_scale
from riata_plugins.selectors._grid import GridSelector
from riata_plugins.selectors._prices import criterion
from riata_plugins.selectors.information import EBIC

CUTOFF = NormalDist().inv_cdf(0.9875)


class Reweighted(GridSelector):
    """Refits by least squares, at the same λ, the rows within 2.24 scales of a raw robust fit.

    The raw scale is that of the rows that the trimmed loss keeps, made consistent at the normal;
    under another loss, of the best three quarters. λ minimises n·log σ² plus EBIC's price, which
    is BIC's unless the columns are many. With ``raw`` there is no refit. Given ``tuning``, another
    selector, that one chooses the raw λ and then a new λ for the refit (Kurnaz, Hoffmann and
    Filzmoser 2018).
    """

    name = "reweighted"
    count: int = 20
    ratio: float | None = 0.02
    raw: bool = False
    tuning: riata.Selector | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        is_selector = isinstance(self.tuning, riata.Selector | None)
        self.require(is_selector, "tuning", "a selector, such as riata.selector('cv')")

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        if self.tuning is not None:
            return self.finish(self.tuning.select(problems, context), context)
        rows, found = stats.effective_rows(problems[0].data.weights), []
        for problem in problems:
            path = problem.path(self.grid(problem))
            raw = [problem.estimate(path, k) for k in range(len(path.loss))]
            refit = partial(self.finish, context=context)
            fits = context.map(refit, raw, "Refits", math.prod(problem.data.X.shape) / 20)
            refits = _with_models(path, fits)
            sizes, fit = refits.sizes, 2 * rows * np.log(np.array([each.scale for each in fits]))
            score = criterion(problem, refits, fit, EBIC().price(sizes, rows, len(problem.scales)))
            score[(2 * sizes > rows) & (sizes > sizes.min())] = np.inf  # these can fit any half
            chosen = first_minimum(np.round(score - score[np.isfinite(score)][0], 6))
            curve = riata.Curve("EBIC", path.lambdas, score, None, chosen)
            found.append((score[chosen], fits[chosen].replace(curve=curve)))
        return min(found, key=lambda pair: pair[0])[1]

    def finish(self, raw: riata.Estimate, context: riata.Context) -> riata.Estimate:
        """A raw fit or its refit, with the scale and the rejected rows."""
        problem, weights = raw.problem, raw.problem.data.weights
        floor = exact_scale(problem.data.response, weights)
        scale, kept = raw_scale(
            raw.residuals(), weights, getattr(problem.loss, "keep", 0.75), floor
        )
        if not self.raw:
            clean = problem.replace(loss=riata.loss("squared"), start=raw)
            clean = clean.with_data(weights=weights * kept)
            if self.tuning is None or np.count_nonzero(clean.data.weights) < 2:
                level = np.array([raw.tuning["lambda"]])
                refit = clean.estimate(clean.path(level), 0).replace(path=raw.path)
            else:
                refit = self.tuning.select([clean.replace(start=None)], context)
            raw = refit.replace(problem=problem)
            scale = max(refit_scale(raw.residuals(), weights, kept), floor)
        return raw.replace(scale=scale, outliers=~kept & (weights > 0))


def _with_models(path: riata.Path, fits: Sequence[riata.Estimate]) -> riata.Path:
    """A path with its models replaced by those of some estimates."""
    coef = np.array([fit.coef for fit in fits])
    support, intercepts = np.flatnonzero(coef.any(axis=0)), [fit.intercept for fit in fits]
    return replace(path, intercept=np.array(intercepts), support=support, values=coef[:, support])


def raw_scale(residuals: Floats, weights: Floats, keep: float, floor: float) -> tuple[float, Mask]:
    """The consistent scale of a trimmed fit, and the rows within the cutoff."""
    centre = np.average(residuals, weights=smallest(residuals, weights, keep))
    errors = residuals - centre
    square = np.average(errors**2, weights=smallest(errors, weights, keep))
    scale = max(float(np.sqrt(square / truncated_variance(keep))), floor)
    return scale, np.abs(errors) <= CUTOFF * scale


def smallest(residuals: Floats, weights: Floats, keep: float) -> Floats:
    """The weights of the share ``keep`` of the rows with the smallest residuals; 0 elsewhere."""
    order, kept = np.argsort(np.abs(residuals)), np.empty(len(weights))
    room = keep * weights.sum() - (np.cumsum(weights[order]) - weights[order])
    kept[order] = np.clip(room, 0, weights[order])
    return kept * (kept > 1e-12 * weights.sum())


def refit_scale(residuals: Floats, weights: Floats, kept: Mask) -> float:
    """The standard deviation of the kept rows, made consistent for the loss of the others."""
    share = weights @ kept / weights.sum()
    errors = residuals[kept] - np.average(residuals[kept], weights=weights[kept])
    rows = share * stats.effective_rows(weights)
    variance = np.average(errors**2, weights=weights[kept]) * rows / max(rows - 1, 1)
    return float(np.sqrt(variance / truncated_variance(share)))


@riata.hookimpl
def riata_selectors() -> list[riata.Selector]:
    return [Reweighted()]
