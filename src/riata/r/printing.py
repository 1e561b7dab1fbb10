"""Results as text."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from riata.arrays import Floats


def table(title: str, columns: Mapping[str, Any], rows: Sequence[str] | None = None) -> str:
    """A title over aligned columns, with four significant digits as in R."""
    import pandas as pd

    frame = pd.DataFrame(columns, index=rows)
    return f"{title}\n\n{frame.to_string(float_format='{:.4g}'.format)}"


def coefficient_table(title: str, coef: Floats, columns: Sequence[Hashable] | None) -> str:
    """The intercept, which comes first, and the non-zero coefficients."""
    names = ["(Intercept)", *map(str, range(len(coef) - 1) if columns is None else columns)]
    shown = [j for j, value in enumerate(coef) if value or not j]
    return table(title, {"Estimate": coef[shown]}, [names[j] for j in shown])
