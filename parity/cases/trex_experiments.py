"""The steps of TRexSelector's selector, on R's own stream."""

import numpy as np

from parity.cases.trex import GROUPED, data, in_r
from riata.r import ParityCase
from riata.r.random import runif, set_seed
from riata.r.trex_experiments import add_dummies, add_dummies_GVS, lm_dummy, random_experiments

VOTES = {"phi_T_mat": 1e-12, "Phi": 1e-12, "rand_exp_last_betas_mat": 1e-9}
#: No two columns are grouped, so no dummy depends on the sign of an eigenvector.
UNGROUPED = {"method": "trex+GVS", "lambda_2_lars": 5.0, "corr_max": 0.99}


def case(function, name, code, python, tolerances, derive=None, **design):
    """Both sides start from one seed, and must leave the stream at one place."""

    def inputs():
        shared = data(**design or {"n": 50, "p": 20, "rho": 0.5})
        return shared | {"X": shared["X"] * np.linspace(0.5, 3, shared["X"].shape[1]) + 0.3}

    def seeded(X, y):
        set_seed(7)
        return python(X, y) | {"next_uniform": runif(1)}

    return ParityCase(
        function=f"TRexSelector::{function.__name__}",
        name=name,
        inputs=inputs,
        r=f"set.seed(7); c(lapply({{{code}}}, function(x) x + 0), next_uniform = runif(1))",
        python=seeded,
        tolerances=tolerances | {"next_uniform": 0},
        derive=derive,
        needs=("tlars",),
    )


def path_case(name, **arguments):
    code = f"list(path = do.call(rbind, {in_r(lm_dummy, arguments)}$get_beta_path()))"

    def python(X, y):
        return {"path": lm_dummy(X, y, **arguments).get_beta_path()}

    return case(lm_dummy, name, code, python, {"path": 1e-9})


def carried_on(X, y):
    first = random_experiments(X, y, K=5, num_dummies=30)
    options = {"T_stop": 4, "lars_state_list": first.lars_state_list, "dummy_coef": True}
    return vars(random_experiments(X, y, K=5, num_dummies=30, **options))


def whitened_lengths(values, inputs):
    """Each row's Mahalanobis length in each group, which no eigenvector's sign can change."""
    X, groups = inputs["X"], np.asarray(values["IEN_cl_id_vectors"], bool)
    blocks = values["X_Dummy"][:, X.shape[1] :].reshape(-1, X.shape[1])
    parts = np.split(blocks, groups.sum(1).cumsum()[:-1], axis=1)
    inverses = (np.linalg.inv(np.atleast_2d(np.cov(X[:, group].T))) for group in groups)
    return {
        "lengths": [(d @ inverse * d).sum(1) for d, inverse in zip(parts, inverses, strict=True)]
    }


CASES = [
    case(
        add_dummies,
        "normal",
        "list(both = TRexSelector::add_dummies(X, 7))",
        lambda X, y: {"both": add_dummies(X, 7)},
        {"both": 1e-14},
    ),
    case(
        add_dummies_GVS,
        "groups",
        "TRexSelector::add_dummies_GVS(X, 60)",
        lambda X, y: vars(add_dummies_GVS(X, 60)),
        {"max_clusters": 0, "cluster_sizes": 0, "IEN_cl_id_vectors": 0, "lengths": 1e-9},
        whitened_lengths,
        **GROUPED,
    ),
    path_case("defaults"),
    path_case("deep", T_stop=6, num_dummies=33),
    path_case("intercept", T_stop=3, intercept=True),
    path_case("unscaled", T_stop=3, standardize=False),
    path_case("whole-lasso", type="lasso", num_dummies=15, early_stop=False),
    path_case("EN", T_stop=2, GVS_type="EN", **UNGROUPED),
    path_case("IEN", T_stop=2, num_dummies=40, **UNGROUPED),
    case(
        random_experiments,
        "defaults",
        f"{in_r(random_experiments, {})}[c{tuple(VOTES)}]",
        lambda X, y: vars(random_experiments(X, y)),
        VOTES,
    ),
    case(
        random_experiments,
        "carried-on",
        """run <- function(...) TRexSelector::random_experiments(X, y, 5, num_dummies = 30, ...)
           run(T_stop = 4, lars_state_list = run()$lars_state_list, dummy_coef = TRUE)[1:4]""",
        carried_on,
        VOTES | {"dummy_rand_exp_last_betas_mat": 1e-9},
    ),
]
