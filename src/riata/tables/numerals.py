"""Numbers as text files and spreadsheets spell them: decimal commas, thousands and percentages."""

import re
from collections.abc import Sequence

import pandas as pd

from riata.tables.faults import TableError

NUMBER = re.compile(r"\s*[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?\s*%?\s*")
#: What could be a whole number with its thousands marked, or one too small to need a mark.
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,]\d{3})+")
UNGROUPED = re.compile(r"[-+]?\d{1,3}")


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with either decimal mark."""
    return bool(NUMBER.fullmatch(cell))


def decimal_mark(rows: Sequence[Sequence[str]], separator: str, thousands: str | None) -> str:
    """The mark that more of the numbers show, not counting marks that may be for thousands."""
    if thousands in (".", ","):
        return "," if thousands == "." else "."
    if not any("," in "".join(row) for row in rows):
        return "."
    numbers = [cell.strip() for row in rows for cell in row if is_number(cell)]
    clear = "".join(cell for cell in numbers if not GROUPED.fullmatch(cell))
    if separator == ";" and "." not in clear and "," not in clear:
        clear = "".join(numbers)  # semicolons are there because the comma is the decimal mark
    return "," if clear.count(",") > clear.count(".") else "."


def may_have_thousands(
    body: pd.DataFrame, rows: Sequence[Sequence[str]], text: Sequence[int]
) -> list[int]:
    """The columns that are not plain whole numbers, but whose first cells could all be whole."""

    def could_be_whole(cell: str) -> bool:
        return bool(UNGROUPED.fullmatch(cell) or GROUPED.fullmatch(cell) or not is_number(cell))

    columns = [j for j, dtype in enumerate(body.dtypes.tolist()) if dtype.kind in "fO"]
    firsts = ((j, [row[j].strip() for row in rows if j < len(row)]) for j in columns)
    return [
        j
        for j, cells in firsts
        if j not in text and all(map(could_be_whole, cells)) and any(map(is_number, cells))
    ]


def check_no_thousands(written: pd.Series, name: str, decimal: str) -> None:
    """Refuse a column with 1.125 among 800s, or with 1.125 in a file of decimal commas."""
    cells = [cell.strip() for cell in written.dropna().unique()]
    grouped = [cell for cell in cells if GROUPED.fullmatch(cell)]
    whole = [abs(int(cell)) for cell in cells if UNGROUPED.fullmatch(cell)]
    if not grouped or len(grouped) + len(whole) < len(cells):
        return
    mark = grouped[0][-4]
    least = min(abs(int(re.split("[.,]", cell)[0])) for cell in grouped)
    if mark != decimal or max(whole, default=0) > max(least, 9):
        raise TableError(
            f"Column {name!r} has {grouped[0]}, where {mark!r} may mark thousands or decimals.",
            f"Pass thousands={mark!r} or decimal={mark!r}.",
            f"Add --thousands {mark} or --decimal {mark} to say which.",
        )


def with_typeset_numbers(body: pd.DataFrame, text: Sequence[int], decimal: str) -> pd.DataFrame:
    """The cells, with columns of percentages as shares, and those with a true minus as numbers."""
    number = rf"\s*[-+−]?(\d+[{decimal}]?\d*|[{decimal}]\d+)\s*"
    for j, dtype in enumerate(body.dtypes.tolist()):
        if dtype.kind == "O" and j not in text:
            cells = body.iloc[:, j].dropna().unique()
            marks = set("".join(map(str, cells))) & {"%", "−"}
            pattern = re.compile(rf"{number}%\s*" if "%" in marks else number)
            if marks and all(pattern.fullmatch(str(cell)) for cell in cells):
                values = {cell: _value(str(cell), decimal) for cell in cells}
                body.isetitem(j, body.iloc[:, j].map(values).astype(float))
    return body


def _value(cell: str, decimal: str) -> float:
    """An exponent gives the float nearest to a percentage, which a division by 100 may miss."""
    return float(
        "".join(cell.split()).translate({ord("%"): "e-2", ord("−"): "-", ord(decimal): "."})
    )
