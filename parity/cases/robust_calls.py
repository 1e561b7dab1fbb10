"""riata.r's pense and sparseLTS. breakdown.py has the native losses under them."""

from functools import partial

import numpy as np

from parity.cases.breakdown import NO_WORSE, contaminated
from parity.cases.calls import cycle, with_arguments
from riata import r
from riata.r import ParityCase, Tolerance

TALL = partial(contaminated, 60, 6, 3)
RELATIVE = Tolerance(1e-7, "relative")
RUN = """names(arguments) <- sub("_$", "", names(arguments))
    set.seed(1)
    fit <- do.call(f, c(list(x, y), arguments))"""
#: pense's folds subtract the intercept from their predictions. This makes them add it.
MENDED = r"""faulty <- pense:::.run_replicated_cv
    text <- paste(deparse(faulty), collapse = "\n")
    mended <- eval(str2lang(sub("-\\s+(unstd_est.intercept)", "+ \\1", text)), environment(faulty))
    use <- function(version) assignInNamespace(".run_replicated_cv", version, "pense")
    f <- function(...) {
      use(mended); on.exit(use(faulty))
      eval(as.call(c(quote(pense::FUNCTION), list(...))))
    }
"""


def fitted(function, x, y, arguments):
    r.set_seed(1)
    return getattr(r, function)(x, y, **arguments)


def pense_path(x, y, arguments):
    fit = fitted("pense", x, y, arguments)
    return {
        "lambda": np.concatenate(fit.lambda_),
        "bdp": fit.bdp,
        "objective": np.concatenate(fit.objectives),
        "coefficients": np.array([[each.intercept, *each.beta] for each in fit.estimates]).T,
    }


def pense_case(name, **arguments):
    return ParityCase(
        function="pense::pense",
        name=f"call-{name}",
        inputs=with_arguments(TALL, {"nlambda": 8, "eps": 1e-10} | arguments),
        r=f"""f <- pense::pense; {RUN}
            part <- function(f) sapply(fit$estimates, f)
            list(lambda = unlist(fit$lambda), bdp = fit$bdp,
                 objective = part(function(e) e$objf_value),
                 coefficients = part(function(e) c(e$intercept, e$beta)))""",
        python=pense_path,
        tolerances={"lambda": RELATIVE, "bdp": 1e-12, "objective": NO_WORSE, "coefficients": 1e-3},
    )


def pense_curve(function, x, y, arguments):
    fit = fitted(function, x, y, arguments)
    coef = np.column_stack([fit.coef(), fit.coef("1-se")])
    return {"cvavg": fit.cvres["cvavg"], "coefficients": coef, "after": r.runif(1)}


def pense_cv_case(function, name, **arguments):
    settings = {"nlambda": 6, "eps": 1e-10, "cv_k": 4, "cv_repl": 2}
    return ParityCase(
        function=f"pense::{function}",
        name=name,
        inputs=with_arguments(TALL, settings | arguments),
        r=f"""{MENDED.replace("FUNCTION", function)}{RUN}
            list(cvavg = fit$cvres$cvavg, after = runif(1),
                 coefficients = cbind(coef(fit), coef(fit, lambda = "1-se")))""",
        python=partial(pense_curve, function),
        tolerances={"cvavg": 1e-3, "coefficients": 1e-3, "after": 0},
    )


LTS_FIELDS = ("coefficients", "raw_coefficients", "scale", "raw_scale", "center", "raw_center")


def trimmed(x, y, arguments):
    fit = fitted("sparseLTS", x, y, arguments)
    found = {name: getattr(fit, name) for name in (*LTS_FIELDS, "objective", "wt", "best")}
    return found | {"lambda": fit.lambda_, "chosen": fit.coef(fit="both"), "after": r.runif(1)}


def lts_case(name, data, **arguments):
    return ParityCase(
        function="robustHD::sparseLTS",
        name=f"call-{name}",
        inputs=with_arguments(data, {"nsamp": [60, 5]} | arguments),
        r=f"""f <- robustHD::sparseLTS; {RUN}
            found <- setNames(unclass(fit), sub(".", "_", names(fit), fixed = TRUE))
            c(Filter(is.numeric, found[c({repr(LTS_FIELDS)[1:-1]}, "objective", "wt", "lambda")]),
              list(best = fit$best - 1, chosen = coef(fit, fit = "both"), after = runif(1)))""",
        python=trimmed,
        tolerances=dict.fromkeys([*LTS_FIELDS, "chosen"], 1e-8)
        | dict.fromkeys(["objective", "lambda"], Tolerance(1e-10, "relative"))
        | dict.fromkeys(["wt", "best", "after"], 0),
    )


def tied():
    """Whole numbers, and an influential column that is mostly 0."""
    x, y = TALL().values()
    return {"x": np.column_stack([np.round(2 * x), y > np.quantile(y, 0.7)]), "y": y}


def errors(x, y):
    r.set_seed(1)
    fit = r.sparseLTS(x, y, [0.5, 0.2, 0.02], "fraction", crit="PE")
    return {"errors": fit.crit.values, "best": fit.crit.best}


REASONS = {
    "Steers R's own search or solver, or is deprecated.": """as_starting_point starting_point
        cd_algorithm_options en_admm_options en_cd_options en_dal_options en_lars_options
        en_options_aug_lars en_options_dal enpy enpy_initial_estimates enpy_options prinsens
        initest_options mm_algorithm_options mscale_algorithm_options mstep_options pense_options
        pensem""",
    "M-estimates are native, with the bisquare loss.": "adamest_cv pensem_cv regmest regmest_cv",
    "The plain elastic net is r.glmnet.": "elnet elnet_cv",
    "A statistic of one or two columns, and no regression.": """consistency_const mloc mlocscale
        mscale rho_function corHuber partialOrder robStandardize standardize winsorize""",
    "riata has no robust least angle regression.": """grplars rgrplars rlars rtslars rtslarsP
        tsBlocks tslars tslarsP""",
    "A sparseLTS fit has plot() and scale.": """coefPlot critPlot diagnosticPlot getScale
        setupCoefPlot setupCritPlot setupDiagnosticPlot""",
}
EXCLUDED = {name: reason for reason, names in REASONS.items() for name in names.split()}
CASES = [
    pense_case("defaults", alpha=[0.5, 1]),
    pense_case("ridge", alpha=0),
    pense_case("loadings", alpha=0.75, penalty_loadings=cycle(6, 1, 0.5, 3), bdp=0.1),
    pense_case("unstandardized", alpha=0.9, standardize=False, lambda_min_ratio=0.05),
    pense_cv_case("pense_cv", "tau", alpha=[0.5, 0.9]),
    pense_cv_case("pense_cv", "mape", alpha=0.75, cv_metric="mape"),
    pense_cv_case("adapense_cv", "squared", alpha=0.75, exponent=2),
    lts_case("defaults", partial(contaminated, 60, 10, 2, 5)),
    lts_case("grid", TALL, lambda_=[0.3, 0.1, 0.02], mode="fraction"),
    lts_case("wide", partial(contaminated, 40, 60, 4), lambda_=0.4, normalize=False, seed=3),
    lts_case("no-intercept", TALL, lambda_=0.02, intercept=False, alpha=0.9, ncstep=1),
    lts_case("ties", tied, lambda_=[0.2, 0.05], mode="fraction"),
    lts_case("untrimmed", TALL, lambda_=[0.05, 0.01], alpha=1),
    ParityCase(
        function="robustHD::sparseLTS",
        name="call-prediction-error",
        inputs=partial(contaminated, 25, 3, 5),
        r="""library(robustHD); set.seed(1)
            fit <- sparseLTS(x, y, c(0.5, 0.2, 0.02), "fraction", crit = "PE")
            list(errors = as.matrix(fit$pe[-1]), best = fit$best - 1)""",
        python=errors,
        tolerances={"errors": 1e-8, "best": 0},
    ),
]
