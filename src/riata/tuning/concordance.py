"""How well scores put rows in order: the AUC for two classes, and Harrell's C for survival."""

import numpy as np

from riata.arrays import Floats, Indices


def auc(y: Floats, scores: Floats, weights: Floats) -> float:
    """The chance that an event scores above a non-event, ties counting half. y may be shares.

    >>> auc(np.array([0.0, 0, 1, 1]), np.array([1.0, 2, 2, 3]), np.ones(4))
    0.875
    """
    ranks = np.unique(scores, return_inverse=True)[1]
    events, others = np.bincount(ranks, weights * y), np.bincount(ranks, weights * (1 - y))
    pairs = events.sum() * others.sum()
    return float(events @ (np.cumsum(others) - others / 2) / pairs) if pairs else np.nan


def concordance(y: Floats, risks: Floats, weights: Floats) -> float:
    """The chance that a row with an event has a higher risk than a row that outlasts it.

    y has the columns time, event, start and stratum. Pairs are of one stratum, and weigh the
    product of their weights. A row outlasts an event if it is at risk then and has no event then.

    >>> y = np.array([[1.0, 1, -1, 0], [2, 1, -1, 0], [3, 0, -1, 0]])
    >>> round(concordance(y, np.array([2.0, 3, 1]), np.ones(3)), 3)
    0.667
    """
    agreeing = pairs = 0.0
    for rows in np.split(order := np.argsort(y[:, 3]), np.flatnonzero(np.diff(y[order, 3])) + 1):
        moments = np.unique(y[rows][:, [0, 2]].ravel(), return_inverse=True)[1].reshape(-1, 2)
        events, ranks = y[rows, 1] > 0, np.unique(risks[rows], return_inverse=True)[1]
        # A row counts until it leaves, less while it has not yet entered. Censoring follows events.
        keys = np.concatenate([2 * moments[:, 0] + ~events, 2 * moments[:, 1] + 1])
        items = keys, np.tile(ranks, 2), np.concatenate([weights[rows], -weights[rows]])
        at, own, counts = 2 * moments[events, 0], ranks[events], weights[rows][events]
        lower, not_higher = (_dominated(*items, at, own + tie) for tie in (0, 1))
        agreeing += counts @ (lower + not_higher) / 2
        pairs += counts @ _dominated(*items, at, np.full(len(at), len(rows)))
    return float(agreeing / pairs) if pairs > 1e-12 * weights.sum() ** 2 else np.nan


def _dominated(keys: Indices, ranks: Indices, weights: Floats, at: Indices, own: Indices) -> Floats:
    """For each query, the weight of the items with key > at and rank < own, in n·log²n time.

    The ranks below ``own`` form one block for each bit that is set in it, as in a Fenwick tree.
    """
    total, span = np.zeros(len(at)), keys.max() + 1
    for bit in range(int(own.max(initial=0)).bit_length()):
        places = (ranks >> bit) * span + keys
        order, block = np.argsort(places), (own >> bit) - 1
        sums = np.append(0.0, np.cumsum(weights[order]))
        bounds = [block * span + at + 1, (block + 1) * span]
        first, last = np.searchsorted(places[order], bounds)
        total += np.where((own >> bit) & 1, sums[last] - sums[first], 0.0)
    return total
