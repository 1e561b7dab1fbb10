"""A general optimiser for small convex functions with corners, which sees only their values."""

from collections.abc import Callable

import numpy as np

from riata.arrays import Floats

DILATION = 3.0


def least_value(values: Callable[[Floats], Floats], start: Floats, radius: float) -> float:
    """The lowest value that Shor's r-algorithm meets. ``values`` takes one point in each row.

    It is subgradient descent in a space that is stretched across each corner that it passes.
    """
    size, point, metric = len(start), start.copy(), np.eye(len(start))

    def differences(at: Floats) -> tuple[float, Floats]:
        found = values(at + 1e-9 * radius * np.vstack([np.zeros(size), np.eye(size)]))
        return found[0], (found[1:] - found[0]) / (1e-9 * radius)

    (best, gradient), step = differences(point), radius
    for _ in range(12 * size + 20):
        if not (norm := np.linalg.norm(gradient @ metric)) > 0:
            break
        direction, last = metric @ (gradient @ metric) / norm, gradient
        for moves in range(1, 50):
            point -= step * direction
            value, gradient = differences(point)
            best, step = min(best, value), step * (1.2 if moves % 3 == 0 else 1.0)
            if not gradient @ direction > 0:
                break
        step *= 0.9 if moves == 1 else 1.0
        across = (gradient - last) @ metric
        across /= np.linalg.norm(across) or 1.0
        metric += (1 / DILATION - 1) * np.outer(metric @ across, across)
    return float(best)
