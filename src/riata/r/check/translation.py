"""A call's data and arguments as R takes them: numbers only, and positions from 1."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from riata.arrays import Floats, dense
from riata.errors import InputError
from riata.r import folds
from riata.r.arguments import positions
from riata.r.check.script import Applied, Code, quoted
from riata.r.glmnet.families import Family, family_of

#: Arguments that change no result, and would need a cluster or a console in R.
DROPPED = frozenset({"parallel", "ncores", "cl", "verbose", "trace", "trace_it", "message"})


def translated(
    function: str, package: str, x: Any, y: Any, given: Mapping[str, Any]
) -> dict[str, Any]:
    """The script's variables x, y and arguments."""
    named = {key: value for key, value in given.items() if value is not None and key not in DROPPED}
    family = family_of("cox" if function.endswith("ncvsurv") else named.get("family", "gaussian"))
    by_row = {key: named[key] for key in ("weights", "offset") if key in named}
    data = family.response(x, y, intercept=bool(named.get("intercept", True)), **by_row)[0]
    if "offset" in named:
        named["offset"] = data.offset
    if "weights" in named or (data.weights != 1).any():
        named["weights"] = data.weights
    for key in named.keys() & {"foldid", "fold_id", "fold"}:
        named[key] = folds.labelled(key, named[key], len(data.y)) + 1
        named["nfolds"] = named[key].max()
    if "exclude" in named and not callable(named["exclude"]):
        named["exclude"] = positions("exclude", named["exclude"], len(data.factors)) + 1
    if "family" in named:
        named["family"] = _family(family)
    if "FUN" in named:
        named["FUN"] = getattr(named["FUN"], "__name__", named["FUN"])
    if named.pop("fixed_bdp", False):
        named["bdp"] = Applied("structure", {".Data": named.get("bdp", 0.25), "fixed": True})
    if named.get("crit", "BIC") != "BIC":
        raise InputError("check compares sparseLTS only under crit='BIC'.")
    return {
        "x": data.X if package == "glmnet" else dense(data.X),
        "y": _response(data.y, family, package),
        "arguments": dotted(named, "_" if package in ("pense", "TRexSelector") else "."),
    }


def dotted(named: Mapping[str, Any], dot: str = ".") -> dict[str, Any]:
    """Arguments under R's names."""
    return {
        key.rstrip("_").replace("_", dot): dotted(value) if key == "control" else value
        for key, value in named.items()
    }


def _response(y: Floats, family: Family, package: str) -> Any:
    if family.kind == "binomial" and package == "glmnet":  # it may hold proportions
        return np.column_stack([1 - y, y])
    if family.kind != "cox":
        return y
    times = {"time": y[:, 0], "event": y[:, 1]}
    if y.shape[1] > 2 and (y[:, 2] >= 0).any():
        times = {"time": y[:, 2], "time2": y[:, 0], "event": y[:, 1]}
    surv = Applied("survival::Surv", times)
    if y.shape[1] < 4 or not np.ptp(y[:, 3]):
        return surv
    return Applied("glmnet::stratifySurv", {"y": surv, "strata": y[:, 3]})


def _family(family: Family) -> Any:
    if family.built_in:
        return family.family
    link = f"link = {quoted(family.link)}"
    if family.family == "negative_binomial":
        return Code(f"MASS::negative.binomial({family.parameters['theta']!r}, {link})")
    variance = f", variance = {quoted(family.variance)}" if family.family == "quasi" else ""
    return Code(f"{family.family.replace('_', '.')}({link}{variance})")
