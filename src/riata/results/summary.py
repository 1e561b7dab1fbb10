"""A fit in words."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, Self

from riata.support.checks import listing

MOST_TERMS = 100
MOST_OUTLIERS = 30


@dataclass(frozen=True)
class Record:
    """How a model was found. It is saved with the model."""

    method: str
    parts: dict[str, str]
    rows: int
    tuning: dict[str, Any]
    scale: float | None
    outliers: list[Hashable]
    notes: list[str]


class Summary(str):
    """Text that shows as itself at a prompt, and as a table in a notebook."""

    html: str

    @classmethod
    def of(
        cls, record: Record, intercept: float, terms: Sequence[tuple[Hashable, float]], columns: int
    ) -> Self:
        """The summary of a model with these non-zero terms."""
        above, below = _heading(record, len(terms), columns), _findings(record)
        table = [("(intercept)", intercept), *terms[:MOST_TERMS]]
        cells = [(str(name), _number(value)) for name, value in table]
        if len(terms) > MOST_TERMS:
            cells.append((f"and {len(terms) - MOST_TERMS} more", ""))
        left, right = (max(map(len, column)) for column in zip(*cells, strict=True))
        lines = [f"  {name:<{left}}  {value:>{right}}" for name, value in cells]
        summary = cls("\n".join([*above, "", *lines, "", *below]).rstrip())
        rows = "".join(f"<tr><td>{escape(name)}</td><td>{value}</td></tr>" for name, value in cells)
        # The classes keep a notebook from reading "$" in a name as mathematics.
        summary.html = (
            f'<div class="tex2jax_ignore mathjax_ignore">{_paragraph(above)}<table>'
            f"<tr><th>term</th><th>coefficient</th></tr>{rows}</table>{_paragraph(below)}</div>"
        )
        return summary

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self.html


def _heading(record: Record, selected: int, columns: int) -> list[str]:
    lines = [
        f"{record.method or 'Fit'}: {selected} of {columns} columns selected, {record.rows} rows",
        ", ".join(f"{kind} {name}" for kind, name in record.parts.items()),
    ]
    # The residual scale has a line of its own.
    tuning = {k: v for k, v in record.tuning.items() if k != "scale" or v != record.scale}
    if tuning:
        lines.append(", ".join(f"{k} = {_number(v)}" for k, v in tuning.items()))
    return lines


def _findings(record: Record) -> list[str]:
    lines = [] if record.scale is None else [f"Residual scale: {_number(record.scale)}"]
    if record.outliers:
        rows = listing(record.outliers, most=MOST_OUTLIERS)
        lines.append(f"Outlying rows ({len(record.outliers)}): {rows}")
    elif record.scale is not None:
        lines.append("Outlying rows: none")
    return [*lines, *record.notes]


def _number(value: Any) -> str:
    return f"{value:.5g}" if isinstance(value, float) else str(value)


def _paragraph(lines: Sequence[str]) -> str:
    return f"<p>{'<br>'.join(map(escape, lines))}</p>"
