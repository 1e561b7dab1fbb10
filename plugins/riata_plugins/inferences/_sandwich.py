"""One Newton step from a small model to each term's own, and the jackknife's sandwich."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import fdtrc

import riata
from riata.arrays import Floats, Indices, Mask, dense
from riata_plugins.inferences._model import Model
from riata_plugins.inferences._neighbours import neighbours

#: Eigenvalues below this share of the largest are zero, and leverages this near to 1 are 1.
SINGULAR, SATURATED = 1e-12, 1e-7
#: The most of a coefficient's information that may come from rows which the model must fit.
MOST_UNSEEN = 0.1


class Answer(NamedTuple):
    """For each column asked about, in the user's units; then for each term."""

    estimate: Floats
    variance: Floats
    df: Floats
    term_p_value: Floats


class Sandwich:
    """The unpenalised fit to the columns of ``base``, from which every term takes its step."""

    def __init__(self, model: Model, base: Indices, eta: Floats, floored: bool) -> None:
        self.model, self.base = model, base
        self.coef, eta = model.refit(base, eta)
        self.eta, self.floored = eta, floored
        self.block = model.block(base)
        _check_fit(model, eta, self.block.shape[1])
        self.score = model.score(eta, base)
        self.hessian = self.block.T @ self.score.times_hessian(self.block)
        self.inverse = pseudo_inverse(self.hessian)
        self.information = np.maximum(self.score.curvature, 0.0)
        clusters, n = model.data.clusters, len(eta)
        self.by_cluster = None
        if clusters is not None:
            self.by_cluster = sparse.csr_array((np.ones(n), (clusters, np.arange(n))))
        self.left_out, self.unseen = self._jackknife()
        self.dispersion = self.left_out**2 @ (1 / model.copies) / self.information.sum()
        self.shared = self._shared_variance()

    def _shared_variance(self) -> float:
        """The part of the dispersion that the rows of a cluster have in common."""
        if self.by_cluster is None:
            return 0.0
        pairs, products = (
            np.sum((self.by_cluster @ each) ** 2) - each @ each
            for each in (np.sqrt(self.information), self.left_out)
        )
        return float(np.clip(products / pairs, 0, self.dispersion)) if pairs > 1e-9 else 0.0

    def pooled(self, weighted: Floats) -> Floats:
        """The variances if all rows, and all clusters, had errors of one size."""
        variance = (self.dispersion - self.shared) * (weighted**2).sum(axis=0)
        if self.by_cluster is None:
            return variance
        return variance + self.shared * ((self.by_cluster @ weighted) ** 2).sum(axis=0)

    def _jackknife(self) -> tuple[Floats, sparse.csr_array]:
        """Each row's gradient at the fit without its unit (HC3), and the directions that have none.

        A unit is a cluster or else a row. With Q its rows of an orthonormal basis of the weighted
        model, its residuals grow by (I − QQᵀ)⁻¹. Along an eigenvalue of 1 they show nothing.
        """
        model, gradient = self.model, self.score.gradient
        n = len(gradient)
        if model.loss.family == "cox":  # risk sets tie the rows together
            return gradient, sparse.csr_array((0, n))
        root = np.sqrt(self.score.weights if _is_robust(model.loss) else self.information)
        basis = self.block * root[:, None]
        basis = basis @ _whitening(basis.T @ basis)[0]
        if model.data.clusters is None:
            rest = 1 - np.einsum("ij,ij->i", basis, basis) / model.copies
            seen = rest > SATURATED
            unseen = sparse.diags_array(root, format="csr")[np.flatnonzero(~seen)]
            return gradient / np.where(seen, rest, np.inf), unseen
        residuals, unseen = gradient / np.where(root > 0, root, np.inf), [sparse.csr_array((0, n))]
        for rows in _clusters_by_size(model.data.clusters):
            vectors, sizes, _ = np.linalg.svd(basis[rows], full_matrices=False)
            seen = 1 - sizes**2 > SATURATED
            growth = 1 / np.where(seen, 1 - sizes**2, np.inf) - 1
            along = np.einsum("cij,ci->cj", vectors, residuals[rows])
            residuals[rows] += np.einsum("cij,cj->ci", vectors, growth * along)
            cluster, direction = np.nonzero(~seen)
            cells = (vectors[cluster, :, direction] * root[rows[cluster]]).ravel()
            places = np.arange(len(cluster)).repeat(rows.shape[1]), rows[cluster].ravel()
            unseen.append(sparse.csr_array((cells, places), shape=(len(cluster), n)))
        return residuals * root, sparse.vstack(unseen, format="csr")

    def influence(self, term: Indices, extra: Indices) -> tuple[Floats, Mask, float]:
        """U, such that the term's estimate moves by −Uᵀ·gradient when some columns are added.

        Also which of its coefficients are identified, and the score statistic of the added columns.
        """
        block, (inverse, identified) = self.block, self.inverse
        if len(extra):
            added = dense(self.model.data.X[:, extra])
            block = np.column_stack([added, block])
            hessian = np.empty((block.shape[1],) * 2)
            hessian[len(extra) :, len(extra) :] = self.hessian
            hessian[:, : len(extra)] = block.T @ self.score.times_hessian(added)
            hessian[: len(extra)] = hessian[:, : len(extra)].T
            inverse, identified = pseudo_inverse(hessian)
        at = (np.append(extra, self.base) == term[:, None]).argmax(axis=1)
        pull = self.score.gradient @ block[:, : len(extra)]
        gain = pull @ inverse[: len(extra), : len(extra)] @ pull
        return block @ inverse[:, at], identified[at], float(gain)

    def term(self, term: Indices, controls: Indices) -> tuple[Floats, Floats, Floats, float]:
        """The estimates, variances and degrees of freedom of a term, and its joint p-value."""
        extra = np.setdiff1d(np.append(term, controls), self.base)
        influence, known, gain = self.influence(term, extra)
        by_chance = 2 * (len(extra) + 1) * self.dispersion
        if self.floored and not self.model.loss.residual and gain > by_chance:
            # A likelihood's curvature changes along so long a step, so it is taken to its end.
            grown = Sandwich(self.model, np.append(self.base, extra), self.eta, self.floored)
            return grown.term(term, controls)
        estimate = self.coef[term] - self.score.gradient @ influence
        weighted = np.sqrt(self.information)[:, None] * influence
        nominal = (weighted**2).sum(axis=0)  # the variance, if the dispersion were 1
        if self.unseen.shape[0]:
            unseen = ((self.unseen @ influence) ** 2).sum(axis=0)
            known = known & (unseen <= MOST_UNSEEN * nominal)
        df = self.effective_units(weighted) - 1
        known = known & (df >= 0.5)
        parts = self.score.contributions(influence, self.left_out)
        if self.by_cluster is None:
            parts = parts / np.sqrt(self.model.copies)[:, None]
        else:
            parts = self.by_cluster @ parts
        covariance = parts.T @ parts
        if self.floored:
            covariance += np.diag(np.maximum(self.pooled(weighted) - covariance.diagonal(), 0.0))
        joint = np.nan
        if np.count_nonzero(known) > 1:
            joint = self.joint(estimate[known], covariance[known][:, known], weighted[:, known])
        variance = np.where(known, covariance.diagonal(), np.inf)
        return estimate, variance, np.where(known, df, 1.0), joint

    def effective_units(self, weighted: Floats, jointly: bool = False) -> Floats:
        """Kish's count of the units that each column's variance, or their total, comes from.

        The errors of a cluster are taken to have a correlation of 1/2 (Imbens and Kolesár 2016).
        """
        shares, copies = weighted**2, self.model.copies
        if self.by_cluster is not None:
            shares = self.by_cluster @ shares + (self.by_cluster @ weighted) ** 2
            copies = np.ones(len(shares))
        shares = shares.sum(axis=1, keepdims=True) if jointly else shares
        squares = (1 / copies) @ shares**2
        return shares.sum(axis=0) ** 2 / np.where(squares > 0, squares, np.inf)

    def joint(self, estimate: Floats, covariance: Floats, weighted: Floats) -> float:
        """Hotelling's test, with degrees of freedom after Pustejovsky and Tipton (2018)."""
        whitening, count = _whitening(weighted.T @ weighted)[0], len(estimate)
        units = self.effective_units(weighted @ whitening, jointly=True)[0]
        df = units * (count + 1) / (2 * count) - 1
        if df < count:
            return np.nan
        statistic = estimate @ pseudo_inverse(covariance)[0] @ estimate
        return float(fdtrc(count, df - count + 1, statistic * (df - count + 1) / (df * count)))

    def answer(self, terms: list[Indices]) -> Answer:
        columns = np.concatenate(terms)
        found = iter(neighbours(self.model, self.base, self.score.weights, columns))
        rows = [self.term(term, np.concatenate([next(found) for _ in term])) for term in terms]
        *by_column, joint = zip(*rows, strict=True)
        estimate, variance, df = map(np.concatenate, by_column)
        units = self.model.units[columns]
        variance = variance * np.where(variance < np.inf, units**2, 1.0)
        return Answer(estimate * units, variance, df, np.array(joint))


def _whitening(matrix: Floats) -> tuple[Floats, Mask]:
    """T with TᵀMT = I, on the range of M; and the coordinates that its null space leaves alone."""
    values, vectors = np.linalg.eigh(matrix)
    positive = values > SINGULAR * values.max(initial=0.0)
    identified = (vectors[:, ~positive] ** 2).sum(axis=1) < 1e-8
    return vectors[:, positive] / np.sqrt(values[positive]), identified


def pseudo_inverse(matrix: Floats) -> tuple[Floats, Mask]:
    whitening, identified = _whitening(matrix)
    return whitening @ whitening.T, identified


def _is_robust(loss: riata.Loss) -> bool:
    return loss.residual and not loss.quadratic


def _clusters_by_size(clusters: Indices) -> Iterator[Indices]:
    """For each size of cluster, the rows of those clusters, (clusters, size)."""
    order, sizes = np.argsort(clusters, kind="stable"), np.bincount(clusters)
    starts = np.cumsum(sizes) - sizes
    for size in np.unique(sizes):
        yield order[starts[sizes == size, None] + np.arange(size)]


def _check_fit(model: Model, eta: Floats, size: int) -> None:
    """Refuse a fit whose residuals cannot show how large the errors are."""
    data, loss = model.data, model.loss
    if model.copies.sum() < size + 2:
        raise riata.InputError(f"The rows are too few for intervals on a model of {size} columns.")
    if data.y.ndim > 1:
        return
    errors = np.abs(data.y - loss.mean(eta))
    exact = errors <= 1e-7 * data.y.std() + 1e-14 * np.abs(data.y)
    if exact.all():
        how = "separate the classes" if loss.family == "binomial" else "fit y exactly"
        raise riata.InputError(f"The columns {how}, which leaves no errors to measure.")
    if _is_robust(loss) and np.count_nonzero(exact) > size + len(errors) / 10:
        raise riata.InputError(
            f"{exact.mean():.0%} of the rows lie exactly on the fit, as when y has few values. "
            f"Intervals for the {loss.name} loss need errors with a density. Use the default."
        )
