"""The group lasso against gglasso, which does not standardise."""

import numpy as np

import riata
from parity.datasets import simulated
from riata.r import ParityCase

GROUPS = np.repeat(np.arange(1, 8), [1, 2, 3, 4, 5, 2, 3])


def case(name, rows, loss="ls", factors=None):
    def inputs():
        data = simulated(rows, len(GROUPS))
        if loss == "logit":
            data["y"] = np.where(data["y"] + 3 * np.sin(np.arange(rows)) > 0, 1.0, -1.0)
        return data | {"group": GROUPS, "w": np.ones(7) if factors is None else factors}

    def python(x, y, group, w, theirs):
        options = {"loss": "binomial" if loss == "logit" else "squared", "standardize": False}
        options |= {
            "penalty": "group_lasso",
            "column_groups": group,
            "penalty_factor": w[group - 1],
        }
        path = riata.path(x, y, lambdas=theirs["lambda"], **options)
        return {"beta": np.vstack([path.intercept, path.coef])}

    return ParityCase(
        function="gglasso::gglasso",
        name=name,
        inputs=inputs,
        r=f"""fit <- gglasso::gglasso(x, y, group, loss = "{loss}", nlambda = 12, eps = 1e-24,
                                      lambda.factor = 0.02, pf = w * sqrt(tabulate(group)))
              list(lambda = fit$lambda, beta = as.matrix(coef(fit)))""",
        python=python,
        tolerances={"beta": 1e-8},
    )


CASES = [
    case("squared", 60),
    case("wide", 15),
    case("factors", 60, factors=np.array([1, 0.5, 2, 1, 3, 0.2, 1])),
    case("logistic", 120, "logit"),
]
