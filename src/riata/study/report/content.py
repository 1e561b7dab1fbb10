"""The sections of a report, in order."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from riata.study.comparison_results import Comparison
from riata.study.contestants import NULL
from riata.study.metrics import METRICS
from riata.study.report import figures
from riata.study.report.items import AVERAGE_NAMES, COSTS, Item, Section, summary_table
from riata.study.report.real import comparison_sections
from riata.study.report.simulated import study_sections
from riata.study.report.verdicts import verdict_section
from riata.study.results import AVERAGES, Results

MAX_FAILURES = 50


def sections(results: Results) -> list[Section]:
    """Everything that the report shows."""
    if (results.succeeded["method"] == NULL).all():
        return [_failures(results), _methods(results)]
    metrics = [m for m in results.manifest["metrics"] if m in results.metrics]
    metrics = metrics or [results.main_metric]
    if isinstance(results, Comparison):
        body = comparison_sections(results, metrics)
    else:
        body = study_sections(results, metrics)
    ranking = _ranking(results, metrics)
    ending = _tables(results, metrics), _failures(results), _methods(results)
    return [verdict_section(results), *ranking, *body, *ending]


def _ranking(results: Results, metrics: list[str]) -> Iterator[Section]:
    ranked = [m for m in dict.fromkeys([results.main_metric, *metrics]) if m not in COSTS][:6]
    tables = {METRICS[metric]: results.ranking(metric) for metric in ranked or metrics}
    main, *_ = tables.values()
    count = main["data_sets"].iloc[0]
    if len(main) < 2 or not count:
        return
    note = (
        f"Ranks within each of the {count:,} data sets that all methods were run on, ± 2 standard "
        "errors. Cells count equally, and a failed fit ranks last."
    )
    if isinstance(results, Comparison):
        note = (
            f"Ranks within each of {count:,} splits of the original data, ± 2 standard errors. A "
            "failed fit ranks last. Errors show what more splits would change, not new data."
        )
    figure = figures.rankings(tables, results.methods)
    yield Section("Ranking", [Item("Mean ranks", note, figure)])


def _tables(results: Results, metrics: list[str]) -> Section:
    extra = [m for m in COSTS if m not in metrics and m in results.metrics]
    summary, folded = results.summary(metrics + extra), len(results.cells) > 2
    items = [
        Item(
            AVERAGE_NAMES[average],
            table=summary_table(summary, average),
            folded=folded,
            numbers=summary,
        )
        for average in AVERAGES
    ]
    differences = results.differences(metrics=metrics)
    if len(differences):
        average = results.manifest["average"]
        note = f"{AVERAGE_NAMES[average]} of each method minus {results.methods[0]}, on equal data."
        table = summary_table(differences, average)
        items.append(
            Item("Paired differences", note, table=table, folded=folded, numbers=differences)
        )
    text = "Each entry is given ± its Monte Carlo standard error."
    if isinstance(results, Comparison):
        text += " That is what more splits would change. The verdict allows for new data."
    return Section("Tables", items, text)


def _failures(results: Results) -> Section:
    failures = results.failures()
    if failures.empty:
        return Section("Failures", [], "No fit failed.")
    text = f"{failures['count'].sum():,} fits failed. They are left out of every average."
    title = "Messages, each with one place where it arose"
    note = f"The {MAX_FAILURES} most frequent." if len(failures) > MAX_FAILURES else ""
    return Section("Failures", [Item(title, note, table=failures.head(MAX_FAILURES))], text)


def _methods(results: Results) -> Section:
    rows = []
    for label, errors in results.fits.groupby("method", observed=True)["error"]:
        counts = {"fits": len(errors), "failed": int(errors.notna().sum())}
        rows.append({"method": label} | counts | results.manifest["about"][label])
    note = (
        "Parity names the R functions that a part has test cases against; a part that is not named "
        "has none. The cases use R's settings, which need not be the method's. All parameters and "
        "plugin versions are in the manifest."
    )
    return Section("Methods", [Item("Composition and parity", note, table=pd.DataFrame(rows))])
