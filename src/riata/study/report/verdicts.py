"""The section that a report opens with."""

from __future__ import annotations

import math

import pandas as pd

from riata.study.comparison_results import Comparison
from riata.study.contestants import NULL
from riata.study.metrics import METRICS
from riata.study.report import figures
from riata.study.report.items import Item, Section
from riata.study.results import Results
from riata.study.verdict import Verdict, in_sentence

INTERVALS = "Intervals of paired differences hold at 95% for all pairs of methods at once"


def verdicts(results: Results) -> list[Verdict]:
    """The verdict by the main metric and, if that is one of selection, by prediction."""
    metrics = dict.fromkeys([results.main_metric, results.proper_metric])
    return [results.verdict(metric) for metric in metrics if metric]


def verdict_section(results: Results) -> Section:
    """The verdicts in words, with their differences and, for a study, the best in each cell."""
    found, is_real = verdicts(results), isinstance(results, Comparison)
    note = INTERVALS + (", and allow for the rows that splits share." if is_real else ".")
    if len(results.cells) > 1 and not is_real:
        note += " They are of the mean over all cells."
    items: list[Item] = []
    for verdict in (each for each in found if len(each.table) > 1):
        title, is_first = METRICS[verdict.metric], not items
        name = f"Differences in {in_sentence(title)}"
        numbers = verdict.table.reset_index()
        items.append(Item(name, note, table=_table(verdict), folded=not is_first, numbers=numbers))
        shown = verdict.table
        if len(shown) > 2 and shown.index[-1] == NULL and not shown["among_best"].iloc[-1]:
            shown = shown.iloc[:-1]  # it would flatten the differences that matter
        if is_first:
            figure = figures.intervals(shown, results.methods, f"{title}, minus that of the best")
            items.append(Item("Distance from the best", figure=figure))
    if len(results.cells) > 1 and not is_real:
        table = _by_cell(results, [verdict.metric for verdict in found])
        note = "The best first, and then those that cannot be told from it, in each cell by itself."
        items.append(Item("The best in each cell", note, table=table, folded=len(table) > 12))
    return Section("Verdict", items, "\n".join(map(str, found)))


def _table(verdict: Verdict) -> pd.DataFrame:
    margins = (verdict.table["upper"] - verdict.table["difference"]).tolist()
    finest = min((margin for margin in margins if 0 < margin < math.inf), default=0)
    digits = 1 - math.floor(math.log10(finest)) if finest else 3
    style = f"z.{max(digits, 0)}f" if -5 < digits < 7 else "z.4g"
    rows = []
    for place, (label, row) in enumerate(verdict.table.iterrows()):
        standing = (
            "worse" if not row["among_best"] else "not told from the best" if place else "best"
        )
        if label != NULL and NULL in verdict.table.index and not row["beats_null"]:
            standing += "; does not clearly beat the null model"
        gap, low, high = (f"{row[key]:{style}}" for key in ("difference", "lower", "upper"))
        gap, interval = (gap, f"{low} to {high}") if place else ("", "")
        rows.append((label, f"{row['mean']:{style}}", gap, interval, standing))
    return pd.DataFrame(rows, columns=["method", "mean", "difference", "interval", "standing"])


def _by_cell(results: Results, metrics: list[str]) -> pd.DataFrame:
    cells = list(results.cells.index)
    best = {
        METRICS[m]: [", ".join(results.verdict(m, cell).best) for cell in cells] for m in metrics
    }
    return pd.DataFrame({"scenario": cells} | best)
