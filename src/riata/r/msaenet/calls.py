"""aenet, msaenet and their SCAD and MCP counterparts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from riata.model.data import Data
from riata.model.path import Path
from riata.r import arguments as check
from riata.r.glmnet import input as glmnet_input
from riata.r.glmnet.fit import GlmnetFit
from riata.r.glmnet.measures import LOSSES
from riata.r.glmnet.path import Net, Sample
from riata.r.msaenet.fit import MsaenetFit
from riata.r.msaenet.stages import Candidate, Stage, Tuning, adaptive_stage, information
from riata.r.ncvreg_path import Concave
from riata.support.parallel import available_cores, using_threads

CRITERIA = ("ebic", "bic", "aic")
MAX_STEPS = 1000
#: For each concave net: the penalty, its default γ, and the value that γ must exceed.
CONCAVE = {"snet": ("scad", 3.7, 2.0), "mnet": ("mcp", 3.0, 1.0)}


def aenet(x: Any, y: Any, family: str = "gaussian", **arguments: Any) -> MsaenetFit:
    """R's adaptive elastic net: ``msaenet`` with one adaptive stage."""
    return _fit("aenet", x, y, family, arguments)


def msaenet(x: Any, y: Any, family: str = "gaussian", **arguments: Any) -> MsaenetFit:
    """R's multi-step adaptive elastic net.

    Each stage is a glmnet fit tuned over ``alphas`` and λ, with penalty factors |β|^−scale from the
    stage before. Takes init, alphas, tune, nfolds, rule, ebic_gamma, nsteps, tune_nsteps,
    ebic_gamma_nsteps, scale, lower_limits, upper_limits, penalty_factor_init, seed and parallel
    with R's defaults, and glmnet's lambda_min_ratio.
    """
    return _fit("msaenet", x, y, family, arguments)


def asnet(x: Any, y: Any, family: str = "gaussian", **arguments: Any) -> MsaenetFit:
    """R's adaptive SCAD-net: ``msasnet`` with one adaptive stage."""
    return _fit("asnet", x, y, family, arguments)


def msasnet(x: Any, y: Any, family: str = "gaussian", **arguments: Any) -> MsaenetFit:
    """``msaenet`` with SCAD. It takes gammas, eps and max_iter, but no rule or limits."""
    return _fit("msasnet", x, y, family, arguments)


def amnet(x: Any, y: Any, family: str = "gaussian", **arguments: Any) -> MsaenetFit:
    """R's adaptive MCP-net: ``msamnet`` with one adaptive stage."""
    return _fit("amnet", x, y, family, arguments)


def msamnet(x: Any, y: Any, family: str = "gaussian", **arguments: Any) -> MsaenetFit:
    """``msasnet`` with MCP for SCAD."""
    return _fit("msamnet", x, y, family, arguments)


@dataclass(frozen=True)
class _Call:
    """The arguments of all six functions, with R's defaults."""

    init: str
    gammas: Any = None
    alphas: Any = tuple(0.05 + 0.05 * np.arange(19))
    tune: str = "cv"
    nfolds: int = 5
    rule: str = "lambda.min"
    ebic_gamma: float = 1.0
    nsteps: int = 2
    tune_nsteps: str = "max"
    ebic_gamma_nsteps: float = 1.0
    scale: float = 1.0
    lower_limits: Any = None
    upper_limits: Any = None
    eps: float = 1e-4
    max_iter: int = 10_000
    penalty_factor_init: Any = None
    seed: int = 1001
    parallel: bool = False
    lambda_min_ratio: float | None = None


def _fit(function: str, x: Any, y: Any, family: str, arguments: dict[str, Any]) -> MsaenetFit:
    net, several = function[-4:], function.startswith("ms")
    known = {field.name for field in fields(_Call)}
    known -= (
        {"rule", "lower_limits", "upper_limits"}
        if net in CONCAVE
        else {"gammas", "eps", "max_iter"}
    )
    known -= set() if several else {"nsteps", "tune_nsteps", "ebic_gamma_nsteps"}
    check.refuse(function, {name: None for name in arguments if name not in known})
    call = replace(_Call(init=net), **arguments)
    # For likelihoods ncvreg rescales the penalty as it goes, and minimises no stated objective.
    family = check.choice("family", family, ["gaussian"] if net in CONCAVE else LOSSES)
    steps = check.count("nsteps", call.nsteps, 2, MAX_STEPS) if several else 1
    across = check.choice("tune_nsteps", call.tune_nsteps, ["max", *CRITERIA])
    across_gamma = check.number("ebic_gamma_nsteps", call.ebic_gamma_nsteps)
    data, labels = glmnet_input.read(x, y, family, call.lower_limits, call.upper_limits)
    with using_threads():
        sample, candidates, initial = _start(call, net, data, family)
        stages, factors, null_step = _stages(call, sample, initial, candidates, steps)
    scores = None
    if across != "max":
        models = Path.join([stage.model for stage in stages])
        scores = information(across, models, sample.rows, len(data.factors), across_gamma)
    return MsaenetFit(
        function=function,
        model_list=[GlmnetFit.of(sample, stage.model, labels) for stage in stages],
        best_step=steps if scores is None else int(scores.argmin()),
        best_alphas=np.array([stage.candidate.alpha for stage in stages]),
        best_gammas=np.array([getattr(stage.candidate, "gamma", np.nan) for stage in stages]),
        step_criterion=np.array([stage.criterion for stage in stages]),
        post_criterion=scores,
        adapen_list=factors,
        on_edge=[stage.on_edge for stage in stages],
        null_step=null_step,
        seed=call.seed,
    )


def _start(
    call: _Call, net: str, data: Data, family: str
) -> tuple[Sample, list[Candidate], list[Candidate]]:
    """The sample with its first factors, and the candidates of the later and the first stages."""
    p, ratio = len(data.factors), glmnet_input.ratio_of(call.lambda_min_ratio)
    stops = glmnet_input.stops_of(data)
    ridge = check.choice("init", call.init, [net, "ridge"]) == "ridge"
    factors = glmnet_input.normalised(call.penalty_factor_init, None, p, "penalty_factor_init")
    candidates: list[Candidate]
    if net in CONCAVE:
        check.accuracy(eps=call.eps, max_iter=call.max_iter)
        penalty, default, least = CONCAVE[net]
        gammas = check.numbers(
            "gammas", default if call.gammas is None else call.gammas, least, ends="(]"
        )
        alphas = check.numbers("alphas", call.alphas, 0, 1, ends="(]").tolist()
        candidates = [Concave(penalty, g, a, p, ratio) for g in gammas.tolist() for a in alphas]
        if not ridge and call.penalty_factor_init is not None:  # ncvreg does not scale them
            factors = np.maximum(check.vector("penalty_factor_init", call.penalty_factor_init), 0)
    else:
        alphas = check.numbers("alphas", call.alphas, 0, 1).tolist()
        candidates = [Net(alpha, p, ratio=ratio, stops=stops) for alpha in alphas]
    sample = Sample.of(data.replace(factors=factors), family)
    glmnet_input.check_sample(sample)
    return sample, candidates, [Net(0.0, p, ratio=ratio, stops=stops)] if ridge else candidates


def _stages(
    call: _Call,
    sample: Sample,
    initial: Sequence[Candidate],
    candidates: Sequence[Candidate],
    steps: int,
) -> tuple[list[Stage], list[np.ndarray], int | None]:
    """Every stage, the factors of the adaptive ones, and the position of the first null stage."""
    penalised = sample.problem.data.factors > 0
    tuning = Tuning(
        tune=check.choice("tune", call.tune, ["cv", *CRITERIA]),
        nfolds=call.nfolds,
        rule=check.rule("rule", call.rule, "lambda"),
        ebic_gamma=check.number("ebic_gamma", call.ebic_gamma),
        threads=available_cores() if call.parallel else 1,
        p=len(penalised),
    )
    scale = check.number("scale", call.scale)
    seed = int(check.number("seed", call.seed, -(2**31), 2**31 - steps, ends="()"))
    stages, factors = [tuning.stage(sample, initial, seed)], []
    while (coef := stages[-1].model.coef_at(0))[penalised].any() and len(stages) <= steps:
        stage, used = adaptive_stage(sample, coef, scale, tuning, candidates, seed + len(stages))
        stages.append(stage)
        factors.append(used)
    null_step = None if coef[penalised].any() else len(stages) - 1
    left = steps + 1 - len(stages)
    return (
        stages + stages[-1:] * left,
        factors + [np.where(penalised, np.inf, 0.0)] * left,
        null_step,
    )
