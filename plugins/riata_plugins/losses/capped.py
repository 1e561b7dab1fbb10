"""The losses of outlier shifting (Jung, Lee and Hu 2016).

Shifting replaces y by its fitted value wherever |r| ≥ t, and refits until nothing changes. Its
fixed points are the stationary points of the loss capped at its value at t. That objective is
riata's reading; the authors define the iteration.
"""

import math
from typing import ClassVar

import riata
from riata_plugins.nonconvex import FromHuber


@riata.loss_kernel
def capped(
    y: float, eta: float, scale: float, knee: float, cutoff: float
) -> tuple[float, float, float]:
    error, counts = eta - y, abs(eta - y) < cutoff * scale
    size = min(abs(error), cutoff * scale)
    pull = min(size, knee * scale)
    return (
        pull * (size - pull / 2),
        counts * math.copysign(pull, error),
        1.0 * counts * (pull == size),
    )


class _Capped(FromHuber):
    kernel = capped
    knee: ClassVar[float]
    cutoff: float = 2.5

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(self.cutoff > 0, "cutoff", "positive")
        self.require(self.knee > 0, "knee", "positive")


class CappedSquared(_Capped):
    """min(r², t²)/2 with t = cutoff·scale."""

    name = "capped_squared"
    knee = math.inf


class CappedHuber(_Capped):
    """Huber's loss with its knee at knee·scale, constant beyond cutoff·scale."""

    name = "capped_huber"
    knee: float = 1.345  # type: ignore[misc]


@riata.hookimpl
def riata_losses() -> list[riata.Loss]:
    return [CappedSquared(), CappedHuber()]
