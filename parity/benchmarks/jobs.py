"""The jobs that peers do too. The likely fastest peer comes first, to cut the others short."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import kl_div

import riata
from parity.benchmarks import rivals
from parity.benchmarks.breakdown import ALPHA, lts_fit
from parity.benchmarks.inputs import Sample, response
from parity.benchmarks.r import STEPS
from parity.benchmarks.rivals import InPython, InR
from parity.benchmarks.trex import PLAIN, select
from parity.cases.breakdown import BDP, pense_path

DELTA = 0.4  # about 1.345 times the scale of the simulated errors, once y has unit variance
HUBER, LAD = riata.loss("huber", delta=DELTA), riata.loss("quantile")
HALF = riata.penalty("elastic_net", alpha=0.5)


def unit_y(x: Any, y: np.ndarray) -> Sample:
    """With y of unit variance, glmnet's ridge term is the others', and one δ suits every input."""
    return x, y / y.std()


def unit_columns(x: Any, y: np.ndarray) -> Sample:
    """For methods that are compared without their own standardising."""
    return unit_y(x @ sparse.diags(1 / rivals.moments(x)[1], format="csc"), y)


def grid(x: Any, y: np.ndarray, loss: Any = "squared", penalty: Any = "lasso") -> np.ndarray:
    """riata's default λs."""
    parts = riata.loss(loss), riata.penalty(penalty).textbook()
    return riata.Problem.of(riata.Data.of(x, y), *parts).grid()


@dataclass(frozen=True)
class Job:
    """riata's call, of x, y and λs, and the peers that do the same."""

    ours: Callable[..., Any]
    peers: Sequence[InR | InPython]
    lambdas: Callable[..., np.ndarray] = grid
    prepare: Callable[..., Sample] = unit_y
    #: For a convex path: the loss of each row at (y, η), and the lasso's share of the penalty.
    row_loss: Callable[..., np.ndarray] | None = None
    alpha: float = 1.0
    #: For a smooth path: riata's call, of x, y, λs and a tolerance.
    loose: Callable[..., riata.Path] | None = None

    def objective(self, x: Any, y: np.ndarray, lambdas: np.ndarray, models: Any) -> np.ndarray:
        """The objective of each model. A peer's path may end before or after riata's."""
        models = models[:, : len(lambdas)]
        used = np.flatnonzero(models[1:].any(axis=1))
        x, coef = x[:, used], models[1:][used]
        sizes = np.abs(coef) * rivals.moments(x)[1][:, None]
        cost = np.sum(sizes * (self.alpha + (1 - self.alpha) * sizes / 2), axis=0)
        loss = self.row_loss(y[:, None], models[0] + x @ coef).mean(axis=0)
        return loss + lambdas[: len(cost)] * cost


def squared(y: np.ndarray, eta: np.ndarray) -> np.ndarray:
    return (y - eta) ** 2 / 2


def huber(y: np.ndarray, eta: np.ndarray) -> np.ndarray:
    slope = np.clip(y - eta, -DELTA, DELTA)
    return slope * (y - eta - slope / 2)


def pinball(y: np.ndarray, eta: np.ndarray) -> np.ndarray:
    return np.abs(y - eta) / 2


def path(peers: Sequence, row_loss: Any = None, alpha: float = 1.0, **parts: Any) -> Job:
    def ours(x: Any, y: np.ndarray, lambdas: np.ndarray, tol: float | None = None) -> riata.Path:
        return riata.path(x, y, lambdas=lambdas, tol=tol, **parts)

    return Job(ours, peers, partial(grid, **parts), row_loss=row_loss, alpha=alpha, loose=ours)


def glmnet(arguments: str, function: str = "glmnet") -> InR:
    code = f"glmnet::{function}(x, y, {arguments})"
    return InR(function, code, takes_sparse=True, models="as.matrix(coef(fit))")


def hqreg(arguments: str, function: str = "hqreg") -> InR:
    return InR(function, f"hqreg::{function}(x, y, {arguments})")


def ncvreg(arguments: str) -> InR:
    options = "lambda = lambdas, convex = FALSE, returnX = FALSE"
    return InR("ncvreg", f"ncvreg::ncvreg(x, y, {arguments}, {options})")


def adelie(**options: Any) -> InPython:
    return InPython("adelie", "adelie", partial(rivals.adelie, **options))


def glum(**options: Any) -> InPython:
    return InPython("glum", "glum", partial(rivals.glum, **options))


def skglm(**parts: tuple) -> InPython:
    return InPython("skglm", "skglm", partial(rivals.skglm, **parts))


def net(alpha: float, penalty: Any, in_skglm: tuple) -> Job:
    peers = [
        glmnet(f"alpha = {alpha}, lambda = lambdas"),
        InPython("scikit-learn", "sklearn", partial(rivals.scikit_learn, alpha=alpha)),
        adelie(alpha=alpha),
        ncvreg(f"penalty = 'lasso', alpha = {alpha}"),
        InPython("celer", "celer", partial(rivals.celer, alpha=alpha)),
        skglm(penalty=in_skglm),
        glum(alpha=alpha),
    ]
    return path(peers, squared, alpha, penalty=penalty)


def glm(family: str, row_loss: Callable[..., np.ndarray]) -> Job:
    """Both sides get the λs at which glmnet would end."""
    in_r = glmnet(f"family = '{family}', lambda = lambdas")
    return replace(
        path([in_r, adelie(family=family), glum(family=family)], row_loss, loss=family),
        lambdas=lambda x, y: riata.r.glmnet(x, y, family).lambda_,
        prepare=lambda x, y: (x, response(y, family)),
    )


def glm_cv(family: str) -> Job:
    return Job(
        lambda x, y, _: riata.fit(x, y, "lasso", loss=family, progress=False),
        [glmnet(f"family = '{family}'", "cv.glmnet")],
        lambda x, y: np.ones(1),
        lambda x, y: (x, response(y, family)),
    )


def robust_cv(loss: riata.Loss, peers: Sequence) -> Job:
    def ours(x: Any, y: np.ndarray, lambdas: np.ndarray) -> riata.Fit:
        options = {"standardize": "classical", "progress": False}
        return riata.fit(x, y, loss=loss, selector=riata.selector("cv", lambdas=lambdas), **options)

    return Job(ours, peers, partial(grid, loss=loss))


DEFAULT = Job(lambda x, y, _: riata.fit(x, y, progress=False), [glmnet("nfolds = 10", "cv.glmnet")])
#: conquer smooths the check loss, and wants its λs to ascend.
CONQUER = InR(
    "conquer",
    "conquer::conquer.reg(x, y, lambda = rev(lambdas))",
    models="as.matrix(fit$coeff)[, order(-fit$lambda)]",
)
IN_HQREG = f"gamma = {DELTA}, lambda = lambdas / {DELTA}"
LAD_LEVELS = "2 * nrow(x) * lambdas * sqrt(colMeans(x^2) - colMeans(x)^2)"
JOBS = {
    "Lasso path": net(1.0, "lasso", ("L1",)),
    "Elastic net path": net(0.5, HALF, ("L1_plus_L2", 0.5)),
    "Ridge path": path(
        [
            InPython("scikit-learn", "sklearn", rivals.scikit_learn_ridge, takes_sparse=False),
            glmnet("alpha = 0, lambda = lambdas"),
            adelie(alpha=0.0),
        ],
        squared,
        alpha=0.0,
        penalty="ridge",
    ),
    "Lasso CV": Job(
        lambda x, y, _: riata.fit(x, y, "lasso", progress=False),
        [
            glmnet("nfolds = 10", "cv.glmnet"),
            InPython("scikit-learn", "sklearn", rivals.scikit_learn_cv),
            InPython("adelie", "adelie", rivals.adelie_cv),
            InPython("celer", "celer", rivals.celer_cv),
        ],
    ),
    "Binomial path": glm("binomial", lambda y, eta: np.logaddexp(0, (1 - 2 * y) * eta)),
    # The half deviance, which is never negative.
    "Poisson path": glm("poisson", lambda y, eta: kl_div(y, np.exp(eta))),
    "Huber path": path([hqreg(IN_HQREG), skglm(loss=("Huber", DELTA))], huber, loss=HUBER),
    "Binomial CV": glm_cv("binomial"),
    "Poisson CV": glm_cv("poisson"),
    "Huber CV": robust_cv(
        HUBER,
        [
            hqreg(IN_HQREG, "cv.hqreg"),
            InPython("skglm", "skglm", partial(rivals.skglm_cv, loss=("Huber", DELTA))),
        ],
    ),
    "Quantile path": path(
        [hqreg("method = 'quantile', lambda = lambdas"), CONQUER], pinball, loss=LAD
    ),
    "LAD CV": robust_cv(
        LAD,
        [
            InR("conquer", "conquer::conquer.cv.reg(x, y, lambdaSeq = rev(lambdas), kfolds = 10)"),
            hqreg("method = 'quantile', lambda = lambdas", "cv.hqreg"),
        ],
    ),
    "Quantile net path": path(
        [hqreg("method = 'quantile', alpha = 0.5, lambda = lambdas")],
        pinball,
        0.5,
        loss=LAD,
        penalty=HALF,
    ),
    "LAD lasso at one λ": Job(
        lambda x, y, lambdas: riata.path(x, y, loss=LAD, lambdas=lambdas),
        [
            InR("quantreg", f"quantreg::rq.fit.lasso(cbind(1, x), y, 0.5, c(0, {LAD_LEVELS}))"),
            InPython("scikit-learn", "sklearn", rivals.scikit_learn_lad),
        ],
        lambda x, y: grid(x, y, LAD)[:1] / 10,
        row_loss=pinball,
    ),
    "MCP path": path([ncvreg("penalty = 'MCP'"), skglm(penalty=("MCPenalty", 3.0))], penalty="mcp"),
    "SCAD path": path([ncvreg("penalty = 'SCAD'"), skglm(penalty=("SCAD", 3.7))], penalty="scad"),
    "Ten adaptive steps": Job(
        lambda x, y, _: riata.r.msaenet(x, y, **STEPS),
        [InR("msaenet", "msaenet::msaenet(x, y, init = 'ridge', alphas = 0.5, nsteps = 10)", True)],
    ),
    "Sparse LTS at one λ": Job(
        lambda x, y, lambdas: lts_fit(x, y, lambdas.item()),
        [InR("robustHD", "robustHD::sparseLTS(x, y, lambda = lambdas, normalize = FALSE)")],
        lambda x, y: grid(x, y)[:1] / 10,  # sparseLTS's default, in its units
        unit_columns,
    ),
    "PENSE path, 10 λ": Job(
        lambda x, y, lambdas: pense_path(x, y, ALPHA, lambdas),
        [
            InR(
                "pense",
                f"pense::pense(x, y, {ALPHA}, lambda = lambdas, bdp = {BDP}, standardize = FALSE)",
            )
        ],
        lambda x, y: grid(x, y)[0] * np.geomspace(1, 0.05, 10),
        unit_columns,
    ),
    "T-Rex": Job(
        lambda x, y, _: select(x, y, 1, **PLAIN),
        [InR("TRexSelector", "TRexSelector::trex(x, y, tFDR = 0.1, verbose = FALSE)")],
    ),
}
