"""W: by how much each column beats its knockoff.

Both statistics use only inner products, and change sign if a column and its knockoff are swapped.
That makes them valid for either kind of knockoff, whether their model of y is right or not.
"""

import numpy as np

import riata
from riata import tuning
from riata.arrays import Floats, Indices
from riata_plugins.knockoffs.designs import Augmented

#: The lasso's λs, and the largest share of the degrees of freedom that it may use.
LAMBDAS, LOWEST, FULLEST = 40, 1e-4, 0.7
#: The sampler's sweeps over the columns, of which the first quarter is discarded. It takes hundreds
#: to find many signals among more columns than rows, and few if the columns are few.
FEWEST_SWEEPS, MOST_SWEEPS = 200, 1000
#: A smaller share of y's sum of squares is rounding.
EXACT = 1e-10


def _stacked(design: Augmented) -> Floats:
    """The columns above their knockoffs, each of length 1."""
    values = np.ascontiguousarray(np.vstack([design.values, design.knockoffs]))
    values /= np.linalg.norm(values, axis=1, keepdims=True)
    return values


def coefficient_differences(
    design: Augmented, variances: Floats, lambda_: float | None = None
) -> Floats:
    """W = |β| − |β̃| of the tested columns, in a lasso of columns and y of length 1.

    Unless it is given, λ minimises generalised cross-validation. A column whose null score has
    more than the usual variance pays a penalty that is larger to match.
    """
    if not (len(design.tested) and design.y.any()):
        return np.zeros(len(design.tested))
    factors = np.append(np.sqrt(variances), np.ones(len(design.tested)))
    data = riata.Data.of(_stacked(design).T, design.y, factors=factors, intercept=False)
    problem = riata.Problem.of(data, riata.loss("squared"), riata.penalty("lasso"), "none")
    lambdas = problem.grid(LAMBDAS, LOWEST) if lambda_ is None else np.array([lambda_])
    path = problem.solver().solve(lambdas, int(FULLEST * design.free))
    errors = path.loss / np.maximum(1 - path.sizes / design.free, 1e-3) ** 2
    sizes = np.abs(path.coef_at(tuning.first_minimum(errors)))
    return sizes[design.tested] - sizes[len(design.values) :]


def posterior_differences(design: Augmented, variances: Floats, rng: np.random.Generator) -> Floats:
    """W = the posterior chance that a column has an effect, less the chance that its knockoff has.

    A pair has an effect with chance π, on either member alike, and the effects are N(0, τ²) in
    noise of variance σ². A Gibbs sampler draws the effects, and π, τ² and σ², in turn. This orders
    the columns as the masked likelihood ratio does (Spector and Fithian, arXiv 2212.08766).
    """
    if not (len(design.tested) and design.y.any()):
        return np.zeros(len(design.tested))
    values, count = _stacked(design), len(design.values)
    partners = np.full(count, -1)
    partners[design.tested] = count + np.arange(len(design.tested))
    coef, residual, leads = np.zeros(len(values)), design.y.copy(), np.zeros(count)
    share, slab = min(0.5, design.free / count / 10), 10 / design.free
    sweeps = int(np.clip(300 * count / design.free, FEWEST_SWEEPS, MOST_SWEEPS))
    for sweep in range(sweeps):
        noise = float(residual @ residual + EXACT) / rng.chisquare(design.free)
        draws = rng.random(count), rng.standard_normal(count)
        found = _sweep(values, partners, variances, coef, residual, share, slab, noise, *draws)
        size = np.count_nonzero(coef)
        share = rng.beta(1 + size, 1 + count - size)
        slab = float(coef @ coef + 10 * noise) / rng.chisquare(size + 1)
        leads += found * (sweep >= sweeps // 4)
    return leads[design.tested] / (sweeps - sweeps // 4)


@riata.jit
def _sweep(
    values: Floats,
    partners: Indices,
    variances: Floats,
    coef: Floats,
    residual: Floats,
    share: float,
    slab: float,
    noise: float,
    uniforms: Floats,
    normals: Floats,
) -> Floats:
    """Draw each pair's effect given the others'. Returns the differences of the two chances."""
    leads, shrinkage = np.empty(len(partners)), slab / (slab + noise)
    prior = np.log(share / 2 / (1 - share)) + np.log(noise / (slab + noise)) / 2
    for j in range(len(partners)):
        partner = j if partners[j] < 0 else partners[j]
        _set(values, j, 0.0, coef, residual)
        _set(values, partner, 0.0, coef, residual)
        own, other = _score(values[j], residual), _score(values[partner], residual)
        real = prior + shrinkage * own**2 / (2 * noise * variances[j])
        fake = prior + shrinkage * other**2 / (2 * noise) if partner != j else real
        most = max(real, fake, 0.0)
        real, fake = np.exp(real - most), np.exp(fake - most)
        total = real + fake + np.exp(-most)
        leads[j] = (real - fake) / total
        if uniforms[j] * total < real + fake:
            chosen, score = (j, own) if uniforms[j] * total < real else (partner, other)
            effect = shrinkage * score + np.sqrt(shrinkage * noise) * normals[j]
            _set(values, chosen, effect, coef, residual)
    return leads


@riata.jit
def _score(column: Floats, residual: Floats) -> float:
    total = 0.0
    for i in range(len(column)):
        total += column[i] * residual[i]
    return total


@riata.jit
def _set(values: Floats, j: int, effect: float, coef: Floats, residual: Floats) -> None:
    """Give column j an effect, and keep the residual in step."""
    if effect != coef[j]:
        for i in range(len(residual)):
            residual[i] -= (effect - coef[j]) * values[j, i]
        coef[j] = effect
