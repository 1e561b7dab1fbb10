"""Which method to run for a kind of response. The families are those of the registered losses."""

from riata.errors import InputError, unknown
from riata.model.method import Method
from riata.model.protocols import Loss
from riata.registry.discovery import names, resolve

GAUSSIAN = "gaussian"


def default_method(family: str) -> Method:
    """The method "default" or, for another family than the gaussian, "default_<family>"."""
    name = "default" if family == GAUSSIAN else f"default_{family}"
    if name not in names("method"):
        loss = likelihood(family).name
        raise InputError(f"The {family} family has no default method. Name one, or loss={loss!r}.")
    return resolve("method", name)


def is_default(method: str | Method | None) -> bool:
    """Whether a method stands for the default of whatever family the response has."""
    if isinstance(method, Method):
        return method.name == "default" and method == default_method(GAUSSIAN)
    return method is None or (isinstance(method, str) and method == "default")


def losses_by_family() -> dict[str, Loss]:
    """Each family's loss: the one that is named like it, or else its first."""
    losses: list[Loss] = [resolve("loss", name) for name in names("loss")]
    ranked = sorted(losses, key=lambda loss: loss.name != loss.family)
    return {loss.family: loss for loss in reversed(ranked)}


def likelihood(family: str) -> Loss:
    """The loss of a family."""
    if family not in (losses := losses_by_family()):
        raise unknown("family", family, losses)
    return losses[family]


def in_family(method: Method, family: str) -> Method:
    """A method of that family as it is, and a least-squares method with the family's loss."""
    own: Loss = method.part("loss")
    if own.family == family:
        return method
    loss = likelihood(family)
    if not own.quadratic:
        raise mismatch(own, family)
    return method.replace(loss=loss)


def mismatch(loss: Loss, family: str) -> InputError:
    """The error for a loss of another family."""
    return InputError(
        f"The {loss.name} loss is for a {loss.family} response, not a {family} one. Leave out the "
        "loss or the method, or name a least-squares method such as lasso."
    )
