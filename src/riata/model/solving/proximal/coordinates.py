"""A problem's coefficients as the proximal solver sees them: in blocks, in the penalty's units."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from riata.arrays import Floats, Indices
from riata.engine.design.design import Design
from riata.engine.proximal.blocks import Blocks
from riata.errors import InputError

if TYPE_CHECKING:
    from riata.model.problem import Problem
    from riata.model.solving.proximal.whitening import Whitened


def block_labels(problem: Problem) -> Indices:
    """The block of each penalised column, and -1 for the others. Labels may skip numbers."""
    data, scope = problem.data, problem.penalty.acts_on
    labels = np.arange(len(data.factors))
    if scope == "all":
        labels = 0 * labels
    elif scope == "groups" and data.groups is not None:
        labels = data.groups
    return np.where((data.factors > 0) & (data.factors < np.inf), labels, -1)


class Coordinates:
    """The blocks of a problem, and the way between their coordinates and a model."""

    def __init__(self, problem: Problem) -> None:
        self.original, self.outputs = problem, problem.outputs
        #: The problem whose standardised columns the blocks refer to.
        self.problem, labels = problem, block_labels(problem)
        self.whitened: Whitened | None = None
        radial = not problem.penalty.kernel.proximal
        if (
            radial
            and problem.standardize != "none"
            and np.bincount(labels + 1)[1:].max(initial=0) > 1
        ):
            self._whiten(labels)
        self.blocks = self._blocks(labels, radial)

    def _whiten(self, labels: Indices) -> None:
        from riata.model.solving.proximal.whitening import Whitened  # imports scipy.sparse

        problem = self.problem
        if problem.data.groups is not None and problem.penalty.acts_on == "groups":
            # Whole groups that are dropped, as by adaptive weights, keep their labels. The work of
            # whitening can then be shared.
            groups = problem.data.groups
            remaining = np.bincount(groups, problem.data.factors < np.inf)[groups] > 0
            labels = np.where(remaining, labels, groups)
        whitened = self.whitened = Whitened.of(problem.design, labels)
        scales = np.where(whitened.changed, 1.0, problem.scales * problem.design.inverse_scale)
        data = problem.data.replace(X=whitened.design.X)
        self.problem = replace(problem, data=data, design=whitened.design, scales=scales)

    def _blocks(self, labels: Indices, radial: bool) -> Blocks:
        data, design, penalty = self.problem.data, self.problem.design, self.problem.penalty
        p, count = len(labels), self.outputs
        unit = self.problem.scales * design.inverse_scale
        # A constant column keeps its place in a block. One that whitening emptied does not.
        live = np.bincount(labels + 1, unit > 0)[labels + 1] > 0
        placed = (labels >= 0) & live & (self.whitened is None)
        used = np.flatnonzero((data.factors < np.inf) & ((unit > 0) | placed))
        used = np.append(used, [p] * data.intercept).astype(np.intp)
        column, output = used.repeat(count), np.arange(count * len(used)) % count
        label = np.append(labels, -1)[column]
        alone = (label < 0) | (penalty.acts_on == "coefficients")
        key = np.where(alone, p + np.arange(len(column)), label)
        order = np.lexsort((column, output, key))
        column, output = column[order], output[order]
        keys = np.concatenate([[-1], key[order], [-1]])
        starts = (keys[1:] != keys[:-1]).nonzero()[0]
        sizes = starts[1:] - starts[:-1]
        owner = np.repeat(np.arange(len(sizes)), sizes)
        own = np.append(data.factors, 0.0)[column]
        # A block's factor is the mean of its columns'.
        totals = np.bincount(labels + 1, np.where(labels >= 0, data.factors, 0.0))
        factor = (totals / np.maximum(np.bincount(labels + 1), 1))[label[order][starts[:-1]] + 1]
        stretch = 1 / np.append(np.where(unit > 0, unit, 1.0), 1.0)[column]
        if not radial:  # within a block, factors multiply the coefficients
            stretch *= np.divide(factor[owner], own, np.ones(len(own)), where=own > 0)
        lower, upper = self._bounds(column, stretch, (sizes[owner] > 1) | ((own > 0) > radial))
        call = penalty.kernel.bind(penalty)
        one = np.ones(1)
        entry = float(call.evaluate(0 * one, one[None], one, 1)[1][0, 0]) if radial else 0.0
        spread = stretch * _root_mean_squares(design)[column]
        return Blocks(
            starts, factor * np.sqrt(sizes) ** radial, owner, column, output, stretch, spread,
            lower, upper, *call, radial, entry, np.zeros(sizes.max(initial=0)), np.zeros(4),
        )  # fmt: skip

    def _bounds(self, column: Indices, stretch: Floats, joint: np.ndarray) -> list[Floats]:
        problem, data = self.original, self.original.data
        scale = problem.design.scale * (self.problem.design.scale if self.whitened else 1.0)
        scale = np.append(np.where(scale > 0, scale, 1.0), 1.0)[column] / stretch
        ends = [np.append(data.lower, -np.inf)[column], np.append(data.upper, np.inf)[column]]
        of_sizes = problem.penalty.sign_invariant or not problem.penalty.kernel.proximal
        bounded = (np.isfinite(ends) & (np.not_equal(ends, 0) | (not of_sizes))).any(axis=0) & joint
        if self.whitened and not bounded.any():  # whitening may have emptied the column
            column = np.flatnonzero(self.whitened.changed & (data.factors < np.inf))
            bounded = np.isfinite([data.lower[column], data.upper[column]]).any(axis=0)
        if bounded.any():
            j = int(column[bounded.argmax()])
            raise InputError(
                f"The penalty {problem.penalty.name} acts on several coefficients at once, so it "
                f"cannot be fitted within bounds, as column "
                f"{j if data.columns is None else data.columns[j]} has."
                + " It takes bounds of 0, on a group of columns only with standardize=False."
                * of_sizes
            )
        return [end * scale for end in ends]

    def of_model(self, intercept: float | Floats, coef: Floats) -> Floats:
        """The coordinates of a model. What the blocks leave out is dropped."""
        slopes = coef.reshape(len(coef), self.outputs)
        level = intercept + self.original.design.centre @ slopes
        slopes = slopes * self.original.design.scale[:, None]
        if self.whitened:
            slopes = self.whitened.forward @ slopes
            level += self.problem.design.centre @ slopes
            slopes *= self.problem.design.scale[:, None]
        blocks = self.blocks
        return np.vstack([slopes, level])[blocks.column, blocks.output] / blocks.stretch

    def to_models(self, which: Indices, values: Floats) -> tuple[Floats, Indices, Floats]:
        """Intercepts (K, outputs), the support, and slopes (K, support, outputs) of K models.

        ``values`` has a row for each of the coordinates ``which``.
        """
        blocks, design, p = self.blocks, self.problem.design, len(self.problem.scales)
        held = np.zeros(p + 1, bool)
        held[blocks.column[which]] = held[p] = True
        support, place = held.nonzero()[0], held.cumsum()[blocks.column[which]] - 1
        table = np.zeros((len(support), values.shape[1], self.outputs))
        table[place, :, blocks.output[which]] = values * blocks.stretch[which, None]
        support, slopes = support[:-1], table[:-1].reshape(len(support) - 1, table[0].size)
        slopes *= design.inverse_scale[support, None]
        intercept = table[-1].ravel() - design.centre[support] @ slopes
        if self.whitened:
            back, design = self.whitened.back[:, support], self.original.design
            support = np.unique(back.indices).astype(np.intp)
            slopes = back[support] @ slopes * design.inverse_scale[support, None]
            intercept -= design.centre[support] @ slopes
        used = slopes.any(axis=1)
        kept = slopes[used].reshape(np.count_nonzero(used), *table.shape[1:])
        return intercept.reshape(table.shape[1:]), support[used], kept.transpose(1, 0, 2)


def _root_mean_squares(design: Design) -> Floats:
    """Of the standardised columns and the intercept's, but at least 1."""
    if design.intercept:
        return design.magnification
    sizes = np.hypot(*design.moments(design.weights)) * design.inverse_scale
    return np.maximum(np.append(sizes, 1.0), 1.0)


def column_sizes(problem: Problem, coef: Floats) -> Floats:
    """How large each column's part of a model is, as ``Problem.sizes`` says."""
    squares = ((coef.T * problem.scales) ** 2).reshape(-1, len(coef)).mean(axis=0)
    if problem.penalty.acts_on != "groups":
        return np.sqrt(squares)
    labels = block_labels(problem) + 1
    counts = np.bincount(labels).astype(float)
    if (frame := Coordinates(problem)).whitened:
        columns = frame.blocks.column
        inside = (columns < len(coef)) & (labels[np.minimum(columns, len(coef) - 1)] > 0)
        owners = labels[columns[inside]]
        sums = np.bincount(owners, frame.of_model(0.0, coef)[inside] ** 2, len(counts))
        counts = np.bincount(owners, minlength=len(counts)).astype(float)
    else:
        sums = np.bincount(labels, squares)
    return np.sqrt(np.where(labels > 0, (sums / np.maximum(counts, 1))[labels], squares))
