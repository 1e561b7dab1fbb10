"""The method that the arguments of a fit stand for."""

from typing import Any

import numpy as np

from riata.engine.design.scales import check_standardization
from riata.model import families
from riata.model.method import Method
from riata.registry.discovery import names, resolve
from riata.tables.response import as_response


def method_for(method: str | Method | None, family: str | None, y: Any) -> Method:
    """The method to run on a response. It reads y as ``as_response(y).coded(its family)``.

    No method, or "default", is the default of the family: of y's own, if none is given. A named
    least-squares method takes the loss of a given family, or that of y's unless y is one column of
    numbers; one that limits false discoveries does so even then. Any other method keeps its loss,
    and is refused if that is of another family.
    """
    response = as_response(y)
    if families.is_default(method):
        return families.default_method(family or response.family)
    named: Method = resolve("method", method)  # type: ignore[arg-type]
    follows_y = not response.plain or named.job == "fdr"
    if family is None and follows_y and named.part("loss").family == families.GAUSSIAN:
        family = response.family
    return named if family is None else families.in_family(named, family)


def compose(
    method: str | Method | None, standardize: Any, family: str | None, y: Any, **parts: Any
) -> Method:
    """The method that these arguments of ``fit`` stand for."""
    given = {kind: resolve(kind, part) for kind, part in parts.items() if part is not None}
    method = base_method(method, bool(given))
    if "loss" not in given:
        base = method_for(method, family, y)
    elif family is not None and not families.is_of(given["loss"], family):
        families.likelihood(family)  # a misspelt family is named as that
        raise families.mismatch(given["loss"], family)
    elif families.is_default(method):
        loss = given["loss"]
        has_own = f"default_{loss.name}" in names("method")
        base = families.default_method(loss.name if has_own else loss.family)
    else:
        base = resolve("method", method)
    if standardize is not None:
        given["standardize"] = standardization(standardize, base.standardize)
    if not given:
        return base
    return base.replace(**given, name=base.name and f"{base.name} (modified)")


def base_method(method: str | Method | None, has_parts: bool) -> str | Method:
    """The method whose parts are to be replaced."""
    if method is not None:
        return method
    return Method() if has_parts else "default"


def standardization(standardize: str | bool, usual: str) -> str:
    """The name of the column scale that an argument asks for. True is the usual one."""
    if isinstance(standardize, bool | np.bool_):
        return "none" if not standardize else "classical" if usual == "none" else usual
    check_standardization(standardize)
    return standardize
