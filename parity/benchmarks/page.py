"""docs/benchmarks.md, which holds each part's latest tables, and the headlines drawn from it."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
TABLES, OVERVIEW, FIGURE = DOCS / "benchmarks.md", DOCS / "performance.md", DOCS / "speed.png"
INTRODUCTION = """# Benchmarks

`make benchmark NAMES="PART --write"` writes each section. [Performance](performance.md) has the
method and the machine. *Italics* mark a cell that misses its aim.
"""
#: What a user would ask for, its peer, and the part, title, row and column that hold its ratio.
HEADLINES = [
    ("Lasso path, 200 × 1000", "glmnet", "engine", "", "Gaussian path | glmnet", "200 × 1000"),
    (
        "Cross-validated lasso, 5000 × 500",
        "cv.glmnet",
        "engine",
        "",
        "Gaussian 10-fold cross-validation",
        "5000 × 500",
    ),
    (
        "Logistic path, 5000 × 500",
        "the fastest",
        "targets",
        "Dense likelihood",
        "Binomial path",
        "5000 × 500",
    ),
    (
        "Cross-validated logistic lasso, 5000 × 500",
        "the fastest",
        "targets",
        "Cross-validation",
        "Binomial CV",
        "5000 × 500",
    ),
    (
        "Logistic path on word counts, at the peer's accuracy",
        "the fastest",
        "targets",
        "through tol",
        "Binomial path",
        "word counts",
    ),
    (
        "Cross-validated lasso on word counts",
        "the fastest",
        "targets",
        "Cross-validation",
        "Lasso CV",
        "word counts",
    ),
    ("Huber path, 200 × 1000", "hqreg", "targets", "", "Huber path | hqreg", "200 × 1000"),
    ("Quantile path, 200 × 1000", "hqreg", "engine", "", "Exact quantile path", "200 × 1000"),
    ("Cox path, 200 × 1000", "glmnet", "families", "", "cox path to 1e-06 | glmnet", "200 × 1000"),
    (
        "Group lasso path, 200 × 1000",
        "adelie",
        "groups",
        "",
        "group_lasso path to 1e-05 | adelie",
        "200 × 1000",
    ),
    ("PENSE path, 100 × 30", "pense", "breakdown", "", "PENSE path, 50 λ", "100 × 30"),
    (
        "T-Rex, 300 × 1000",
        "TRexSelector",
        "trex",
        "",
        "T-Rex, plain | TRexSelector | 30×",
        "300 × 1000",
    ),
]


def sections() -> dict[str, str]:
    """The text of each part that the page has."""
    text = TABLES.read_text("utf-8") if TABLES.exists() else ""
    return dict(re.findall(r"^## (\w+)\n\n(.*?)\n*(?=^## |\Z)", text, re.MULTILINE | re.DOTALL))


def write(part: str, lines: list[str]) -> None:
    """Replace one part's tables."""
    parts = sections() | {part: "\n".join(lines).strip()}
    body = "".join(f"\n## {name}\n\n{text}\n" for name, text in parts.items())
    TABLES.write_text(INTRODUCTION + body, "utf-8")


def cell(text: str, title: str, row: str, column: str) -> str | None:
    """The entry of the first row that starts so, in a table under the title with that column."""
    headings: list[str] = []
    for line in text.partition(title)[2].splitlines() if title else text.splitlines():
        entries = [entry.strip() for entry in line.strip("|").split("|")]
        if not line.startswith("|") or column in entries:
            headings = entries
        elif column in headings and line.replace("| > ", "| ").startswith(f"| {row} |"):
            stopped = entries[1].startswith("> ")  # a peer that was stopped has a row of its own
            if entry := entries[headings.index(column)].strip("*"):
                return "> " * stopped + entry
    return None


def write_headlines() -> None:
    """Renew the figure and the first table of docs/performance.md."""
    from matplotlib.figure import Figure

    parts, rows, ratios = sections(), [], {}
    for work, peer, part, *place in HEADLINES:
        if (entry := cell(parts.get(part, ""), *place)) and (ratio := re.search(r"[\d.]+×", entry)):
            rows.append(f"| {work} | {peer} | {entry} |\n")
            ratios[work] = float(ratio[0][:-1]), entry.partition(" (")[0]
    if not rows:
        return
    table = "| Work | Peer | Ratio |\n|---|---|--:|\n" + "".join(rows)
    page = re.sub(r"(^\|.*\n)+", lambda _: table, OVERVIEW.read_text("utf-8"), count=1, flags=re.M)
    OVERVIEW.write_text(page, "utf-8")
    figure = Figure(figsize=(8, 4.4), layout="constrained")
    ax, (values, labels) = figure.subplots(), zip(*ratios.values(), strict=True)
    ax.bar_label(ax.barh(list(ratios), [v - 1 for v in values], left=1), labels, padding=3)
    ax.set(xscale="log", xlabel="The peer's time over riata's", xlim=(0.5, 2.5 * max(values)))
    ax.xaxis.set_major_formatter("{x:g}×")
    ax.axvline(1, color="black", linewidth=0.8)
    ax.invert_yaxis()
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(FIGURE, dpi=100)
