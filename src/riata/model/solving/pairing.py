"""Losses and penalties that no solver can take, refused by name."""

from functools import lru_cache

import numpy as np

from riata.errors import InputError, PluginError
from riata.model.protocols import Loss, Penalty

_LEVELS = np.array([1.0, 0.03, 7.0])


def check_pairing(loss: Loss, penalty: Penalty) -> None:
    """Refuse a loss and a penalty whose problem the engine would solve wrongly or not at all."""
    if fault := _loss_fault(loss) or _penalty_fault(penalty):
        raise PluginError(
            f"The loss {loss.name} cannot be fitted with the penalty {penalty.name}: {fault}"
        )


def check_substitute(loss: Loss, substitute: Loss) -> None:
    """Refuse to fit a likelihood's problem by its residuals, as a residual scale does."""
    if substitute.residual and not loss.residual:
        raise InputError(
            f"The loss {loss.name} is a likelihood, so y − η is no residual. A part of this method "
            f"needs residuals or their scale, which it fits by the loss {substitute.name}. "
            "Choose another loss, or another part."
        )


def _loss_fault(loss: Loss) -> str | None:
    if loss.kernel is None and loss.kink is None:
        return "the loss has neither a kernel nor a kink."
    if loss.kernel is not None and not hasattr(type(loss.kernel), "address"):
        return "the loss's kernel lacks the decorator @riata.loss_kernel."
    if loss.kink is not None and not all(0 <= slope < np.inf for slope in loss.kink):
        return f"the slopes of the loss's kink must be finite and not negative, unlike {loss.kink}."
    if loss.quadratic and (loss.kink is not None or not loss.residual):
        return "a quadratic loss is (y − η)²/2, so it has no kink and is no likelihood."
    return None


def _penalty_fault(penalty: Penalty) -> str | None:
    if not hasattr(type(getattr(penalty, "kernel", None)), "address"):
        return "the penalty needs a kernel with the decorator @riata.penalty_kernel."
    return _slope_fault(penalty, penalty.kernel.address)


@lru_cache(maxsize=256)
def _slope_fault(penalty: Penalty, version: int) -> str | None:
    """λ_max and screening take the slope at zero for the threshold at which a column enters."""
    slopes = penalty.kernel.evaluate(penalty, np.zeros(1), _LEVELS[:, None], np.ones(1))[1][:, 0]
    if not 0 <= slopes[0] < np.inf:
        return (
            f"the penalty's slope at zero is {slopes[0]:g}, and must be finite and not negative. "
            "Where it is infinite, no column can enter: add a small constant to the size."
        )
    if not np.allclose(slopes, slopes[0] * _LEVELS, rtol=1e-9, atol=0):
        found = ", ".join(f"{s:g} at level {at:g}" for s, at in zip(slopes, _LEVELS, strict=True))
        return f"the penalty's slope at zero must be proportional to the level, but it is {found}."
    if penalty.kernel.joint and _has_joint_corner(penalty):
        return (
            "the penalty has a corner in several coefficients at once, as a norm of a group has at "
            "zero, and slopes cannot describe that. Give its proximal map, with "
            "@riata.proximal_penalty_kernel."
        )
    return None


def _has_joint_corner(penalty: Penalty) -> bool:
    """Whether the slopes jump upwards between two sides of zero, or of a tie among sizes."""
    order, ones = np.arange(1.0, 17), np.ones(16)
    for corner, gap in ((0.0, 1e-100), (1.0, 1e-13)):
        one, other = (
            penalty.kernel.evaluate(penalty, corner + gap * side, ones[None], ones)[1][0]
            for side in (order, order[::-1])
        )
        if (one - other) @ (order - order[::-1]) > 1e-6 * np.abs(one) @ order:
            return True
    return False
