"""The sections on simulated data."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from riata.study.fingerprint import fingerprint
from riata.study.metrics import METRICS
from riata.study.report import figures
from riata.study.report.items import AVERAGE_NAMES, BOX_NOTE, UNBOUNDED, Item, Section, by_method
from riata.study.results import AVERAGES, Results
from riata.study.scenario import Scenario

MAX_PANELS = 12
MAX_SIGNALS = 30


def study_sections(results: Results, metrics: list[str]) -> Iterator[Section]:
    """A section for each group of cells, and one on which variables are found."""
    summary = results.summary(metrics)
    for group, cells in results.cells.groupby("group", sort=False):
        name = str(group).replace("-", " ").capitalize() or "Results"
        shared, settings = _settings(cells)
        cells = cells[["n", "p"]].assign(setting=settings)
        items = [
            item
            for metric in metrics
            for item in _trends(results, summary[summary["metric"] == metric], cells, name)
        ]
        shown = cells
        if cells["n"].nunique() > 1:  # the trends cover the other sizes
            shown = cells[cells["n"] == cells["n"].max()]
            shown = shown[shown["p"] == shown["p"].max()]
        folded = bool(items)
        for metric in metrics:
            items += _boxes(results, shown, metric, name, folded)
        yield Section(name, items, f"Throughout: {shared}." if shared else "")
    frequencies = results.frequencies()
    if frequencies.empty:
        return
    if len(frequencies) > MAX_SIGNALS:
        frequencies = frequencies.iloc[[*range(MAX_SIGNALS - 1), -1]]
    note = "Over all cells. Signals are numbered in the order of their columns."
    figure = figures.heat_map(frequencies, "Share of fits")
    yield Section("Variables", [Item("Selection frequency", note, figure)])


def _settings(cells: pd.DataFrame) -> tuple[str, list[str]]:
    """In words: the unusual parameters that the cells share, and those that tell each apart."""
    defaults = fingerprint(Scenario().parameters)
    unusual = [
        [
            f"{key} = {_plain(value)}"
            for key, value in row.dropna().drop(["n", "p", "group"]).items()
            if value != defaults.get(key)
        ]
        for _, row in cells.iterrows()
    ]
    shared = [phrase for phrase in unusual[0] if all(phrase in other for other in unusual)]
    own = [", ".join(phrase for phrase in each if phrase not in shared) for each in unusual]
    return ", ".join(shared), [text or ("baseline" if any(own) else "") for text in own]


def _plain(value: object) -> str:
    if isinstance(value, list):
        return f"({', '.join(map(_plain, value))})"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _trends(
    results: Results, summary: pd.DataFrame, cells: pd.DataFrame, group: str
) -> Iterator[Item]:
    """Panels by setting, along n or else along p."""
    x, fixed = ("n", "p") if cells["n"].nunique() > 1 else ("p", "n")
    if cells[x].nunique() == 1:
        return
    average = results.manifest["average"]
    values = summary[["cell", "method", "metric"]].assign(
        value=summary[average], error=summary[AVERAGES[average]]
    )
    note = f"{AVERAGE_NAMES[average]} ± 2 standard errors."
    for size, table in values.join(cells, on="cell", how="inner").groupby(fixed):
        metric = table["metric"].iloc[0]
        for suffix, settings in _pages(list(table["setting"].unique())):
            page = table[table["setting"].isin(settings)]
            figure = figures.trends(page, results.methods, x, METRICS[metric], metric in UNBOUNDED)
            yield Item(f"{group}: {METRICS[metric]} at {fixed} = {size}{suffix}", note, figure)


def _boxes(
    results: Results, cells: pd.DataFrame, metric: str, group: str, folded: bool
) -> Iterator[Item]:
    fits = results.succeeded[["cell", "method", metric]].dropna()
    sizes = {key: f"{key} = " + cells[key].astype(str) for key in ("n", "p")}
    same = [text.iloc[0] for text in sizes.values() if text.nunique() == 1]
    own = [text for text in sizes.values() if text.nunique() > 1]
    panels = {}
    for cell in cells.index:
        title = ", ".join(filter(None, [text[cell] for text in (*own, cells["setting"])]))
        if values := by_method(fits[fits["cell"] == cell], metric):
            panels[title] = values
    for suffix, titles in _pages(list(panels)):
        page = {title: panels[title] for title in titles}
        figure = figures.boxes(page, results.methods, METRICS[metric], metric in UNBOUNDED)
        title = f"{group}: {METRICS[metric]} by replicate at {', '.join(same)}{suffix}"
        yield Item(title, BOX_NOTE, figure, folded=folded)


def _pages(panels: list[str]) -> Iterator[tuple[str, list[str]]]:
    for number, start in enumerate(range(0, len(panels), MAX_PANELS), 1):
        suffix = f", part {number}" if len(panels) > MAX_PANELS else ""
        yield suffix, panels[start : start + MAX_PANELS]
