"""A sparse high-breakdown fit: the best subset of columns, on the rows that agree with it."""

import math
from collections.abc import Sequence
from operator import call
from statistics import NormalDist
from threading import Lock
from typing import NamedTuple

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats, Indices, Mask
from riata_plugins.scales.estimators import truncated_variance
from riata_plugins.scales.floors import least_scale
from riata_plugins.subsets.least_squares import Subset, best_subset, least_squares
from riata_plugins.subsets.prices import price_list
from riata_plugins.subsets.starts import central_rows, from_mode, joint_start, ordinary

STEPS = 8
#: A column whose deviation is this many times its MAD would cost a fit of its usual rows precision.
WILD = 100.0
#: The most columns whose joint distribution is searched for outliers.
JOINT_COLUMNS = 12
#: Choosing rows as well as columns can overfit far more than choosing columns alone. So fits are
#: compared at this multiple of the price, and pay this much for each row that they reject.
PRICES, PER_ROW = 2.0, 2.0


class Candidate(NamedTuple):
    """A subset's fit, its criterion on all the rows, and the rows that agree with it."""

    score: float
    subset: Subset
    errors: Floats
    scale: float
    kept: Mask


class Concentration(riata.Selector):
    """Alternates between choosing columns and choosing rows, from a few deterministic starts.

    Given rows, it takes the least-squares subset with the least n·log(RSS) + price, where a
    column's price is about log n, and more if there are many candidates. Given that fit, it keeps
    the rows whose studentised residuals are within ``cutoff`` scales. Among the fits that this
    settles on, the least n·log(τ²) + 2·price + 2·(rows rejected) wins, with τ the τ-scale of the
    residuals of the rows that are ordinary in X.

    A fixed price per column is what resists bad leverage points: under an L1 penalty, many small
    coefficients can bend a fit towards them cheaply. The method's loss and penalty are not used.
    """

    name = "concentration"
    cutoff: float = 2.75

    def __post_init__(self) -> None:
        self.require(self.cutoff >= 2, "cutoff", "at least 2")

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        problem = problems[0]
        weights = problem.data.weights
        usual, central = central_rows(problem, context)
        distance = from_mode(problem.data.response, weights)
        search = Search(problem, self.cutoff, usual)
        starts = [
            lambda: search.settle(usual & (distance < 3)),
            lambda: search.settle(search.tighten(central & (distance < 3), usual)),
            lambda: search.settle(search.tighten(usual & (distance < 0.9), usual)),
            lambda: search.settle(weights > 0),
        ]
        # A step is mostly Python unless X is large.
        found = context.map(call, starts, "Starts", math.prod(problem.data.X.shape) / 20)
        found.append(search.settle(joint_start(problem, search.leading_columns(found))))
        best = min(found, key=lambda candidate: round(candidate.score - found[0].score, 5))
        return riata.Estimate(
            intercept=best.subset.intercept,
            coef=best.subset.coef,
            problem=problem,
            scale=best.scale,
            outliers=~best.kept & (problem.data.weights > 0),
        )


class Search:
    """Concentration steps on one problem. Starts that meet share the rest of their way."""

    def __init__(self, problem: riata.Problem, cutoff: float, usual: Mask) -> None:
        self.problem, self.cutoff, weights = problem, cutoff, problem.data.weights
        self.rows = stats.effective_rows(weights)
        self.weights = weights * (self.rows / weights.sum())
        #: Fits are compared without the rows far out in X, which a wrong fit can reach cheaply.
        self.judges = self.weights * usual if weights @ usual > 0 else self.weights
        self.floor = least_scale(problem.data.response, self.weights)
        self.variance = truncated_variance(2 * NormalDist().cdf(cutoff) - 1)
        self.whole = least_squares(problem, self.weights)
        y, robust = problem.data.response, problem.data.design("robust").scale
        self.tame = y.std() <= WILD * stats.spread(y) and all(self.whole.scales <= WILD * robust)
        self.seen: dict[bytes, Candidate] = {}
        self.locks: dict[bytes, Lock] = {}

    def tighten(self, kept: Mask, usual: Mask) -> Mask:
        """Two steps that keep little more than half of the rows, to shake off a large cluster."""
        for _ in range(2):
            kept = usual & ordinary(self.candidate(kept).errors, self.judges, 0.25)
        return kept

    def settle(self, kept: Mask) -> Candidate:
        """The fit at which the rows stop changing, or nearly so."""
        for _ in range(STEPS):
            candidate = self.candidate(kept)
            if self.weights @ (kept != candidate.kept) < 2e-3 * self.rows:
                break
            kept = candidate.kept
        return candidate

    def candidate(self, kept: Mask) -> Candidate:
        """The step from some rows, or from all if they are too few to fit."""
        kept = (self.weights > 0) & (kept | (self.weights @ kept < 4))
        key = np.packbits(kept).tobytes()
        with self.locks.setdefault(key, Lock()):
            if key not in self.seen:
                self.seen[key] = self.step(kept)
        return self.seen[key]

    def step(self, kept: Mask) -> Candidate:
        """Fit some rows, and judge them all."""
        data, weights = self.problem.data, self.weights
        plain = self.on_rows(weights * kept)
        subset = best_subset(plain)
        block = plain.design.standardised(subset.columns) - subset.means[:, None]
        residuals = data.y - data.linear_predictor(subset.intercept, subset.coef)
        distance = np.einsum("ij,ij->j", subset.precision @ block, block)
        hat = (data.intercept + distance) / (weights @ kept)
        variance = np.where(kept, np.maximum(1 - hat * np.minimum(weights, 1), 1e-4), 1 + hat)
        errors = np.abs(residuals) / np.sqrt(variance)
        scale = self.scale(errors)
        # Like a t quantile, the cutoff grows as the fit uses up the rows.
        agree = errors <= self.cutoff * scale * (1 + 1.5 * (len(subset.columns) + 2) / self.rows)
        square = np.average(
            riata.tuning.CRITERIA["tau"](errors[None], self.judges)[0], weights=self.judges
        )
        price = price_list(self.problem, int(np.sum(data.factors[subset.columns] > 0)))[-1]
        score = self.judges.sum() * np.log(max(square, self.floor**2)) + PRICES * price
        score += PER_ROW * self.judges @ (errors > self.cutoff * scale)
        return Candidate(score, subset, errors, scale, agree)

    def on_rows(self, weights: Floats) -> riata.Problem:
        """The ordinary lasso of some rows. If no value is wild, all steps share their work on X."""
        if not self.tame:
            return least_squares(self.problem, weights)
        plain, deviations = (
            self.whole.with_data(weights=weights),
            self.whole.design.deviations(weights),
        )
        return plain.replace(scales=np.where(deviations > 0, deviations, self.whole.scales))

    def scale(self, errors: Floats) -> float:
        """The MAD about zero, made efficient by the root mean square of the errors it accepts."""
        scale = max(stats.NORMAL_MAD * stats.median(errors, self.judges), self.floor)
        for _ in range(2):
            inside = errors <= self.cutoff * scale
            square = np.average(errors[inside] ** 2, weights=self.weights[inside])
            scale = max(float(np.sqrt(square / self.variance)), self.floor)
        return scale

    def leading_columns(self, found: list[Candidate]) -> Indices:
        """The columns with the largest coefficients in any fit so far."""
        sizes = np.max([np.abs(each.subset.coef) for each in found], axis=0)
        count = min(np.count_nonzero(sizes), JOINT_COLUMNS, int(self.rows / 8))
        return np.argsort(-sizes * self.problem.design.scale, kind="stable")[:count]


@riata.hookimpl
def riata_selectors() -> list[riata.Selector]:
    return [Concentration()]
