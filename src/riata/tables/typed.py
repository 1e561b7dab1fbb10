"""Formats that store each column's type: Parquet, R, SPSS and Stata."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from pandas.api.types import infer_dtype

from riata.errors import InputError
from riata.tables.frames import as_text
from riata.tables.rds import read_data_frame


class Stored(NamedTuple):
    """A table of codes, with the value labels and the levels of measurement of some columns."""

    table: pd.DataFrame
    value_labels: Mapping[str, Mapping[Any, str]] = {}
    measures: Mapping[str, str] = {}


def read(
    file: Path, as_written: Sequence[str], response: str | None
) -> tuple[list[str], pd.DataFrame]:
    """The header and the cells. Row names that are text are a first column with no heading."""
    table, value_labels, measures = READERS[file.suffix.lower()](file)
    for j, name in enumerate(table.columns.tolist()):
        if name in value_labels:
            codes, labels, measure = table.iloc[:, j], value_labels[name], measures.get(name)
            is_rating = name == response and measure != "nominal" and codes.nunique() > 2
            wholly = codes.dropna().isin(list(labels)).all()
            if measure != "scale" and (wholly or measure == "nominal") and not is_rating:
                table.isetitem(j, _as_levels(codes, labels))
    named = [name for name in table.index.names if name in as_written]
    table = table.reset_index(named) if named else table
    if infer_dtype(table.index) == "string" and table.index.is_unique:
        table = table.reset_index(names="", allow_duplicates=True)
    return [str(name).strip() for name in table.columns], table


def _as_levels(column: pd.Series, labels: Mapping[Any, str]) -> pd.Categorical:
    """A level for each code, in the order of the codes. Codes that share a label stay apart."""
    positions, codes = pd.factorize(column.mask(column.isin([""])), sort=True)
    plain = as_text(pd.Series(codes)).tolist()
    names = [labels.get(code, "").strip() or text for code, text in zip(codes, plain, strict=True)]
    counts = Counter(names)
    pairs = zip(names, plain, strict=True)
    levels = [name if counts[name] == 1 else f"{name} ({text})" for name, text in pairs]
    return pd.Categorical.from_codes(positions, levels)


def _optional(library: str, file: Path) -> Any:
    try:
        return import_module(library)
    except ImportError:
        raise InputError(f"Reading {file} needs {library}: pip install {library}.") from None


def _parquet(file: Path) -> Stored:
    from pyarrow.parquet import ParquetFile

    if file.is_dir():  # a data set in parts, whose reader is very slow on wide tables
        return Stored(pd.read_parquet(file))
    with file.open("rb") as stream:
        return Stored(ParquetFile(stream).read().to_pandas())


def _rds(file: Path) -> Stored:
    return Stored(*read_data_frame(file, _optional("rdata", file)))


def _readstat(file: Path) -> Stored:
    """Values that the file declares missing come as NaN."""
    library = _optional("pyreadstat", file)
    reader = library.read_dta if file.suffix.lower() == ".dta" else library.read_sav
    file.stat()  # the library has an error of its own for a missing file
    table, about = reader(str(file))
    return Stored(table, about.variable_value_labels, about.variable_measure)


READERS: dict[str, Callable[[Path], Stored]] = {
    **dict.fromkeys([".parquet", ".pq"], _parquet),
    **dict.fromkeys([".sav", ".zsav", ".dta"], _readstat),
    ".rds": _rds,
}
