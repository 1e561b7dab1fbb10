"""Cox, multinomial, multi-response and GLM paths against their peers, at equal accuracy.

Accuracy is the worst excess of the objective over its minimum along glmnet's own grid, as a share
of the null model's. Each side runs at the loosest of its tolerances that reaches it. The columns
are standardised beforehand. The widest shape and the finer accuracy run only with ``--only``.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from scipy.signal import lfilter

from parity import rsession
from parity.benchmarks.clock import Overtime, PeerError, race
from parity.benchmarks.harness import Options, seconds
from parity.benchmarks.inputs import SHAPES, dense
from parity.benchmarks.rivals import standardised
from parity.benchmarks.tables import Row
from riata import r

ACCURACIES = 1e-6, 1e-10
OUTPUTS, THETA = 4, 3.0
#: A peer is stopped at this many times the time that would meet the aim, or else these seconds.
PATIENCE, LEAST = 1.5, 0.2
#: The intercepts over the coefficients, as (outputs, 1 + p, λs) or with the first axis left out.
Models = np.ndarray


def sample(job: str, n: int, p: int) -> tuple[np.ndarray, np.ndarray]:
    """AR(1) 0.5 columns, and a response with up to 20 signals."""
    rng = np.random.default_rng(0)
    x = lfilter([np.sqrt(0.75)], [1, -0.5], rng.standard_normal((p, n)), axis=0).T
    count = min(20, p // 6)
    signals = x[:, np.linspace(0, p - 1, count).astype(int)]
    etas = signals @ rng.standard_normal((count, OUTPUTS)) / count**0.5
    eta, x = etas[:, 0], np.asfortranarray(standardised(x))
    if job == "cox":
        time, censored = rng.exponential(np.exp(-eta)), rng.exponential(3, n)
        return x, np.column_stack([np.minimum(time, censored), time < censored])
    if "multinomial" in job:
        return x, np.eye(OUTPUTS)[(1.5 * etas + rng.gumbel(size=etas.shape)).argmax(axis=1)]
    if job == "mgaussian":
        return x, etas + rng.standard_normal(etas.shape)
    if job == "probit":
        return x, (eta > rng.standard_normal(n)) * 1.0
    mean = np.exp(1 + eta / 2) * rng.gamma(THETA, 1 / THETA, n)
    return x, mean if job == "gamma" else rng.poisson(mean) * 1.0


def stacked(intercepts: Any, coef: np.ndarray) -> Models:
    level = np.broadcast_to(intercepts, coef[..., 0, :].shape)
    return np.concatenate([level[..., None, :], coef], axis=-2)


def adelie(job: str, x: Any, y: Any, lambdas: Any, tol: float) -> Models:
    import adelie as ad

    glm = {
        "cox": lambda: ad.glm.cox(0 * y[:, 0], *y.T.copy(), tie_method="breslow"),
        "probit": lambda: ad.glm.binomial(y, link="probit"),
        "mgaussian": lambda: ad.glm.multigaussian(y),
    }.get(job, lambda: ad.glm.multinomial(y))()
    count = OUTPUTS if glm.is_multi else 1  # it divides the loss by this, and has no other groups
    options = {"early_exit": False, "progress_bar": False, "intercept": job != "cox", "tol": tol}
    options |= {"irls_tol": tol, "penalty": np.ones(x.shape[1]), "lmda_path": lambdas / count}
    fit = ad.grpnet(x, glm, **options)
    coef = dense(fit.betas).reshape(len(fit.lmdas), -1, count).T
    return stacked(fit.intercepts.T, coef)


def skglm(job: str, x: Any, y: Any, lambdas: Any, tol: float) -> Models:
    from skglm import MultiTaskLasso, datafits, penalties, solvers

    if job == "mgaussian":
        model, found = MultiTaskLasso(tol=tol, warm_start=True, fit_intercept=False), []
        for at in lambdas:
            model.set_params(alpha=at).fit(x, y - y.mean(axis=0))
            found.append(np.column_stack([y.mean(axis=0), model.coef_]))
        return np.stack(found, axis=-1)
    datafit = datafits.Cox(use_efron=False) if job == "cox" else datafits.Gamma()
    solver, p = solvers.ProxNewton(tol=tol, fit_intercept=job != "cox"), x.shape[1]
    coef, found = np.zeros(p + solver.fit_intercept), []
    for at in lambdas:
        eta = x @ coef[:p] + coef[p:].sum()
        coef = solver.solve(x, y, datafit, penalties.L1(at), coef.copy(), eta)[0]
        found.append(np.append(coef[p:].sum(), coef[:p]))
    return np.column_stack(found)


def glum(job: str, x: Any, y: Any, lambdas: Any, tol: float) -> Models:
    import glum

    counts = glum.NegativeBinomialDistribution(1 / THETA)
    model = glum.GeneralizedLinearRegressor(
        alpha=list(lambdas), alpha_search=True, l1_ratio=1, gradient_tol=tol, link="log",
        family="gamma" if job == "gamma" else counts,
    ).fit(x, y)  # fmt: skip
    return stacked(model.intercept_path_, np.transpose(model.coef_path_))


def sksurv(job: str, x: Any, y: Any, lambdas: Any, tol: float) -> Models:
    from sksurv.linear_model import CoxnetSurvivalAnalysis
    from sksurv.util import Surv

    model = CoxnetSurvivalAnalysis(alphas=lambdas, l1_ratio=1.0, tol=tol)
    return stacked(0.0, model.fit(x, Surv.from_arrays(y[:, 1] > 0, y[:, 0])).coef_)


def in_python(solve: Callable[..., Models], job: str, x: Any, y: Any, lambdas, tol, limit):
    with warnings.catch_warnings(action="ignore"):
        solve(job, np.asfortranarray(x[:60, :10]), y[:60], lambdas[:2], 1e-4)  # it may compile
        return race(partial(solve, job, x, y, lambdas, tol), limit, np.asarray)


def glmnet(job: str, x: Any, y: Any, lambdas: Any, tol: float, limit: float):
    response = "survival::Surv(y[, 1], y[, 2])" if job == "cox" else "y"
    control = f"list(thresh = {tol}, epsnr = {10 * tol}, maxit = 1e7)"
    code = f"""fit <- suppressWarnings(glmnet::glmnet(x, {response}, {JOBS[job].in_r},
        lambda = lambdas, standardize = FALSE, control = {control}))"""
    inputs = {"x": x, "y": y, "lambdas": lambdas}
    rsession.prepare(code, inputs | {"x": x[:60, :10], "y": y[:60], "lambdas": lambdas[:1]})()
    rsession.prepare(code, inputs)
    answer = "list(coef = as.matrix(do.call(rbind, c(list(), coef(fit)))))"
    taken, values = rsession.race(limit, answer)
    return taken, stacked(0.0, values["coef"]) if job == "cox" else values["coef"]


class Job(NamedTuple):
    arguments: dict[str, Any]
    in_r: str
    #: The ratio to reach against glmnet. Against the other peers it is 2.
    aim: float
    peers: tuple[Callable[..., Models], ...]


JOBS = {
    "cox": Job({"family": "cox"}, '"cox", cox.ties = "breslow"', 10, (adelie, skglm, sksurv)),
    "multinomial": Job({"family": "multinomial"}, '"multinomial"', 2, ()),
    "grouped multinomial": Job(
        {"family": "multinomial", "type_multinomial": "grouped"},
        '"multinomial", type.multinomial = "grouped"',
        2,
        (adelie,),
    ),
    "mgaussian": Job({"family": "mgaussian"}, '"mgaussian"', 2, (adelie, skglm)),
    "gamma": Job({"family": r.Gamma("log")}, 'Gamma("log")', 10, (glum, skglm)),
    "probit": Job({"family": r.binomial("probit")}, 'binomial("probit")', 10, (adelie,)),
    "negative binomial": Job(
        {"family": r.negative_binomial(THETA)}, f"MASS::negative.binomial({THETA})", 10, (glum,)
    ),
}


def run(options: Options) -> Iterator[Row | str]:
    yield "A peer that is too slow to matter, or never reaches the accuracy, is marked '>'."
    for job in JOBS:
        for accuracy in ACCURACIES if options.only else ACCURACIES[:1]:
            work = f"{job} path to {accuracy:.0e}"
            for shape in options.shapes(work, SHAPES if options.only else SHAPES[:3]):
                yield from compare(job, work, accuracy, *sample(job, *shape))


def compare(job: str, work: str, accuracy: float, x: Any, y: Any) -> Iterator[Row]:
    ours = partial(r.glmnet, x, y, standardize=False, **JOBS[job].arguments)
    exact, (n, p) = ours(), x.shape
    lambdas, family = exact.lambda_, exact.glm

    def objective(models: Models) -> np.ndarray:
        models = models.reshape(-1, p + 1, len(lambdas))
        eta = (models[:, :1] + x @ models[:, 1:]).T
        sizes = np.linalg.norm(models[:, 1:], 2 if family.grouped else 1, axis=0).sum(axis=0)
        loss = family.loss.value(y, eta if len(models) > 1 else eta[..., 0], np.ones(n))
        return loss + lambdas * sizes

    def models_of(fit: Any) -> Models:
        return stacked(0.0 if fit.a0 is None else fit.a0, fit.beta)

    def reaches(models: Models) -> bool:
        whole = models.shape[-1] == len(lambdas)
        return whole and (objective(models) - least).max() <= accuracy * least[0]

    least, ours = objective(models_of(exact)), partial(ours, lambda_=lambdas)
    ladder = 10.0 ** -np.arange(2, 17)
    thresh = next((each for each in ladder if reaches(models_of(ours(thresh=each)))), None)
    time = seconds(partial(ours, thresh=thresh))
    for peer in (glmnet, *JOBS[job].peers):
        in_r, name = peer is glmnet, peer.__name__
        aim, timer = (JOBS[job].aim, glmnet) if in_r else (2, partial(in_python, peer))
        if not (rsession.version(name) if in_r else find_spec(name)):
            yield Row(work, x.shape, name, None, time, aim)
            continue
        label, theirs = f"> {name}", max(PATIENCE * aim * time, LEAST)
        with suppress(Overtime):
            for tol in ladder[1 if peer in (skglm, glum) else 4 :]:
                with suppress(PeerError):
                    taken, models = timer(job, x, y, lambdas, tol, theirs)
                    if reaches(models):
                        label, theirs = name, taken
                        break
        yield Row(work, x.shape, label, theirs, time, aim)
