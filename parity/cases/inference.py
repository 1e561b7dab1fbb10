"""Intervals after a fit with no penalty, against lm, glm and coxph with sandwich errors."""

import numpy as np
from scipy.special import expit

import riata
from parity.inference.samples import ar1
from riata.r import ParityCase, Tolerance

ROWS, COLUMNS = 3000, 5
#: The degrees of freedom are Kish's count of the units that hold a coefficient's information.
REPORT = """
    se <- sqrt(diag(V))[-1]; b <- coef(fit)[-1]
    h <- weights(fit, "working"); if (is.null(h)) h <- 1
    u <- sqrt(h) * model.matrix(fit) %*% summary(fit)$cov.unscaled
    shares <- rowsum(u^2, unit) + rowsum(u, unit)^2
    df <- (colSums(shares)^2 / colSums(shares^2) - 1)[-1]
    list(estimate = b, std_error = se, lower = b - qt(0.975, df) * se,
         upper = b + qt(0.975, df) * se, p_value = 2 * pt(-abs(b / se), df))"""
TIGHT = "control = list(epsilon = 1e-14)"


def sample(family):
    rng = np.random.default_rng(18)
    x, unit = ar1(ROWS, COLUMNS, rng), np.sort(rng.integers(300, size=ROWS))
    eta = x @ [0.6, 0, -0.3, 0.05, 0] + rng.normal(size=300)[unit] / 2
    data = {"x": x, "id": unit, "v": rng.uniform(0.5, 2, ROWS), "o": rng.normal(size=ROWS) / 4}
    if family == "cox":
        start = rng.uniform(0, 0.2, ROWS).round(1)
        time = start + 0.1 + rng.exponential(np.exp(-eta)).round(1)  # many ties
        event, stratum = 1.0 * (rng.random(ROWS) < 0.7), rng.integers(3, size=ROWS)
        return data | {"y": time.round(1), "event": event, "start": start, "stratum": stratum}
    responses = {
        "gaussian": eta + rng.normal(size=ROWS) * np.exp(x[:, 0] / 2),
        "binomial": 1.0 * (rng.random(ROWS) < expit(eta)),
        "poisson": 1.0 * rng.poisson(np.exp(eta + data["o"])),
    }
    return data | {"y": responses[family]}


def case(function, name, family, r, **roles):
    def python(x, y, **data):
        if family == "cox":
            given = {role: data[role] for role in ("start", "stratum") if role in r}
            y = riata.survival(y, data["event"], given.get("start"), given.get("stratum"))
        options = {argument: data[column] for argument, column in roles.items()}
        fit = riata.fit(
            x, y, "lasso", family=family, selector=riata.selector("fixed", lambda_=0), **options
        )
        return {name: column.to_numpy() for name, column in fit.infer(columns="all").items()}

    tolerances = {"estimate": 1e-8, "std_error": Tolerance(1e-6, "relative")}
    if family == "cox":  # coxph takes normal quantiles
        r += "\nlist(estimate = coef(fit), std_error = sqrt(diag(vcov(fit))))"
    else:
        r += f"\nunit <- {'id' if 'clusters' in roles else 'seq_along(y)'}" + REPORT
        tolerances |= {"lower": 1e-7, "upper": 1e-7, "p_value": 1e-6}
    return ParityCase(
        function=function,
        name=f"infer-{name}",
        inputs=lambda: sample(family),
        r=r,
        python=python,
        tolerances=tolerances,
        needs=() if family == "cox" else ("sandwich",),
    )


HC3 = '; V <- sandwich::vcovHC(fit, "HC3")'
# The plain sum of squared left-out changes, without vcovCL's factor (G - 1)/G.
CR3 = '; V <- sandwich::vcovCL(fit, id, type = "HC3", cadjust = FALSE) * 300 / 299'
# For a glm, vcovCL is 7e-5 away from the Newton steps that leave each cluster out.
LEFT_OUT = """
    X <- model.matrix(fit); H <- function(i) crossprod(X[i, , drop = FALSE] * sqrt(fit$weights[i]))
    steps <- sapply(split(seq_along(y), id), function(i)
        solve(H(-i), crossprod(X[i, , drop = FALSE], y[i] - fitted(fit)[i])))
    V <- tcrossprod(steps)"""
COX = "library(survival); fit <- coxph({}, robust = TRUE, eps = 1e-11)"
CASES = [
    case("stats::lm", "plain", "gaussian", "fit <- lm(y ~ x)" + HC3),
    case(
        "stats::lm", "weights", "gaussian", "fit <- lm(y ~ x, weights = v)" + HC3, sample_weight="v"
    ),
    case("stats::lm", "clusters", "gaussian", "fit <- lm(y ~ x)" + CR3, clusters="id"),
    case("stats::glm", "binomial", "binomial", f"fit <- glm(y ~ x, binomial, {TIGHT})" + HC3),
    case(
        "stats::glm",
        "binomial-clusters",
        "binomial",
        f"fit <- glm(y ~ x, binomial, {TIGHT})" + LEFT_OUT,
        clusters="id",
    ),
    case(
        "stats::glm",
        "poisson-offset",
        "poisson",
        f"fit <- glm(y ~ x + offset(o), poisson, {TIGHT})" + HC3,
        offset="o",
    ),
    case("survival::coxph", "ties", "cox", COX.format("Surv(y, event) ~ x")),
    case(
        "survival::coxph",
        "late-entry-clusters",
        "cox",
        COX.format("Surv(start, y, event) ~ x + strata(stratum), cluster = id, weights = v"),
        clusters="id",
        sample_weight="v",
    ),
]
