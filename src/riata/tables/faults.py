"""What can be wrong with a table's columns, and what to do about it."""

import re
import shlex
import unicodedata
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from riata.arrays import BLOCK_CELLS
from riata.errors import MissingCellsError
from riata.errors import TableError as TableError
from riata.support.checks import listing, places

#: A number as people decorate it: "<0.05", "1,200", "12 %", "$5", "(3.1)".
NUMBER_LIKE = re.compile(r"[-+−–<>=≤≥~($€£¥'\s]*[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?[-%)$€£*\s]*")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAYS = (
    r"\d{4}([-/.])\d\d?\2\d\d?",  # 2024-01-31
    r"\d\d?([-/.]) ?\d\d?\3 ?(\d\d){1,2}",  # 31.01.2024, 1/31/24
    rf"\d\d?[-. ]*{_MONTH}[-., ]*(\d\d){{1,2}}",  # 31-Jan-24, 31jan2024
    rf"{_MONTH}\.? \d\d?,? \d{{4}}",  # January 31, 2024
)
DATE_LIKE = re.compile(rf"({'|'.join(_DAYS)})([T, ]+\d\d?:\d\d.*)?|\d\d?:\d\d:\d\d", re.IGNORECASE)
MOST_NAMED = 12


def words(names: Iterable[Hashable]) -> str:
    """Names as they are typed in a shell."""
    return shlex.join(map(str, names))


def _has_gaps(block: pd.DataFrame) -> bool:
    """pandas may hold each column apart, and then an array of them is far quicker to search."""
    dtypes = set(block.dtypes.tolist())
    plain = all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in dtypes)
    return bool(np.any(pd.isna(block.to_numpy() if plain else block)))


def check_not_empty(frame: pd.DataFrame) -> None:
    """Refuse columns in which every cell is missing."""
    if empty := frame.columns[frame.isna().to_numpy().all(axis=0)].tolist():
        raise TableError(
            f"Some columns have no values: {listing(map(repr, empty))}.",
            "Fill them in, or drop them.",
            f"Fill them in, or leave them out of a fit with --drop {words(empty)}.",
        )


def check_complete(frame: pd.DataFrame) -> None:
    """Refuse missing cells, by column and row."""
    step = 1 + BLOCK_CELLS // (1 + len(frame))  # so that no mask is as large as the table
    blocks = (frame.iloc[:, start : start + step] for start in range(0, frame.shape[1], step))
    if not any(map(_has_gaps, blocks)):
        return
    missing = frame.isna().to_numpy()
    check_not_empty(frame)
    gaps = missing.any(axis=0).nonzero()[0]
    found = (f"{frame.columns[j]!r} ({places('row', missing[:, j], frame.index)})" for j in gaps)
    raise MissingCellsError(
        f"Cells are missing in {missing.any(axis=1).sum()} of {len(frame)} rows: "
        f"{listing(found, len(gaps), MOST_NAMED)}."
    )


def check_not_numbers(text: pd.Series) -> None:
    """Refuse text that is mostly numbers or dates, which would silently become a category."""
    counts = text.value_counts()

    def mostly(pattern: re.Pattern[str]) -> bool:
        like = counts.index.map(lambda level: bool(pattern.fullmatch(level))).to_numpy(bool)
        return 2 * counts[like].sum() >= len(text) or 2 * like.sum() > len(like)

    if mostly(DATE_LIKE):
        name = words([text.name])
        raise TableError(
            f"Column {text.name!r} holds dates or times, such as {counts.index[0]!r}.",
            'Convert it to numbers, drop it, or use astype("category") for a level for each.',
            f"Add --drop {name}, or --categorical {name} for a level for each.",
        )
    if mostly(NUMBER_LIKE):
        raise not_numbers(text, may_be_category=True)


def not_numbers(text: pd.Series, may_be_category: bool = False) -> TableError:
    """The error for a column that should hold numbers and holds text."""
    odd = text[pd.to_numeric(text, errors="coerce").isna()]
    shown = odd if len(odd) else text
    cells = listing((f"{cell!r:.40} in row {row}" for row, cell in shown.items()), len(shown), 3)
    python = "Convert it with pandas.to_numeric"
    command = "Correct the cells, or give --decimal, --thousands or --missing"
    if may_be_category:
        python += ', or with astype("category") if it holds categories'
        command += f". If it holds categories, add --categorical {words([text.name])}"
    fault = "has text where numbers are expected" if len(odd) else "has numbers stored as text"
    cause = f"Column {text.name!r} {fault}: {cells}."
    return TableError(cause, f"{python}.", f"{command}.")


def check_spelling(text: pd.Series) -> None:
    """Refuse levels such as "Nord" and "NORD.", which are most likely one level."""
    seen: dict[str, str] = {}
    for level in text.value_counts().index:
        key = unicodedata.normalize("NFKC", level).casefold().strip(" .\0")
        if (usual := seen.setdefault(key, level)) != level:
            rows = places("row", (text == level).to_numpy(), text.index)
            raise TableError(
                f"Column {text.name!r} has both {usual!r} and {level!r} ({rows}).",
                'Spell them alike or, if they differ, convert it with astype("category").',
                f"Spell them alike or, if they differ, add --categorical {words([text.name])}.",
            )


def check_not_labels(levels: dict[str, list[str]], rows: int) -> None:
    """Refuse columns that name rows, which would get a coefficient for nearly every row."""
    names = [
        name
        for name, found in levels.items()
        if 2 * len(found) > rows > 2 and (len(found) > 10 or len(found) == rows)
    ]
    if names:
        counts = ", ".join(f"{name!r} ({len(levels[name])} values)" for name in names)
        raise TableError(
            f"Some columns look like labels of the {rows} rows, not like predictors: {counts}.",
            "Drop them, or make one the index with set_index().",
            f"Add --drop {words(names)}, or name the rows with --labels {words(names[:1])}.",
        )
