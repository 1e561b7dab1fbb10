"""R's data frames. rdata parses the file, and each column's class is interpreted here."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from riata.errors import InputError

SECONDS = {"Date": 86_400, "POSIXct": 1}


class Classed(NamedTuple):
    """An R vector that has a class."""

    value: Any
    attributes: dict[str, Any]


class _KeepingClasses(dict[str, Any]):
    """rdata's constructors by class. Without one, it would drop the attributes and warn."""

    def get(self, name: str, default: Any = None) -> Any:
        return Classed


def read_data_frame(file: Path, rdata: Any) -> tuple[pd.DataFrame, dict[str, dict[Any, str]]]:
    """The data frame or named matrix in an .rds file, and haven's value labels by column."""
    parsed = rdata.parser.parse_file(file, extension=".rds")
    encoding = parsed.extra.encoding or "utf-8"
    convert = rdata.conversion.SimpleConverter(_KeepingClasses(), default_encoding=encoding).convert
    attributes = rdata.conversion.convert_attrs(parsed.object, convert)
    if "data.frame" not in attributes.get("class", ()):
        if getattr(matrix := convert(parsed), "dims", None) and matrix.ndim == 2:
            return matrix.to_pandas().rename_axis(index=None), {}
        raise InputError(f"{file} holds no data frame. In R, save as.data.frame() of it.")
    # One by one, since rdata would keep only the last of the columns that share a name.
    stored = list(
        zip(map(str, attributes["names"]), map(convert, parsed.object.value), strict=True)
    )
    columns = [pair for name, column in stored for pair in _columns(name, column)]
    table = pd.DataFrame(dict(enumerate(values for _, values in columns)))
    table.columns = pd.Index([name for name, _ in columns])
    if (rows := np.asarray(attributes["row.names"])).dtype.kind == "U":
        table.index = pd.Index(rows.tolist())
    labels = {name: _value_labels(column) for name, column in stored}
    return table, {name: found for name, found in labels.items() if found}


def _columns(name: str, column: Any) -> Iterator[tuple[str, pd.Series]]:
    """A matrix, such as ``scale()`` and ``poly()`` leave, is a column for each of its own."""
    value, attributes = column if isinstance(column, Classed) else (column, {})
    if isinstance(value, list | dict):
        raise InputError(f"Column {name!r} is a list. In R, unlist() it or leave it out.")
    value = getattr(value, "values", value)  # without its names
    parts = [value] if value.ndim == 1 else list(value.T)
    for number, part in enumerate(parts, 1):
        yield name if len(parts) == 1 else f"{name}.{number}", _series(part, attributes)


def _series(vector: Any, attributes: dict[str, Any]) -> pd.Series:
    classes, values = set(attributes.get("class", ())), np.ma.getdata(vector)
    missing = np.ma.getmaskarray(vector)
    if "integer64" in classes:  # bit64 keeps its integers in the bits of doubles
        values = np.ascontiguousarray(values, float).view(np.int64)
        missing = values == np.iinfo(np.int64).min
    column = pd.Series(values.tolist() if values.dtype.kind in "UO" else values)
    if missing.any():
        column = column.convert_dtypes().mask(missing)
    if "factor" in classes:
        levels = dict(enumerate(attributes["levels"].tolist(), 1))
        known = dict.fromkeys(level for level in levels.values() if level is not None)
        return pd.Series(pd.Categorical(column.map(levels), list(known)))
    for name in classes & SECONDS.keys():
        return pd.to_datetime(column.astype(float) * SECONDS[name], unit="s", errors="coerce")
    if "na_range" in attributes:  # haven's declared missing values
        column = column.mask(column.between(*np.asarray(attributes["na_range"])))
    if "na_values" in attributes:
        column = column.mask(column.isin(np.asarray(attributes["na_values"]).tolist()))
    return column


def _value_labels(column: Any) -> dict[Any, str]:
    codes = column.attributes.get("labels") if isinstance(column, Classed) else None
    if codes is None or not hasattr(codes, "dims"):
        return {}
    return dict(zip(codes.values.tolist(), codes[codes.dims[0]].values.tolist(), strict=True))
