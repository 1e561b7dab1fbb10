"""Who is at risk when, and sums over those risk sets.

The times with an event are numbered, stratum by stratum, so each row is at risk over one span of
numbers. Spans from a stratum's beginning are summed cumulatively, and those of rows that enter late
in a binary tree. Nothing is subtracted, so no risk set loses digits to a row that is not in it.
"""

from typing import NamedTuple

import numpy as np

import riata
from riata.arrays import Floats, Indices

#: The rows of ``RiskSets.spans``.
FIRST, END, DEATH = range(3)
#: In place of a first time, for a row that is at risk from its stratum's beginning.
BEGINNING = -1


def columns_of(y: Floats) -> list[Floats]:
    """The time, the event, the start and the stratum."""
    return [*y.T, *(np.full(len(y), value) for value in (-1.0, 0.0)[y.shape[1] - 2 :])]


class RiskSets(NamedTuple):
    """The partial likelihood's terms: mass·log(survivors + left·dying), all at one time."""

    #: For each row, the first time and the end of those that it survives, and the time of its
    #: event. Where there is none, that is one past the last time.
    spans: Indices
    #: Where each stratum's times begin, and where the last ends.
    strata: Indices
    #: For each term.
    time: Indices
    left: Floats
    mass: Floats
    #: For each row, the weight of its event.
    deaths: Floats
    #: The least that the loss can approach.
    saturated: float
    #: For each time, its stratum and its value.
    labels: Floats
    times: Floats

    @classmethod
    def of(cls, y: Floats, weights: Floats, efron: bool) -> "RiskSets":
        """Those of some rows. An event with no weight is none."""
        stop, event, start, stratum = columns_of(y)
        deaths = weights * event
        dies = deaths > 0
        keys = stratum + 1j * stop  # complex numbers sort by the real part, then the imaginary
        times, counts = np.unique(keys[dies], return_counts=True)
        first, end = (times.searchsorted(each, "right") for each in (stratum + 1j * start, keys))
        end -= dies
        death, none = np.where(dies, end, len(times)), (end <= first) | (weights == 0)
        first[first == times.real.searchsorted(stratum)] = BEGINNING
        first[none] = end[none] = 0
        total = np.bincount(death, deaths, len(times) + 1)[:-1]
        terms = counts if efron else np.ones_like(counts)
        time = np.arange(len(times)).repeat(terms)
        left = (terms.cumsum()[time] - np.arange(len(time))) / terms[time]
        mass = (total / terms)[time]
        strata = np.append(np.flatnonzero(np.diff(times.real, prepend=-np.inf)), len(times))
        saturated = float(mass @ np.log(left * total[time]))
        spans = np.array([first, end, death])
        return cls(spans, strata, time, left, mass, deaths, saturated, times.real, times.imag)


def over_rows(risk: Floats, spans: Indices, strata: Indices) -> Floats:
    """For each time, the total risk of the rows that survive it, and of those that die at it."""
    count, late = strata[-1], False
    sums, tree = np.zeros((2, count + 1)), np.zeros(2 * count)
    for i in range(len(risk)):
        sums[1, spans[DEATH, i]] += risk[i]
        if spans[FIRST, i] == BEGINNING:
            sums[0, spans[END, i] - 1] += risk[i]
        elif spans[FIRST, i] < spans[END, i]:
            late = True
            add_over(tree, spans[FIRST, i] + count, spans[END, i] + count, risk[i])
    for s in range(len(strata) - 1):
        for k in range(strata[s + 1] - 1, strata[s], -1):
            sums[0, k - 1] += sums[0, k]
    if late:
        for node in range(2, 2 * count):
            tree[node] += tree[node // 2]
        for k in range(count):
            sums[0, k] += tree[count + k]
    return sums


def over_times(steps: Floats, spans: Indices, strata: Indices) -> Floats:
    """For each row, the total of the steps at the times that it survives."""
    count = strata[-1]
    running, tree, totals = steps.copy(), np.empty(2 * count), np.zeros(spans.shape[1])
    for s in range(len(strata) - 1):
        for k in range(strata[s] + 1, strata[s + 1]):
            running[k] += running[k - 1]
    planted = False
    for i in range(len(totals)):
        if spans[FIRST, i] == BEGINNING:
            totals[i] = running[spans[END, i] - 1]
        elif spans[FIRST, i] < spans[END, i]:
            if not planted:
                planted = True
                for node in range(2 * count - 1, 0, -1):
                    leaf = node - count
                    tree[node] = steps[leaf] if leaf >= 0 else tree[2 * node] + tree[2 * node + 1]
            totals[i] = sum_over(tree, spans[FIRST, i] + count, spans[END, i] + count)
    return totals


@riata.jit
def add_over(tree: Floats, low: int, high: int, value: float) -> None:
    """Add a value to the nodes that just cover the leaves from low up to high."""
    while low < high:
        tree[low] += value * (low & 1)
        tree[high - 1] += value * (high & 1)
        low, high = (low + 1) >> 1, high >> 1


@riata.jit
def sum_over(tree: Floats, low: int, high: int) -> float:
    """The total of the leaves from low up to high."""
    total = 0.0
    while low < high:
        total += tree[low] * (low & 1) + tree[high - 1] * (high & 1)
        low, high = (low + 1) >> 1, high >> 1
    return total
