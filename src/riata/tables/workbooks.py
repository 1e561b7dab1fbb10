"""Excel's workbooks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from riata.errors import unknown
from riata.tables.faults import TableError
from riata.tables.layout import SAMPLE_ROWS, Row
from riata.tables.numerals import with_typeset_numbers


@dataclass(frozen=True)
class Sheet:
    """One sheet of a workbook, with its first rows."""

    file: Path
    name: str
    rows: list[Row]

    @classmethod
    def of(cls, file: Path, skip: int, name: str | None) -> Self:
        """The sheet with this name, or the only one with cells, below its first ``skip`` rows."""
        with pd.ExcelFile(file, engine="openpyxl") as book:
            if name is not None and name not in book.sheet_names:
                raise unknown("sheet", name, book.sheet_names)
            name = name or _only_sheet(book, file)
            as_text = {"dtype": str, "na_filter": False}
            top = pd.read_excel(book, name, header=None, nrows=skip + SAMPLE_ROWS, **as_text)
        cells = top.fillna("").to_numpy().tolist()  # a cell such as #DIV/0! is NaN even so
        return cls(file, name, [Row(line, row) for line, row in enumerate(cells, 1)][skip:])

    def body(
        self, header: list[str], start: int, text: Sequence[int], **options: Any
    ) -> tuple[list[str], pd.DataFrame]:
        """The header and the cells from a row on. The columns in ``text`` stay as written."""
        options["decimal"] = options["decimal"] or "."
        options |= {"skiprows": start - 1, "dtype": dict.fromkeys(text, object)}
        body = pd.read_excel(self.file, self.name, header=None, engine="openpyxl", **options)
        return header, with_typeset_numbers(body, text, options["decimal"])


def _only_sheet(book: pd.ExcelFile, file: Path) -> str:
    filled = [name for name in book.sheet_names if pd.read_excel(book, name, nrows=20).size]
    if len(filled) > 1:
        raise TableError(
            f"{file} has several sheets: {', '.join(map(repr, filled))}.",
            "Choose one with sheet=.",
            "Choose one with --sheet.",
        )
    return (filled or book.sheet_names)[0]
