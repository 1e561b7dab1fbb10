"""Components by name, with their parameters set."""

from typing import Any

from riata.model.inference import Inference
from riata.model.method import Method
from riata.model.protocols import Loss, Penalty, Selector, Weighting
from riata.registry.discovery import resolve


def loss(name: str | Loss, /, **parameters: Any) -> Loss:
    """Look up a loss and set its parameters: ``riata.loss("quantile", tau=0.9)``."""
    return resolve("loss", name, **parameters)


def penalty(name: str | Penalty, /, **parameters: Any) -> Penalty:
    """Look up a penalty and set its parameters: ``riata.penalty("elastic_net", alpha=0.5)``."""
    return resolve("penalty", name, **parameters)


def weighting(name: str | Weighting, /, **parameters: Any) -> Weighting:
    """Look up a weighting and set its parameters: ``riata.weighting("adaptive", exponent=2)``."""
    return resolve("weighting", name, **parameters)


def selector(name: str | Selector, /, **parameters: Any) -> Selector:
    """Look up a selector and set its parameters: ``riata.selector("cv", rule="1se")``."""
    return resolve("selector", name, **parameters)


def method(name: str | Method, /, **parts: Any) -> Method:
    """Look up a method and replace some of its parts: ``riata.method("lasso", selector="bic")``."""
    return resolve("method", name, **parts)


def inference(name: str | Inference, /, **parameters: Any) -> Inference:
    """Look up a way to infer and set its parameters: ``riata.inference("split", splits=50)``."""
    return resolve("inference", name, **parameters)
