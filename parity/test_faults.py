"""Each fault of R that riata.r does not copy, shown in live R.

The test of the same name in tests/r/test_faults.py checks riata's result.
"""

import pytest

from parity import rsession
from parity.datasets import simulated

HELPERS = """
library(package, character.only = TRUE)
fails <- function(call, why = "") {
  outcome <- try(call, silent = TRUE)
  inherits(outcome, "try-error") && grepl(why, outcome)
}
gap <- function(a, b) max(abs(a - b))
draw <- function(seed, n, p) { set.seed(seed); matrix(rnorm(n * p), n) }
moves_stream <- function(call) {
  set.seed(1); before <- .Random.seed; call; any(before != .Random.seed)
}
"""
#: R expressions that are true while the fault is there.
FAULTS = {
    "glmnet": {
        "optimum": """s <- glmnet(x, y)$lambda
            converged <- glmnet(x, y, lambda = s, control = list(thresh = 1e-24))
            gap(glmnet(x, y)$beta, converged$beta) > 1e-3""",
        "extreme_factors": """glmnet(x, y, penalty.factor = c(1, rep(1e40, 9)),
            type.gaussian = "naive")$df[1] > 0""",
        "first_ridge_point": "max(abs(glmnet(x, y, alpha = 0)$beta[, 1])) < 1e-30",
        "zeros_at_lambda_max": """any(sapply(1:30, function(seed) {
            z <- draw(seed, 100, 5); glmnet(z, y, lambda = glmnet(z, y)$lambda[1])$df > 0 }))""",
        "short_grid": "glmnet(x, y, nlambda = 2)$lambda[1] > 1e35",
        "column_of_ones": """all(glmnet(cbind(1, x), y + 9, intercept = FALSE,
            standardize = FALSE)$beta[1, ] == 0)""",
        "bad_numbers": "x[1, 1] <- Inf; all(glmnet(x, y)$beta[1, ] == 0)",
        "misspelt_argument": "!fails(glmnet(x, y, aplha = 0.5))",
        "dfmax_with_given_lambdas": """sum(glmnet(x, y, lambda = 0.5^(0:9),
            control = list(dfmax = 2))$df > 2) > 1""",
        "fold_labels": "fails(cv.glmnet(x, y, foldid = rep(c(0, 2, 5, 9), 25)))",
        "no_global_state": """{glmnet(x, y, lower.limits = 0, control = list(fdev = 0.1))
            leaked <- glmnet.control()$fdev; glmnet.control(factory = TRUE); leaked == 0.1}""",
    },
    "hqreg": {
        "units_of_y": """gap(hqreg(x, y * 1e-6, "ls")$beta * 1e6, hqreg(x, y, "ls")$beta) > 0.01""",
        "zero_iqr": "anyNA(hqreg(x, pmax(y, quantile(y, 0.9)), max.iter = 10)$beta)",
        "raw_lambda_max": """first <- function(x) hqreg_raw(x, y, "ls", intercept = FALSE)$lambda[1]
            x[, 1] <- 10 * x[, 1]; first(x) < first(x[, 10:1]) / 2""",
        "raw_column_of_ones": """all(hqreg_raw(cbind(x, 1), y + 9,
            intercept = FALSE)$beta[11, ] == 0)""",
        "one_lambda": "fails(hqreg(x, y, lambda = 0.1))",
        "several_lambdas": """fit <- hqreg(x, y); at <- fit$lambda[c(9, 50)] * c(0.999, 0.98)
            gap(coef(fit, at)[, 1], coef(fit, at[1])) > 1e-4""",
        "many_fold_labels": """cv <- try(cv.hqreg(x, y, nfolds = 3, fold.id = rep(1:5, 20)), TRUE)
            inherits(cv, "try-error") || !length(cv$cve)""",
    },
    "msaenet": {
        "large_scale": """x <- draw(1, 200, 1000); y <- x[, 1:4] %*% c(0.5, 1, 1.5, 2) + rnorm(200)
            Position(function(scale) fails(msaenet(x, y, init = "ridge", alphas = 0.5, nsteps = 10,
                scale = scale), "Null model"), c(10, 9, 8, 7, 6), nomatch = 0) > 0""",
        "null_stage": """any(sapply(1:8, function(seed)
            fails(msaenet(x, draw(seed, 100, 1), alphas = 0.5), "Null model")))""",
        "null_first_stage": """any(sapply(1:40, function(seed) {
            fit <- aenet(x, draw(seed, 100, 1), alphas = 0.5)
            max(abs(fit$beta.first)) < 1e-12 && max(abs(fit$beta)) > 1e-3 }))""",
        "scored_model": """any(sapply(1:10, function(seed) {
            x <- draw(seed, 50, 100) + 1.5 * rnorm(50); y <- x[, 1:4] %*% (1:4 / 2) + rnorm(50)
            fit <- amnet(x, y, alphas = 1)
            path <- ncvreg::ncvreg(x, y, penalty = "MCP")
            gap(as.numeric(fit$beta.first), coef(path, fit$best.lambda.mnet)[-1]) > 0.05 }))""",
        "unpenalised_stays": """aenet(x, y, alphas = 0.5,
            penalty.factor.init = c(rep(1, 9), 0))$adpen[10] > 0""",
        "cox_size": """y <- survival::Surv(rank(-x[, 1] - y / 9), rep(1, 100))
            fit <- amnet(x, y, "cox", alphas = 1, tune = "aic")
            abs(fit$step.criterion[2] - fit$model$loss - 2 * sum(fit$beta != 0)) > 1""",
    },
    "ncvreg": {
        "null_loss": """fit <- ncvreg(x, y > 1, "binomial"); fit$loss[1] > 1.9 * fit$loss[2]""",
        "cox_fold_labels": """fold <- rep(1:4, 25)
            any(cv.ncvsurv(x, cbind(rank(y), 1), fold = fold)$fold != fold)""",
        "cox_residuals": """y <- cbind(rank(y), 1); at <- ncvsurv(x, y)$lambda[c(10, 20, 60)]
            first <- function(lambda) residuals(ncvsurv(x, y, lambda = lambda), which = 1)
            gap(first(at), first(at[1:2])) > 0.01""",
    },
    "pense": {
        "held_out_intercept": """set.seed(1)
            pense_cv(x, y, alpha = 1, lambda = c(1e4, 1e3), cv_k = 50, bdp = 0.1,
                     cv_metric = function(predicted, y) { shown <<- cor(predicted, y); 0 })
            shown > 0""",
    },
}


@pytest.mark.parametrize(
    ("package", "code"),
    [
        pytest.param(package, code, id=name)
        for package, faults in FAULTS.items()
        for name, code in faults.items()
    ],
)
def test_r_has_the_fault(package, code):
    if not rsession.version(package):
        pytest.skip(f"needs rpy2 and R with {package}")
    inputs = simulated(100, 10, correlation=0.9) | {"package": package}
    shown = rsession.evaluate(f"{HELPERS} list(shown = suppressWarnings({{{code}}}))", inputs)
    assert shown["shown"].item() == 1
