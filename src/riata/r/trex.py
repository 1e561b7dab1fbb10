"""TRexSelector's calls. The dummies come from R's stream and, as in R, are not centred."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riata.arrays import Floats, Indices
from riata.errors import InputError, unknown
from riata.model.lookup import method as find_method
from riata.model.lookup import selector
from riata.model.method import Context
from riata.r.random import stream
from riata.support.checks import per_row, require_whole
from riata.tables.intake import as_data

EPS = float(np.finfo(float).eps)
VARIANTS = {
    "trex": None,
    "trex+GVS": "grouped",
    "trex+DA+AR1": "ar1",
    "trex+DA+equi": "equi",
    "trex+DA+BT": "bt",
    "trex+DA+NN": "nn",
}
LINKAGES = {
    "single": "single",
    "complete": "complete",
    "average": "average",
    "mcquitty": "weighted",
}

#: Takes L, the experiment (from 0) and the shape (n, L·p), and returns that experiment's dummies.
DummySource = Callable[[int, int, tuple[int, int]], Floats]


def trex(
    X: Any,
    y: Any,
    tFDR: float = 0.2,
    K: int = 20,
    max_num_dummies: int = 10,
    max_T_stop: bool = True,
    method: str = "trex",
    GVS_type: str = "IEN",
    cor_coef: float | None = None,
    type: str = "lar",
    corr_max: float = 0.5,
    lambda_2_lars: float | None = None,
    rho_thr_DA: float = 0.02,
    hc_dist: str = "single",
    hc_grid_length: int | None = None,
    parallel_process: bool = False,
    parallel_max_cores: int | None = None,
    seed: int | None = None,
    verbose: bool = True,
    *,
    eps: float = EPS,
    dummies: DummySource | None = None,
) -> SimpleNamespace:
    """``TRexSelector::trex``: the published selector, with no protection against outliers.

    ``seed`` restarts the stream. The work runs on all cores, or on ``parallel_max_cores``, and the
    result is that of R's sequential mode. ``dummies`` supplies the dummies instead of the stream.
    ``eps`` changes nothing: a variable counts while it is active, whatever the units of y.
    """
    shared = shared_settings(
        method, GVS_type, type, corr_max, lambda_2_lars, cor_coef, rho_thr_DA, dummies
    )
    chosen = selector(
        "trex",
        fdr=tFDR,
        experiments=K,
        max_dummy_multiple=max_num_dummies,
        limit_depth=max_T_stop,
        linkage=_translated(hc_dist, "hc_dist", LINKAGES),
        correlation_levels=hc_grid_length,
        voting_grid=_voting_grid(K),
        occurrence_cap=np.inf,
        **shared,
    )
    found = _run(X, y, chosen, seed, parallel_max_cores, verbose)
    if found.rho_grid is None:
        names, fields = ("FDP_hat_mat", "Phi_mat", "R_mat", "phi_T_mat"), {}
    else:
        names = ("FDP_hat_array_BT", "Phi_array_BT", "R_array", "phi_T_array_BT")
        fields = {"rho_grid": found.rho_grid}
    matrices = found.fdp_hat_mat, found.phi_mat, found.r_mat, found.phi_t_mat
    return SimpleNamespace(
        selected_var=_indicator(found),
        tFDR=tFDR,
        T_stop=found.T_stop,
        num_dummies=found.num_dummies,
        V=found.voting_grid,
        v_thresh=found.v_thresh if found.feasible else np.nan,
        rho_thresh=np.nan if found.rho_thresh is None or not found.feasible else found.rho_thresh,
        **dict(zip(names, matrices, strict=True)) | fields,
        Phi_prime=found.phi_prime,
        method=method,
        GVS_type=GVS_type,
        cor_coef=found.correlation,
        type=type,
        corr_max=corr_max,
        lambda_2_lars=found.ridge,
        rho_thr_DA=rho_thr_DA,
        hc_dist=hc_dist,
    )


def screen_trex(
    X: Any,
    y: Any,
    K: int = 20,
    R: int = 1000,
    method: str = "trex",
    bootstrap: bool = False,
    conf_level_grid: ArrayLike | None = None,
    cor_coef: float | None = None,
    type: str = "lar",
    corr_max: float = 0.5,
    lambda_2_lars: float | None = None,
    rho_thr_DA: float = 0.02,
    parallel_process: bool = False,
    parallel_max_cores: int | None = None,
    seed: int | None = None,
    verbose: bool = True,
    *,
    eps: float = EPS,
    dummies: DummySource | None = None,
) -> SimpleNamespace:
    """``TRexSelector::screen_trex``: one round of experiments, with an estimate of its FDR."""
    levels = np.linspace(0, 1, 1001) if conf_level_grid is None else conf_level_grid
    chosen = selector(
        "screen_trex",
        experiments=K,
        bootstrap=bootstrap,
        resamples=R,
        confidences=np.array(levels, float, ndmin=1),
        resample=_resample,
        **shared_settings(
            method, "EN", type, corr_max, lambda_2_lars, cor_coef, rho_thr_DA, dummies
        ),
    )
    found = _run(X, y, chosen, seed, parallel_max_cores, verbose)
    return SimpleNamespace(
        selected_var=_indicator(found),
        FDR_estimate=found.fdp_estimate,
        dummy_beta_mat=found.dummy_beta_mat,
        beta_mat=found.beta_mat,
        Phi=found.phi,
        K=K,
        R=R,
        method=method,
        bootstrap=bootstrap,
        conf_level=np.nan if found.confidence is None else found.confidence,
        cor_coef=found.correlation,
        type=type,
        corr_max=corr_max,
        lambda_2_lars=found.ridge,
        rho_thr_DA=rho_thr_DA,
    )


def shared_settings(
    method: str,
    grouping: str,
    solver: str,
    group_correlation: float,
    ridge: float | None,
    correlation: float | None = None,
    weak_correlation: float = 0.02,
    dummies: DummySource | None = None,
) -> dict[str, Any]:
    """The selectors' settings for the arguments that all of R's calls have."""
    variant = _translated(method, "method", VARIANTS)
    grouped = _translated(grouping, "GVS_type", {"IEN": "ien", "EN": "en"})
    return {
        "protection": "none",
        "scaling": "zscore",
        "solver": _translated(solver, "type", {"lar": "lar", "lasso": "lasso"}),
        "variant": grouped if variant == "grouped" else variant,
        # R colours grouped dummies by eigenvectors whose signs vary, so those cannot be matched.
        "dummies": dummies or ("normal" if variant == "grouped" else _normal_dummies),
        "correlation": None if correlation != correlation else correlation,
        "weak_correlation": weak_correlation,
        "group_correlation": group_correlation,
        "ridge": ridge,
    }


def _voting_grid(K: int) -> Floats:
    """R's levels, which for an odd K stop half a vote short of 1."""
    require_whole("K", K, 2, 10_000)
    return np.minimum(0.5 + np.arange(K // 2 + 1) / K, 1 - EPS)


def _translated(value: str, argument: str, meanings: dict[str, Any]) -> Any:
    if value not in meanings:
        raise unknown(argument, value, meanings)
    return meanings[value]


def _run(X: Any, y: Any, chosen: Any, seed: int | None, cores: int | None, verbose: bool) -> Any:
    data, context = as_data(X, y), Context(progress=verbose)
    if cores is not None:
        require_whole("parallel_max_cores", cores, 1)
        context.threads = min(context.threads, int(cores))
    if seed is not None:
        stream.set_seed(seed)
    if not callable(chosen.dummies) or (chosen.grouped and chosen.ridge is None):
        context.rng = np.random.default_rng(stream.sample(2**31, 2))
    return find_method("trex", selector=chosen).estimate(data, context).details


def _normal_dummies(multiple: int, experiment: int, shape: tuple[int, int]) -> Floats:
    return stream.rnorm(shape[0] * shape[1]).reshape(shape, order="F")


def _resample(count: int, shape: tuple[int, int]) -> Indices:
    return stream.sample(count, shape[0] * shape[1], replace=True).reshape(shape, order="F")


def _indicator(found: Any) -> Floats:
    return np.bincount(found.selected_indices, minlength=len(found.x_means)).astype(float)


def trex_fdp(selected: Any, actives: Any) -> float:
    """The share of the selected positions or labels that are not active; 0 if there are none."""
    chosen, true = _as_set(selected, "selected"), _as_set(actives, "actives")
    return len(chosen - true) / max(1, len(chosen))


def trex_tpp(selected: Any, actives: Any) -> float:
    """The share of the active positions or labels that were selected; 0 if there are none."""
    chosen, true = _as_set(selected, "selected"), _as_set(actives, "actives")
    return len(chosen & true) / max(1, len(true))


def FDP(beta_hat: ArrayLike, beta: ArrayLike, eps: float = EPS) -> float:
    """The false discovery proportion of estimated coefficients, which count if above ``eps``."""
    return trex_fdp(*_supports(beta_hat, beta, eps))


def TPP(beta_hat: ArrayLike, beta: ArrayLike, eps: float = EPS) -> float:
    """The true positive proportion of estimated coefficients, which count if above ``eps``."""
    return trex_tpp(*_supports(beta_hat, beta, eps))


def _as_set(items: Any, name: str) -> set[Any]:
    if any(isinstance(item, bool | np.bool_) for item in items):
        raise InputError(f"{name} must hold positions or labels. For masks, use FDP and TPP.")
    return set(items)


def _supports(beta_hat: ArrayLike, beta: ArrayLike, eps: float) -> list[Indices]:
    if np.size(beta_hat) != np.size(beta):
        raise InputError(f"beta_hat has {np.size(beta_hat)} entries, but beta has {np.size(beta)}.")
    named = {"beta_hat": beta_hat, "beta": beta}
    vectors = (per_row(np.ravel(v), name, np.size(beta)) for name, v in named.items())
    return [np.flatnonzero(np.abs(vector) > eps) for vector in vectors]
