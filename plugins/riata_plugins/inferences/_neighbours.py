"""For each column, the others that predict it. Left out of its model, they could bias it."""

import numpy as np

from riata.arrays import Floats, Indices, dense
from riata_plugins.inferences._model import Model

#: The cells that one batch of searches may hold in each of its arrays.
BATCH_CELLS = 1 << 18
#: A column with less than this share of its sum of squares left is a combination of the others.
SPENT = 1e-10


class Search:
    """Forward selection by weighted least squares, for many target columns at once.

    Every search starts with the columns of ``base`` other than its target. One step of a whole
    batch costs one matrix product with X.
    """

    def __init__(self, model: Model, base: Indices, weights: Floats) -> None:
        self.X, self.root = model.data.X, np.sqrt(weights)
        block = model.block(base)
        if model.data.intercept and not model.has_intercept:
            block = np.column_stack([block, np.ones(len(block))])
        left, sizes, right = np.linalg.svd(block * self.root[:, None], full_matrices=False)
        rank = sizes**2 > SPENT * sizes.max(initial=0) ** 2
        self.basis = left[:, rank].T
        # What is unique to each column of the base: a row of the pseudo-inverse.
        unique = (right[rank].T / sizes[rank])[: len(base)] @ self.basis
        self.unique = unique / np.linalg.norm(unique, axis=1, keepdims=True)
        self.place = np.full(self.X.shape[1], -1)
        self.place[base] = np.arange(len(base))
        mean, deviation = model.problem.design.moments(weights)
        self.total = weights.sum() * (mean**2 + deviation**2)
        self.norms = self.total - (self.products(self.basis) ** 2).sum(axis=0)
        self.norms[(model.data.factors == np.inf) | (self.place >= 0)] = -np.inf
        self.rows = model.copies.sum() - rank.sum()
        self.price = 2 * np.log(max(len(model.usable), 2))
        # A needless control only widens a linear model's interval, but it biases a likelihood.
        self.clusters = None if model.loss.residual else model.data.clusters
        self.most = int(min(self.rows, len(weights)) / 2)

    def products(self, vectors: Floats) -> Floats:
        """The product of each vector with each weighted column."""
        return (vectors * self.root) @ self.X

    def gains(self, shared: Floats, norms: Floats) -> Floats:
        """What each column would take off a sum of squares, given what is left of the column."""
        return shared**2 / np.where(norms > SPENT * self.total, norms, np.inf)

    def beyond_base(self, columns: Indices, freed: Floats) -> Floats:
        """Weighted columns less their projection on the base, but with the freed directions."""
        vectors = dense(self.X[:, columns]).T * self.root
        along = np.einsum("ij,ij->i", vectors, freed)
        return vectors - vectors @ self.basis.T @ self.basis + along[:, None] * freed

    def prices(self, residuals: Floats) -> Floats:
        """The price times the design effect of two columns as alike within clusters as these."""
        if self.clusters is None:
            return np.full(len(residuals), self.price)
        others = max(np.bincount(self.clusters)[self.clusters].mean() - 1, 1e-9)
        between = np.array([np.sum(np.bincount(self.clusters, each) ** 2) for each in residuals])
        excess = between / np.maximum((residuals**2).sum(axis=1), 1e-300) - 1
        return self.price * (1 + others * np.clip(excess / others, 0, 1) ** 2)

    def run(self, targets: Indices) -> list[Indices]:
        """The columns that each target's search adds, while their t² exceeds the price."""
        freed = np.zeros((len(targets), len(self.root)))
        in_base = self.place[targets] >= 0
        freed[in_base] = self.unique[self.place[targets[in_base]]]
        residuals = self.beyond_base(targets, freed)
        shared, left = self.products(residuals), (residuals**2).sum(axis=1)
        norms = np.tile(self.norms, (len(targets), 1))
        norms[in_base] += self.products(freed[in_base]) ** 2
        norms[np.arange(len(targets)), targets] = -np.inf
        prices = self.prices(residuals)
        found: list[list[int]] = [[] for _ in targets]
        live, taken = np.arange(len(targets)), np.empty((len(targets), 0, len(self.root)))
        for step in range(self.most):
            gains = self.gains(shared, norms)
            best, gain = gains.argmax(axis=1), gains.max(axis=1)
            going = gain * (self.rows - step) > prices[live] * (left - gain)
            going &= left > SPENT * self.total[targets[live]]
            if not going.any():
                break
            live, best, shared, norms = live[going], best[going], shared[going], norms[going]
            taken, left = taken[going], (left - gain)[going]
            for search, column in zip(live.tolist(), best.tolist(), strict=True):
                found[search].append(column)
            new = self.beyond_base(best, freed[live])
            new -= ((taken @ new[:, :, None]).transpose(0, 2, 1) @ taken)[:, 0]
            new /= np.linalg.norm(new, axis=1, keepdims=True)
            taken, overlap = np.concatenate([taken, new[:, None]], axis=1), self.products(new)
            shared -= np.einsum("ij,ij->i", new, residuals[live])[:, None] * overlap
            norms -= overlap**2
            norms[np.arange(len(live)), best] = -np.inf
        return [np.array(columns, np.intp) for columns in found]


def neighbours(model: Model, base: Indices, weights: Floats, targets: Indices) -> list[Indices]:
    """For each target, the columns outside ``base`` that help to predict it."""
    if len(base) == len(model.usable):
        return [np.empty(0, np.intp)] * len(targets)
    search, size = Search(model, base, weights), 8 + BATCH_CELLS // max(model.data.X.shape)
    batches = (targets[first : first + size] for first in range(0, len(targets), size))
    return [found for batch in batches for found in search.run(batch)]
