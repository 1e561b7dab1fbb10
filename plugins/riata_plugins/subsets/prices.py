"""What a column must gain to be selected."""

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats


def price_list(problem: riata.Problem, count: int) -> Floats:
    """What the deviance must fall by to pay for 0, 1, ..., ``count`` penalised columns.

    The k-th of p costs the larger of two known prices: log n + log(p/k), which lies between BIC and
    extended BIC, and 2 + 2·log(p/k), which the k-th best useless column gains by chance (Foster
    and Stine 1999). The factor n/(n − k − 1) is corrected AIC's.
    """
    factors, rows = problem.data.factors, stats.effective_rows(problem.data.weights)
    candidates = np.sum((factors > 0) & (factors < np.inf) & (problem.design.scale > 0))
    k = np.arange(1.0, count + 1)
    rivals = np.log(np.maximum((candidates + 1 - k) / k, 1.0))
    each = np.maximum(np.log(rows) + rivals, 2 + 2 * rivals)
    return np.append(0.0, np.cumsum(each * rows / np.maximum(rows - k - 1, 1e-9)))
