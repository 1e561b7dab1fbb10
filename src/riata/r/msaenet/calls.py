"""aenet, msaenet and their SCAD and MCP counterparts."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from riata.arrays import Floats
from riata.model.data import Data
from riata.model.method import Context
from riata.r import arguments as check
from riata.r.folds import least
from riata.r.glmnet import input as glmnet_input
from riata.r.glmnet.fit import GlmnetFit
from riata.r.glmnet.path import Net
from riata.r.glmnet.sample import Sample
from riata.r.msaenet.fit import MsaenetFit
from riata.r.msaenet.searches import ConcaveNets, Nets, Search
from riata.r.msaenet.stages import Information, Stage, Tuning
from riata.r.ncvreg.input import factors_of, refuse_extras
from riata.r.ncvreg.path import LOSSES, SHAPES, Concave, default_ratio
from riata.r.random import Stream, stream
from riata.support.parallel import using_threads

CRITERIA = ("ebic", "bic", "aic")
MAX_STEPS = 1000
CONCAVE = {"snet": "SCAD", "mnet": "MCP"}


def aenet(x: Any, y: Any, family: str = "gaussian", **arguments: Any) -> MsaenetFit:
    """R's adaptive elastic net: ``msaenet`` with one adaptive stage."""
    return _fit("aenet", x, y, family, arguments)


def msaenet(x: Any, y: Any, family: str = "gaussian", **arguments: Any) -> MsaenetFit:
    """R's multi-step adaptive elastic net.

    Each stage is a glmnet fit of the "gaussian", "binomial", "poisson" or "cox" family, tuned over
    ``alphas`` and λ, with the penalty factors |β|^−scale from the stage before. Takes init, alphas,
    tune, nfolds, rule, ebic_gamma, nsteps, tune_nsteps, ebic_gamma_nsteps, scale, lower_limits,
    upper_limits, penalty_factor_init, seed, parallel and verbose with R's defaults, and glmnet's
    lambda_min_ratio. Returns an ``MsaenetFit``, and raises ``InputError`` for bad input.

    >>> from riata import r
    >>> data = r.msaenet_sim_gaussian(100, 20, coef=[2, 0, 0, -2], snr=20)
    >>> r.msaenet_tp(msaenet(data.x_tr, data.y_tr, alphas=0.5), [0, 3])
    2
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
    verbose: bool = False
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
    check.refuse(function, arguments.keys() - known)
    call = replace(_Call(init=net), **arguments)
    family = check.choice("family", family, LOSSES)
    steps = check.count("nsteps", call.nsteps, 2, MAX_STEPS) if several else 1
    across = check.choice("tune_nsteps", call.tune_nsteps, ["max", *CRITERIA])
    across_gamma = check.number("ebic_gamma_nsteps", call.ebic_gamma_nsteps)
    data, labels = glmnet_input.read(x, y, family, call.lower_limits, call.upper_limits)
    seed = int(check.number("seed", call.seed, -(2**31), 2**31 - steps, ends="()"))
    with using_threads(), stream.seeded(seed) as draws:
        sample, first, later = _start(call, net, data, family)
        stages, factors, null_step = _stages(call, sample, first, later, steps, draws)
    scores = None
    if across != "max":
        scores = Information(across, sample.rows, len(data.factors), across_gamma).of(
            np.array([stage.deviance for stage in stages]),
            np.array([stage.model.sizes[0] for stage in stages]),
        )
    return MsaenetFit(
        function=function,
        model_list=[GlmnetFit.of(sample, stage.model, labels) for stage in stages],
        best_step=steps if scores is None else least(scores),
        best_alphas=np.array([stage.candidate.alpha for stage in stages]),
        best_gammas=np.array([getattr(stage.candidate, "gamma", np.nan) for stage in stages]),
        step_criterion=np.array([stage.criterion for stage in stages]),
        post_criterion=scores,
        adapen_list=factors,
        on_edge=[stage.on_edge for stage in stages],
        null_step=null_step,
        seed=call.seed,
    )


def _start(call: _Call, net: str, data: Data, family: str) -> tuple[Sample, Search, Search]:
    """The sample with its first factors, and the searches of the first and the later stages."""
    p, ratio = len(data.factors), glmnet_input.ratio_of(call.lambda_min_ratio)
    stops, name = glmnet_input.stops_of(data), "penalty_factor_init"
    ridge = check.choice("init", call.init, [net, "ridge"]) == "ridge"
    if net in CONCAVE and not ridge:
        factors = factors_of(name, call.penalty_factor_init, p)
    else:
        factors = glmnet_input.normalised(call.penalty_factor_init, None, p, name)
    sample = Sample.of(data.replace(factors=factors), family)
    glmnet_input.check_sample(sample)

    def nets(alphas: list[float]) -> Nets:
        return Nets([Net(alpha, p, ratio=ratio, stops=stops) for alpha in alphas])

    later: Search
    if net in CONCAVE:
        refuse_extras(data, family)
        later = ConcaveNets(_concave(call, CONCAVE[net]), ratio or default_ratio(sample.problem))
    else:
        later = nets(check.numbers("alphas", call.alphas, 0, 1).tolist())
    return sample, nets([0.0]) if ridge else later, later


def _concave(call: _Call, penalty: str) -> list[Concave]:
    check.accuracy(eps=call.eps, max_iter=call.max_iter)
    default, least = SHAPES[penalty]
    gammas = default if call.gammas is None else call.gammas
    return [
        Concave(penalty, gamma, alpha)
        for gamma in check.numbers("gammas", gammas, least, ends="(]").tolist()
        for alpha in check.numbers("alphas", call.alphas, 0, 1, ends="(]").tolist()
    ]


def _stages(
    call: _Call, sample: Sample, first: Search, later: Search, steps: int, draws: Stream
) -> tuple[list[Stage], list[Floats], int | None]:
    """Every stage, the factors of the adaptive ones, and the position of the first null stage."""
    penalised, n = sample.problem.data.factors > 0, sample.rows
    tune = check.choice("tune", call.tune, ["cv", *CRITERIA])
    information = Information(tune, n, len(penalised), check.number("ebic_gamma", call.ebic_gamma))
    least_folds = 2 if isinstance(first, ConcaveNets) else 3
    tuning = Tuning(
        information=None if tune == "cv" else information,
        nfolds=check.count("nfolds", call.nfolds, least_folds, n if tune == "cv" else np.inf),
        rule=check.rule("rule", call.rule, "lambda"),
        context=Context(threads=None if call.parallel else 1),
        draws=draws,
    )
    scale = check.number("scale", call.scale)
    seed = int(call.seed)
    stages, factors = [tuning.stage(sample, first, seed)], []
    while (coef := stages[-1].model.coef_at(0))[penalised].any() and len(stages) <= steps:
        if call.verbose:
            print(f"Stage {len(stages)} starts from {np.count_nonzero(coef)} variables.")
        stage, used = tuning.adaptive_stage(sample, coef, scale, later, seed + len(stages))
        stages.append(stage)
        factors.append(used)
    null_step = None if coef[penalised].any() else len(stages) - 1
    left = steps + 1 - len(stages)
    return (
        stages + stages[-1:] * left,
        factors + [np.where(penalised, np.inf, 0.0)] * left,
        null_step,
    )
