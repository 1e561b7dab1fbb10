"""Intervals by repeated sample splitting (Wasserman and Roeder 2009; Meinshausen et al. 2009)."""

import numpy as np

import riata
from riata import tuning
from riata.arrays import Mask
from riata_plugins.inferences._model import Model
from riata_plugins.inferences._sandwich import Answer
from riata_plugins.inferences._trimming import with_score
from riata_plugins.inferences.debiased import as_intervals, sparse_sandwich


class Split(riata.Inference):
    """The method selects on half of the rows or clusters, and the other half gives the estimates.

    The second half is treated as by ``debiased``, with the selected columns as those that predict
    y. Estimates and variances are averaged over the splits. An average varies no more than its
    terms do, so the intervals err on the wide side. A term's p-value is twice its median one.
    """

    name = "split"
    splits: int = 10

    def __post_init__(self) -> None:
        self.require_count("splits")

    def intervals(self, question: riata.Question, context: riata.Context) -> riata.Intervals:
        question = with_score(question, context)
        Model.of(question, question.weights)  # refuses before any fit is spent
        data, problem = question.data, question.estimate.problem
        units = tuning.sampling_units(problem.with_data(weights=data.weights))
        halves = [tuning.subsample(units, 0.5, context.rng) for _ in range(self.splits)]

        def answer(task: tuple[Mask, np.random.Generator]) -> Answer:
            first, rng = task
            half = data.reweighted(data.weights * first)
            coef = question.method.estimate(half, riata.Context(rng, 1)).coef
            model = Model.of(question, question.weights * ~first)
            sizes = np.abs(coef[model.usable] / model.units[model.usable])
            largest = np.argsort(-sizes, kind="stable")[: int(model.information / 4)]
            forced = np.flatnonzero(model.data.factors == 0)
            base = np.union1d(model.usable[largest[sizes[largest] > 0]], forced)
            return sparse_sandwich(model, base, model.pilot).answer(question.terms)

        tasks = zip(halves, context.rng.spawn(self.splits), strict=True)
        answers = context.map(answer, tasks, "Splits", np.prod(data.X.shape))
        estimate, variance, df, joint = map(np.array, zip(*answers, strict=True))
        joint = np.minimum(2 * np.median(joint, axis=0), 1.0)
        return as_intervals(Answer(estimate.mean(0), variance.mean(0), df.mean(0), joint), question)


@riata.hookimpl
def riata_inferences() -> list[riata.Inference]:
    return [Split()]
