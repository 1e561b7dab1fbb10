"""glmnet's other families, and its functions that score or read a fit.

Multinomial coefficients are not unique, so probabilities are compared in their place.
"""

from functools import partial

import numpy as np

from parity.cases.calls import RUN, cycle, with_arguments
from parity.cases.glmnet import FACTORS, offset, quietly, weights
from parity.datasets import simulated
from riata import r
from riata.r import ParityCase, Tolerance
from riata.r.random import Stream

#: Turns the arguments ``family`` and ``strata``, and a survival y, into R's objects.
OBJECTS = """
library(glmnet); library(survival)
if (identical(arguments$family, "cox")) {
    y <- if (ncol(y) == 2) Surv(y[, 1], y[, 2]) else Surv(y[, 1], y[, 2], y[, 3])
    if (!is.null(arguments$strata)) y <- stratifySurv(y, arguments$strata)
    arguments$strata <- NULL
}
if (grepl("(", arguments$family, fixed = TRUE)) {
    arguments$family <- eval(str2lang(chartr("_", ".", arguments$family)), asNamespace("MASS"))
}
arguments$control <- list(thresh = 1e-24, maxit = 1e8, epsnr = 1e-17, mxitnr = 200)
"""
#: Each family object, by the call that makes it in R.
CALLS = {
    "gaussian()": r.gaussian(),
    "gaussian('log')": r.gaussian("log"),
    "binomial()": r.binomial(),
    "binomial('probit')": r.binomial("probit"),
    "binomial('cloglog')": r.binomial("cloglog"),
    "binomial('cauchit')": r.binomial("cauchit"),
    "quasibinomial()": r.quasibinomial(),
    "poisson()": r.poisson(),
    "quasipoisson()": r.quasipoisson(),
    "Gamma()": r.Gamma(),
    "Gamma('log')": r.Gamma("log"),
    "inverse_gaussian('log')": r.inverse_gaussian("log"),
    "negative_binomial(3)": r.negative_binomial(3),
    "quasi('sqrt', 'mu^2')": r.quasi("sqrt", "mu^2"),
}


def drawn(kind, n=90, p=6):
    """Columns, and a response of some kind that depends on the first of them."""
    x, stream = simulated(n, p, 21, correlation=0.3)["x"], Stream(22)
    eta = x[:, :3] @ [[0.6, -0.4, 0, 0.2], [-0.5, 0, 0.5, 0], [0, 0.4, 0.3, -0.6]]
    noise = stream.rnorm(4 * n).reshape(n, 4)
    time, event = stream.rexp(n) * np.exp(-eta[:, 0]), stream.runif(n) < 0.75
    tied = np.ceil(3 * time)
    responses = {
        "times": np.column_stack([time, event]),
        "ties": np.column_stack([tied, event]),
        "intervals": np.column_stack([np.floor(tied * stream.runif(n) ** 2), tied, event]),
        "three": (eta + noise)[:, :3].argmax(axis=1),
        "four": (eta + noise).argmax(axis=1),
        "counts": np.floor(np.exp(eta / 2 + noise / 2 + 0.7))[:, :3] + np.eye(3)[np.arange(n) % 3],
        "responses": (eta + noise)[:, :3] * [1, 3, 0.5] + 2,
        "positive": np.exp(1 + eta[:, 0] / 4 + noise[:, 0] / 3),
        "count": np.floor(np.exp(1 + eta[:, 0] / 2 + noise[:, 0] / 2)),
        "two": 2 * eta[:, 0] + 2 * noise[:, 0] > 0,
    }
    responses["pairs"] = responses["counts"][:, :2]
    return {"x": x, "y": responses[kind] * 1.0}


def called(y, arguments):
    """y and the arguments as riata takes them."""
    arguments = arguments | {"family": CALLS.get(arguments["family"], arguments["family"])}
    if arguments["family"] == "cox":
        y = r.stratifySurv(r.Surv(*y.T), arguments.pop("strata", None))
    return y, arguments


def case(function, name, kind, arguments, code, python, tolerances):
    def ours(x, y, arguments):
        r.set_seed(1)
        return quietly(python, x, *called(y, arguments))

    return ParityCase(
        function=f"glmnet::{function}",
        name=name,
        inputs=with_arguments(kind if callable(kind) else partial(drawn, kind), arguments),
        r=f"{OBJECTS}{RUN}set.seed(1)\n{code}",
        python=ours,
        tolerances=tolerances,
        needs=("survival", "MASS"),
    )


def wide(kind):
    return partial(drawn, kind, 40, 50)


COX, CLASSES, SEVERAL = ({"family": name} for name in ("cox", "multinomial", "mgaussian"))
GROUPED = CLASSES | {"type_multinomial": "grouped"}
OPTIONS = {"weights": weights(90), "penalty_factor": FACTORS[:6], "alpha": 0.6}
POSITIVE = {"weights": cycle(90, 1, 2.5, 0.5, 3)}
STRATA = {"strata": cycle(90, 1, 2, 3, 2)}
OFFSETS = {"offset": np.column_stack([offset(90), -offset(90), 0.5 * offset(90)])}
SHORT = {"nlambda": 12, "lambda_min_ratio": 0.05, "alpha": 0.5}
#: R's automatic grid starts from a null fit that no setting tightens, and is right to only 1e-6.
GIVEN = {"lambda_": np.geomspace(0.2, 0.002, 12)}
PATHS = {
    "cox": ("times", COX),
    "cox-wide": (wide("times"), COX | SHORT),
    "cox-options": ("ties", COX | OPTIONS | {"offset": offset(90), "upper_limits": 0.3}),
    "cox-efron": ("ties", COX | POSITIVE | {"cox_ties": "efron", "standardize": False}),
    "cox-intervals": ("intervals", COX | POSITIVE),
    "cox-strata": ("intervals", COX | STRATA | {"cox_ties": "efron", "alpha": 0.5}),
    "multinomial": ("three", CLASSES),
    "multinomial-four": ("four", CLASSES),
    "multinomial-wide": (wide("three"), CLASSES | SHORT),
    "multinomial-options": ("three", CLASSES | OPTIONS | OFFSETS),
    "multinomial-counts": ("counts", CLASSES | {"intercept": False}),
    "multinomial-grouped": ("four", GROUPED),
    "multinomial-grouped-options": ("three", GROUPED | OPTIONS | GIVEN),
    "mgaussian": ("responses", SEVERAL),
    "mgaussian-wide": (wide("responses"), SEVERAL | SHORT),
    "mgaussian-options": ("responses", SEVERAL | OPTIONS | OFFSETS),
    "mgaussian-standardized": ("responses", SEVERAL | {"standardize_response": True}),
    "binomial-counts": ("pairs", {"family": "binomial"}),
    "object-gaussian": ("positive", {"family": "gaussian()", "alpha": 0.5}),
    "object-gaussian-log": ("positive", {"family": "gaussian('log')"}),
    "object-counts": ("pairs", {"family": "binomial()"}),
    "object-probit": ("two", {"family": "binomial('probit')"}),
    "object-cloglog": ("two", {"family": "binomial('cloglog')", "offset": offset(90)} | GIVEN),
    "object-cauchit": ("two", {"family": "binomial('cauchit')", **SHORT}),
    "object-quasibinomial": ("pairs", {"family": "quasibinomial()", **SHORT}),
    "object-poisson": ("count", {"family": "poisson()"}),
    "object-quasipoisson": ("count", {"family": "quasipoisson()", "lower_limits": -0.1}),
    "object-gamma": ("positive", {"family": "Gamma()"}),
    "object-gamma-log": ("positive", {"family": "Gamma('log')", **OPTIONS, **GIVEN}),
    "object-gamma-wide": (wide("positive"), {"family": "Gamma('log')", **SHORT}),
    "object-inverse-gaussian": ("positive", {"family": "inverse_gaussian('log')"}),
    "object-negative-binomial": ("count", {"family": "negative_binomial(3)"}),
    "object-quasi": ("positive", {"family": "quasi('sqrt', 'mu^2')", **SHORT}),
}
PATH = """
fit <- run(glmnet)
some <- seq(2, length(fit$lambda), by = 5)
rows <- if (is.matrix(arguments$offset)) arguments$offset[1:8, ] else arguments$offset[1:8]
at <- function(type) predict(fit, x[1:8, ], fit$lambda[some], type = type, newoffset = rows)
coefficients <- if (inherits(fit, "multnet")) 0 else at("coefficients")
if (is.list(coefficients)) coefficients <- do.call(rbind, coefficients)
list(lambda = fit$lambda, dev.ratio = fit$dev.ratio, nulldev = fit$nulldev,
     coefficients = as.matrix(coefficients),
     predictions = c(at(if (inherits(fit, "coxnet")) "link" else "response")))"""


def path(x, y, arguments):
    fit = r.glmnet(x, y, **arguments)
    s, rows = fit.lambda_[1::5], arguments["offset"][:8] if fit.offset else None
    kind = "link" if fit.family == "cox" else "response"
    return {
        "lambda": fit.lambda_,
        "dev.ratio": fit.dev_ratio,
        "nulldev": fit.nulldev,
        "coefficients": 0 if fit.family == "multinomial" else fit.coef(s).reshape(-1, len(s)),
        "predictions": fit.predict(x[:8], s, kind, newoffset=rows).ravel("F"),
    }


RELATIVE = Tolerance(1e-8, "relative")
OF_PATH = dict.fromkeys(["dev.ratio", "coefficients", "predictions"], 1e-8)
OF_PATH |= {"lambda": RELATIVE, "nulldev": RELATIVE}
FEW = {"nfolds": 3, "nlambda": 15}
VALIDATIONS = {
    "cox": ("ties", COX | POSITIVE | {"offset": offset(90)}),
    "cox-ungrouped": ("times", COX | {"grouped": False}),
    "cox-c": ("intervals", COX | POSITIVE | {"type_measure": "C"}),
    "cox-strata": ("intervals", COX | STRATA | {"cox_ties": "efron"}),
    **{
        f"multinomial-{measure}": ("three", CLASSES | POSITIVE | {"type_measure": measure})
        for measure in ("deviance", "class", "mse", "mae")
    },
    "multinomial-counts": ("counts", GROUPED),
    "mgaussian": ("responses", SEVERAL | {"standardize_response": True}),
    "mgaussian-mae": ("responses", SEVERAL | OFFSETS | {"type_measure": "mae", "relax": True}),
    "binomial-counts": ("pairs", {"family": "binomial"}),
    "object-gamma": ("positive", {"family": "Gamma('log')", "grouped": False}),
    "object-probit": ("two", {"family": "binomial('probit')", "type_measure": "mse"}),
    "object-negative-binomial": ("count", {"family": "negative_binomial(3)", **POSITIVE}),
}
VALIDATION = """
cv <- run(cv.glmnet)
found <- if (is.null(cv$relaxed)) cv else cv$relaxed$statlist[[2]]
grouped <- inherits(cv$glmnet.fit, "mrelnet") || isTRUE(cv$glmnet.fit$grouped)
list(cvm = found$cvm, cvsd = found$cvsd, index = cv$index - 1,
     nzero = cv$nzero[-1] - grouped,  # R counts the intercept there
     next.draw = runif(1))"""


def validation(x, y, arguments):
    cv = r.cv_glmnet(x, y, **arguments)
    cvm, cvsd = (cv.relaxed.cvm[1], cv.relaxed.cvsd[1]) if cv.relaxed else (cv.cvm, cv.cvsd)
    found = {"cvm": cvm, "cvsd": cvsd, "index": cv.index, "nzero": cv.nzero[1:]}
    return found | {"next.draw": r.runif(1)}


OF_VALIDATION = {"cvm": 1e-8, "cvsd": 1e-8, "index": 0, "nzero": 0, "next.draw": 0}
FILTER = """
weakest <- function(x, y, ...) which(rank(abs(cor(x, y))) <= 3)
cv <- run(cv.glmnet, exclude = weakest)
list(values = c(cv$cvm, as.matrix(coef(cv))))"""


def filtered(x, y, arguments):
    def weakest(x, y, **_):
        return np.argsort(np.abs(np.corrcoef(x.T, y)[-1, :-1]))[:3]

    cv = r.cv_glmnet(x, y, exclude=weakest, **arguments)
    return {"values": np.append(cv.cvm, cv.coef())}


ASSESSED = {
    "gaussian": ("positive", {"family": "gaussian"}),
    "binomial": ("two", {"family": "binomial"}),
    "poisson": ("count", {"family": "poisson"}),
    "cox": ("intervals", COX | STRATA),
    "multinomial": ("three", CLASSES),
    "mgaussian": ("responses", SEVERAL),
    "object": ("positive", {"family": "Gamma('log')"}),
}
AT = {"lambda_": [0.1, 0.02]}
ASSESS = """
list(values = unlist(assess.glmnet(run(glmnet), x, y, weights = rep(c(1, 3, 0.5), 30))))"""


def assessed(x, y, arguments):
    scores = r.assess_glmnet(r.glmnet(x, y, **arguments), x, y, cycle(90, 1, 3, 0.5))
    return {"values": np.concatenate(list(scores.values()))}


ROC = "list(values = as.matrix(roc.glmnet(run(glmnet), round(x), y)[[1]]))"
CONFUSION = "list(values = unclass(confusion.glmnet(run(glmnet), x, y, s = 0.02)))"
BIG = "list(values = as.matrix(coef(do.call(bigGlm, c(list(x = x, y = y), arguments)))))"
RELAX = 'list(values = as.matrix(coef(relax.glmnet(run("glmnet"), x = x, y = y), gamma = 0.3)))'
PARTIAL = """
eta <- x[, 1] / 2; w <- arguments$weights; ties <- arguments$cox.ties
gradient <- coxgrad(eta, y, w, diag.hessian = TRUE, cox.ties = ties)
list(values = c(gradient, attr(gradient, "diag_hessian") * (ties == "breslow"), Cindex(eta, y, w),
    coxnet.deviance(eta, y, weights = w, cox.ties = ties), coxnet.deviance(y = y),
    coxnet.deviance(y = y, x = x, beta = 1:6 / 9, offset = eta, weights = w, std.weights = FALSE)))
"""


def partial_likelihood(x, y, arguments):
    eta, w, ties = x[:, 0] / 2, arguments["weights"], {"cox_ties": arguments["cox_ties"]}
    beta = np.arange(1, 7) / 9
    gradient, diagonal = r.coxgrad(eta, y, w, diag_hessian=True, **ties)
    values = [
        gradient,
        diagonal * (ties["cox_ties"] == "breslow"),  # with Efron's ties, R's is not the Hessian's
        r.Cindex(eta, y, w),
        r.coxnet_deviance(eta, y, weights=w, **ties),
        r.coxnet_deviance(y=y),
        r.coxnet_deviance(y=y, x=x, beta=beta, offset=eta, weights=w, std_weights=False),
    ]
    return {"values": np.hstack(values)}


SURVFIT = """
fit <- run("glmnet")
again <- arguments[intersect(names(arguments), c("weights", "offset"))]
new <- list(newx = x[1:3, ])
new$newoffset <- arguments$offset[1:3]
new$newstrata <- attr(y, "strata")[1:3]
fields <- function(...) unlist(unclass(do.call(survfit, c(list(fit, s = 0.05, x = x, y = y), again,
    ...)))[c("time", "n.risk", "n.event", "n.censor", "surv")])
list(values = c(fields(), fields(new)))"""


def curves(x, y, arguments):
    fit = r.glmnet(x, y, **arguments)
    new = {"newx": x[:3], "newoffset": arguments["offset"][:3] if fit.offset else None}
    new["newstrata"] = None if y.strata is None else y.strata[:3]
    found = [r.survfit(fit, 0.05, x=x, y=y, **given) for given in ({}, new)]
    fields = "time", "n_risk", "n_event", "n_censor", "surv"
    return {"values": np.hstack([getattr(f, name).ravel("F") for f in found for name in fields])}


MAKE_X = """
table <- data.frame(size = x[1:12, 1], kind = c("b", "d", "a", "c")[y[1:12] + 1])
table$size[2] <- table$kind[3] <- table$size[11] <- NA
made <- makeX(table[1:8, ], table[9:12, ], na.impute = TRUE)
list(values = rbind(made$x, made$xtest, makeX(table)))"""


def made(x, y, arguments):
    import pandas as pd

    table = pd.DataFrame({"size": x[:12, 0], "kind": np.array([*"bdac"])[y[:12].astype(int)]})
    table.loc[[1, 10], "size"] = table.loc[2, "kind"] = None
    return {"values": np.vstack([*r.makeX(table[:8], table[8:], na_impute=True), r.makeX(table)])}


def reading(function, name, kind, arguments, code, python):
    return case(function, name, kind, arguments, code, python, {"values": 1e-8})


def values(of_call):
    return lambda x, y, arguments: {"values": of_call(x, y, arguments)}


CASES = [
    *(case("glmnet", name, *given, PATH, path, OF_PATH) for name, given in PATHS.items()),
    *(
        case("cv.glmnet", name, kind, FEW | arguments, VALIDATION, validation, OF_VALIDATION)
        for name, (kind, arguments) in VALIDATIONS.items()
    ),
    reading("cv.glmnet", "filter", "positive", FEW | {"family": "gaussian"}, FILTER, filtered),
    *(
        reading("assess.glmnet", name, kind, arguments | AT, ASSESS, assessed)
        for name, (kind, arguments) in ASSESSED.items()
    ),
    reading(
        *("roc.glmnet", "ties", "two", {"family": "binomial"} | AT, ROC),
        values(lambda x, y, a: r.roc_glmnet(r.glmnet(x, y, **a), x.round(), y)[0]),
    ),
    *(
        reading(
            *("confusion.glmnet", family, kind, {"family": family} | AT, CONFUSION),
            values(lambda x, y, a: r.confusion_glmnet(r.glmnet(x, y, **a), x, y, s=0.02)),
        )
        for family, kind in [("binomial", "two"), ("multinomial", "three")]
    ),
    reading(
        *("bigGlm", "limits", "two", {"family": "binomial", "lower_limits": -0.2}, BIG),
        values(lambda x, y, a: r.bigGlm(x, y, **a).coef()),
    ),
    reading(
        *("relax.glmnet", "poisson", "count", {"family": "poisson"} | AT, RELAX),
        values(lambda x, y, a: r.relax_glmnet(r.glmnet(x, y, **a), x, y).coef(gamma=0.3)),
    ),
    *(
        reading(
            "coxgrad", ties, kind, COX | given | {"cox_ties": ties}, PARTIAL, partial_likelihood
        )
        for ties, kind, given in [
            ("breslow", "ties", POSITIVE),
            ("efron", "intervals", POSITIVE | STRATA),
        ]
    ),
    *(
        reading("survfit.coxnet", name, kind, COX | AT | given, SURVFIT, curves)
        for name, kind, given in [
            ("weights-offset", "ties", POSITIVE | {"offset": offset(90)}),
            ("strata", "intervals", STRATA),
        ]
    ),
    reading("makeX", "missing", "four", CLASSES, MAKE_X, made),
]
