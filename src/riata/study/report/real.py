"""The sections on the splits of a real table."""

from __future__ import annotations

from collections.abc import Iterator

from riata.study.comparison_results import ORIGINAL, PERTURBED, Comparison
from riata.study.metrics import METRICS
from riata.study.report import figures
from riata.study.report.items import BOX_NOTE, Item, Section, by_method

MAPPED = 25  # variables in a heat map


def comparison_sections(comparison: Comparison, metrics: list[str]) -> Iterator[Section]:
    """Prediction, the variables that are selected, and what a perturbation changes."""
    fits = comparison.succeeded
    cells = list(fits["cell"].unique())
    items = []
    for cell in cells:
        own = fits[fits["cell"] == cell]
        panels = {METRICS[m]: by_method(own, m) for m in metrics if own[m].notna().any()}
        figure = figures.boxes(panels, comparison.methods, None, log=True)
        items.append(Item(f"Splits of the {cell} data", BOX_NOTE, figure))
    yield Section("Prediction and size", items)
    cells = list(comparison.models["cell"].unique())
    if ORIGINAL in cells:
        yield _variables(comparison)
    if ORIGINAL in cells and PERTURBED in cells:
        figure = figures.heat_map(comparison.shifts().head(MAPPED), "Change", signed=True)
        note = "Perturbed minus original, for the variables whose frequency moved most."
        yield Section("Perturbation", [Item("Change in selection frequency", note, figure)])


def _variables(comparison: Comparison) -> Section:
    top = comparison.top_predictors()
    if top.empty:
        return Section("Variables", [], "No method selected any variable in any split.")
    frequencies = comparison.frequencies()
    frequencies = frequencies[frequencies.any(axis=1)].head(MAPPED)
    names = {"positive": "Positive when selected", "vif": "VIF", "frequency": "Frequency"}
    names["median_coef"] = "Median coefficient" if top["positive"].notna().any() else "Median norm"
    items = [
        Item(
            "Selection frequency",
            "The share of splits in which each method selected the most frequent variables.",
            figures.heat_map(frequencies, "Share of splits"),
        ),
        Item(
            "Top predictors",
            "Frequency is the mean over methods. Variance inflation is among these predictors; "
            "above about 5, a predictor can stand in for others and their frequencies are shared.",
            table=top.dropna(axis=1, how="all").rename(columns=names).reset_index(),
        ),
    ]
    if top["vif"].notna().all():
        figure = figures.heat_map(comparison.correlations(), "Correlation", signed=True)
        items.append(
            Item("Correlations of the top predictors", "Pearson's, over all rows.", figure)
        )
    return Section("Variables", items)
