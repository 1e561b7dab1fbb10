"""Training sets of one table, and the rows that each leaves out."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Self

import numpy as np

from riata.arrays import Floats, Indices, Mask, require_room
from riata.errors import InputError

if TYPE_CHECKING:
    from riata.model.problem import Problem


@dataclass(frozen=True, eq=False)
class Folds:
    """Training sets, as row weights, and the rows that each is tested on."""

    #: The weights of each training set, (folds, n).
    weights: Floats
    held_out: list[Indices]
    #: The column scales that the penalty sees in each, (folds, p), if not the problem's.
    scales: Floats | None = None
    #: The unit of λ in each, (folds,), if not 1. See ``in_units``.
    lambda_units: Floats | None = None

    @classmethod
    def of(cls, weights: Floats, labels: Indices) -> Self:
        """The folds of rows labelled 0, 1, 2 and so on. A row labelled -1 is never held out.

        Raises ``InputError`` if a training set would have no weight.

        >>> Folds.of(np.ones(3), np.array([0, 1, 0])).weights
        array([[0., 1., 0.],
               [1., 0., 1.]])
        """
        count = int(labels.max()) + 1
        require_room("The folds' row weights", count * len(labels), "Use fewer folds.")
        return cls.leaving_out(weights, labels == np.arange(count)[:, None])

    @classmethod
    def leaving_out(cls, weights: Floats, held: Mask) -> Self:
        """One training set for each row of a mask of the rows to hold out. They may overlap."""
        training = np.where(held, 0.0, weights)
        if not training.any(axis=1).all():
            raise InputError("One fold holds all the weight, which leaves no rows to fit.")
        return cls(training, [rows.nonzero()[0] for rows in held])

    @classmethod
    def untested(cls, weights: Floats) -> Self:
        """Training sets with no rows to test on: one for a vector of weights, or one per row."""
        training = np.atleast_2d(weights)
        return cls(training, [np.empty(0, np.intp)] * len(training))

    def in_units(self, scales: Floats, y_scales: Floats) -> Self:
        """The folds, each with its own column scales and as if y were divided by its own scale.

        The columns' scales are divided by y's and λ is multiplied by it. That leaves a lasso term
        as it is, and divides a ridge term by the scale of y.
        """
        return replace(self, scales=scales / y_scales[:, None], lambda_units=y_scales)

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def rows(self) -> Indices:
        """The held-out rows of all folds, end to end."""
        return np.concatenate(self.held_out)

    @cached_property
    def starts(self) -> Indices:
        """Where each fold starts in ``rows``, and where the last one ends."""
        return np.array([0, *accumulate(map(len, self.held_out))])

    @cached_property
    def owners(self) -> Indices:
        """The fold of each of ``rows``."""
        return np.arange(len(self)).repeat(list(map(len, self.held_out)))

    @cached_property
    def spans(self) -> list[slice]:
        """Each fold's part of ``rows``."""
        return [slice(*ends) for ends in pairwise(self.starts.tolist())]

    def held_weights(self, weights: Floats) -> Floats:
        """The total weight of each fold's held-out rows."""
        return np.bincount(self.owners, weights[self.rows], len(self)).astype(float)

    def complementary(self, weights: Floats) -> Mask:
        """Whether each training set is all of some weights but those of its held-out rows."""
        rest = np.tile(weights, (len(self), 1))
        rest[self.owners, self.rows] = 0.0
        return (rest == self.weights).all(axis=1)

    def split(self, weights: Floats) -> bool:
        """Whether no row is held out twice, and each training set is all the other rows."""
        return np.bincount(self.rows).max(initial=0) == 1 and bool(
            self.complementary(weights).all()
        )

    def take(self, which: Indices) -> Self:
        """Some of the folds."""
        scales, units = (None if a is None else a[which] for a in (self.scales, self.lambda_units))
        return type(self)(self.weights[which], [self.held_out[k] for k in which], scales, units)

    def unit(self, k: int) -> float:
        """What λ is multiplied by in fold k."""
        return 1.0 if self.lambda_units is None else float(self.lambda_units[k])

    def training(self, problem: Problem, k: int) -> Problem:
        """The problem on the training set of fold k. It shares all work on X."""
        if len(self.held_out[k]) or not np.array_equal(self.weights[k], problem.data.weights):
            problem = problem.with_data(weights=self.weights[k])
        return problem if self.scales is None else problem.replace(scales=self.scales[k])
