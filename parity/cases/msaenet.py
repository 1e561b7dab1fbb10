"""msaenet's fits, generators and measures. SCAD and MCP run where their objective is convex."""

from functools import partial

import numpy as np

from parity.cases.calls import (
    CONVERGED_GLM,
    CORRELATED,
    DISCRETE,
    RUN,
    TALL,
    WIDE,
    cycle,
    with_arguments,
)
from parity.datasets import diabetes, simulated, survival_times
from riata import r
from riata.r import ParityCase, Tolerance

CONVEX = partial(simulated, 200, 8, 31)
BINOMIAL = partial(simulated, 150, 8, 32, family="binomial")
POISSON = partial(simulated, 100, 8, 33, family="poisson")
TWO = {"alphas": [0.3, 0.8]}
ONE = {"alphas": 0.5}
COX = partial(survival_times, 150, 8, 34)
R = f"""{RUN}{CONVERGED_GLM}
    if (is.matrix(y)) y <- survival::Surv(y[, 1], y[, 2])
    glmnet::glmnet.control(thresh = 1e-24, maxit = 1e8)
    fit <- tryCatch(converged(run(f)), finally = glmnet::glmnet.control(factory = TRUE))
    field <- function(start) unlist(fit[startsWith(names(fit), start)])
    several <- !is.null(fit$beta.list)
    stages <- if (several) fit$beta.list else list(fit$beta.first, fit$beta)
    stages <- sapply(stages, as.numeric)
    list(coefficients = cbind(stages, as.numeric(coef(fit))),
         selected = msaenet::msaenet.nzv(fit) - 1, predictions = as.numeric(predict(fit, x[1:5, ])),
         alphas = field("best.alpha"), lambdas = field("best.lambda"),
         criteria = c(fit$step.criterion, fit$post.criterion),
         after = runif(1), best.step = if (several) fit$best.step - 1 else 1)"""


def stages(function, x, y, arguments):
    fit = getattr(r, function)(x, y, **arguments)
    post = [] if fit.post_criterion is None else fit.post_criterion
    return {
        "coefficients": np.column_stack([*fit.beta_list, fit.coef()]),
        "selected": r.msaenet_nzv(fit),
        "predictions": fit.predict(x[:5]),
        "alphas": fit.best_alphas,
        "lambdas": fit.best_lambdas,
        "criteria": np.append(fit.step_criterion, post),
        "best.step": fit.best_step,
        "after": r.runif(1),
    }


def case(function, name, data, arguments):
    concave = not function.endswith("enet")
    return ParityCase(
        function=f"msaenet::{function}",
        name=name,
        inputs=with_arguments(
            data, arguments | ({"eps": 1e-13, "max_iter": 1e7} if concave else {})
        ),
        r=f"f <- msaenet::{function}{R}",
        python=partial(stages, function),
        needs=("glmnet", "ncvreg") if concave else ("glmnet",),
        tolerances={
            "coefficients": 1e-7,
            "selected": 0,
            "predictions": 1e-7,
            "alphas": 1e-15,
            "lambdas": Tolerance(1e-7, "relative"),
            "criteria": Tolerance(1e-7, "relative"),
            "best.step": 0,
            "after": 0,
        },
    )


def two_valued():
    data = CONVEX()
    return data | {"y": np.where(data["y"] > 2, 3.0, 1.0)}


def generator_case(family):
    def python():
        data = getattr(r, f"msaenet_sim_{family}")(25, 6, 0.6, [1, -0.5, 0.3], 3, 0.7, 5)
        return data._asdict() | {"after": r.runif(1)}

    return ParityCase(
        function=f"msaenet::msaenet.sim.{family}",
        name="small",
        inputs=dict,
        r=f"""d <- msaenet::msaenet.sim.{family}(25, 6, 0.6, c(1, -0.5, 0.3), 3, 0.7, 5)
            list(x_tr = d$x.tr, y_tr = unclass(d$y.tr), x_te = d$x.te, y_te = unclass(d$y.te),
                 after = runif(1))""",
        python=python,
        tolerances=dict.fromkeys(["x_tr", "y_tr", "x_te", "y_te"], 1e-12) | {"after": 0},
    )


ERRORS = ("mse", "rmse", "mae", "rmsle")


def measures(x, y):
    fit = r.msaenet(x, y, alphas=0.5, tune="aic")
    return {
        "counts": [getattr(r, f"msaenet_{name}")(fit, [0, 1, 9]) for name in ("tp", "fp", "fn")],
        "stages": np.concatenate(r.msaenet_nzv_all(fit)),
        "errors": [getattr(r, f"msaenet_{name}")(abs(y), abs(x[:, 0])) for name in ERRORS],
    }


MEASURES = ParityCase(
    function="msaenet::msaenet.tp",
    name="and-other-measures",
    inputs=TALL,
    r="""fit <- msaenet::msaenet(x, y, alphas = 0.5, tune = "aic")
        each <- function(names, ...) sapply(names, function(name)
            getExportedValue("msaenet", paste0("msaenet.", name))(...))
        list(counts = each(c("tp", "fp", "fn"), fit, c(1, 2, 10)),
             stages = unlist(msaenet::msaenet.nzv.all(fit)) - 1,
             errors = each(c("mse", "rmse", "mae", "rmsle"), abs(y), abs(x[, 1])))""",
    python=measures,
    needs=("glmnet",),
    tolerances={"counts": 0, "stages": 0, "errors": 1e-12},
)
CASES = [
    MEASURES,
    *map(generator_case, ["gaussian", "binomial", "poisson", "cox"]),
    case("aenet", "cox", COX, TWO | {"family": "cox"}),
    case("msaenet", "cox-bic", COX, ONE | {"family": "cox", "tune": "bic", "tune_nsteps": "aic"}),
    case("asnet", "binomial", BINOMIAL, TWO | {"family": "binomial"}),
    case("asnet", "cox", COX, TWO | {"family": "cox"}),
    case("amnet", "poisson", POISSON, TWO | {"family": "poisson"}),
    case("msasnet", "poisson-bic", POISSON, ONE | {"family": "poisson", "tune": "bic"}),
    case("msamnet", "binomial", BINOMIAL, ONE | {"family": "binomial", "tune_nsteps": "aic"}),
    case("msamnet", "cox-ridge", COX, ONE | {"family": "cox", "init": "ridge"}),
    case("aenet", "defaults", TALL, {}),
    case("aenet", "wide-ridge", WIDE, TWO | {"init": "ridge", "seed": 7}),
    case("aenet", "correlated-1se", CORRELATED, TWO | {"rule": "lambda.1se", "nfolds": 4}),
    case("aenet", "discrete-bic", DISCRETE, TWO | {"tune": "bic", "scale": 2}),
    case("aenet", "limits", TALL, ONE | {"lower_limits": -0.5, "upper_limits": cycle(10, 1, 0)}),
    case("aenet", "binomial", BINOMIAL, ONE | {"family": "binomial"}),
    case("aenet", "poisson-aic", POISSON, TWO | {"family": "poisson", "tune": "aic"}),
    case("msaenet", "tall", TALL, TWO),
    case("msaenet", "wide", WIDE, TWO | {"nsteps": 4}),
    case("msaenet", "ten-steps", WIDE, ONE | {"nsteps": 10, "init": "ridge"}),
    case("msaenet", "diabetes", diabetes, TWO | {"tune_nsteps": "bic"}),
    case("msaenet", "small-scale", WIDE, ONE | {"scale": 0.02}),
    case("msaenet", "factors", TALL, ONE | {"penalty_factor_init": cycle(10, 1, 3, 0.5)}),
    case(
        "msaenet",
        "ebic",
        WIDE,
        TWO | {"tune": "ebic", "ebic_gamma": 0.5, "tune_nsteps": "ebic", "ebic_gamma_nsteps": 2},
    ),
    case(
        "msaenet", "ridge-aic", TALL, TWO | {"init": "ridge", "tune": "aic", "tune_nsteps": "aic"}
    ),
    case("msaenet", "binomial", BINOMIAL, ONE | {"family": "binomial", "tune_nsteps": "bic"}),
    case("msaenet", "poisson", POISSON, ONE | {"family": "poisson"}),
    case("asnet", "convex", CONVEX, TWO),
    case("asnet", "ridge-bic", CONVEX, TWO | {"init": "ridge", "tune": "bic"}),
    case("asnet", "two-valued", two_valued, ONE),
    case("amnet", "gammas", CONVEX, TWO | {"gammas": [3, 6], "scale": 2}),
    case("amnet", "factors", CONVEX, ONE | {"penalty_factor_init": cycle(8, 1, 3, 0.5)}),
    case("msasnet", "convex", CONVEX, TWO | {"nsteps": 3, "tune_nsteps": "ebic"}),
    case("msasnet", "wide", WIDE, {"alphas": 0.05, "gammas": 50}),
    case("msamnet", "convex", CONVEX, TWO | {"nfolds": 4, "init": "ridge"}),
    case("msamnet", "discrete-aic", DISCRETE, ONE | {"tune": "aic", "gammas": 8}),
]
