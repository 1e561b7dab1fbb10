"""R's knockoff package: the threshold, both kinds of knockoff, and the lasso statistic."""

import numpy as np
from scipy.linalg import toeplitz

from parity.cases.trex import data
from riata.r import ParityCase
from riata.r.random import Stream
from riata_plugins.knockoffs.construction import invert, recipe
from riata_plugins.knockoffs.designs import Augmented, fixed_x
from riata_plugins.knockoffs.selection import threshold
from riata_plugins.knockoffs.statistics import coefficient_differences
from riata_plugins.protection.columns import Columns, Rows

TARGETS = [0.02, 0.1, 0.2, 0.5]


def thresholds(W):
    return {"levels": [threshold(W, fdr, offset) for offset in (0, 1) for fdr in TARGETS]}


def fixed(X, y):
    """The knockoffs are not unique, but their inner products are."""
    columns = Columns(X, Rows.weighted(np.ones(len(y)), centred=False))
    made = fixed_x(columns, y, "equal", np.random.default_rng(0))
    both = np.vstack([made.values, made.knockoffs])
    return {"gram": both @ both.T}


def gaussian(X, Sigma):
    made = recipe(invert(Sigma), "equal")
    noise = Stream(3).rnorm(X.size).reshape(X.shape[::-1])
    return {"s": made.s, "knockoffs": made.knockoffs(X.T, noise).T}


def pairs():
    """Centred columns, knockoffs and y, each of length 1."""
    shared = data(n=150, p=40, signals=15)
    values = np.column_stack([shared["X"], Stream(4).rnorm(6000).reshape(150, 40), shared["y"]])
    values -= values.mean(0)
    values /= np.linalg.norm(values, axis=0)
    return {"X": values[:, :40], "Xk": values[:, 40:80], "y": values[:, 80]}


def lasso(X, Xk, y, theirs):
    """R scales the columns to unit variance, or length √(n − 1)."""
    positions, n = np.arange(X.shape[1]), len(y)
    design = Augmented(positions, X.T, positions, Xk.T, y, n - 1)
    lambda_ = theirs["lambda"].item() / np.sqrt(n - 1)
    W = coefficient_differences(design, np.ones(len(positions)), lambda_) / np.sqrt(n - 1)
    return {"W": W, "selected": threshold(W, 0.1) <= W}


CASES = [
    ParityCase(
        function="knockoff::knockoff.threshold",
        name="with-ties",
        inputs=lambda: {"W": np.round(Stream(1).rnorm(100) + 3 * (np.arange(100) < 30), 1)},
        r=f"""grid <- expand.grid(fdr = c{tuple(TARGETS)}, offset = 0:1)
              list(levels = mapply(knockoff::knockoff.threshold, fdr = grid$fdr,
                                   offset = grid$offset, MoreArgs = list(W = W)))""",
        python=thresholds,
        tolerances={"levels": 0},
    ),
    ParityCase(
        function="knockoff::create.fixed",
        name="equi",
        inputs=lambda: data(n=60, p=12, rho=0.5),
        r="""made <- knockoff::create.fixed(X, "equi")
             list(gram = crossprod(cbind(made$X, made$Xk)))""",
        python=fixed,
        tolerances={"gram": 1e-8},
    ),
    ParityCase(
        function="knockoff::create.gaussian",
        name="equi",
        inputs=lambda: {"X": data(30, 12, rho=0.3)["X"], "Sigma": toeplitz(0.3 ** np.arange(12))},
        r="""set.seed(3); list(s = knockoff::create.solve_equi(Sigma),
                 knockoffs = knockoff::create.gaussian(X, rep(0, 12), Sigma, "equi"))""",
        python=gaussian,
        tolerances={"s": 2e-8, "knockoffs": 1e-6},  # R takes 1e-8 off s
    ),
    ParityCase(
        function="knockoff::stat.glmnet_coefdiff",
        name="at-its-lambda",
        inputs=pairs,
        r="""note <- quote(assign("chosen", returnValue()$lambda.min, globalenv()))
             glmnet <- asNamespace("glmnet")
             suppressMessages(trace("cv.glmnet", exit = note, print = FALSE, where = glmnet))
             set.seed(1)
             W <- knockoff::stat.glmnet_coefdiff(X, Xk, y, nlambda = 30, cores = 1, thresh = 1e-20)
             suppressMessages(untrace("cv.glmnet", where = glmnet))
             list(W = W, selected = 0 + (W >= knockoff::knockoff.threshold(W, 0.1)),
                  lambda = chosen)""",
        python=lasso,
        tolerances={"W": 1e-9, "selected": 0},
        needs=("glmnet",),
    ),
]
