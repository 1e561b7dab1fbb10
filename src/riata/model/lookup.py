"""Components by name, with their parameters set."""

from typing import Any

from riata.model.inference import Inference
from riata.model.method import Method
from riata.model.protocols import Loss, Penalty, Selector, Weighting
from riata.registry.discovery import resolve


def loss(name: str | Loss, /, **parameters: Any) -> Loss:
    """Look up a loss and set its parameters.

    Returns:
        An immutable loss, with its defaults for the rest.

    Raises:
        InputError: If the name or a keyword is unknown, or a value is out of range.

    Examples:
        >>> loss("quantile", tau=0.9).tau
        0.9
    """
    return resolve("loss", name, **parameters)


def penalty(name: str | Penalty, /, **parameters: Any) -> Penalty:
    """Look up a penalty and set its parameters.

    Returns:
        An immutable penalty, with its defaults for the rest.

    Raises:
        InputError: If the name or a keyword is unknown, or a value is out of range.

    Examples:
        >>> penalty("elastic_net", alpha=0.5).alpha
        0.5
    """
    return resolve("penalty", name, **parameters)


def weighting(name: str | Weighting, /, **parameters: Any) -> Weighting:
    """Look up a weighting and set its parameters.

    Returns:
        An immutable weighting, with its defaults for the rest.

    Raises:
        InputError: If the name or a keyword is unknown, or a value is out of range.

    Examples:
        >>> weighting("adaptive", exponent=2).exponent
        2
    """
    return resolve("weighting", name, **parameters)


def selector(name: str | Selector, /, **parameters: Any) -> Selector:
    """Look up a selector and set its parameters.

    Returns:
        An immutable selector, with its defaults for the rest.

    Raises:
        InputError: If the name or a keyword is unknown, or a value is out of range.

    Examples:
        >>> selector("cv", rule="1se").rule
        '1se'
    """
    return resolve("selector", name, **parameters)


def method(name: str | Method, /, **parts: Any) -> Method:
    """Look up a method and replace some of its parts.

    Returns:
        An immutable method, with its defaults for the rest.

    Raises:
        InputError: If the name or a keyword is unknown, or a value is out of range.

    Examples:
        >>> method("lasso", selector="bic").selector
        'bic'
    """
    return resolve("method", name, **parts)


def inference(name: str | Inference, /, **parameters: Any) -> Inference:
    """Look up a way to infer and set its parameters.

    Returns:
        An immutable component, with its defaults for the rest.

    Raises:
        InputError: If the name or a keyword is unknown, or a value is out of range.

    Examples:
        >>> inference("split", splits=50).splits
        50
    """
    return resolve("inference", name, **parameters)
