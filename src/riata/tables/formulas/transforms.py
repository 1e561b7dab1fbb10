"""The functions that a formula may call besides formulaic's own, most of them R's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from formulaic import transforms
from formulaic.materializers.types import FactorValues
from formulaic.utils.stateful_transforms import stateful_transform

from riata.errors import InputError
from riata.support.checks import listing

CUBIC = 3


def factor(values: Any, contrasts: Any = None, *, levels: Any = None, **options: Any) -> Any:
    """formulaic's ``C``, but whole numbers stay whole and an unknown level is an error."""
    column = pd.Series(getattr(values, "__wrapped__", values))
    if column.dtype.kind == "f" and (column % 1 == 0).all() and (column.abs() < 2**63).all():
        column = column.astype(np.int64)
    marked = transforms.C(column, contrasts, levels=levels, **options)
    encode: Any = marked.__formulaic_metadata__.encoder

    def encode_known(values: Any, encoder_state: dict[str, Any], **others: Any) -> Any:
        known = encoder_state.get("categories") if levels is None else levels
        if known is not None and (unseen := set(column.unique().tolist()).difference(known)):
            raise InputError(
                f"A term has levels that the fit never saw: {listing(sorted(map(repr, unseen)))}."
            )
        return encode(values, encoder_state=encoder_state, **others)

    return FactorValues(marked, encoder=encode_known)


def relevel(values: Any, ref: Any) -> Any:
    """A factor whose baseline is the level ``ref``."""
    return factor(values, transforms.ContrastsRegistry.treatment(base=ref))


def log(values: Any, base: float | None = None) -> Any:
    """The natural logarithm, or that to a base."""
    return np.log(values) if base is None else np.log(values) / np.log(base)


@stateful_transform
def bs(
    x: Any,
    *settings: Any,
    intercept: bool = False,
    boundary_knots: Sequence[float] | None = None,
    _state: Any = None,
    **options: Any,
) -> Any:
    """formulaic's B-spline basis, with R's argument names. It goes on beyond the knots."""
    defaults: dict[str, Any] = {"extrapolation": "extend"}
    if intercept:
        defaults["include_intercept"] = True
    if boundary_knots is not None:
        defaults |= {"lower_bound": min(boundary_knots), "upper_bound": max(boundary_knots)}
        if "knots" not in _state:  # the inner knots come from the values within the boundary
            transforms.basis_spline(
                x, *settings, _state=_state, **defaults | options | {"extrapolation": "clip"}
            )
    return transforms.basis_spline(x, *settings, _state=_state, **defaults | options)


@stateful_transform
def ns(
    x: Any,
    df: int | None = None,
    knots: Any = None,
    intercept: bool = False,
    boundary_knots: Sequence[float] | None = None,
    _state: Any = None,
) -> Any:
    """A basis of the natural cubic splines, which are linear beyond the boundary knots.

    Without ``knots``, there are df − 1 − intercept inner ones, at evenly spaced quantiles of x.
    """
    from scipy.interpolate import BSpline

    x = np.asarray(x, dtype=float)
    if "knots" not in _state:
        _state["knots"] = _knots(x, (df or 1) - 1 - intercept, knots, boundary_knots)
    padded = np.pad(_state["knots"], CUBIC, mode="edge")
    splines = BSpline(padded, np.eye(len(padded) - CUBIC - 1)[:, int(not intercept) :], CUBIC)
    inside = np.clip(x, padded[0], padded[-1])
    basis = splines(inside) + (x - inside)[:, None] * splines(inside, nu=1)
    # Keep the combinations of B-splines that have no second derivative at either end.
    straight = np.linalg.qr(splines(padded[[0, -1]], nu=2).T, mode="complete")[0][:, 2:]
    return dict(enumerate((basis @ straight).T, start=1))


def _knots(x: Any, count: int, inner: Any, boundary: Sequence[float] | None) -> list[float]:
    low, high = (x.min(), x.max()) if boundary is None else sorted(boundary)
    if inner is None:
        shares = np.linspace(0, 1, max(count, 0) + 2)[1:-1]
        inner = np.quantile(x[(low <= x) & (x <= high)], shares)
    knots = np.array([low, *np.sort(np.ravel(inner)), high], dtype=float)
    if not (knots[0] < knots[1] and knots[-2] < knots[-1]):
        raise ValueError("the inner knots must lie between the ends. Lower df, or give knots")
    return knots.tolist()


FUNCTIONS = {
    **dict.fromkeys(["C", "factor"], factor),
    **{function.__name__: function for function in (relevel, log, bs, ns)},
    **{name: getattr(np, name) for name in ("sqrt", "log1p", "expm1", "sin", "cos", "floor")},
    "ceiling": np.ceil,
    "ifelse": np.where,
    "pmin": np.minimum,
    "pmax": np.maximum,
    "offset": transforms.identity,
}
