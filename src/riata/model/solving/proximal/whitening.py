"""Standardising a group of columns as a whole (Simon and Tibshirani 2012).

A group's columns are replaced by uncorrelated ones of variance 1 that span the same space. The norm
of their coefficients is the standard deviation of the group's part of η, however it is coded.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from riata.arrays import BLOCK_CELLS, MOST_COPIED, Floats, Indices, Mask, Matrix, require_room
from riata.engine.design.design import Design, SparseDesign, design_of

#: A direction whose variance is below this share of the group's largest is rounding error.
RANK_TOLERANCE = 1e-12


class Whitened(NamedTuple):
    """A design's standardised columns, with each group of several whitened."""

    design: Design
    #: Sparse matrices that take the new coefficients to the standardised ones, and the reverse.
    back: Matrix
    forward: Matrix
    changed: Mask

    @classmethod
    def of(cls, design: Design, labels: Indices) -> Whitened:
        """For columns with group labels, or -1 for none. Folds and solvers share the work."""
        with design.lock:
            known = design.shared.setdefault("whitened", {})
            if (key := labels.tobytes()) not in known:
                if len(known) > 1:  # each is a copy of X
                    known.popitem()
                known[key] = _whiten(design, labels)
            return known[key]


def _whiten(design: Design, labels: Indices) -> Whitened:
    (n, p), shares = design.X.shape, design.weights / design.weights.sum()
    changed, entries = np.zeros(p, bool), []
    Z = design.matrix() if isinstance(design, SparseDesign) else design.standardised(np.arange(p)).T
    for groups in _batches(labels, n):
        covariance = _covariances(Z, groups, shares, design.intercept)
        variances, axes = np.linalg.eigh(covariance)
        kept = variances > RANK_TOLERANCE * variances[:, -1:]
        deviations = np.sqrt(np.where(kept, variances, 0.0))[:, None]
        back = axes / np.where(deviations > 0, deviations, np.inf)
        if isinstance(Z, np.ndarray):
            Z.T[groups] = back.transpose(0, 2, 1) @ Z.T[groups]
        changed[groups] = True
        places = np.broadcast_arrays(groups[:, :, None], groups[:, None, :])
        entries.append([each.ravel() for each in (*places, back, axes * deviations)])
    alone = np.flatnonzero(~changed)
    entries.append([alone, alone, *np.ones((2, len(alone)))])
    rows, columns, backs, forwards = map(np.concatenate, zip(*entries, strict=True))
    back = sparse.csc_array((backs, (rows, columns)), (p, p))
    forward = sparse.csr_array((forwards, (columns, rows)), (p, p))
    if not isinstance(Z, np.ndarray):
        filled = np.diff(Z.indptr) @ np.diff(back.indptr).astype(float)
        remedy = "Use smaller groups, or standardize=False."
        require_room("Standardising the groups of this sparse X", filled, remedy, MOST_COPIED)
        Z = sparse.csc_array(Z @ back)
        Z.sum_duplicates()
    standardize = "robust" if design.robust and len(alone) else "classical"
    return Whitened(
        design_of(Z, design.weights, standardize, design.intercept), back, forward, changed
    )


def _batches(labels: Indices, rows: int) -> Iterator[Indices]:
    """The columns of a few groups of one size at a time, as (groups, size)."""
    order = np.argsort(labels, kind="stable")[np.count_nonzero(labels < 0) :]
    _, starts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
    for size in np.unique(sizes[sizes > 1]):
        groups = order[starts[sizes == size, None] + np.arange(size)]
        yield from np.array_split(groups, min(len(groups), 1 + groups.size * rows // BLOCK_CELLS))


def _covariances(Z: Matrix, groups: Indices, shares: Floats, centred: bool) -> Floats:
    if isinstance(Z, np.ndarray):
        block = Z.T[groups]
        block -= (block @ shares)[:, :, None] * centred
        return (block * shares) @ block.transpose(0, 2, 1)
    parts = [Z[:, group] for group in groups]
    means = np.array([shares @ part for part in parts]) * centred
    squares = np.array([(part.T @ (part * shares[:, None])).toarray() for part in parts])
    return squares - means[:, :, None] * means[:, None]
