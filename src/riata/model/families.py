"""Which method to run for a kind of response. The families are those of the registered losses."""

from riata.errors import InputError, unknown
from riata.model.method import Method
from riata.model.protocols import Loss
from riata.registry.discovery import names, resolve

GAUSSIAN, BINOMIAL, MULTINOMIAL = "gaussian", "binomial", "multinomial"
COX, MULTIRESPONSE = "cox", "mgaussian"
OF_TWO_CLASSES = (BINOMIAL, "quasibinomial")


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


def likelihood(family: str) -> Loss:
    """The loss that is named like a family, or else its first. "probit" is a family here too."""
    losses: list[Loss] = [resolve("loss", name) for name in names("loss")]
    ranked = sorted(losses, key=lambda loss: not loss.quadratic)
    known = {loss.family: loss for loss in reversed(ranked)}
    known |= {loss.name: loss for loss in losses if loss.family != GAUSSIAN}
    if family not in known:
        raise unknown("family", family, known)
    return known[family]


def is_structured(family: str) -> bool:
    """Whether a family's y has several numbers for each row."""
    return family in (COX, MULTINOMIAL, MULTIRESPONSE) or likelihood(family).structured


def is_of(loss: Loss, family: str) -> bool:
    """Whether a loss is what the user means by a family."""
    return family in (loss.family, loss.name)


def in_family(method: Method, family: str) -> Method:
    """A method of that family as it is, and a least-squares method with the family's loss."""
    own: Loss = method.part("loss")
    if is_of(own, family):
        return method
    loss = likelihood(family)
    if not own.quadratic or own.family != GAUSSIAN:
        raise mismatch(own, family)
    return method.replace(loss=loss)


def mismatch(loss: Loss, family: str) -> InputError:
    """The error for a loss of another family."""
    return InputError(
        f"The {loss.name} loss is for a {loss.family} response, not a {family} one. Leave out the "
        "loss or the method, or name a least-squares method such as lasso."
    )
