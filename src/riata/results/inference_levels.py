"""Categories with a column for every level, of which only differences are identified."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

import numpy as np

from riata.arrays import Indices, Mask, indicator_runs
from riata.model.data import Data
from riata.tables.coding import Coding


def members(labels: Iterable[Hashable]) -> dict[Hashable, list[int]]:
    """The positions of each label."""
    found = defaultdict(list)
    for j, label in enumerate(labels):
        found[label].append(j)
    return dict(found)


def with_baselines(data: Data, coding: Coding, selected: Mask) -> tuple[Data, dict[int, int]]:
    """The data with each such category as a group that lacks one level; and each level's baseline.

    That is the commonest of the levels that the fit left at zero.
    """
    factors, count = data.factors.copy(), len(data.factors)
    groups = np.arange(count) if data.groups is None else data.groups.copy()
    whole = [
        np.array(levels)
        for source, levels in (members(coding.sources) if coding.levels else {}).items()
        if len(levels) == len(coding.levels.get(str(source), ()))
    ]
    for levels in _indicator_runs(data, np.bincount(groups)[groups] == 1):
        groups[levels] = groups[levels[0]]
        whole.append(levels)
    baseline_of: dict[int, int] = {}
    for levels in whole if data.intercept else whole[1:]:
        rows, excluded = data.weights @ data.X[:, levels], factors[levels] == np.inf
        baseline = int(levels[np.lexsort((-rows, selected[levels], ~excluded, rows == 0))[0]])
        baseline_of |= dict.fromkeys(levels.tolist(), baseline)
        factors[baseline] = np.inf
    return data.replace(factors=factors, groups=groups if whole else data.groups), baseline_of


def _indicator_runs(data: Data, loose: Mask) -> list[Indices]:
    """Neighbouring 0/1 columns that add up to 1 in every row, as ``pandas.get_dummies`` makes."""
    mean, deviation = data.design("classical").moments(data.weights)
    binary = loose & (mean > 0) & (np.abs(deviation**2 - mean * (1 - mean)) < 1e-9)
    return indicator_runs(data.X, np.where(binary, mean, np.nan), data.weights > 0)
