"""ncvreg, ncvsurv and their cross-validation."""

from functools import partial

import numpy as np

from parity.cases.calls import CONVERGED_GLM, CORRELATED, RUN, TALL, WIDE, cycle, with_arguments
from parity.datasets import diabetes, simulated, survival_times
from riata import r
from riata.r import ParityCase, Tolerance

BINOMIAL = partial(simulated, 150, 8, 41, family="binomial", correlation=0.5)
POISSON = partial(simulated, 100, 8, 42, family="poisson")
COX = partial(survival_times, 120, 8, 43)
TIED = partial(survival_times, 120, 8, 44, digits=1)
SETTINGS = {"nlambda": 20, "eps": 1e-13, "max_iter": 1e7}
RELATIVE = Tolerance(1e-7, "relative")

PATH = """fit <- converged(run(f))
    at <- mean(fit$lambda[5:6])
    list(lambda = fit$lambda, coefficients = fit$beta, loss = fit$loss[-1],
         logLik = c(logLik(fit))[-1],
         convex.min = c(fit$convex.min, 0)[1] - 1,
         residuals = residuals(fit, lambda = at)[1:9],
         predictions = predict(fit, x[1:5, ], "response", lambda = at))"""
CV = """set.seed(1)
    cv <- converged(run(f, nfolds = 5))
    list(cve = cv$cve, cvse = cv$cvse, fold = cv$fold - 1, after = runif(1),
         min = which(cv$cve <= min(cv$cve) * (1 + 1e-10))[1] - 1,  # R breaks ties by rounding
         others = c(cv$null.dev, cv$Bias, cv$pe), coefficients = coef(cv))"""


def path(function, x, y, arguments):
    fit = getattr(r, function)(x, y, **arguments)
    at = fit.lambda_[4:6].mean()
    return {
        "lambda": fit.lambda_,
        "coefficients": fit.beta,
        "loss": fit.loss[1:],  # R doubles the first of a likelihood
        "logLik": fit.logLik()[1:],
        "convex.min": -1 if fit.convex_min is None else fit.convex_min,
        "residuals": fit.residuals(at)[:9],
        "predictions": fit.predict(x[:5], "response", at),
    }


def validated(function, x, y, arguments):
    r.set_seed(1)
    cv = getattr(r, function)(x, y, nfolds=5, **arguments)
    others = [each for each in (cv.null_dev, cv.Bias, cv.pe) if each is not None]
    fields = {name: getattr(cv, name) for name in ("cve", "cvse", "min", "fold")}
    return fields | {"after": r.runif(1), "others": np.hstack(others), "coefficients": cv.coef()}


def case(function, name, data, **arguments):
    if is_cv := function.startswith("cv."):
        tolerances = {"cve": RELATIVE, "cvse": RELATIVE, "others": 1e-7}
        tolerances |= dict.fromkeys(["min", "fold", "after"], 0)
    else:
        tolerances = dict.fromkeys(["lambda", "loss", "logLik"], RELATIVE)
        tolerances |= {"convex.min": 0, "predictions": 1e-7}
        if function == "ncvreg":  # R's Cox residuals all use the hazard of the last λ
            tolerances["residuals"] = 1e-7
    return ParityCase(
        function=f"ncvreg::{function}",
        name=name,
        inputs=with_arguments(data, SETTINGS | arguments),
        r=f"library(ncvreg); f <- '{function}'{RUN}{CONVERGED_GLM}{CV if is_cv else PATH}",
        python=partial(validated if is_cv else path, function.replace(".", "_")),
        tolerances=tolerances | {"coefficients": 1e-7},
    )


EXCLUDED = {
    **dict.fromkeys(
        ["mfdr", "local_mfdr", "perm.ncvreg", "permres"],
        "Estimates the marginal FDR of a path. riata.fit(X, y, 'trex') controls the FDR.",
    ),
    "intervals": "A native fit has fit.infer().",
    "AUC": "r.Cindex(cv.Y[:, k], y) gives the concordance.",
    **dict.fromkeys(["ncvfit", "std"], "Building blocks of ncvreg. See riata.path."),
}
CASES = [
    case("ncvreg", "mcp", TALL),
    case("ncvreg", "scad-correlated", CORRELATED, penalty="SCAD", alpha=0.8),
    case("ncvreg", "wide", WIDE, gamma=8),
    case("ncvreg", "diabetes-dfmax", diabetes, penalty="lasso", dfmax=6),
    case("ncvreg", "factors-to-zero", TALL, penalty_factor=cycle(10, 1, 0, 3), lambda_min=0),
    case("ncvreg", "binomial-mcp", BINOMIAL, family="binomial"),
    case("ncvreg", "binomial-scad", BINOMIAL, family="binomial", penalty="SCAD"),
    case("ncvreg", "binomial-net", BINOMIAL, family="binomial", penalty="lasso", alpha=0.5),
    case("ncvreg", "poisson", POISSON, family="poisson", alpha=0.7),
    case("ncvreg", "poisson-factors", POISSON, family="poisson", penalty_factor=cycle(8, 1, 0, 2)),
    case("ncvsurv", "mcp", COX),
    case("ncvsurv", "scad-ties", TIED, penalty="SCAD", alpha=0.6),
    case("cv.ncvreg", "gaussian", TALL, penalty="SCAD"),
    case("cv.ncvreg", "binomial", BINOMIAL, family="binomial"),
    case("cv.ncvreg", "poisson", POISSON, family="poisson", penalty="SCAD"),
    case("cv.ncvsurv", "ties", TIED),
]
