"""Fits that set rows aside by their residuals, or whose loss ranks or trims them."""

import numpy as np

import riata
from riata_plugins.screening import gross_errors

#: Below this, a fit has cut off so much of its errors' own tail that what is left looks too good.
LEAST_STEADINESS = 0.9


def with_score(question: riata.Question, context: riata.Context) -> riata.Question:
    """The question about a fit that has a score for each row, and has lost only gross errors.

    Any other fit gives way to least squares on the rows that are no gross errors.
    """
    estimate, data = question.estimate, question.data
    loss = estimate.problem.loss
    by_row = loss.kernel is None or not (loss.kernel.joint or loss.kernel.proximal)
    if not loss.residual:
        if loss.family != "cox" and (loss.structured or not by_row):
            raise riata.InputError(f"The {loss.name} loss has no score by row, so no sandwich.")
        return question
    if by_row and steadiness(question) >= LEAST_STEADINESS:
        return question
    squared = riata.loss("squared")
    aside = gross_errors(data, context, squared).aside
    problem = riata.Problem.of(data, squared, riata.penalty("lasso"))
    return question.replace(estimate=estimate.replace(problem=problem, outliers=aside))


def steadiness(question: riata.Question) -> float:
    """1 − c·f(c), where rows are kept up to a residual of size c, and f is the sizes' density.

    Rows cross that edge as the fit moves, which takes so much off the slope of the score. Gross
    errors stand apart from the other rows, so for them f(c) is 0.
    """
    data, kept = question.data, question.weights > 0
    if not (aside := data.weights * ~kept).any():
        return 1.0
    sizes = np.abs(question.estimate.residuals())
    edge = np.quantile(sizes[kept], 0.995)
    inside = data.weights @ (kept & (sizes > 0.75 * edge))
    outside = aside @ ((sizes > 0.75 * edge) & (sizes <= 1.25 * edge))
    return max(1 - 4 * np.sqrt(inside * outside) / (data.weights @ kept), 0.25)
