"""For each call that can be checked: its tight tolerance in R, and what is compared."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

#: A quantity's R expression in ``fit``, and its value from riata's result.
Quantity = tuple[str, Callable[[Any], Any]]


class Call(NamedTuple):
    """How to compare one function."""

    package: str
    quantities: Mapping[str, Quantity]
    #: The arguments that make R converge. glmnet's are set through glmnet.control.
    tight: Mapping[str, float]
    #: The relative difference that converged R stays within.
    tolerance: float = 1e-6


def _fields(*names: str) -> dict[str, Quantity]:
    spelt = {name: "lambda_" if name == "lambda" else name.replace(".", "_") for name in names}
    return {name: (f"fit${name}", attrgetter(field)) for name, field in spelt.items()}


def _stacked(values: Any) -> Any:
    """Classes or responses one above another, as R's list is read."""
    return values.reshape(-1, values.shape[-1]) if values.ndim > 2 else values


def _solved(fit: Any, values: Any) -> Any:
    """R does not solve the first point of a ridge path, so NaN leaves it out."""
    values = _stacked(values).copy()
    if fit.call["alpha"] == 0 and fit.call["lambda_"] is None:
        values[..., 0] = np.nan
    return values


COEF: dict[str, Quantity] = {"coefficients": ("coef(fit)", lambda fit: fit.coef().ravel())}
LENGTH: dict[str, Quantity] = {"points": ("length(fit$lambda)", lambda fit: len(fit.lambda_))}
PATH = LENGTH | _fields("lambda") | {"coefficients": ("coef(fit)", lambda fit: fit.coef())}
CHOSEN = _fields("lambda.min", "lambda.1se")
GLMNET_CONTROL = {"thresh": 1e-24, "maxit": 1e8, "epsnr": 1e-14, "mxitnr": 1000}

_HQREG = Call("hqreg", PATH, {"eps": 1e-14, "max.iter": 1e6}, tolerance=1e-3)
_NCVREG = Call("ncvreg", PATH, {"eps": 1e-12, "max.iter": 1e7})
_ENET = Call("msaenet", COEF | _fields("step.criterion"), {})
_PENSE = Call(
    "pense",
    {
        "lambda": ("unlist(fit$lambda)", lambda fit: np.concatenate(fit.lambda_)),
        "objective": (
            "sapply(fit$estimates, function(each) each$objf_value)",
            lambda fit: np.concatenate(fit.objectives),
        ),
    },
    {"eps": 1e-10},
    tolerance=1e-4,
)
_GLMNET = PATH | {
    "coefficients": ("coef(fit)", lambda fit: _solved(fit, fit.coef())),
    "dev.ratio": ("fit$dev.ratio", lambda fit: _solved(fit, fit.dev_ratio)),
}
# Where a model is unshrunk several λs tie, and R chooses among them by rounding.
_FIRST_LEAST = "fit$lambda[fit$cve <= min(fit$cve) * (1 + 1e-10)][1]", attrgetter("lambda_min")
_CV_NCVREG = _NCVREG._replace(
    quantities=LENGTH | _fields("cve") | {"lambda.min": _FIRST_LEAST} | COEF
)
_SELECTED: dict[str, Quantity] = {"selected": ("fit$selected_var", attrgetter("selected_var"))}
CALLS = {
    "glmnet": Call("glmnet", _GLMNET, {}),
    "cv_glmnet": Call("glmnet", LENGTH | _fields("cvm") | CHOSEN | COEF, {}),
    **dict.fromkeys(["hqreg", "hqreg_raw"], _HQREG),
    "cv_hqreg": _HQREG._replace(quantities=_fields("cve") | CHOSEN | COEF),
    **dict.fromkeys(["ncvreg", "ncvsurv"], _NCVREG),
    **dict.fromkeys(["cv_ncvreg", "cv_ncvsurv"], _CV_NCVREG),
    "pense": _PENSE,
    "sparseLTS": Call("robustHD", _fields("lambda", "objective") | COEF, {"tol": 1e-14}),
    **dict.fromkeys(["aenet", "msaenet"], _ENET),
    **dict.fromkeys(["asnet", "amnet", "msasnet", "msamnet"], _ENET._replace(tight=_NCVREG.tight)),
    "trex": Call("TRexSelector", _SELECTED, {}),
}


def call_for(name: str, fit: Any) -> Call:
    """How to compare a result. Ungrouped multinomial coefficients need not be unique."""
    call, path = CALLS[name], getattr(fit, "glmnet_fit", fit)
    if call.package == "glmnet" and path.family == "multinomial" and not path.glm.grouped:
        return call._replace(quantities={k: v for k, v in call.quantities.items() if k not in COEF})
    return call
