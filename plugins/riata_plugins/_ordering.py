"""Sorting for kernels, which sort at every step."""

import numpy as np

from riata.arrays import Floats, Indices


def ascending(values: Floats) -> Indices:
    """``np.argsort`` in linear time, if the values are spread fairly evenly.

    They are dealt into as many buckets of equal width, which leaves insertion little to do.
    """
    count, low, high = len(values), np.inf, -np.inf
    for value in values:
        low, high = min(low, value), max(high, value)
    stretch = count / (high - low) if 1e-300 < high - low < np.inf else 0.0
    buckets, ends = np.empty(count, np.uint32), np.zeros(count + 2, np.uint32)
    for i in range(count):
        place = (values[i] - low) * stretch
        buckets[i] = np.uint32(place) if place >= 0 else 0
        ends[buckets[i] + 1] += 1
    for bucket in range(count + 1):
        ends[bucket + 1] += ends[bucket]
    order, first = np.empty(count, np.intp), 0
    for i in range(count):
        order[ends[buckets[i]]] = i
        ends[buckets[i]] += 1
    for end in ends[: count + 1]:
        gap = (end - first) // 4
        while gap > 2:  # Shell's passes, so that a crowded bucket does not take quadratic time
            _insertion_sort(values, order[first:end], gap)
            gap = gap * 5 // 11
        first = end
    _insertion_sort(values, order, 1)
    return order


def _insertion_sort(values: Floats, order: Indices, gap: int) -> None:
    for k in range(gap, len(order)):
        i, at = order[k], k
        while at >= gap and values[order[at - gap]] > values[i]:
            order[at], at = order[at - gap], at - gap
        order[at] = i
