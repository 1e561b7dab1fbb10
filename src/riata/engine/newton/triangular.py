"""Solving with an upper-triangular factor U, on the leading corner that a vector's length gives.

Taking four rows at a time makes these twice as fast as BLAS's dtrsv at the sizes of most models.
Multiplying by a reciprocal keeps the slow division off the chain of dependent steps.
"""

from riata.arrays import Floats
from riata.compiled.native import inner


@inner
def solve_transposed(upper: Floats, vector: Floats) -> None:
    """vector = U⁻ᵀ vector."""
    k = len(vector)
    for a in range(0, k - 3, 4):
        u0, u1, u2, u3 = upper[a, a:], upper[a + 1, a:], upper[a + 2, a:], upper[a + 3, a:]
        v = vector[a:]
        v[0] = v0 = v[0] * (1 / u0[0])
        v[1] = v1 = (v[1] - v0 * u0[1]) * (1 / u1[1])
        v[2] = v2 = (v[2] - v0 * u0[2] - v1 * u1[2]) * (1 / u2[2])
        v[3] = v3 = (v[3] - v0 * u0[3] - v1 * u1[3] - v2 * u2[3]) * (1 / u3[3])
        for b in range(len(v) - 4):  # a loop that starts above 0 would not vectorise
            v[b + 4] -= v0 * u0[b + 4] + v1 * u1[b + 4] + v2 * u2[b + 4] + v3 * u3[b + 4]
    for a in range(k - k % 4, k):
        vector[a] /= upper[a, a]
        for b in range(a + 1, k):
            vector[b] -= vector[a] * upper[a, b]


@inner
def solve_factored(upper: Floats, vector: Floats) -> None:
    """vector = (UᵀU)⁻¹ vector."""
    solve_transposed(upper, vector)
    k = len(vector)
    for a in range(k - 1, k - k % 4 - 1, -1):
        for b in range(a + 1, k):
            vector[a] -= upper[a, b] * vector[b]
        vector[a] /= upper[a, a]
    for a in range(k - k % 4 - 4, -1, -4):
        u0, u1, u2, u3 = upper[a, a:], upper[a + 1, a:], upper[a + 2, a:], upper[a + 3, a:]
        v = vector[a:]
        v0, v1, v2, v3 = v[0], v[1], v[2], v[3]
        for b in range(len(v) - 4):
            v0 -= u0[b + 4] * v[b + 4]
            v1 -= u1[b + 4] * v[b + 4]
            v2 -= u2[b + 4] * v[b + 4]
            v3 -= u3[b + 4] * v[b + 4]
        v[3] = v3 = v3 * (1 / u3[3])
        v[2] = v2 = (v2 - u2[3] * v3) * (1 / u2[2])
        v[1] = v1 = (v1 - u1[2] * v2 - u1[3] * v3) * (1 / u1[1])
        v[0] = (v0 - u0[1] * v1 - u0[2] * v2 - u0[3] * v3) * (1 / u0[0])
