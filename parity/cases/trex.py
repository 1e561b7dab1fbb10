"""TRexSelector and tlars, on R's own stream of dummies or on shared ones."""

import numpy as np

from riata.r import ParityCase
from riata.r.random import Stream, rnorm, runif, set_seed
from riata.r.trex import FDP, TPP, screen_trex, trex

EXACT = {"selected_var": 0, "T_stop": 0, "num_dummies": 0, "V": 1e-15, "v_thresh": 1e-15}
MATRICES = {"FDP_hat_mat": 1e-10, "Phi_mat": 1e-12, "R_mat": 0, "phi_T_mat": 1e-12}
ARRAYS = {"FDP_hat_array_BT": 1e-10, "Phi_array_BT": 1e-12, "R_array": 0, "rho_grid": 1e-12}
SCREENED = {"selected_var": 0, "FDR_estimate": 1e-15, "Phi": 1e-12, "beta_mat": 1e-10}
#: Hands R's grouped variants plain normal dummies, which both sides can draw.
SHARED_DUMMIES = """
    original <- TRexSelector:::add_dummies_GVS
    assignInNamespace("add_dummies_GVS", function(X, num_dummies, corr_max) {
        stream <- .Random.seed
        made <- original(X, num_dummies, corr_max)
        assign(".Random.seed", stream, globalenv())
        made$X_Dummy <- cbind(X, matrix(rnorm(nrow(X) * num_dummies), nrow(X)))
        made
    }, "TRexSelector")
    tryCatch(CALL, finally = assignInNamespace("add_dummies_GVS", original, "TRexSelector"))"""


#: R may settle a tie in size on a cell above the target. This takes the same pick from R's own
#: matrices among the feasible cells, and stops unless R's pick was indeed another.
FEASIBLE_PICK = """
    fit <- CALL
    sizes <- if (is.null(fit$R_array)) fit$R_mat else fit$R_array
    shape <- c(nrow(sizes), ncol(sizes), max(1, length(fit$rho_grid)))
    fdp <- array(c(fit$FDP_hat_mat, fit$FDP_hat_array_BT), c(fit$T_stop, shape[-1]))
    phi <- array(c(fit$Phi_mat, fit$Phi_array_BT), c(fit$T_stop, ncol(X), shape[3]))
    cells <- which(fdp[seq_len(shape[1]), , , drop = FALSE] <= fit$tFDR, arr.ind = TRUE)
    best <- cells[tail(order(array(sizes, shape)[cells], cells[, 2], cells[, 3], cells[, 1]), 1), ]
    theirs <- c(fit$v_thresh, fit$selected_var)
    fit$v_thresh <- fit$V[best[2]]
    fit$selected_var <- phi[best[1], , best[3]] > fit$v_thresh
    if (shape[3] > 1) fit$rho_thresh <- fit$rho_grid[best[3]]
    stopifnot(any(theirs != c(fit$v_thresh, fit$selected_var)))
    fit"""


def data(n=100, p=150, signals=5, rho=0.0, group=1, spacing=1, seed=123):
    """Columns that are AR(1), or correlated in adjacent groups, and unit signals in unit noise."""
    stream = Stream(seed)
    X = stream.rnorm(n * p).reshape(n, p, order="F")
    for j in range(1, p):
        if group == 1 or j % group:
            X[:, j] = rho * X[:, j - 1] + np.sqrt(1 - rho**2) * X[:, j]
    return {"X": X, "y": X[:, : signals * spacing : spacing].sum(1) + stream.rnorm(n)}


def normal_dummies(multiple, experiment, shape):
    return rnorm(shape[0] * shape[1]).reshape(shape, order="F")


def rounding_aside(ours, theirs):
    """Our matrices, with R's entries where only rounding put a deflated Φ above a level in R."""
    names = list(ARRAYS if "R_array" in ours else MATRICES)
    phi = np.atleast_3d(theirs[names[1]])[:, :, None]
    excess = phi - theirs["V"][:, None]
    rounded = ((excess > 0) & (excess < 1e-12) & (phi < 1 - 1e-12)).any(1)
    assert 0 < rounded.mean() < 0.02
    # The level ½ also enters Φ′, and through it every estimate of its row.
    masks = {
        names[0]: rounded | rounded[:, :1],
        names[2]: rounded[:-1],
        "Phi_prime": rounded[-1, 0] & np.ones((phi.shape[1], 1), bool),
    }
    return {
        name: np.where(mask.squeeze(), theirs[name].squeeze(), ours[name].squeeze())
        for name, mask in masks.items()
    }


def in_r(function, arguments):
    def literal(value):
        return str(value).upper() if isinstance(value, bool) else repr(value)

    given = "".join(f", {key} = {literal(value)}" for key, value in arguments.items())
    return f"TRexSelector::{function.__name__}(X, y, verbose = FALSE{given})"


def case(function, name, design, tolerances, seed=42, **arguments):
    call = in_r(function, arguments)
    if name.endswith("infeasible-tie"):
        call = FEASIBLE_PICK.replace("CALL", call)
    if grouped := arguments.get("method") == "trex+GVS":
        call = SHARED_DUMMIES.replace("CALL", call)
    else:
        tolerances = tolerances | {"next_uniform": 0}

    def python(X, y, theirs):
        set_seed(seed)
        fit = function(X, y, **arguments, dummies=normal_dummies if grouped else None)
        fit.next_uniform = runif(1)
        ours = {field: getattr(fit, field) for field in tolerances}
        return ours | rounding_aside(ours, theirs) if name.endswith("rounding") else ours

    fields = ", ".join(map(repr, tolerances))
    return ParityCase(
        function=f"TRexSelector::{function.__name__}",
        name=name,
        inputs=lambda: data(**design),
        r=f"""set.seed({seed}); fit <- suppressMessages({{{call}}})
              fit$next_uniform <- runif(1); lapply(fit[c({fields})], function(x) x + 0)""",
        python=python,
        tolerances=tolerances,
        needs=("tlars",),
    )


def path_case(solver):
    """The coefficients at the first dummy, after a long path of correlated columns."""

    def inputs():
        shared = data(n=60, p=25, signals=20, rho=0.8, seed=5)
        return shared | {"D": Stream(6).rnorm(60 * 25).reshape(60, 25) * 2 + 1}

    def python(X, y, D):
        fit = screen_trex(X, y, K=2, type=solver, dummies=lambda *_: D)
        return {"beta": np.append(fit.beta_mat[0], fit.dummy_beta_mat[0])}

    return ParityCase(
        function="tlars::tlars",
        name=solver,
        inputs=inputs,
        r=f"""model <- tlars::tlars_model(X = cbind(scale(X), D), y = y - mean(y), num_dummies = 25,
                                          type = "{solver}", info = FALSE)
              tlars::tlars(model, T_stop = 1, info = FALSE)
              list(beta = model$get_beta())""",
        python=python,
        tolerances={"beta": 1e-10},
    )


FULL = EXACT | MATRICES | {"Phi_prime": 1e-10}
SEARCHED = EXACT | ARRAYS | {"Phi_prime": 1e-10, "rho_thresh": 1e-12}
SERIAL = {"n": 80, "p": 60, "signals": 6, "rho": 0.5, "spacing": 10}
GROUPED = {"n": 60, "p": 30, "signals": 9, "rho": 0.85, "group": 3}
GVS = {"method": "trex+GVS", "lambda_2_lars": 5.0}

CASES = [
    case(trex, "wide", {}, FULL, tFDR=0.1),
    case(trex, "defaults", {"n": 60, "p": 80, "seed": 2}, FULL),
    case(trex, "tall-infeasible-tie", {"n": 120, "p": 20, "seed": 3}, FULL, K=10),
    case(trex, "odd-K", {"n": 50, "p": 40, "seed": 4}, FULL, K=5, max_num_dummies=3),
    case(trex, "noise", {"n": 40, "p": 50, "signals": 0}, FULL, tFDR=0.1, K=10),
    case(
        trex,
        "saturated-infeasible-tie",
        {"n": 12, "p": 30, "signals": 0},
        FULL,
        tFDR=0.9,
        max_T_stop=False,
    ),
    case(trex, "lasso", {"n": 100, "p": 40, "seed": 5}, FULL, type="lasso", K=10),
    case(trex, "AR1-rounding", SERIAL | {"seed": 1}, FULL, method="trex+DA+AR1", cor_coef=0.5),
    case(trex, "AR1-infeasible-tie", SERIAL, FULL, method="trex+DA+AR1", cor_coef=0.5, K=10),
    case(
        trex,
        "AR1-estimated-infeasible-tie",
        SERIAL,
        FULL | {"cor_coef": 1e-4},
        method="trex+DA+AR1",
        K=10,
    ),
    case(trex, "equi", SERIAL, FULL | {"cor_coef": 1e-12}, method="trex+DA+equi", K=10),
    case(trex, "BT", SERIAL, SEARCHED, method="trex+DA+BT", K=10),
    case(trex, "NN-rounding", SERIAL | {"seed": 1}, SEARCHED, method="trex+DA+NN"),
    case(trex, "NN-infeasible-tie", SERIAL, SEARCHED, method="trex+DA+NN", K=10),
    case(trex, "EN", GROUPED, FULL, GVS_type="EN", K=10, **GVS),
    case(trex, "IEN", GROUPED, FULL, GVS_type="IEN", K=10, **GVS),
    case(screen_trex, "ordinary", {"p": 40}, SCREENED | {"dummy_beta_mat": 1e-10}),
    case(screen_trex, "bootstrap", {"p": 40}, SCREENED | {"conf_level": 1e-12}, bootstrap=True),
    case(screen_trex, "AR1", SERIAL, SCREENED, method="trex+DA+AR1", cor_coef=0.5),
    case(screen_trex, "equi", SERIAL, SCREENED, method="trex+DA+equi", cor_coef=0.3),
    case(screen_trex, "GVS", GROUPED, SCREENED, **GVS),
    path_case("lar"),
    path_case("lasso"),
    ParityCase(
        function="TRexSelector::FDP",
        name="and-TPP",
        inputs=lambda: {"a": np.array([1, 0, -2, 3, 1e-17, 0]), "b": np.array([1, 1, 0, 2, 1, 0])},
        r="list(fdp = TRexSelector::FDP(a, b), tpp = TRexSelector::TPP(a, b))",
        python=lambda a, b: {"fdp": FDP(a, b), "tpp": TPP(a, b)},
        tolerances={"fdp": 0, "tpp": 0},
    ),
]
