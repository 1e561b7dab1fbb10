"""Finding the table on a sheet: its header, its row names, and the rows that are no data."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from riata.arrays import Floats
from riata.errors import InputError
from riata.tables.faults import NUMBER_LIKE, TableError
from riata.tables.frames import pick
from riata.tables.numerals import is_number

SAMPLE_ROWS = 100
#: The headings that pandas and readr give to row names, once they have read and saved them again.
ROW_NAME_HEADINGS = ("", "Unnamed: 0", "...1")
#: How many rows of descriptions may follow a header, and how many of statistics may end a table.
MOST_DESCRIPTIONS, MOST_STATISTICS = 3, 5
STATISTIC = re.compile(r"(?i)\W*(grand |overall )?(total|sum|mean|average|avg)s?\W*")

log = logging.getLogger("riata")


class Row(NamedTuple):
    """The cells of a row as text, and the line that it starts on, counted from 1."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> bool:
        return any(map(str.strip, self.cells))


def header_and_start(
    rows: Sequence[Row], needed: Sequence[str], skip_below: int, missing: Sequence[str], file: Path
) -> tuple[list[str], int]:
    """The column names in the first rows of a file, and the line that the data start on."""
    filled = [row for row in rows if row.filled]
    if len(filled) < 2 + skip_below:
        raise InputError(f"{file} needs a header line and at least one row below it.")
    naming = (row for row in filled if needed and needed[0] in map(str.strip, row.cells))
    header = next(naming, None) or _below_titles(filled, missing)
    if header is not filled[0]:
        raise TableError(
            f"The header of {file} is on line {header.line}, below other text.",
            f"Pass skip={header.line - 1}.",
            f"Add --skip {header.line - 1}.",
        )
    data = filled[1 + skip_below :]
    if count := _descriptions(data, missing):
        text = next(cell for cell in data[0].cells if cell.strip())
        raise TableError(
            f"Row 1 of {file} (line {data[0].line}) has text such as {text!r:.40} where the rows "
            "below have numbers.",
            f"If it describes the columns, pass skip_below={skip_below + count}.",
            f"If it describes the columns, add --skip-below {skip_below + count}.",
        )
    return [name.strip() for name in header.cells], data[0].line


def _below_titles(rows: Sequence[Row], missing: Sequence[str]) -> Row:
    """The first row or, if that is one cell and a row of words follows, the last such row."""
    is_title = sum(bool(cell.strip()) for cell in rows[0].cells) == 1
    return rows[_descriptions(rows[1:], missing) if is_title else 0]


def _descriptions(rows: Sequence[Row], missing: Sequence[str]) -> int:
    """How many of the first rows have only words in the columns that hold numbers further down."""
    if len(rows) <= MOST_DESCRIPTIONS:
        return 0
    columns = zip(*(row.cells for row in rows[MOST_DESCRIPTIONS:]), strict=False)
    numeric = [
        j
        for j, cells in enumerate(columns)
        if 2 * sum(map(is_number, cells[:9])) > min(len(cells), 9)
    ]

    def describes(row: Row) -> bool:
        cells = (row.cells[j].strip() for j in numeric if j < len(row.cells))
        words = [cell for cell in cells if cell not in missing]
        return len(words) >= 2 and not any(map(NUMBER_LIKE.fullmatch, words))

    return next(i for i, row in enumerate(rows) if i == MOST_DESCRIPTIONS or not describes(row))


def named(header: list[str], body: pd.DataFrame, file: Path) -> pd.DataFrame:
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


def _are_row_names(column: pd.Series) -> bool:
    return column.is_unique and (column.dtype.kind != "f" or (column % 1 == 0).all())


def check_no_statistics(table: pd.DataFrame, file: Path) -> None:
    """Refuse rows of totals or means at the foot of a table, which would pass for observations."""
    numeric = [j for j, dtype in enumerate(table.dtypes.tolist()) if dtype.kind in "iuf"]
    numbers = table.iloc[:, numeric[:20]].to_numpy(float, na_value=np.nan)  # ample evidence
    for i in range(max(len(table) - MOST_STATISTICS, 3), len(table)):
        present = np.isfinite(numbers[i]) & np.isfinite(numbers[:i]).any(axis=0)
        row, above = numbers[i, present], numbers[:i, present]
        labels = [table.index[i], *table.iloc[i, :20]]
        labelled = any(isinstance(cell, str) and STATISTIC.fullmatch(cell) for cell in labels)
        with np.errstate(all="ignore"):
            totals, means = _are_totals(row, above, labelled), _are_means(row, above, labelled)
        if totals or means:
            raise InputError(
                f"Row {i + 1} of {file} holds the {'totals' if totals else 'means'} of the rows "
                "above it. Delete it or, if it is an observation, move it to the top."
            )


def _are_totals(row: Floats, above: Floats, labelled: bool) -> bool:
    summed = np.isclose(row, np.nansum(above, axis=0), rtol=1e-6, atol=0)
    summed &= (row != 0) & ((np.abs(above) > 0).sum(axis=0) > 2)
    return bool(summed.sum() >= (1 if labelled else max(2, len(row) / 2)))


def _are_means(row: Floats, above: Floats, labelled: bool) -> bool:
    """Whether the row shows the means to its last digit, which an observation would not."""
    decimals = sum(np.round(row, digits) != row for digits in range(6))
    unit = 10.0 ** -np.asarray(decimals)
    agrees = np.abs(row - np.nanmean(above, axis=0)) < unit
    # The chance of that for a normal observation, or for the centre point of a design.
    chance = np.fmin(0.8 * unit / np.nanstd(above, axis=0), 1)
    chance[np.isclose(2 * row, np.nanmin(above, axis=0) + np.nanmax(above, axis=0))] = 1
    chance = np.maximum(chance, (above == row).mean(axis=0))
    if labelled:
        return bool(2 * agrees.sum() > len(row))
    return bool(len(row) > 1 and agrees.all() and chance.prod() < 1e-4)
