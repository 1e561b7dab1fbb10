"""Methods that select groups of columns, SLOPE, and the rank lasso."""

import riata
from riata import Method


@riata.hookimpl
def riata_methods() -> list[Method]:
    return [
        Method(
            name="group_lasso",
            penalty="group_lasso",
            summary="Selects whole groups of columns, such as a factor or a spline",
            source="Yuan and Lin (2006); Simon and Tibshirani (2012)",
        ),
        Method(
            name="sparse_group_lasso",
            penalty="sparse_group_lasso",
            summary="Selects groups, and columns within them",
            source="Simon, Friedman, Hastie and Tibshirani (2013)",
        ),
        Method(
            name="adaptive_group_lasso",
            penalty="group_lasso",
            weighting="adaptive",
            selector="ebic",
            summary="group_lasso with adaptive weights, for fewer false positives",
            source="Wang and Leng (2008)",
        ),
        Method(
            name="group_mcp",
            penalty="group_mcp",
            summary="Selects whole groups, and leaves the large ones unshrunk",
            source="Breheny and Huang (2015)",
        ),
        Method(
            name="group_scad",
            penalty="group_scad",
            summary="Selects whole groups, with SCAD of their norms",
            source="Wang, Chen and Li (2007)",
        ),
        Method(
            name="slope",
            penalty="slope",
            summary="The sorted L1 penalty, which ties together coefficients of like size",
            source="Bogdan, van den Berg, Sabatti, Su and Candès (2015)",
        ),
        Method(
            name="rank_lasso",
            loss="rank",
            selector="pivotal",
            summary="The lasso on the residuals' ranks: it resists outliers in y, with no tuning",
            source="Wang, Peng, Bradic, Li and Wu (2020)",
        ),
    ]
