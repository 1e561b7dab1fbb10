"""The study of Multach (2021) beside its published figures. It needs no R and times nothing.

python -m parity.multach2021 targets          # runs the cells that have a published figure
python -m parity.multach2021 summary FOLDER   # tabulates and draws a run of the whole study
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from matplotlib.figure import Figure

import riata
from riata import tuning
from riata.study import Scenario
from riata_plugins.methods.multach import study_2021
from riata_plugins.selectors._refolding import SQUARED, RefoldedCV, estimate_at_minimum, refolded

PREFIX = "multach2021_"
AS_CODED = "adaptive_huber_lasso, as coded"
FIGURE = Path(__file__).parents[1] / "docs" / "multach-2021.png"
#: Method, metric, cell, what his text reports, and the range that sampling error allows.
TARGETS = [
    ("lasso", "fpr", Scenario(n=100, p=30), "0.25 to 0.30", (0.23, 0.33)),
    ("elastic_net", "fpr", Scenario(n=100, p=30), "about 0.4", (0.35, 0.46)),
    ("lasso", "fpr", Scenario(n=100, p=8), "0.4 to 0.6", (0.48, 0.66)),
    ("elastic_net", "fpr", Scenario(n=100, p=8), "0.6 to over 0.7", (0.62, 0.80)),
    ("lasso", "null_model", Scenario(n=25, p=8, response_outliers=0.2), "0.054", (0.025, 0.09)),
    ("lasso", "null_model", Scenario(n=25, p=30, response_outliers=0.2), "0.148", (0.10, 0.20)),
    ("lasso", "fpr", Scenario(n=200, p=1000), "below 0.03", (0.0, 0.035)),
    *(
        (method, "fpr", Scenario(n=n, p=30), str(figure), (low, high))
        for n, figure, low, high in [(25, 0.28, 0.23, 0.33), (200, 0.135, 0.085, 0.185)]
        for method in ("adaptive_huber_lasso", AS_CODED)
    ),
]


class NewFoldsForEachExponent(RefoldedCV):
    """His search as coded: the least of many noisy minima, which flatters dense models."""

    def select(self, problems, context):
        found = []
        for problem in problems:
            folds, grid = refolded(problem, self.folds, context.rng), self.grid(problem)
            found.append((problem, grid, *tuning.race([problem], [grid], folds, SQUARED)))
        return estimate_at_minimum(*min(found, key=lambda each: each[2].min()))


def method_of(label: str) -> tuple[riata.Method, int]:
    """A method and its number of replicates."""
    if label != AS_CODED:
        return riata.method(PREFIX + label), 500
    huber = {method.name: method for method in study_2021(100)}[PREFIX + "adaptive_huber_lasso"]
    return huber.replace(selector=NewFoldsForEachExponent(**huber.selector.parameters)), 150


def targets() -> Iterator[str]:
    yield "| Method | Metric | Cell | Published | Accepted | riata | |"
    yield "|---|---|---|---|---|---|---|"
    for method, metric, cell, published, (low, high) in TARGETS:
        study = replace(riata.study.load("multach2021"), cells=[cell])
        chosen, replicates = method_of(method)
        results = study.run(methods=[chosen], replicates=replicates, jobs=1, progress=False)
        row = results.summary(metric).iloc[0]
        found, error = row[
            ["mean", "se"] if metric == "null_model" else ["trimmed_mean", "trimmed_se"]
        ]
        yield (
            f"| {method} | {metric} | {cell.label} | {published} | {low} to {high} | "
            f"{found:.3f} ± {error:.3f} | {'met' if low <= found <= high else 'MISSED'} |"
        )


def summary(folder: str) -> Iterator[str]:
    results = riata.study.read(folder)
    table = results.summary(["fpr", "fnr"])
    table["method"] = table["method"].astype(str).str.removeprefix(PREFIX)
    draw(table)
    groups = list(dict.fromkeys(table["group"]))
    means = table.groupby(["method", "group", "metric"], observed=True)["trimmed_mean"].mean()
    yield f"{results!r}\n"
    yield f"| Method | {' | '.join(groups)} |"
    yield "|---" * (len(groups) + 1) + "|"
    for method in dict.fromkeys(table["method"]):
        rates = (f"{means[method, g, 'fpr']:.3f} / {means[method, g, 'fnr']:.3f}" for g in groups)
        yield f"| {method} | {' | '.join(rates)} |"


def draw(table) -> None:
    table = table.query("group == 'outliers' and p == 30 and good_leverage == 0")
    figure = Figure(figsize=(10, 5.5), layout="constrained")
    axes = figure.subplots(2, 3, sharex=True, sharey="row")
    for row, metric in zip(axes, ("fpr", "fnr"), strict=True):
        row[0].set_ylabel(metric.upper())
        for ax, share in zip(row, (0, 0.1, 0.2), strict=True):
            panel = table[(table["metric"] == metric) & (table["response_outliers"] == share)]
            for at, (method, line) in enumerate(panel.groupby("method", sort=False)):
                style = f"C{at // 2}{'--' if at % 2 else '-'}o"
                ax.plot(line["n"], line["trimmed_mean"], style, markersize=3, label=method)
            ax.set_xscale("log")
            ax.set_xticks([25, 50, 100, 200], ["25", "50", "100", "200"])
            ax.minorticks_off()
    for top, bottom, share in zip(*axes, (0, 10, 20), strict=True):
        top.set_title(f"{share}% response outliers")
        bottom.set_xlabel("n")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(FIGURE, dpi=100)


if __name__ == "__main__":
    for line in summary(sys.argv[2]) if sys.argv[1] == "summary" else targets():
        print(line, flush=True)
