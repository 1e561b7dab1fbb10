"""Positions drawn with unequal chances, from given uniforms, in R's order."""

from __future__ import annotations

import numpy as np

from riata.arrays import Floats, Indices


def with_replacement(chances: Floats, uniforms: Floats) -> Indices:
    """By inversion, with the likeliest position first."""
    order = _descending(chances)
    return order[np.cumsum(chances[order])[:-1].searchsorted(uniforms)]


def without_replacement(chances: Floats, uniforms: Floats) -> Indices:
    """By inversion over the positions that are left, with the likeliest first."""
    order = _descending(chances)
    left, drawn = chances[order], np.empty(len(uniforms), np.intp)
    for i, u in enumerate(uniforms):
        below = np.cumsum(left)
        slot = below.searchsorted(u * below[-1])
        drawn[i], left[slot] = order[slot], 0.0
    return drawn


def alias_table(chances: Floats) -> tuple[Floats, Indices]:
    """Walker's (1977) table: slot k gives k with the chance ``keep[k]``, and else ``alias[k]``."""
    keep, alias = chances * len(chances), np.arange(len(chances))
    short, full = np.flatnonzero(keep < 1).tolist(), np.flatnonzero(keep >= 1).tolist()
    for slot in short:  # grows as donors run short
        if not full:
            break
        alias[slot] = donor = full[-1]
        keep[donor] += keep[slot] - 1
        if keep[donor] < 1:
            short.append(full.pop())
    return keep, alias


def _descending(chances: Floats) -> Indices:
    """The order of a heapsort. R uses one, and its order of ties decides the draws."""
    keys, heap = chances.tolist(), list(range(len(chances)))

    def sift_down(parent: int, end: int) -> None:
        while (child := 2 * parent + 1) < end:
            if child + 1 < end and keys[heap[child + 1]] < keys[heap[child]]:
                child += 1
            if keys[heap[parent]] <= keys[heap[child]]:
                return
            heap[parent], heap[child], parent = heap[child], heap[parent], child

    for parent in reversed(range(len(heap) // 2)):
        sift_down(parent, len(heap))
    for end in reversed(range(1, len(heap))):
        heap[0], heap[end] = heap[end], heap[0]
        sift_down(0, end)
    return np.array(heap, dtype=np.intp)
