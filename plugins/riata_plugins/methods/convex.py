"""The lasso and the elastic net, their Huber, LAD and likelihood forms, and all adaptive."""

import riata
from riata import Method

PLAIN = [
    Method(
        name="lasso",
        summary="Least squares with an L1 penalty",
        source="Tibshirani (1996)",
    ),
    Method(
        name="elastic_net",
        penalty="elastic_net",
        summary="The lasso with a ridge term, which keeps correlated predictors together",
        source="Zou and Hastie (2005)",
    ),
    Method(
        name="huber_lasso",
        loss="huber",
        standardize="robust",
        summary="The lasso with Huber's loss, which resists outliers in y",
        source="Rosset and Zhu (2007)",
    ),
    Method(
        name="huber_elastic_net",
        loss="huber",
        penalty="elastic_net",
        standardize="robust",
        summary="The elastic net with Huber's loss",
        source="Yi and Huang (2017)",
    ),
    Method(
        name="lad_lasso",
        loss="quantile",
        standardize="robust",
        summary="The lasso with absolute errors, which resists outliers in y",
        source="Wang, Li and Jiang (2007)",
    ),
    Method(
        name="lad_elastic_net",
        loss="quantile",
        penalty="elastic_net",
        standardize="robust",
        summary="The elastic net with absolute errors",
        source="Yi and Huang (2017)",
    ),
    Method(
        name="quantile_lasso",
        loss="quantile",
        standardize="robust",
        summary="The lasso for a conditional quantile; set the loss's tau",
        source="Li and Zhu (2008)",
    ),
    *(
        Method(
            name=f"{model}_{penalty}",
            loss=loss,
            penalty=penalty,
            summary=f"The {penalty.replace('_', ' ')} for {response}",
            source="Friedman, Hastie and Tibshirani (2010)",
        )
        for model, loss, response in [
            ("logistic", "binomial", "two classes, with the logit link"),
            ("poisson", "poisson", "counts, with the log link"),
        ]
        for penalty in ("lasso", "elastic_net")
    ),
]


def adaptive(method: Method) -> Method:
    """A method refitted with weights from its own cross-validated estimate, and tuned by EBIC."""
    return method.replace(
        name=f"adaptive_{method.name}",
        weighting="adaptive",
        selector="ebic",
        summary=f"{method.name} with adaptive weights, for fewer false positives",
        source=f"{method.source}; Zou (2006)",
    )


@riata.hookimpl
def riata_methods() -> list[Method]:
    return [
        *PLAIN,
        *map(adaptive, PLAIN),
        Method(
            name="ridge",
            penalty="ridge",
            summary="Least squares with an L2 penalty; it selects nothing",
            source="Hoerl and Kennard (1970)",
        ),
        Method(
            name="multistep_adaptive_elastic_net",
            penalty="elastic_net",
            selector="multistep",
            summary="The adaptive elastic net, reweighted several times",
            source="Xiao and Xu (2015)",
        ),
    ]
