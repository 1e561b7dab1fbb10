"""Published adaptations of the lasso that reshape its loss, its penalty or its weights.

Each objective is in the docstring of the part that sets the method apart. Pilots, scales and tuning
rules are riata's reading: they are chosen so that units do not matter and p may exceed n.
"""

import riata
from riata import Method
from riata_plugins.methods.convex import adaptive
from riata_plugins.penalties.berhu import AdaptiveBerHu
from riata_plugins.selectors.cross_validation import CrossValidation
from riata_plugins.weightings.adaptive import Adaptive
from riata_plugins.weightings.leverage import Leverage

SHIFTED = [
    Method(
        name=f"outlier_shifted_{huber}{net}",
        loss=loss,
        penalty=net,
        selector=CrossValidation(count=50),
        standardize="robust",
        summary=f"{huber}{net} with outlying responses moved onto the fit",
        source="Jung, Lee and Hu (2016)",
        job="outliers",
    )
    for huber, loss in (("", "capped_squared"), ("huber_", "capped_huber"))
    for net in ("lasso", "elastic_net")
]

WEIGHTED_LAD = Method(loss="quantile", weighting="leverage", standardize="robust", job="leverage")

ROBUST = [
    Method(
        name="winsorised_huber_lasso",
        selector="winsorised",
        summary="The Huber lasso, with its knee from the lasso and λ tuned on winsorised responses",
        source="Multach (2018)",
        job="outliers",
    ),
    Method(
        name="lad_lasso_bic",
        loss="quantile",
        weighting=Adaptive(
            pilot=Method(loss="quantile", selector="unpenalised", standardize="robust")
        ),
        selector="log_bic",
        standardize="robust",
        summary="The LAD lasso weighted by the unpenalised fit and tuned by BIC; needs n > p + 1",
        source="Wang, Li and Jiang (2007); Multach (2018)",
    ),
    Method(
        name="ra_lasso",
        loss="squared_absolute",
        weighting="adaptive",
        selector="ebic",
        standardize="robust",
        summary="The adaptive lasso with a data-driven blend of squared and absolute errors",
        source="Zheng et al. (2016)",
    ),
    WEIGHTED_LAD.replace(
        name="weighted_lad_lasso",
        weighting=Leverage(then="adaptive"),
        selector="ebic",
        summary="The adaptive LAD lasso with less weight on rows far out in X",
        source="Arslan (2012)",
    ),
    WEIGHTED_LAD.replace(
        name="penalized_weighted_lad",
        weighting=Adaptive(pilot=WEIGHTED_LAD),
        selector="case_weights",
        summary="The adaptive LAD lasso with less weight on rows that are far out and fit badly",
        source="Gao and Feng (2018); Jiang et al. (2020)",
    ),
    Method(
        name="weighted_elastic_net",
        penalty="elastic_net",
        weighting="leverage",
        standardize="robust",
        summary="The elastic net with less weight on rows far out in X",
        source="Park (2017)",
        job="leverage",
    ),
    Method(
        name="concomitant_huber_lasso",
        loss="concomitant_huber",
        weighting="adaptive",
        selector="ebic",
        standardize="robust",
        summary="The adaptive Huber lasso with its scale estimated jointly",
        source="Lambert-Lacroix and Zwald (2011)",
    ),
    Method(
        name="adaptive_huber_berhu",
        loss="concomitant_huber",
        penalty="berhu",
        weighting=AdaptiveBerHu(pilot="huber_lasso"),
        selector="ebic",
        standardize="robust",
        summary="adaptive_berhu with Huber's loss and a joint scale",
        source="Lambert-Lacroix and Zwald (2016)",
    ),
]

LEAST_SQUARES = [
    Method(
        name="lsa_adaptive_lasso",
        weighting=Adaptive(pilot=Method(selector="unpenalised")),
        selector="knot_bic",
        summary="The adaptive lasso from least squares, by BIC at its knots; needs n > p + 1",
        source="Wang and Leng (2007)",
    ),
    Method(
        name="adaptive_berhu",
        penalty="berhu",
        weighting=AdaptiveBerHu(pilot="lasso"),
        selector="ebic",
        summary="An adaptive penalty that is L1 for small coefficients and L2 for large ones",
        source="Lambert-Lacroix and Zwald (2016)",
    ),
    Method(
        name="multi_tuning_elastic_net",
        penalty="elastic_net",
        weighting="blocks",
        summary="The elastic net with a tuned level for each block; set the weighting's blocks",
        source="Liu et al. (2018)",
    ),
    Method(
        name="nonnegative_garrote",
        weighting="garrote",
        summary="Least squares with each coefficient shrunk by a factor of its own",
        source="Breiman (1995)",
    ),
    Method(
        name="scad",
        penalty="scad",
        summary="Least squares with the SCAD penalty, which leaves large coefficients unshrunk",
        source="Fan and Li (2001)",
    ),
    Method(
        name="mcp",
        penalty="mcp",
        summary="Least squares with the minimax concave penalty",
        source="Zhang (2010)",
    ),
]


@riata.hookimpl
def riata_methods() -> list[Method]:
    return [*SHIFTED, *map(adaptive, SHIFTED), *ROBUST, *LEAST_SQUARES]
