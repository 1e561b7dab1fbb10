"""The steps of TRexSelector's selector: its dummies, one halted path, and K of them."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from riata.arrays import Floats, dense, require_room
from riata.errors import InputError
from riata.model.lookup import selector
from riata.r.random import stream
from riata.r.trex import EPS, shared_settings
from riata.r.trex_model import TLars
from riata.support.checks import as_matrix, require_whole
from riata.tables.intake import as_data


def add_dummies(X: Any, num_dummies: int) -> Floats:
    """``TRexSelector::add_dummies``: X beside so many standard normal columns from R's stream.

    >>> add_dummies(np.ones((5, 2)), 3).shape
    (5, 5)
    """
    X = dense(as_matrix(X))
    return np.hstack([X, _normals(len(X), num_dummies)])


def add_dummies_GVS(X: Any, num_dummies: int, corr_max: float = 0.5) -> SimpleNamespace:
    """``TRexSelector::add_dummies_GVS``: X beside dummies with the covariance of its groups.

    Each block of p dummies holds one group after another. Returns ``X_Dummy``, ``max_clusters``,
    ``cluster_sizes`` and ``IEN_cl_id_vectors``, which marks each group's columns in a row. Raises
    ``InputError`` unless ``num_dummies`` is a multiple of p.

    >>> add_dummies_GVS(np.vander([1.0, 2, 3, 5], 3)[:, :2], 2).cluster_sizes
    array([2])
    """
    from scipy.linalg import eigh

    X = dense(as_matrix(X)).astype(float)
    dummies, p = _normals(len(X), num_dummies), X.shape[1]
    if num_dummies % p:
        raise InputError(f"num_dummies must be a multiple of the {p} columns of X.")
    chosen: Any = selector("trex", group_correlation=corr_max)
    labels = chosen.groups(X)
    members, blocks = labels == np.arange(labels.max() + 1)[:, None], dummies.reshape(len(X), -1, p)
    for group, end in zip(members, members.sum(1).cumsum(), strict=True):
        values, vectors = eigh(np.atleast_2d(np.cov(X[:, group].T)))
        root = (vectors * np.sqrt(np.maximum(values, 0)))[:, ::-1]
        blocks[:, :, end - len(root) : end] = blocks[:, :, end - len(root) : end] @ root.T
    return SimpleNamespace(
        X_Dummy=np.hstack([X, blocks.reshape(len(X), -1)]),
        max_clusters=len(members),
        cluster_sizes=members.sum(1),
        IEN_cl_id_vectors=members,
    )


def _normals(n: int, count: int) -> Floats:
    require_whole("num_dummies", count, 1)
    require_room("The dummies", n * int(count), "Use fewer.")
    return stream.rnorm(n * int(count)).reshape(n, -1, order="F")


def lm_dummy(
    X: Any,
    y: Any,
    model_tlars: TLars | None = None,
    T_stop: int = 1,
    num_dummies: int | None = None,
    method: str = "trex",
    GVS_type: str = "IEN",
    type: str = "lar",
    corr_max: float = 0.5,
    lambda_2_lars: float | None = None,
    early_stop: bool = True,
    verbose: bool = True,
    intercept: bool = False,
    standardize: bool = True,
) -> TLars:
    """``TRexSelector::lm_dummy``: the path of y on X and new dummies, up to dummy ``T_stop``.

    With ``T_stop`` above 1, a ``model_tlars`` from an earlier call is carried on and returned.
    Raises ``InputError`` if ``T_stop`` exceeds ``num_dummies``, which is p if left out.

    >>> X = np.eye(6)[:, :3]
    >>> lm_dummy(X, X[:, 1], num_dummies=1).get_beta().round(6)
    array([0., 1., 0., 0.])
    """
    data = as_data(X, y).replace(intercept=bool(intercept))
    count = data.X.shape[1] if num_dummies is None else num_dummies
    require_whole("num_dummies", count, 1)
    require_whole("T_stop", T_stop, 1, count)
    if not (model_tlars is None or isinstance(model_tlars, TLars)):
        raise InputError("model_tlars must be a result of lm_dummy.")
    settings = shared_settings(method, GVS_type, type, corr_max, lambda_2_lars)
    if model_tlars is None or T_stop == 1:
        chosen: Any = selector("trex", **settings | {"scaling": "l2" if standardize else "none"})
        if chosen.grouped:
            made = add_dummies_GVS(data.X, count, corr_max)
            dummies = made.X_Dummy[:, data.X.shape[1] :]
            if chosen.variant == "ien":  # its ridge term ties each dummy to the column above it
                order = made.IEN_cl_id_vectors.nonzero()[1].argsort()
                dummies = dummies.reshape(len(dummies), -1, len(order))[:, :, order]
        else:
            dummies = _normals(len(data.y), count)
        tunes = chosen.grouped and chosen.ridge is None
        rng = np.random.default_rng(stream.sample(2**31, 2) if tunes else 0)
        path = chosen.halting_path(data, dummies.reshape(len(data.y), -1), rng)
        model_tlars = TLars(path, int(count))
    model_tlars.path.advance(T_stop if early_stop else np.inf)
    return model_tlars


def random_experiments(
    X: Any,
    y: Any,
    K: int = 20,
    T_stop: int = 1,
    num_dummies: int | None = None,
    method: str = "trex",
    GVS_type: str = "EN",
    type: str = "lar",
    corr_max: float = 0.5,
    lambda_2_lars: float | None = None,
    early_stop: bool = True,
    lars_state_list: Sequence[TLars | None] | None = None,
    verbose: bool = True,
    intercept: bool = False,
    standardize: bool = True,
    dummy_coef: bool = False,
    parallel_process: bool = False,
    parallel_max_cores: int | None = None,
    seed: int | None = None,
    eps: float = EPS,
) -> SimpleNamespace:
    """``TRexSelector::random_experiments``: K runs of ``lm_dummy``, and the share of their votes.

    Returns R's fields: ``phi_T_mat`` (p × ``T_stop``), ``Phi``, the last coefficients, and the
    ``lars_state_list`` that a call with a larger ``T_stop`` carries on. ``seed`` restarts the
    stream. It warns if a path ends before dummy ``T_stop``.

    >>> X = np.random.default_rng(0).normal(size=(50, 4))
    >>> float(random_experiments(X, 5 * X[:, 0] + np.sin(np.arange(50)), K=4, seed=1).Phi[0])
    1.0
    """
    require_whole("K", K, 2, 10_000)
    if lars_state_list is not None and len(lars_state_list) != K:
        raise InputError(f"lars_state_list has {len(lars_state_list)} paths, but K is {K}.")
    data = as_data(X, y)
    n, p = data.X.shape
    count = p if num_dummies is None else num_dummies
    require_whole("num_dummies", count, 1)
    require_room("The experiments' dummies", K * n * (p + count), "Use fewer, or riata.fit.")
    if seed is not None:
        stream.set_seed(seed)
    given = {"method": method, "GVS_type": GVS_type, "type": type, "corr_max": corr_max}
    given |= {"lambda_2_lars": lambda_2_lars, "T_stop": T_stop, "num_dummies": count}
    options: dict[str, Any] = given | {"intercept": intercept, "standardize": standardize}
    earlier: Sequence[TLars | None] = lars_state_list or [None] * int(K)
    models = [
        lm_dummy(data.X, data.y, model, early_stop=early_stop, **options) for model in earlier
    ]
    votes, last = np.zeros((p, int(T_stop))), np.array([model.get_beta() for model in models])
    for model in models:
        active = np.abs(model.get_beta_path()) > eps
        reached = active[:, p:].sum(1) == np.arange(1, T_stop + 1)[:, None]
        votes += active[np.where(reached.any(1), reached.argmax(1), -1), :p].T
        if not reached.any(1).all():
            warnings.warn(f"A path ended before {T_stop} dummies had entered.", stacklevel=2)
    return SimpleNamespace(
        phi_T_mat=votes / K,
        rand_exp_last_betas_mat=last[:, :p],
        dummy_rand_exp_last_betas_mat=last[:, p:] if dummy_coef else None,
        Phi=(np.abs(last[:, :p]) > eps).mean(0),
        lars_state_list=models,
        K=K,
        seed=seed,
        eps=eps,
        **given,
    )
