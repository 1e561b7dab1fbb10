"""msaenet's stages: a tuned fit, whose coefficients give the penalty factors of the next."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from riata.arrays import Floats, Indices
from riata.model.path import Path
from riata.r import folds
from riata.r.glmnet.measures import measure_of
from riata.r.glmnet.path import Net, Sample
from riata.r.ncvreg_path import Concave, stratified
from riata.r.random import Stream
from riata.support.parallel import map_in_order

Candidate = Net | Concave
EPSILON = 2.0**-52  # the size that R gives a zero coefficient
#: A factor this many times the least cannot enter a grid of a few decades, so its column leaves.
OUT_OF_REACH = 1e12


class Stage(NamedTuple):
    """One tuned model, as a path of one point with R's λ."""

    model: Path
    candidate: Candidate
    criterion: float
    #: Whether λ is the last of its grid.
    on_edge: bool


@dataclass(frozen=True)
class Tuning:
    """How α, γ and λ are chosen within a stage."""

    tune: str
    nfolds: int
    rule: str
    ebic_gamma: float
    threads: int
    #: The number of columns that EBIC sees, dropped ones included.
    p: int

    def stage(self, sample: Sample, candidates: Sequence[Candidate], seed: int) -> Stage:
        """The best model on the paths of some candidates. Ties go to the first."""
        training = self._training_sets(sample, candidates[0], seed) if self.tune == "cv" else []

        def tuned(candidate: Candidate) -> Stage:
            path = candidate.path(sample)
            if training:
                score, error = _cross_validated(sample, candidate, path.lambdas, training)
                best, simplest = folds.best_and_simplest(score, error)
                chosen, criterion = best if self.rule == "min" else simplest, score[best] ** 0.5
            else:
                score = information(self.tune, path, sample.rows, self.p, self.ebic_gamma)
                chosen, criterion = int(score.argmin()), score.min()
            model = path.take(slice(chosen, chosen + 1))
            return Stage(model, candidate, float(criterion), 0 < chosen == len(score) - 1)

        return min(map_in_order(tuned, candidates, self.threads), key=lambda each: each.criterion)

    def _training_sets(
        self, sample: Sample, candidate: Candidate, seed: int
    ) -> list[tuple[Sample, Indices]]:
        y = sample.problem.data.y
        labels = folds.dealt(Stream(seed), len(y), self.nfolds)
        if isinstance(candidate, Concave) and len(np.unique(y)) == 2:
            labels = stratified(Stream(seed), y, self.nfolds)
        return [(sample.without(rows), rows) for rows in folds.held_out(labels)]


def _cross_validated(
    sample: Sample, candidate: Candidate, lambdas: Floats, training: list[tuple[Sample, Indices]]
) -> tuple[Floats, Floats]:
    data, measure = sample.problem.data, measure_of(sample.family, "default")
    weights = [data.weights[rows] for _, rows in training]
    losses = [
        measure.score(data.y[rows], candidate.fold_path(part, lambdas).fitted(data, rows), w)
        for (part, rows), w in zip(training, weights, strict=True)
    ]
    return folds.mean_and_error(losses, weights, grouped=sample.rows / len(training) >= 3)


def information(criterion: str, path: Path, n: int, p: int, ebic_gamma: float) -> Floats:
    """msaenet's AIC, BIC or EBIC. The gaussian deviance in them is the raw sum of squares."""
    sizes = path.sizes
    score = 2 * n * path.loss + sizes * (2.0 if criterion == "aic" else np.log(n))
    if criterion == "ebic":
        score += 2 * ebic_gamma * (gammaln(p + 1) - gammaln(sizes + 1) - gammaln(p - sizes + 1))
    return score


def adaptive_stage(
    whole: Sample,
    coef: Floats,
    scale: float,
    tuning: Tuning,
    candidates: Sequence[Candidate],
    seed: int,
) -> tuple[Stage, Floats]:
    """The stage whose factors are |coef|^−scale, and those factors as R reports them.

    Columns that the first stage left unpenalised or excluded stay so.
    """
    data = whole.problem.data
    penalised = data.factors > 0
    size = np.abs(coef)
    largest = size[penalised].max()
    size[size == 0] = min(EPSILON, 1e-10 * largest)
    with np.errstate(over="ignore"):
        factors = np.where(penalised, (largest / size) ** scale, 0.0)
        reported = np.where(penalised, size**-scale, 0.0)
        # Only λ·factor matters, and R's factors are `reported`, which glmnet scales to mean 1.
        to_r = factors.mean() if isinstance(candidates[0], Net) else largest**scale
    columns = np.flatnonzero((factors < OUT_OF_REACH) & np.isfinite(data.factors))
    kept = data.take(columns) if len(columns) < len(coef) else data
    sample = Sample.of(kept.replace(factors=factors[columns]), whole.family)
    stage = tuning.stage(sample, candidates, seed)
    model = replace(
        stage.model,
        lambdas=stage.model.lambdas * to_r,
        support=columns[stage.model.support],
        n_columns=len(coef),
        columns=data.columns,
    )
    return stage._replace(model=model), reported
