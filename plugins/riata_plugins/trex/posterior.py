"""Which columns carry the signals: a Gibbs sampler over linear models.

A model has a fixed number of slots, each empty or holding one column. A step empties one slot and
fills it again, from all columns at once, so a signal moves among its neighbours in a single step.
With k of p columns, m degrees of freedom and the residual sum of squares RSS, the posterior is

    RSS^(−m/2) · (1 + g)^(−k/2) / C(p, k),

which is Zellner's prior for a large g, the typical squared t statistic of a signal, and a uniform
prior on k. All the work is done on a Gram matrix whose last row and column belong to y.
"""

import numpy as np

import riata
from riata.arrays import Floats, Indices
from riata_plugins.trex.segments import add

#: Chains that settle on different models share the posterior, so none passes as certain.
CHAINS = 4
#: The steps of each chain, per slot: first while the likelihood is phased in, and then kept.
WARM_UP, SWEEPS = 15, 40
#: A column with a smaller squared distance from the model's span lies in it.
DEPENDENT = 1e-8
#: A smaller share of y's sum of squares is rounding.
EXACT = 1e-10
#: A model this far below the best one in log posterior is not worth an exponential.
NEGLIGIBLE = 15.0


def sample_models(
    gram: Floats, start: Indices, free: int, p: int, g: float, rng: np.random.Generator
) -> Indices:
    """Draws from the posterior, one in each row: positions in ``gram``, and −1 for empty slots.

    ``free`` is m, and p counts all columns of the data, of which ``gram`` may hold only some.
    """
    slots = max(min(len(start) + max(3, len(start) // 2), len(gram) - 1, free - 1), len(start))
    others = np.arange(slots)
    # The prior odds of one more column, shared out over the slots that could hold it.
    prior = np.log((others + 1) / (p - others) / (slots - others)) - np.log1p(g) / 2
    powers = np.append(np.geomspace(0.2, 1, WARM_UP), np.ones(SWEEPS)) * free / 2
    chains = [
        _chain(gram, start, prior, powers, rng.random((len(powers), slots, 2)))[WARM_UP:]
        for _ in range(CHAINS)
    ]
    return np.concatenate(chains).reshape(-1, slots)


@riata.jit
def _chain(
    gram: Floats, start: Indices, prior: Floats, powers: Floats, uniforms: Floats
) -> Indices:
    """The model after each step, by (sweep, step, slot). The first k slots are in use."""
    slots, size = len(prior), len(gram)
    draws = np.empty((len(powers), slots, slots), np.intp)
    terms, basis = np.full(slots, -1), np.zeros((slots, size))
    # What the model leaves of each column's sum of squares, and of its product with y.
    squares, products, odds = np.empty(size), np.empty(size), np.empty(size - 1)
    k = 0
    for j in range(size):
        squares[j], products[j] = gram[j, j], gram[-1, j]
    for j in start:
        if squares[j] > DEPENDENT:
            _include(gram, basis, terms, k, j, squares, products)
            k += 1
    for sweep in range(len(powers)):
        for step in range(slots):
            slot = int(uniforms[sweep, step, 0] * slots)
            if slot < k:
                _exclude(basis, terms, k, slot, squares, products)
                k -= 1
            j = _draw(squares, products, powers[sweep], prior[k], uniforms[sweep, step, 1], odds)
            if j >= 0:
                _include(gram, basis, terms, k, j, squares, products)
                k += 1
            for i in range(slots):
                draws[sweep, step, i] = terms[i]
    return draws


@riata.jit
def _draw(
    squares: Floats, products: Floats, power: float, prior: float, uniform: float, odds: Floats
) -> int:
    """The column to fill a slot, in proportion to its posterior odds, or −1 to leave it empty."""
    rss, least = max(squares[-1], 0.0) + EXACT, np.inf
    for j in range(len(odds)):
        explained = products[j] ** 2 / squares[j] if squares[j] > DEPENDENT else -np.inf
        odds[j] = max(rss - explained, EXACT)
        least = min(least, odds[j])
    best = prior + power * np.log(rss / least)
    if not best > -NEGLIGIBLE:
        return -1
    most, total = least * np.exp(NEGLIGIBLE / power), 0.0
    for j in range(len(odds)):
        total += np.exp(power * np.log(least / odds[j])) if odds[j] < most else 0.0
        odds[j] = total
    target = uniform * (total + np.exp(-best))
    for j in range(len(odds)):
        if target < odds[j]:
            return j
    return -1


@riata.jit
def _include(
    gram: Floats, basis: Floats, terms: Indices, k: int, j: int, squares: Floats, products: Floats
) -> None:
    """Make column j term k. Row i of ``basis`` holds all products with the i-th basis vector."""
    new, length = basis[k], np.sqrt(squares[j])
    for i in range(len(new)):
        new[i] = gram[j, i] / length
    for i in range(k):
        add(new, -basis[i, j] / length, basis[i])
    terms[k] = j
    _account(new, -1.0, squares, products)


@riata.jit
def _exclude(
    basis: Floats, terms: Indices, k: int, slot: int, squares: Floats, products: Floats
) -> None:
    """Drop one of k terms, by Givens rotations that leave its own direction in the last row."""
    for i in range(slot, k - 1):
        terms[i] = terms[i + 1]
        upper, lower = basis[i], basis[i + 1]
        radius = np.hypot(upper[terms[i]], lower[terms[i]])
        cosine, sine = upper[terms[i]] / radius, lower[terms[i]] / radius
        for j in range(len(upper)):
            upper[j], lower[j] = (
                cosine * upper[j] + sine * lower[j],
                cosine * lower[j] - sine * upper[j],
            )
    terms[k - 1] = -1
    _account(basis[k - 1], 1.0, squares, products)


@riata.jit
def _account(direction: Floats, sign: float, squares: Floats, products: Floats) -> None:
    """Give a direction back to the residuals, or with a negative sign take it from them."""
    effect = direction[-1]
    for j in range(len(direction)):
        squares[j] += sign * direction[j] ** 2
        products[j] += sign * direction[j] * effect
