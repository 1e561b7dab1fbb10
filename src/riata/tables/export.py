"""Writing tables, with users' text kept as text."""

from pathlib import Path
from typing import Any

import pandas as pd

from riata.errors import InputError
from riata.support.files import FileName, atomic_path

SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t", "": ","}
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_delimited(frame: pd.DataFrame, separator: str = ",") -> str:
    """A table as text. What a spreadsheet would run as a formula gets a leading apostrophe."""
    guarded = frame.rename(columns=_guarded)
    for j, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biuf":
            guarded.isetitem(j, frame.iloc[:, j].astype(object).map(_guarded))
    return guarded.to_csv(sep=separator, index=False, lineterminator="\n")


def _guarded(cell: Any) -> Any:
    return (
        f"'{cell}"
        if isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_STARTS)
        else cell
    )


def check_format(file: FileName) -> str:
    """The suffix of a file that ``write_table`` can write."""
    suffix = Path(file).suffix.lower()
    if suffix not in (*SEPARATORS, ".xlsx", ".parquet"):
        raise InputError(f"Cannot write {file}: end its name in .csv, .tsv, .xlsx or .parquet.")
    return suffix


def write_table(frame: pd.DataFrame, file: FileName) -> None:
    """Write a frame's columns, not its index, atomically as CSV, TSV, xlsx or Parquet.

    Text that a spreadsheet would run, such as "=A1", stays text.

    Raises:
        InputError: If the file's suffix is of none of those formats.

    Examples:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     write_table(pd.DataFrame({"term": ["=A1"]}), file := Path(folder, "terms.csv"))
        ...     file.read_text().split()
        ['term', "'=A1"]
    """
    suffix = check_format(file)
    with atomic_path(file) as temporary:
        if suffix == ".parquet":
            frame.to_parquet(temporary, index=False)
        elif suffix == ".xlsx":
            _write_workbook(frame, temporary)
        else:
            text = as_delimited(frame, SEPARATORS[suffix])
            temporary.write_text(text, encoding="utf-8", newline="")


def _write_workbook(frame: pd.DataFrame, file: Path) -> None:
    with file.open("wb") as stream, pd.ExcelWriter(stream, engine="openpyxl") as writer:
        frame.to_excel(writer, index=False)
        for row in writer.book.active.iter_rows():
            for cell in row:
                if cell.data_type in ("f", "e"):  # openpyxl's reading of "=…" and "#N/A"
                    cell.data_type = "s"
