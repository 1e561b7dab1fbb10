"""Text files with a header line: CSV, TSV, and what R's write.table and write.csv2 save."""

import bz2
import csv
import gzip
import logging
import lzma
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO, TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import IO, Any, Self

import pandas as pd
from charset_normalizer import from_bytes

from riata.errors import InputError
from riata.tables import numerals
from riata.tables.layout import SAMPLE_ROWS, Row

SAMPLE_CHARACTERS = 200_000  # keeps the look at a very wide file short
COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
#: A table has too few letters to tell one code page from another, so the choice is among these,
#: and by the bytes alone: a sample of one character leaves no room for statistics.
DETECTION: dict[str, Any] = {
    "cp_isolation": ["utf_8", "utf_16", "cp1252"],
    "steps": 1,
    "chunk_size": 1,
    "preemptive_behaviour": False,
}
#: Before 3.1, pandas misses the last digit of some floats unless it is asked not to.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
EXACT_FLOATS = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}

log = logging.getLogger("riata")


@dataclass(frozen=True)
class Text:
    """A delimited file, held as UTF-8, with its first rows."""

    file: Path
    content: bytes
    separator: str
    rows: list[Row]

    @classmethod
    def of(cls, file: Path, skip: int, separator: str | None, encoding: str | None) -> Self:
        """The file below its first ``skip`` lines. What is None is found from the file."""
        content = _decoded(file, encoding).removeprefix("\ufeff").encode()
        with _lines(content, skip) as stream:
            lines = [*islice(stream, 10), *stream.readlines(SAMPLE_CHARACTERS)][:SAMPLE_ROWS]
        if lines and (declared := re.fullmatch(r"sep=(.)\s*", lines[0])):  # a hint for Excel
            separator, lines[0] = separator or declared[1], "\n"
        separator = separator or _separator(lines)
        return cls(file, content, separator, list(_rows(lines, separator, skip)))

    def body(
        self, header: list[str], start: int, text: Sequence[int], **options: Any
    ) -> tuple[list[str], pd.DataFrame]:
        """The header and the cells from a line on. The columns in ``text`` stay as written."""
        rows = [row.cells for row in self.rows if row.line >= start and row.filled]
        if all(len(row) == len(header) + 1 for row in rows) and any(row[-1] for row in rows):
            header = ["", *header]  # R's write.table gives its row names no heading
            text = [j + 1 for j in text]
        width = max(len(header), len(rows[0]))
        stated = options["decimal"] or options["thousands"]
        options["decimal"] = options["decimal"] or numerals.decimal_mark(
            rows, self.separator, options["thousands"]
        )
        try:
            body = self._parsed(start, width, dtype=dict.fromkeys(text, str) or None, **options)
        except pd.errors.ParserError:
            self._check_rows(start, width)
            raise
        if _has_line_breaks(body):
            self._check_rows(start, width)
        if not stated and (unclear := numerals.may_have_thousands(body, rows, text)):
            written = self._parsed(start, width, dtype=str, usecols=unclear, **options)
            for j in unclear:
                name = header[j] if j < len(header) else ""
                numerals.check_no_thousands(written[j], name, options["decimal"])
        # The parser holds each column apart, and each later step would visit them one by one.
        return header, numerals.with_typeset_numbers(body.copy(), text, options["decimal"])

    def _parsed(self, start: int, width: int, **options: Any) -> pd.DataFrame:
        with _lines(self.content, start - 1) as stream:  # pandas would skip records, not lines
            return pd.read_csv(
                stream,
                sep=self.separator,
                header=None,
                names=range(width),
                skipinitialspace=True,
                low_memory=False,
                **EXACT_FLOATS,
                **options,
            )

    def _check_rows(self, start: int, width: int) -> None:
        """Refuse a row with too many cells, and a quote that has swallowed the rows below it."""
        with _lines(self.content, start - 1) as stream:
            for row in _rows(stream, self.separator, start - 1):
                place = f"line {row.line} of {self.file}"
                if self._has_swallowed(row, width):
                    raise InputError(
                        f'A quote (") on {place} is not closed on that line, so the rows below '
                        "would become part of its cell. Close it or delete it."
                    )
                if len(row.cells) > width:
                    raise InputError(
                        f"There are {len(row.cells)} cells on {place}, but {width} columns. "
                        f"Put quotes around a cell that holds {self.separator!r}."
                    )

    def _has_swallowed(self, row: Row, width: int) -> bool:
        """Whether a row of several lines has the wrong width, or holds what looks like a row."""
        below = self.separator.join(row.cells).splitlines()[1:]
        return any(
            len(row.cells) != width or (len(cells) == width and any(map(numerals.is_number, cells)))
            for cells in (line.split(self.separator) for line in below)
        )


def _decoded(file: Path, encoding: str | None) -> str:
    with COMPRESSED.get(file.suffix.lower(), open)(file, "rb") as stream:
        content = stream.read()
    if encoding is not None:
        return content.decode(encoding)
    if (found := from_bytes(content, **DETECTION).best()) is None:
        raise UnicodeError("it is not UTF-8, UTF-16 or cp1252")
    if found.encoding == "cp1252":
        log.warning("Read %s as cp1252. If its letters look wrong, give its encoding.", file)
    return str(found)


@contextmanager
def _lines(content: bytes, skip: int) -> Iterator[IO[str]]:
    with TextIOWrapper(BytesIO(content), "utf-8", newline="") as stream:
        for _ in islice(stream, skip):
            pass
        yield stream


def _rows(lines: Iterable[str], separator: str, above: int = 0) -> Iterator[Row]:
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), above + 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f'Line {line} cannot be split, perhaps for a stray ": {error}.') from None


def _separator(lines: Sequence[str]) -> str:
    """The mark that splits the lines most evenly."""
    shares = {mark: _agreement(lines, mark) for mark in "\t;,|"}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] >= 0.5 else " "


def _agreement(lines: Sequence[str], separator: str) -> float:
    """The share of the lines that split into one same number of cells, two or more."""
    try:
        widths = [len(row.cells) for row in _rows(lines, separator) if row.cells]
    except InputError:  # under the wrong separator, a wide line is one overlong cell
        return 0.0
    counts = Counter(width for width in widths if width > 1)
    return max(counts.values(), default=0) / max(len(widths), 1)


def _has_line_breaks(body: pd.DataFrame) -> bool:
    texts = (body[j].dropna().unique() for j, kind in body.dtypes.items() if kind.kind == "O")
    return any(re.search("[\r\n]", "".join(map(str, cells))) for cells in texts)
