"""A fit in words."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from html import escape
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from riata.arrays import Floats
from riata.model.families import COX
from riata.results.record import Record
from riata.support.checks import listing
from riata.tables.weights import RELATIVE

if TYPE_CHECKING:
    from riata.results.fit import Fit

MOST_TERMS = 100
MOST_ROWS = 30
MOST_OUTPUTS = 8
#: What exp(coefficient) is called under a log link, where it is more than a ratio of means.
RATIOS = {COX: "hazard ratio"} | dict.fromkeys(
    ("poisson", "quasipoisson", "negative_binomial"), "rate ratio"
)


class Summary(str):
    """Text that shows as itself at a prompt, and as a table in a notebook."""

    html: str

    @classmethod
    def of(cls, fit: Fit) -> Self:
        """The summary of a fit."""
        record, table = fit.record, _table(fit)
        above = list(_heading(record, len(fit.selected), len(fit.values)))
        below = [*_findings(record), *_reading(record), *record.notes]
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
    if record.events is not None:
        strata = f", in {record.strata} strata" if record.strata else ""
        yield f"It predicts the relative hazard, from {record.events} events{strata}."
    elif record.classes and record.outputs:
        yield "A term's log odds ratio between two classes is the difference of its coefficients."
    elif record.classes and record.trials:
        other, event = map(_label, record.classes)
        trials = f"{record.trials:.0f} trials"
        yield f"It predicts the share of y's column {event} and not {other}, in {trials}."
    elif record.classes:
        other, event = map(_label, record.classes)
        yield f"It predicts the probability that y is {event} and not {other}."


def _label(value: Hashable) -> str:
    return f"{value:g}" if isinstance(value, float) else repr(value)


def _table(fit: Fit) -> list[list[str]]:
    """A heading, the intercept, and the terms from the largest standardised effect down."""
    selected, values, outputs = fit.selected, fit.values[fit.active], fit.record.outputs
    if outputs:
        figures = list(zip(map(str, outputs[:MOST_OUTPUTS]), values.T, strict=False))
    else:
        figures = [("coefficient", values)]
    rows = [["(intercept)", *map(_number, np.ravel(fit.intercept)[:MOST_OUTPUTS])]]
    order = np.arange(len(values))
    if fit.record.effects and len(values):
        effects = np.array(fit.record.effects, dtype=float)
        if outputs:
            name = "log odds per SD" if fit.classes else "SDs per SD"
            figures.append((f"most {name}", effects := _largest(effects, fit.record)))
        else:
            figures.append(("per SD", effects))
        order = np.argsort(-np.abs(effects), kind="stable")
    if len(values) and not outputs and (ratio := _ratio(fit)):
        with np.errstate(over="ignore"):
            figures.append((ratio, np.exp(values)))
    rows = [["term", *(name for name, _ in figures)], *([] if fit.hazard else rows)]
    for j in order[:MOST_TERMS]:
        rows.append([str(selected[j]), *(_number(column[j]) for _, column in figures)])
    if len(order) > MOST_TERMS:
        rows.append([f"and {len(order) - MOST_TERMS} more"])
    return [row + [""] * (len(rows[0]) - len(row)) for row in rows]


def _largest(effects: Floats, record: Record) -> Floats:
    """Each term's largest effect on a response, or on the log odds between two classes."""
    return np.ptp(effects, axis=1) if record.classes else np.abs(effects).max(axis=1)


def _ratio(fit: Fit) -> str | None:
    """What exp(coefficient) is called, under the links that make it a ratio."""
    if fit.link is None:
        return None
    odds = np.array([1.5, 4.0])
    mean = fit.link.mean(np.log(odds))
    if np.allclose(mean, odds / (1 + odds)):
        return "odds ratio"
    return RATIOS.get(fit.family, "mean ratio") if np.allclose(mean, odds) else None


def _findings(record: Record) -> Iterator[str]:
    if record.outputs and (hidden := record.outputs[MOST_OUTPUTS:]):
        yield f"Not shown, but among the coefficients: {listing(hidden)}"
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
    elif (record.screened or record.scale is not None) and not explained:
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
