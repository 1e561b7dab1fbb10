"""A fit in words."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from html import escape
from typing import Any, Self

import numpy as np

from riata.arrays import Floats
from riata.results.record import Record
from riata.support.checks import listing
from riata.tables.weights import RELATIVE

MOST_TERMS = 100
MOST_ROWS = 30
#: What exp(coefficient) is called, in the families where it has a name.
RATIOS = {"binomial": "odds ratio", "poisson": "rate ratio", "cox": "hazard ratio"}


class Summary(str):
    """Text that shows as itself at a prompt, and as a table in a notebook."""

    html: str

    @classmethod
    def of(
        cls,
        record: Record,
        intercept: float,
        selected: Sequence[Hashable],
        values: Floats,
        columns: int,
    ) -> Self:
        """The summary of a model that selected these terms, with these values, of so many."""
        above = list(_heading(record, len(selected), columns))
        below = [*_findings(record), *_reading(record), *record.notes]
        table = _table(record, intercept, selected, values)
        summary = cls("\n".join([*above, "", *_aligned(table), "", *below]).rstrip())
        rows = [_row(table[0], "th"), *(_row(cells, "td") for cells in table[1:])]
        # The classes keep a notebook from reading "$" in a name as mathematics.
        summary.html = (
            f'<div class="tex2jax_ignore mathjax_ignore">{_paragraph(above)}'
            f"<table>{''.join(rows)}</table>{_paragraph(below)}</div>"
        )
        return summary

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self.html


def _heading(record: Record, selected: int, columns: int) -> Iterator[str]:
    clusters = f" in {record.clusters} clusters" if record.clusters else ""
    yield (
        f"{record.method or 'Fit'}: {selected} of {columns} columns selected, "
        f"{record.rows} rows{clusters}"
    )
    yield ", ".join(f"{k} {name}" for k, name in {"family": record.family, **record.parts}.items())
    # The residual scale has a line of its own.
    tuning = {k: v for k, v in record.tuning.items() if k != "scale" or v != record.scale}
    if tuning:
        yield ", ".join(f"{k} = {_number(v)}" for k, v in tuning.items())
    if record.classes and len(record.classes) == 2:
        other, event = (f"{c:g}" if isinstance(c, float) else repr(c) for c in record.classes)
        yield f"It predicts the probability that y is {event} and not {other}."


def _table(
    record: Record, intercept: float, selected: Sequence[Hashable], values: Floats
) -> list[list[str]]:
    """A heading, the intercept, and the terms from the largest standardised effect down."""
    figures, order = {"coefficient": values}, np.arange(len(values))
    if record.effects and len(values):
        figures["per SD"] = np.array(record.effects, dtype=float)
        order = np.argsort(-np.abs(figures["per SD"]), kind="stable")
    if record.family in RATIOS and len(values):
        with np.errstate(over="ignore"):
            figures[RATIOS[record.family]] = np.exp(values)
    rows = [["term", *figures], ["(intercept)", _number(intercept)]]
    for j in order[:MOST_TERMS]:
        rows.append([str(selected[j]), *(_number(column[j]) for column in figures.values())])
    if len(order) > MOST_TERMS:
        rows.append([f"and {len(order) - MOST_TERMS} more"])
    return [row + [""] * (len(rows[0]) - len(row)) for row in rows]


def _findings(record: Record) -> Iterator[str]:
    for signal in record.signals or ():
        if len(signal) > 1:
            yield f"At least one of these matters: {listing(signal, most=MOST_ROWS)}"
    if score := record.held_out:
        yield (
            f"Held-out {score.measure}: {score.model:.4g}, against {score.null:.4g} "
            "for the null model"
        )
    if record.scale is not None:
        yield f"Residual scale: {_number(record.scale)}"
    if record.reasons:
        yield from (_rows(f"Outlying rows, {why}", at) for why, at in record.reasons.items())
    explained = {row for rows in record.reasons.values() for row in rows}
    if others := [row for row in record.outliers if row not in explained]:
        yield _rows("Other outlying rows" if explained else "Outlying rows", others)
    elif record.scale is not None and not explained:
        yield "Outlying rows: none"


def _reading(record: Record) -> Iterator[str]:
    """What was done to the user's input."""
    if record.dropped:
        yield _rows("Rows left out for missing cells", record.dropped)
    if record.imputed:
        counts = (f"{name} ({count})" for name, count in record.imputed.items())
        yield f"Cells imputed from the other columns: {listing(counts, most=MOST_ROWS)}"
    if record.weight_type == RELATIVE:
        yield f"Weights were read as relative, worth {record.sample_size:.0f} equal rows."
    elif record.weight_type:
        yield f"Weights were read as counts, of {record.sample_size:.0f} rows in all."


def _rows(what: str, labels: Sequence[Hashable]) -> str:
    return f"{what} ({len(labels)}): {listing(labels, most=MOST_ROWS)}"


def _number(value: Any) -> str:
    return f"{value:.5g}" if isinstance(value, float) else str(value)


def _aligned(table: list[list[str]]) -> Iterator[str]:
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    for name, *cells in table:
        figures = (cell.rjust(width) for cell, width in zip(cells, widths, strict=True))
        yield "  ".join(["", name.ljust(first), *figures]).rstrip()


def _row(cells: Sequence[str], tag: str) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"


def _paragraph(lines: Sequence[str]) -> str:
    return f"<p>{'<br>'.join(map(escape, lines))}</p>"
