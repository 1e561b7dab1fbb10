"""A penalty's blocks, its value and its optimality condition, written without the engine."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from riata.arrays import Floats, Indices, dense
from riata.model.problem import Problem

ONE = np.ones(1)


class Block(NamedTuple):
    """Some coefficients. The penalty sees them as ``transform @ coef[columns, outputs]``."""

    columns: Indices
    outputs: slice
    transform: Floats
    #: Its level when λ = 1.
    factor: float

    def seen(self, coef: Floats) -> Floats:
        """The block of (..., p, outputs) coefficients as the kernel gets it, output by output."""
        block = self.transform @ coef[..., self.columns, self.outputs]
        return block.swapaxes(-1, -2).reshape(*coef.shape[:-2], -1)


class BlockPenalty:
    """The penalty of any problem without a joint penalty kernel, block by block."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.call = problem, problem.penalty.kernel.bind(problem.penalty)
        self.proximal = problem.penalty.kernel.proximal

    @cached_property
    def blocks(self) -> list[Block]:
        """The penalised coefficients."""
        problem, count = self.problem, self.problem.outputs
        if problem.penalty.acts_on == "coefficients":
            outputs = [slice(k, k + 1) for k in range(count)]
        else:
            outputs = [slice(0, count)]
        found = []
        for columns in self._groups():
            transform, factor = self._transform(columns)
            for some in outputs if transform.any() else []:
                size = 1 if self.proximal else len(transform) * (some.stop - some.start)
                found.append(Block(columns, some, transform, factor * size**0.5))
        return found

    def _groups(self) -> Iterator[Indices]:
        data, scope = self.problem.data, self.problem.penalty.acts_on
        labels = np.arange(len(data.factors)) * (scope != "all")
        if scope == "groups" and data.groups is not None:
            labels = data.groups
        penalised = (data.factors > 0) & (data.factors < np.inf)
        for label in np.unique(labels[penalised]):
            yield np.flatnonzero(penalised & (labels == label))

    def _transform(self, columns: Indices) -> tuple[Floats, float]:
        problem, factors = self.problem, self.problem.data.factors[columns]
        scales, varies = problem.scales[columns], problem.design.scale[columns] > 0
        if self.proximal:
            return np.diag(scales * factors / factors.mean()), factors.mean()
        if problem.standardize == "none" or len(columns) == 1:
            return np.diag(scales), factors.mean()
        # A square root of the group's covariance, with a row for each dimension that it spans.
        weights, scales = problem.design.weights, np.where(varies, scales, 1.0)
        X, shares = dense(problem.data.X[:, columns]) * varies / scales, weights / weights.sum()
        X = X - (X[shares.argmax()] + shares @ (X - X[shares.argmax()])) * problem.data.intercept
        _, values, axes = np.linalg.svd(np.sqrt(shares)[:, None] * X, full_matrices=False)
        return (values[:, None] * axes * scales * varies)[values > 1e-6 * values[0]], factors.mean()

    def values(self, coefs: Floats, level: float) -> Floats:
        """The penalty of each of some models at a λ."""
        coefs = coefs.reshape(*coefs.shape[:2], -1)
        seen = [block.seen(coefs) for block in self.blocks]
        levels = level * np.array([block.factor for block in self.blocks])
        if self.proximal:
            pairs = list(zip(seen, levels, strict=True))
            costs = [
                [self.call.map(x[k], 0.0, at)[2] for x, at in pairs] for k in range(len(coefs))
            ]
            return np.sum(costs, axis=1)
        sizes = np.reshape([np.linalg.norm(x, axis=1) for x in seen], (len(seen), len(coefs))).T
        return np.array([self.call.evaluate(each, levels[None], levels, 1)[0][0] for each in sizes])

    def excess(self, seen: Floats, gradient: Floats, level: float, step: float) -> Floats:
        """The part of a block's gradient that no subgradient of the penalty cancels."""
        if self.proximal:
            return (seen - self.call.map(seen - step * gradient, step, level)[0]) / step
        size = np.linalg.norm(seen)
        slope = self.call.evaluate(size * ONE, level * ONE[None], ONE, 1)[1][0, 0]
        if size > 0:
            return gradient + slope * seen / size
        return gradient * max(1 - slope / (np.linalg.norm(gradient) or 1.0), 0.0)
