"""Text files with a header line: CSV, TSV, and what R's write.table and write.csv2 save."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from riata.errors import InputError

SAMPLE_LINES = 100
SAMPLE_CHARACTERS = 200_000  # keeps the look at a very wide file short
COMMA_DECIMAL = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
POINT_DECIMAL = re.compile(r"[-+]?\d*\.\d+([eE][-+]?\d+)?")
COMMA_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def first_rows(
    file: Path, encoding: str, skip: int, separator: str | None
) -> tuple[list[list[str]], str]:
    """The cells of the first lines after ``skip``, and the separator that splits them evenly."""
    with file.open(encoding=encoding, newline="") as stream:
        lines = list(islice(stream, skip, skip + 10))
        lines = (lines + stream.readlines(SAMPLE_CHARACTERS))[:SAMPLE_LINES]
    if separator is None:
        separator = max("\t;,|", key=lambda mark: _agreement(lines, mark))
        separator = separator if _agreement(lines, separator) >= 0.5 else " "
    return _split(lines, separator), separator


def _split(lines: Sequence[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _agreement(lines: Sequence[str], separator: str) -> float:
    """The share of the lines that split into one same number of cells, two or more."""
    try:
        widths = [len(row) for row in _split(lines, separator) if row]
    except csv.Error:  # under the wrong separator, a wide line is one overlong cell
        return 0.0
    counts = Counter(width for width in widths if width > 1)
    return max(counts.values(), default=0) / max(len(widths), 1)


def _decimal_mark(rows: list[list[str]], separator: str) -> str:
    """The mark that more of the numbers show, not counting commas that may mark thousands."""
    if not any("," in "".join(row) for row in rows):
        return "."
    cells = [cell.strip() for row in rows for cell in row]
    commas = [cell for cell in cells if COMMA_DECIMAL.fullmatch(cell)]
    if separator != ";":  # semicolons are there because the comma is the decimal mark
        commas = [cell for cell in commas if not COMMA_THOUSANDS.fullmatch(cell)]
    points = [cell for cell in cells if POINT_DECIMAL.fullmatch(cell)]
    return "," if len(commas) > len(points) else "."


def read_delimited(
    file: Path,
    encoding: str,
    skip: int,
    separator: str | None,
    decimal: str | None,
    text: Sequence[str],
    **options: Any,
) -> tuple[list[str], pd.DataFrame]:
    """The header and the cells below it. The columns named in ``text`` are not read as numbers."""
    rows, separator = first_rows(file, encoding, skip, separator)
    filled = [row for row in rows if any(cell.strip() for cell in row)]
    if len(filled) < 2:
        raise InputError(f"{file} needs a header line and at least one row below it.")
    header = [name.strip() for name in filled[0]]
    if all(len(row) == len(header) + 1 for row in filled[1:]) and any(r[-1] for r in filled[1:]):
        header.insert(0, "")  # R's write.table gives its row names no heading
    with file.open(encoding=encoding, newline="") as stream:
        body = pd.read_csv(
            stream,
            sep=separator,
            header=None,
            skiprows=skip + rows.index(filled[1], rows.index(filled[0]) + 1),
            skipinitialspace=True,
            decimal=decimal or _decimal_mark(filled[1:], separator),
            dtype={j: str for j, name in enumerate(header) if name in text} or None,
            low_memory=False,
            **options,
        )
    # The parser holds each column apart, and each later step would visit them one by one.
    return header, body.copy()
