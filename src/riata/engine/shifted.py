"""(A + λI)⁻¹b for many λ, by row, from one reduction of A to a tridiagonal matrix.

Each function gives None where it could not be accurate, and Newton's method takes over.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from riata.arrays import Floats
from riata.support.parallel import stop_if_cancelled

#: Above this condition number, rounding could exceed the tolerance.
WORST_CONDITION = 1e6
#: The most Lanczos vectors, and how often to see whether they are enough.
MOST_VECTORS, ROUND = 400, 10


def by_reflections(matrix: Floats, target: Floats, lambdas: Floats) -> Floats | None:
    """For a dense A. The reduction is half the work of finding its eigenvectors."""
    size = len(target)
    if size < 3:  # too small for the LAPACK wrappers
        return None
    packed, diagonal, beside, factors, _ = lapack.dsytrd(matrix.T, lower=1, lwork=32 * size)
    reflections = np.asfortranarray(packed[1:, :-1])

    def rotate(vectors: Floats, side: str) -> Floats:
        """Multiply each row by Qᵀ ("T") or Q ("N"), which leave its first entry alone."""
        room = 64 * (len(vectors) + 65)
        vectors[:, 1:] = lapack.dormqr("L", side, reflections, factors, vectors[:, 1:].T, room)[0].T
        return vectors

    solved = _tridiagonal(diagonal, beside, rotate(np.array([target]), "T")[0], lambdas)
    return None if solved is None else rotate(solved, "N")


def by_lanczos(
    product: Callable[[Floats], Floats], target: Floats, lambdas: Floats, tolerance: float
) -> Floats | None:
    """For an A that is known by its products, until no residual is longer than the tolerance."""
    length = np.linalg.norm(target)
    if length <= tolerance:
        return np.zeros((len(lambdas), len(target)))
    most = min(MOST_VECTORS, len(target))
    basis, (diagonal, beside, start) = np.empty((most, len(target))), np.zeros((3, most))
    vector, start[0] = target / length, length
    for k in range(1, most + 1):
        basis[k - 1] = vector
        vector = product(vector)
        diagonal[k - 1] = vector @ basis[k - 1]
        for known in basis[max(k - 2, 0) : k], basis[:k]:  # the second undoes rounding
            vector -= (known @ vector) @ known
        beside[k - 1] = np.linalg.norm(vector)
        exhausted = k == most or beside[k - 1] <= 1e-14 * diagonal.max()
        if exhausted or k % ROUND == 0:
            stop_if_cancelled()
            solved = _tridiagonal(diagonal[:k], beside[: k - 1], start[:k], lambdas)
            if solved is not None and beside[k - 1] * np.abs(solved[:, -1]).max() <= tolerance:
                return solved @ basis[:k]
            if solved is None or exhausted:
                break
        vector /= beside[k - 1]
    return None


def _tridiagonal(
    diagonal: Floats, beside: Floats, target: Floats, lambdas: Floats
) -> Floats | None:
    largest = diagonal.max() + np.abs(beside).max(initial=0.0)  # about the largest eigenvalue
    lowered = diagonal + lambdas.min() - largest / WORST_CONDITION
    if len(diagonal) < 2 or lapack.dpttrf(lowered, beside)[2] != 0:
        return None
    # One long system holds those of all the λs, joined by zeros.
    count = len(lambdas)
    diagonals, joined = (diagonal + lambdas[:, None]).ravel(), np.tile(np.append(beside, 0), count)
    return lapack.dptsv(diagonals, joined[:-1], np.tile(target, count))[2].reshape(count, -1)
