"""R's generic functions, for a translation that keeps their spelling."""

from typing import Any


def coef(fit: Any, *arguments: Any, **keywords: Any) -> Any:
    """``fit.coef(...)``."""
    return fit.coef(*arguments, **keywords)


def predict(fit: Any, *arguments: Any, **keywords: Any) -> Any:
    """``fit.predict(...)``."""
    return fit.predict(*arguments, **keywords)


def plot(fit: Any, *arguments: Any, **keywords: Any) -> Any:
    """``fit.plot(...)``."""
    return fit.plot(*arguments, **keywords)


def deviance(fit: Any) -> Any:
    """``fit.deviance()``."""
    return fit.deviance()


def residuals(fit: Any, *arguments: Any, **keywords: Any) -> Any:
    """``fit.residuals(...)``."""
    return fit.residuals(*arguments, **keywords)


def summary(fit: Any, *arguments: Any, **keywords: Any) -> Any:
    """``fit.summary(...)``."""
    return fit.summary(*arguments, **keywords)
