"""Intervals from one Newton step with the method's own score, and a sandwich variance."""

import numpy as np

import riata
from riata.arrays import Floats, Indices
from riata_plugins.inferences._base import strong_columns
from riata_plugins.inferences._model import Model
from riata_plugins.inferences._sandwich import Answer, Sandwich
from riata_plugins.inferences._trimming import with_score

#: With more strong columns than this share of the rows, many weaker ones will have been missed.
DENSEST = 1 / 3
#: Beyond this, the n·p² operations of the model with every column cost far more than a fit.
MOST_COLUMNS = 1000


class Debiased(riata.Inference):
    """A one-step estimate after double selection, with the jackknife's sandwich variance.

    Each coefficient is estimated without a penalty, beside the columns that predict y and those
    that predict its own column (Belloni, Chernozhukov and Hansen 2014). A column that both searches
    miss is weak in both roles, so its bias is of second order. With ``rows_per_column`` rows or
    events for each of up to 1000 columns, or after a fit with no penalty, every column is in the
    model.
    """

    name = "debiased"
    rows_per_column: float = 10.0

    def __post_init__(self) -> None:
        self.require(self.rows_per_column > 1, "rows_per_column", "above 1")

    def intervals(self, question: riata.Question, context: riata.Context) -> riata.Intervals:
        question = with_score(question, context)
        sandwich = self.sandwich(Model.of(question, question.weights), question.estimate)
        return as_intervals(sandwich.answer(question.terms), question)

    def sandwich(self, model: Model, fit: riata.Estimate) -> Sandwich:
        """That of every column if the rows allow it or the signal demands it, else of a few."""
        count, rows = len(model.usable), model.copies.sum()
        unpenalised = fit.tuning.get("lambda") == 0 and fit.coef[model.usable].all()
        ample = count <= min(model.information / self.rows_per_column, MOST_COLUMNS)
        if not (unpenalised or ample):
            base, eta = strong_columns(model)
            if len(base) <= DENSEST * rows:
                return sparse_sandwich(model, base, eta)
            if count >= model.information - 2:
                raise riata.InputError(
                    f"y seems to depend on {len(base)} or more columns. With {rows:.0f} rows, that "
                    "is too many to tell any one's effect from the others'."
                )
        return Sandwich(model, model.usable, model.pilot, floored=False)


def sparse_sandwich(model: Model, base: Indices, eta: Floats) -> Sandwich:
    """The sandwich of a model that leaves columns out.

    A likelihood's variance is then at least the model's: in a rare level without events, all
    residuals are small and alike, which the sandwich alone would take for certainty. So is
    the variance under clusters, which are few enough for the selection to have flattered them.
    """
    floored = not model.loss.residual or model.data.clusters is not None
    return Sandwich(model.steadied(len(base)), base, eta, floored)


def as_intervals(answer: Answer, question: riata.Question) -> riata.Intervals:
    """Student's intervals. Where the data cannot tell, the estimate stays the fit's own."""
    error = np.sqrt(answer.variance)
    estimate = np.where(error < np.inf, answer.estimate, question.estimate.coef[question.columns])
    return riata.Intervals.wald(
        estimate, error, question.level, answer.df, term_p_value=answer.term_p_value
    )


@riata.hookimpl
def riata_inferences() -> list[riata.Inference]:
    return [Debiased()]
