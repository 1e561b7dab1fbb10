"""Reading a table from a file as users save it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from riata.errors import InputError, RiataError
from riata.support.checks import require_whole
from riata.support.files import FileName
from riata.tables import layout, typed
from riata.tables.delimited import Text
from riata.tables.faults import TableError
from riata.tables.frames import as_text, pick
from riata.tables.workbooks import Sheet

#: "None" is not among them: it is a real level too often.
MISSING = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
WORKBOOKS = (".xlsx", ".xlsm")
UNREAD = {
    **dict.fromkeys([".xls", ".xlsb", ".ods", ".numbers"], "Save it as .xlsx or CSV."),
    **dict.fromkeys([".rda", ".rdata"], "In R, save its data frame with saveRDS()."),
    ".zip": "Unpack it first.",
}


def read_table(
    file: FileName,
    *,
    needed: Sequence[str] = (),
    categorical: Sequence[str] = (),
    response: str | None = None,
    labels: str | None = None,
    skip: int = 0,
    skip_below: int = 0,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str | None = None,
    missing: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Read a text, xlsx, Parquet, .rds, SPSS or Stata file. Missing cells stay missing.

    Args:
        file: Its suffix gives the format. Any other suffix means delimited text, which may be
            compressed as .gz, .bz2 or .xz.
        needed: Columns that must be there. They also show where a misplaced header is.
        categorical: Columns to read as categories even if they hold numbers.
        response: A column that keeps its codes if it is a labelled scale, such as 1 to 5.
        labels: The column that names the rows. Without it, rows have the file's row names if
            those are text, and otherwise count from 1.
        skip: The lines above the header.
        skip_below: The rows between the header and the data, such as descriptions or units.
        sheet: The sheet of a workbook that has several.
        separator: What separates the cells of a text file.
        decimal: The decimal mark.
        thousands: The thousands mark.
        encoding: The encoding of a text file, if it is not UTF-8, UTF-16 or cp1252.
        missing: What marks a missing cell, besides an empty one.

    Returns:
        A frame with a column for each of the file's.

    Raises:
        InputError: If the file is damaged or ambiguous. The message names the option that helps.

    Example:
        >>> _ = Path("doses.csv").write_text("dose;site\\n0,5;Nord\\n")
        >>> read_table("doses.csv").to_dict("list")
        {'dose': [0.5], 'site': ['Nord']}
    """
    require_whole("skip", skip, 0)
    require_whole("skip_below", skip_below, 0)
    encoding = None if encoding == "utf-8-sig" else encoding
    path = Path(file).expanduser()
    suffix, marks = path.suffix.lower(), {"decimal": decimal, "thousands": thousands}
    if suffix in UNREAD:
        raise InputError(f"riata does not read {suffix} files such as {file}. {UNREAD[suffix]}")
    skips = {"skip": skip or None, "skip_below": skip_below or None}
    _check_options(
        path, sheet=sheet, missing=missing, separator=separator, encoding=encoding, **skips, **marks
    )
    as_written = [*categorical, *([] if labels is None else [labels])]
    blanks = ["", *(MISSING if missing is None else missing)]
    try:
        if suffix in typed.READERS:
            (header, body), blanks = typed.read(path, as_written, response), [""]
        else:
            separator = "\t" if separator in (r"\t", "tab") else separator
            source: Sheet | Text = (
                Sheet.of(path, skip, sheet)
                if suffix in WORKBOOKS
                else Text.of(path, skip, separator, encoding)
            )
            header, start = layout.header_and_start(source.rows, needed, skip_below, blanks, path)
            text = [j for j, name in enumerate(header) if name in as_written]
            cells = {"na_values": blanks, "keep_default_na": False}
            header, body = source.body(header, start, text, **cells, **marks)
        table = layout.named(header, _cleaned(body, blanks), path)
    except UnicodeError as error:
        raise TableError(
            f"Cannot decode {file}: {error}.",
            'Save it as UTF-8, or give its encoding, such as encoding="cp1251".',
            "Save it as UTF-8, or give its encoding, such as --encoding cp1251.",
        ) from None
    except (RiataError, FileNotFoundError, MemoryError):
        raise
    except Exception as error:  # each format's library has errors of its own
        raise InputError(f"Cannot read {file}: {str(error).strip().rstrip('.')}.") from error
    layout.check_no_statistics(table, path)
    pick(table, [*needed, *as_written])
    for name in categorical:
        if table[name].dtype != "category":
            table[name] = as_text(table[name]).astype("category")
    if labels is not None:
        table.index = pd.Index(as_text(table.pop(labels)).fillna(""))
    return table


def _check_options(file: Path, **options: Any) -> None:
    """Refuse an option that the file's format would ignore."""
    if file.suffix.lower() in typed.READERS:
        unused = list(options)
    else:
        unused = ["separator", "encoding"] if file.suffix.lower() in WORKBOOKS else ["sheet"]
    for name in unused:
        if options[name] is not None:
            raise TableError(
                f"The format of {file} has no use for {name}.",
                f"Leave out {name}=.",
                f"Leave out --{name.replace('_', '-')}.",
            )


def _cleaned(body: pd.DataFrame, missing: Sequence[str]) -> pd.DataFrame:
    """Text without the spaces around it, which would make "Nord " a level of its own."""
    for j, dtype in enumerate(body.dtypes.tolist()):
        if dtype.kind == "O" and infer_dtype(body.iloc[:, j]) == "string":
            text = body.iloc[:, j].str.strip().str.normalize("NFC")
            body.isetitem(j, text.mask(text.isin(missing)))
    return body
