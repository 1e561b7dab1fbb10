"""Wrong labels that matter. An odd label at an ordinary x is only chance, and does little harm."""

import numpy as np

import riata
from riata.arrays import Floats, Mask
from riata_plugins.screening.predictions import Prediction
from riata_plugins.screening.tails import limit_for

ROUNDS = 3


def mislabelled(
    data: riata.Data, loss: riata.Loss, counts: Floats, suspects: Mask, remote: Mask
) -> Mask:
    """Those of the suspects, which are unusual in X, whose label the other rows contradict."""
    aside = suspects & (counts > 0)
    if not aside.any() or len(np.unique(data.y[~aside & (counts > 0)])) < 2:
        return np.zeros(len(counts), bool)
    for _ in range(ROUNDS):
        fit = Prediction.of(data, loss, counts * ~aside, 1.0)
        before = aside
        aside = aside & (
            (np.abs(fit.errors) > limit_for(counts.sum())) | _worse_than_null(fit, remote * counts)
        )
        if not aside.any() or np.array_equal(aside, before):
            break
    return aside


def _worse_than_null(fit: Prediction, remote: Floats) -> Mask:
    """The remote rows that the null model predicts better, if they are most of the remote rows.

    One label says little, but a cluster of them says much. A minority of such labels is what any
    subpopulation has.
    """
    y = fit.data.y
    rate = np.average(y, weights=fit.counts)
    excess = fit.errors**2 / 2 + y * np.log(rate) + (1 - y) * np.log1p(-rate)
    worse = np.zeros(len(y), bool)
    # A subpopulation could hide a cluster, so each predicted class is judged alone too.
    for group in (remote, remote * (fit.eta > 0), remote * (fit.eta <= 0)):
        if group @ excess > 0 and group @ (excess > 0) > group.sum() / 2:
            worse |= (group > 0) & (excess > 0)
    return worse
