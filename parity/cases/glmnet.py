"""glmnet and cv.glmnet."""

import warnings
from functools import partial

import numpy as np
from scipy import sparse

from parity.cases.calls import CORRELATED, DISCRETE, RUN, TALL, WIDE, cycle, with_arguments
from parity.datasets import diabetes, simulated
from riata import r
from riata.r import ParityCase, Tolerance

BINOMIAL = partial(simulated, 120, 8, 5, family="binomial")
WIDE_BINOMIAL = partial(simulated, 50, 60, 6, family="binomial")
POISSON = partial(simulated, 100, 8, 7, family="poisson")
WIDE_POISSON = partial(simulated, 40, 50, 8, family="poisson")
CONTROL = "arguments$control <- c(arguments$control, list(thresh = 1e-26, maxit = 1e8))"


def with_constant_column():
    data = TALL()
    data["x"][:, 4] = 3.0
    return data


def weights(n):
    return cycle(n, 1, 2.5, 0.5, 0, 1, 3, 1.5)


def offset(n):
    return cycle(n, 0.3, -0.2, 0, 0.5, -0.4)


FACTORS = cycle(10, 1, 0, 2, 0.5, 3)
PATHS = {
    "tall": (TALL, {}),
    "wide": (WIDE, {}),
    "square": (partial(simulated, 30, 30, 9), {"alpha": 0.8}),
    "correlated": (CORRELATED, {"alpha": 0.7}),
    "wide-correlated": (partial(simulated, 40, 70, 10, correlation=0.8), {"alpha": 0.5}),
    "discrete": (DISCRETE, {}),
    "diabetes": (diabetes, {"alpha": 0.9}),
    "constant-column": (with_constant_column, {"standardize": False}),
    "weights-offset": (TALL, {"weights": weights(80), "offset": offset(80), "alpha": 0.5}),
    "wide-weights": (WIDE, {"weights": weights(40), "alpha": 0.3}),
    "unstandardized": (TALL, {"standardize": False, "alpha": 0.4}),
    "no-intercept": (TALL, {"intercept": False, "alpha": 0.6}),
    "factors": (TALL, {"penalty_factor": FACTORS, "alpha": 0.5}),
    "infinite-factor": (TALL, {"penalty_factor": cycle(10, 5, np.inf, 2, -1)}),
    "exclude": (TALL, {"exclude": [0, 5], "penalty_factor": 3 * FACTORS}),
    "limits": (TALL, {"lower_limits": -0.4, "upper_limits": cycle(10, 0.7, 2, 0.1)}),
    "non-negative": (CORRELATED, {"lower_limits": 0}),
    "non-positive": (TALL, {"upper_limits": 0, "alpha": 0.5}),
    "dfmax": (WIDE, {"dfmax": 8}),
    "dfmax-early": (TALL, {"dfmax": 0}),
    "pmax": (TALL, {"pmax": 5}),
    "grid": (TALL, {"nlambda": 12, "lambda_min_ratio": 0.05}),
    "floored-ratio": (TALL, {"nlambda": 7, "lambda_min_ratio": 1e-9, "control": {"fdev": 0}}),
    "control": (WIDE, {"control": {"devmax": 0.5, "mnlam": 30}}),
    "given-lambda": (TALL, {"lambda_": [0.01, 3, 0.5, 0], "alpha": 0.5}),
    "ridge": (TALL, {"alpha": 0}),
    "wide-ridge": (WIDE, {"alpha": 0, "nlambda": 20}),
    "naive": (TALL, {"type_gaussian": "naive", "nlambda": 20}),
    "binomial": (BINOMIAL, {"family": "binomial"}),
    "binomial-wide": (WIDE_BINOMIAL, {"family": "binomial", "alpha": 0.5}),
    "binomial-options": (
        BINOMIAL,
        {
            "family": "binomial",
            "weights": weights(120),
            "offset": offset(120),
            "penalty_factor": FACTORS[:8],
            "upper_limits": 0.5,
            "alpha": 0.7,
        },
    ),
    "binomial-no-intercept": (BINOMIAL, {"family": "binomial", "intercept": False}),
    "poisson": (POISSON, {"family": "poisson"}),
    "poisson-wide": (WIDE_POISSON, {"family": "poisson", "alpha": 0.5}),
    "poisson-options": (
        POISSON,
        {
            "family": "poisson",
            "weights": weights(100),
            "offset": offset(100),
            "penalty_factor": FACTORS[:8],
            "standardize": False,
            "alpha": 0.7,
        },
    ),
    "poisson-no-intercept": (POISSON, {"family": "poisson", "intercept": False}),
}


def quietly(function, *inputs, **arguments):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return function(*inputs, **arguments)


def path(x, y, arguments, convert=np.asarray):
    fit = quietly(r.glmnet, convert(x), y, **arguments)
    solved = slice(int(arguments.get("alpha") == 0), None)  # R's first ridge point is not solved
    return {
        "lambda": fit.lambda_,
        "coefficients": fit.coef()[:, solved],
        "df": fit.df[solved],
        "dev.ratio": fit.dev_ratio[solved],
        "nulldev": fit.nulldev,
    }


def path_case(name, data, arguments, python=path):
    return ParityCase(
        function="glmnet::glmnet",
        name=name,
        inputs=with_arguments(data, arguments),
        r=f"""{CONTROL}{RUN}
            fit <- run(glmnet::glmnet)
            glmnet::glmnet.control(factory = TRUE)
            solved <- if (identical(arguments$alpha, 0)) -1 else TRUE
            list(lambda = fit$lambda, coefficients = as.matrix(coef(fit))[, solved],
                 df = fit$df[solved], dev.ratio = fit$dev.ratio[solved], nulldev = fit$nulldev)""",
        python=python,
        tolerances={
            "lambda": Tolerance(1e-8, "relative"),
            "coefficients": 1e-8,
            "df": 0,
            "dev.ratio": 1e-8,
            "nulldev": Tolerance(1e-8, "relative"),
        },
    )


READINGS = {
    "gaussian": (TALL, {"alpha": 0.5}),
    "wide": (partial(simulated, 15, 30, 11), {"alpha": 0.5, "nlambda": 30}),
    "limits": (TALL, {"weights": weights(80), "lower_limits": -0.5}),
    "binomial": (BINOMIAL, {"family": "binomial", "offset": offset(120)}),
    "poisson": (POISSON, {"family": "poisson", "offset": offset(100)}),
}


def readings(x, y, arguments):
    fit, s = r.glmnet(x, y, relax=True, **arguments), [50, 0.21, 0.033, 0]
    new = {"newx": x[:6], "newoffset": arguments["offset"][:6] if fit.offset else None}
    return {
        "interpolated": fit.coef(s=s),
        "exact": fit.coef(s=s[1:3], exact=True, x=x, y=y),
        "relaxed": np.hstack([fit.coef(gamma=0), fit.coef(s=s, gamma=0.4)]),
        "predictions": np.hstack([fit.predict(s=s, type=t, **new) for t in ("link", "response")]),
    }


def reading_case(name, data, arguments):
    return ParityCase(
        function="glmnet::predict.glmnet",
        name=name,
        inputs=with_arguments(data, arguments),
        r=f"""{CONTROL}{RUN}
            library(glmnet)
            fit <- run("glmnet", relax = TRUE)
            s <- c(50, 0.21, 0.033, 0)
            again <- arguments[intersect(names(arguments), c("weights", "offset", "lower.limits"))]
            exact <- do.call(coef,
                c(list(run("glmnet"), s[2:3], exact = TRUE, x = x, y = y), again))
            at <- function(type)
                predict(fit, x[1:6, ], s, type = type, newoffset = again$offset[1:6])
            list(interpolated = as.matrix(coef(fit, s)), exact = as.matrix(exact),
                 relaxed = as.matrix(cbind(coef(fit, gamma = 0), coef(fit, s, gamma = 0.4))),
                 predictions = cbind(at("link"), at("response")))""",
        python=partial(quietly, readings),
        tolerances=dict.fromkeys(["interpolated", "exact", "relaxed", "predictions"], 1e-8),
    )


FEW = {"nfolds": 4, "nlambda": 30}
VALIDATIONS = {
    "tall": (TALL, {}),
    "wide": (WIDE, {"nfolds": 5}),
    "folds-turn-wide": (partial(simulated, 32, 30, 12), {"nfolds": 4, "alpha": 0.5}),
    "correlated": (CORRELATED, {"alpha": 0.5, "nfolds": 7}),
    "discrete": (DISCRETE, {"type_measure": "mae"}),
    "diabetes": (diabetes, {"nfolds": 5}),
    "ridge": (TALL, {"alpha": 0, **FEW}),
    "weights-offset": (TALL, {"weights": weights(80), "offset": offset(80), "alpha": 0.5}),
    "options": (TALL, {"penalty_factor": FACTORS, "exclude": [2], "lower_limits": -0.5, **FEW}),
    "no-intercept": (TALL, {"intercept": False, "standardize": False, "alpha": 0.5, **FEW}),
    "dfmax": (WIDE, {"dfmax": 6, "nfolds": 4}),
    "foldid": (TALL, {"foldid": cycle(80, 1, 2, 3, 1, 4, 2, 1)}),
    "given-lambda": (TALL, {"lambda_": [1, 0.3, 0.1, 0.03, 0.01], "type_measure": "deviance"}),
    "ungrouped": (TALL, {"grouped": False, "weights": weights(80), **FEW}),
    "leave-one-out": (partial(simulated, 20, 5, 13), {"nfolds": 20, "nlambda": 20}),
    "fraction": (TALL, {"alignment": "fraction", "nfolds": 5}),
    **{
        f"binomial-{measure}": (
            BINOMIAL,
            {"family": "binomial", "type_measure": measure, "weights": cycle(120, 1, 2, 4), **FEW},
        )
        for measure in ("deviance", "class", "auc", "mse", "mae")
    },
    "binomial-wide": (WIDE_BINOMIAL, {"family": "binomial", "alpha": 0.5, **FEW}),
    **{
        f"poisson-{measure}": (
            POISSON,
            {"family": "poisson", "type_measure": measure, "offset": offset(100), **FEW},
        )
        for measure in ("default", "mse", "mae")
    },
}
CURVE = {"cvm": 1e-8, "cvsd": 1e-8, "index": 0, "coefficients": 1e-8}


def validation(x, y, arguments):
    r.set_seed(1)
    cv = quietly(r.cv_glmnet, x, y, keep=True, **arguments)
    return {
        "cvm": cv.cvm,
        "cvsd": cv.cvsd,
        "index": cv.index,
        "coefficients": np.column_stack([cv.coef(), cv.coef(s="lambda.min")]),
        "foldid": cv.foldid,
        "fit.preval": cv.fit_preval[:5],
    }


def validation_case(name, data, arguments):
    return ParityCase(
        function="glmnet::cv.glmnet",
        name=name,
        inputs=with_arguments(data, arguments),
        r=f"""{CONTROL}{RUN}
            set.seed(1)
            cv <- run(glmnet::cv.glmnet, keep = TRUE)
            list(cvm = cv$cvm, cvsd = cv$cvsd, index = cv$index - 1, foldid = cv$foldid - 1,
                 coefficients = as.matrix(cbind(coef(cv), coef(cv, s = "lambda.min"))),
                 fit.preval = cv$fit.preval[1:5, ])""",
        python=validation,
        tolerances=CURVE | {"foldid": 0, "fit.preval": 1e-8},
    )


def relaxed_validation(x, y, arguments):
    cv = r.cv_glmnet(x, y, relax=True, **arguments)
    return {
        "cvm": np.vstack([cv.relaxed.cvm, cv.cvm]),
        "cvsd": cv.relaxed.cvsd,
        "index": cv.relaxed.index,
        "coefficients": np.column_stack([cv.coef(), cv.coef(s="lambda.min")]),
    }


def relaxed_case(name, data, arguments):
    return ParityCase(
        function="glmnet::cv.glmnet",
        name=name,
        inputs=with_arguments(data, arguments),
        r=f"""{CONTROL}{RUN}
            library(glmnet)
            cv <- run("cv.glmnet", relax = TRUE)
            by_gamma <- function(field) t(sapply(cv$relaxed$statlist, `[[`, field))
            list(cvm = rbind(by_gamma("cvm"), cv$cvm), cvsd = by_gamma("cvsd"),
                 index = cv$relaxed$index - 1,
                 coefficients = as.matrix(cbind(coef(cv), coef(cv, s = "lambda.min"))))""",
        python=relaxed_validation,
        tolerances=CURVE,
    )


CASES = [
    *(path_case(name, *case) for name, case in PATHS.items()),
    path_case("sparse", DISCRETE, {"alpha": 0.5}, partial(path, convert=sparse.csr_array)),
    *(reading_case(name, *case) for name, case in READINGS.items()),
    *(validation_case(name, *case) for name, case in VALIDATIONS.items()),
    relaxed_case("relax", TALL, {"foldid": cycle(80, 1, 2, 3, 4), "nlambda": 25}),
    relaxed_case(
        "relax-gamma",
        BINOMIAL,
        {"family": "binomial", "foldid": cycle(120, 1, 2, 3), "nlambda": 15, "gamma": [0.1, 0.6]},
    ),
]

#: The exports of glmnet that riata.r has no function for.
EXCLUDED = {
    **dict.fromkeys(["coef.glmnet", "coef.relaxed"], "The method of coef, which any fit has"),
    **dict.fromkeys(["predict.glmnet", "predict.relaxed"], "The method of predict, likewise"),
    "buildPredmat": "Internal to cv.glmnet, whose keep=True gives its result",
    **dict.fromkeys(["prepareX", "na_sparse_fix"], "Internal to makeX"),
}
