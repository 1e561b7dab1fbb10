"""What a report is made of."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real

import pandas as pd
from matplotlib.figure import Figure

from riata.arrays import Floats
from riata.study.contestants import NULL
from riata.study.metrics import METRICS, PROPER
from riata.study.results import AVERAGES

#: Metrics with no upper bound, which may need a logarithmic axis.
UNBOUNDED = (
    "coef_error",
    "width",
    "signal_mse",
    "test_mae",
    "test_trimmed_rmse",
    "seconds",
    *PROPER,
)
#: What a model costs, in which the null model is trivially the best.
COSTS = ("null_model", "size", "seconds")
AVERAGE_NAMES = {"mean": "Means", "trimmed_mean": "20% trimmed means"}
BOX_NOTE = "Boxes span the quartiles and whiskers the middle 90%. Diamonds are means."


@dataclass(frozen=True, eq=False)
class Item:
    """A figure or a table. A folded one opens on a click."""

    title: str
    note: str = ""
    figure: Figure | None = None
    table: pd.DataFrame | None = None
    folded: bool = False
    #: The numbers behind a table of text.
    numbers: pd.DataFrame | None = None


@dataclass(frozen=True)
class Section:
    """A heading and what stands under it."""

    title: str
    items: Sequence[Item]
    text: str = ""


def by_method(fits: pd.DataFrame, metric: str) -> dict[str, Floats]:
    """The values of a metric, for each method that has any worth drawing."""
    fits = fits[fits[metric].notna() & ((fits["method"] != NULL) | (metric not in COSTS))]
    return {
        str(m): values.to_numpy() for m, values in fits.groupby("method", observed=True)[metric]
    }


def entry(value: object) -> str:
    """A cell of a table as text."""
    if isinstance(value, Integral):
        return f"{value:,}"
    if pd.isna(value):
        return ""
    return f"{value:z.3g}" if isinstance(value, Real) else str(value)


def with_error(value: float, error: float) -> str:
    """A value to the second digit of its standard error."""
    if math.isnan(value):
        return ""
    if not 0 < error < math.inf:
        return f"{value:z.3g}"
    if not 1e-6 < error < 1e6:
        return f"{value:z.3g} ± {error:.2g}"
    digits = max(1 - math.floor(math.log10(error)), 0)
    return f"{value:z.{digits}f} ± {error:.{digits}f}"


def summary_table(summary: pd.DataFrame, average: str) -> pd.DataFrame:
    """A row for each cell and method, and a column of average ± standard error for each metric."""
    pairs = zip(summary[average], summary[AVERAGES[average]], strict=True)
    texts = summary.assign(text=[with_error(*pair) for pair in pairs])
    rows = texts.groupby(["cell", "method"], sort=False)["count"].max().rename("fits")
    wide = texts.pivot(index=["cell", "method"], columns="metric", values="text")
    wide = wide[list(summary["metric"].unique())].rename(columns=METRICS)
    return rows.to_frame().join(wide).reset_index()
