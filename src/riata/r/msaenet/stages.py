"""msaenet's stages: a tuned fit, whose coefficients give the penalty factors of the next."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from riata import tuning
from riata.arrays import Floats, Indices
from riata.model.method import Context
from riata.model.path import Path
from riata.r.folds import least
from riata.r.glmnet.sample import Sample
from riata.r.msaenet.searches import Search, Validation
from riata.r.random import Stream


class Stage(NamedTuple):
    """One tuned model, as a path of one point with R's λ."""

    model: Path
    #: The settings that won, with their ``alpha`` and perhaps ``gamma``.
    candidate: Any
    criterion: float
    deviance: float
    #: Whether λ is the last of its grid.
    on_edge: bool


class Information(NamedTuple):
    """msaenet's "aic", "bic" or "ebic" for n rows and p columns, dropped ones included."""

    name: str
    n: int
    p: int
    ebic_gamma: float

    def of(self, deviances: Floats, sizes: Indices) -> Floats:
        """The criterion of some models. The gaussian deviance is the raw sum of squares."""
        score = deviances + sizes * (2.0 if self.name == "aic" else np.log(self.n))
        if self.name == "ebic":
            choices = gammaln(self.p + 1) - gammaln(sizes + 1) - gammaln(self.p - sizes + 1)
            score += 2 * self.ebic_gamma * choices
        return score


@dataclass(frozen=True)
class Tuning:
    """How α, γ and λ are chosen within a stage: by ``information``, or else by cross-validation."""

    information: Information | None
    nfolds: int
    rule: str
    context: Context
    draws: Stream

    def stage(self, sample: Sample, search: Search, seed: int) -> Stage:
        """The best model on the paths of some candidates. Ties go to the first."""
        paths, errors = search.paths(sample), None
        self.draws.set_seed(seed)
        if self.information is None:
            cv = Validation(self.draws, self.nfolds, self.context)
            curves = search.curves(sample, [path.lambdas for path in paths], cv)
            scores, errors = map(list, zip(*curves, strict=True))
        else:
            scores = [self.information.of(search.deviances(sample, p), p.sizes) for p in paths]
        winner = least(np.array([score.min() for score in scores]))
        score = scores[winner]
        chosen = best = least(score)
        if errors is not None and self.rule == "1se":
            chosen = tuning.within_one_error(score, errors[winner], best)
        model = paths[winner].take(slice(chosen, chosen + 1))
        return Stage(
            model,
            search.candidates[winner],
            float(score[best] if errors is None else np.sqrt(score[best])),
            float(search.deviances(sample, model)[0]),
            0 < chosen == len(score) - 1,
        )

    def adaptive_stage(
        self, whole: Sample, coef: Floats, scale: float, search: Search, seed: int
    ) -> tuple[Stage, Floats]:
        """The stage whose factors are |coef|^−scale, and those factors as R reports them.

        Columns that the first stage left unpenalised or excluded stay so.
        """
        data = whole.problem.data
        factors, in_reach = tuning.step_factors(coef, data.factors > 0, scale)
        columns = np.flatnonzero(np.isfinite(in_reach) & np.isfinite(data.factors))
        kept = data.take(columns) if len(columns) < len(coef) else data
        sample = Sample.of(kept.replace(factors=factors[columns]), whole.family)
        stage = self.stage(sample, search, seed)
        with np.errstate(all="ignore"):  # R's own scale overflows at a large exponent
            smallest = np.abs(coef[data.factors > 0]).max() ** -scale
            lambdas, reported = (
                stage.model.lambdas * search.unit(factors, smallest),
                factors * smallest,
            )
        model = replace(
            stage.model,
            lambdas=lambdas,
            support=columns[stage.model.support],
            n_columns=len(coef),
            columns=data.columns,
        )
        return stage._replace(model=model), reported
