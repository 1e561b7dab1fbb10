"""Losses and penalties that no solver can take, refused by name."""

from functools import lru_cache

import numpy as np

from riata.errors import InputError, PluginError
from riata.model.data import Data
from riata.model.protocols import Loss, Penalty

_SCOPES = ("coefficients", "groups", "all")
_LEVELS = np.array([1.0, 0.03, 7.0])


def check_pairing(loss: Loss, penalty: Penalty) -> None:
    """Refuse a loss and a penalty whose problem the engine would solve wrongly or not at all."""
    if fault := _loss_fault(loss) or _penalty_fault(penalty):
        _refuse(loss, penalty, fault)


def check_shapes(loss: Loss, data: Data) -> None:
    """Refuse a response or an offset that the loss cannot take."""
    if data.y.ndim > 1 and not loss.structured:
        raise InputError(
            f"The loss {loss.name} takes one number for each row, but y has {data.y.shape[1]}."
        )
    if data.y.ndim == 1 and loss.structured:
        raise InputError(f"The loss {loss.name} takes several numbers for each row, but y has one.")
    loss.check_response(data.y)
    if data.offset is None or data.offset.ndim == 1:
        return
    if data.offset.shape[1] != (outputs := loss.outputs(data.y)) or outputs == 1:
        raise InputError(
            f"offset has {data.offset.shape[1]} columns, but the loss {loss.name} has "
            f"{outputs} linear predictor{'s' * (outputs > 1)}."
        )


def check_proximal(loss: Loss, penalty: Penalty, outputs: int) -> None:
    """Refuse what the proximal solver cannot take."""
    if outputs > 1 and (loss.residual or not (loss.kernel and loss.kernel.joint)):
        _refuse(loss, penalty, "several outputs need a joint_loss_kernel and residual = False.")
    if penalty.kernel.joint and not penalty.kernel.proximal:
        _refuse(
            loss,
            penalty,
            "a joint_penalty_kernel goes only with numbers as parameters, no groups, and a loss "
            "with one output, a plain response and derivatives. Give the penalty's proximal map.",
        )


def _refuse(loss: Loss, penalty: Penalty, fault: str) -> None:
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
    if loss.quadratic and (loss.kink is not None or not (loss.residual or loss.structured)):
        return "a quadratic loss is (y − η)²/2, so it has no kink and is no likelihood."
    if loss.structured and (loss.residual or loss.kink is not None):
        return "a structured response has no residual or kink. Set residual = False."
    if loss.kernel and loss.kernel.proximal and (loss.kink or not (loss.residual and loss.convex)):
        return "a loss with a proximal map must be a convex function of η − y, and has no kink."
    return None


def _penalty_fault(penalty: Penalty) -> str | None:
    if not hasattr(type(getattr(penalty, "kernel", None)), "address"):
        return "the penalty needs a kernel with the decorator @riata.penalty_kernel."
    if penalty.acts_on not in _SCOPES:
        return f"acts_on must be one of {_SCOPES}, not {penalty.acts_on!r}."
    if not penalty.kernel.proximal:
        return _slope_fault(penalty, penalty.kernel.bind(penalty).address)
    if penalty.acts_on == "coefficients":
        return 'a proximal map needs its blocks. Set acts_on to "groups" or "all".'
    return None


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
