"""Reading a table from a file as users save it."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from riata.errors import InputError, RiataError, unknown
from riata.support.files import FileName
from riata.tables.delimited import SAMPLE_LINES, first_rows, read_delimited
from riata.tables.faults import TableError
from riata.tables.frames import as_text, pick

#: "None" is not among them: it is a real level too often.
MISSING = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
UTF_8 = "utf-8-sig"
WORKBOOKS = (".xlsx", ".xlsm")
#: The headings that pandas and readr give to row names, once they have read and saved them again.
ROW_NAME_HEADINGS = ("", "Unnamed: 0", "...1")

log = logging.getLogger("riata")


def read_table(
    file: FileName,
    *,
    needed: Sequence[str] = (),
    categorical: Sequence[str] = (),
    labels: str | None = None,
    skip: int = 0,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str = UTF_8,
    missing: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, xlsx, Parquet, .rds or SPSS file. Missing cells stay missing.

    Args:
        file: Its suffix gives the format. Any other suffix means delimited text.
        needed: Columns that must be there. They also show where a misplaced header is.
        categorical: Columns to read as categories even if they hold numbers.
        labels: The column that names the rows. Without it, rows have the file's row names if
            those are text, and otherwise count from 1.
        skip: The lines above the header.
        sheet: The sheet of a workbook that has several.
        separator: What separates the cells of a text file.
        decimal: The decimal mark.
        thousands: The thousands mark.
        encoding: The encoding of a text file.
        missing: What marks a missing cell, besides an empty one.
    """
    if skip < 0:
        raise InputError(f"skip must be 0 or more, not {skip}.")
    source = Source(
        Path(file).expanduser(),
        skip,
        sheet,
        "\t" if separator in (r"\t", "tab") else separator,
        decimal,
        thousands,
        encoding,
        ["", *(MISSING if missing is None else missing)],
    )
    for_text = {"separator": separator, "encoding": None if encoding == UTF_8 else encoding}
    for_cells = {"skip": skip or None, "decimal": decimal, "thousands": thousands}
    _check_options(source, sheet=sheet, missing=missing, **for_text, **for_cells)
    as_written = [*categorical, *([] if labels is None else [labels])]
    try:
        source.check_header(needed)
        table = _named(*source.read(as_written), source.file)
    except UnicodeError as error:
        raise TableError(
            f"{file} is not {encoding.removesuffix('-sig')} text ({error}).",
            'Save it as UTF-8, or give its encoding, such as encoding="cp1252" or "utf-16".',
            "Save it as UTF-8, or give its encoding, such as --encoding cp1252 or utf-16.",
        ) from None
    except (RiataError, FileNotFoundError, MemoryError):
        raise
    except Exception as error:  # each format's library has errors of its own
        raise InputError(f"Cannot read {file}: {str(error).strip().rstrip('.')}.") from error
    _check_no_totals(table, file)
    pick(table, [*needed, *as_written])
    for name in categorical:
        table[name] = as_text(table[name]).astype("category")
    if labels is not None:
        table.index = pd.Index(as_text(table.pop(labels)).fillna(""))
    return table


@dataclass(frozen=True)
class Source:
    """A file, and how to read it."""

    file: Path
    skip: int
    sheet: str | None
    separator: str | None
    decimal: str | None
    thousands: str | None
    encoding: str
    missing: list[str]

    @property
    def suffix(self) -> str:
        return self.file.suffix.lower()

    def read(self, as_written: Sequence[str]) -> tuple[list[str], pd.DataFrame]:
        """The header and the cells below it."""
        if self.suffix in TYPED_READERS:
            table = TYPED_READERS[self.suffix](self.file)
            named = [name for name in table.index.names if name in as_written]
            table = table.reset_index(named) if named else table
            if infer_dtype(table.index) == "string" and table.index.is_unique:
                table = table.reset_index(names="", allow_duplicates=True)
            return [str(name).strip() for name in table.columns], _cleaned(table, [""])
        cells = {"na_values": self.missing, "keep_default_na": False, "thousands": self.thousands}
        if self.suffix in WORKBOOKS:
            header, body = self._read_workbook(as_written, decimal=self.decimal or ".", **cells)
        else:
            header, body = read_delimited(
                self.file,
                self.encoding,
                self.skip,
                self.separator,
                self.decimal,
                as_written,
                **cells,
            )
        return header, _cleaned(body, self.missing)

    def first_rows(self) -> list[list[str]]:
        """The first lines after ``skip``, as text."""
        if self.suffix not in WORKBOOKS:
            return first_rows(self.file, self.encoding, self.skip, self.separator)[0]
        top = self._sheet(skiprows=self.skip, nrows=SAMPLE_LINES, dtype=str, na_filter=False)
        return top.fillna("").to_numpy().tolist()  # a cell such as #DIV/0! is NaN even so

    def check_header(self, needed: Sequence[str]) -> None:
        """Refuse a file whose column names stand below its first line."""
        if not needed or self.suffix in TYPED_READERS:
            return
        rows = [{cell.strip() for cell in row} - {""} for row in self.first_rows()]
        line = next((i for i, row in enumerate(rows) if needed[0] in row), 0)
        if any(rows[:line]):
            skip = self.skip + line
            raise TableError(
                f"The header of {self.file} is on line {skip + 1}, below other text.",
                f"Pass skip={skip}.",
                f"Add --skip {skip}.",
            )

    def _sheet(self, **options: Any) -> pd.DataFrame:
        with pd.ExcelFile(self.file, engine="openpyxl") as book:
            if self.sheet is not None and self.sheet not in book.sheet_names:
                raise unknown("sheet", self.sheet, book.sheet_names)
            filled = [name for name in book.sheet_names if pd.read_excel(book, name, nrows=20).size]
            if self.sheet is None and len(filled) > 1:
                raise TableError(
                    f"{self.file} has several sheets: {', '.join(map(repr, filled))}.",
                    "Choose one with sheet=.",
                    "Choose one with --sheet.",
                )
            return pd.read_excel(book, self.sheet or next(iter(filled), 0), header=None, **options)

    def _read_workbook(
        self, as_written: Sequence[str], **options: Any
    ) -> tuple[list[str], pd.DataFrame]:
        rows = self.first_rows()
        line = next((i for i, row in enumerate(rows) if any(row)), None)
        if line is None:
            raise InputError(f"{self.file} is empty.")
        header = [name.strip() for name in rows[line]]
        text = {j: object for j, name in enumerate(header) if name in as_written}
        return header, self._sheet(skiprows=self.skip + line + 1, dtype=text, **options)


def _check_options(source: Source, **options: Any) -> None:
    """Refuse an option that the file's format would ignore."""
    if source.suffix in TYPED_READERS:
        unused = list(options)
    else:
        unused = ["separator", "encoding"] if source.suffix in WORKBOOKS else ["sheet"]
    for name in unused:
        if options[name] is not None:
            raise TableError(
                f"The format of {source.file} has no use for {name}.",
                f"Leave out {name}=.",
                f"Leave out --{name}.",
            )


def _optional(library: str, file: Path) -> Any:
    try:
        return import_module(library)
    except ImportError:
        raise InputError(f'Reading {file} needs {library}: pip install "riata[files]".') from None


def _read_parquet(file: Path) -> pd.DataFrame:
    from pyarrow.parquet import ParquetFile

    if file.is_dir():  # a data set in parts, whose reader is very slow on wide tables
        return pd.read_parquet(file)
    with file.open("rb") as stream:
        return ParquetFile(stream).read().to_pandas()


def _read_rds(file: Path) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore"):  # it warns of each R class it has no twin for
        table = _optional("rdata", file).read_rds(file)
    if hasattr(table, "dims") and table.ndim == 2:  # a matrix with names
        table = table.to_pandas().rename_axis(index=None)
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"{file} holds no data frame. In R, save as.data.frame() of it.")
    return table


def _read_spss(file: Path) -> pd.DataFrame:
    """Labelled values become categories, unless SPSS has the variable as a scale."""
    table, about = _optional("pyreadstat", file).read_sav(file)
    for name, names in about.variable_value_labels.items():
        wholly = table[name].dropna().isin(list(names)).all()
        measure = about.variable_measure.get(name)
        if measure != "scale" and (wholly or measure == "nominal"):
            table[name] = table[name].map(lambda code, names=names: names.get(code, code))
            table[name] = as_text(table[name]).astype("category")
    return table


TYPED_READERS = {
    ".parquet": _read_parquet,
    ".pq": _read_parquet,
    ".rds": _read_rds,
    ".sav": _read_spss,
    ".zsav": _read_spss,
}


def _cleaned(body: pd.DataFrame, missing: Sequence[str]) -> pd.DataFrame:
    """Text without the spaces around it, which would make "Nord " a level of its own."""
    for j, dtype in enumerate(body.dtypes.tolist()):
        if dtype.kind == "O" and infer_dtype(body.iloc[:, j]) == "string":
            text = body.iloc[:, j].str.strip().str.normalize("NFC")
            body.isetitem(j, text.mask(text.isin(missing)))
    return body


def _named(header: list[str], body: pd.DataFrame, file: Path) -> pd.DataFrame:
    """The cells under their headings, with row names as the index and empty margins gone."""
    body = body.set_axis(range(body.shape[1]), axis=1)
    header = header + [""] * (body.shape[1] - len(header))
    body = body.reindex(columns=range(len(header)))
    filled = body.notna().to_numpy()
    if not filled.any():
        raise InputError(f"{file} has no rows below its header.")
    rows = filled.any(axis=1)
    if (gaps := (~rows[: rows.nonzero()[0][-1]]).sum()) > 0:
        log.warning("Skipped %d empty rows inside %s.", gaps, file)
    kept = [j for j, used in enumerate(filled.any(axis=0)) if used or header[j]]
    table = body.iloc[rows, kept].set_axis([header[j] for j in kept], axis=1)
    table.index = pd.RangeIndex(1, len(table) + 1)
    while (
        table.shape[1] > 1
        and table.columns[0] in ROW_NAME_HEADINGS
        and _are_row_names(table.iloc[:, 0])
    ):
        if pd.to_numeric(table.iloc[:, 0], errors="coerce").isna().mean() > 0.5:
            table.index = pd.Index(table.iloc[:, 0].to_numpy())
        table, kept = table.iloc[:, 1:], kept[1:]
    for j in kept:
        if not header[j]:
            raise InputError(
                f"Column {j + 1} of {file} has values but no name. Name it, or if the first line "
                "is not the header, skip the lines above the header."
            )
    return pick(table, table.columns.tolist())


def _check_no_totals(table: pd.DataFrame, file: FileName) -> None:
    """Refuse a spreadsheet's last row of sums, which would pass for an extreme observation."""
    numbers = table.select_dtypes("number")
    last, sums = numbers.iloc[-1].astype(float), numbers.iloc[:-1].sum().astype(float)
    summed = np.isclose(last, sums, rtol=1e-6, atol=0) & (numbers.iloc[:-1].ne(0).sum() > 2)
    if summed.sum() >= max(2, last.notna().sum() / 2):
        raise InputError(f"The last row of {file} holds the totals of the others. Delete it.")


def _are_row_names(column: pd.Series) -> bool:
    return column.is_unique and (column.dtype.kind != "f" or (column % 1 == 0).all())
