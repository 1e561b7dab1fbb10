"""A report's tables and figures as files, for a paper."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path

import pandas as pd

from riata.study.report.content import sections
from riata.study.report.figures import save
from riata.study.report.items import entry
from riata.study.results import Results
from riata.support.files import atomic_path
from riata.tables.export import write_table

#: What LaTeX would read as a command, or set as another character.
LATEX = str.maketrans(
    {c: "\\" + c for c in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
    | dict.fromkeys(map(chr, range(32)), " ")
)


def export(results: Results, folder: Path) -> list[Path]:
    """Write every table as CSV and LaTeX, and every figure as PDF and SVG, named by its title."""
    folder.mkdir(parents=True, exist_ok=True)
    files: list[Path] = []
    seen: Counter[str] = Counter()
    for item in (item for section in sections(results) for item in section.items):
        name = "-".join(re.findall("[a-z0-9]+", item.title.lower()))[:100]
        seen[name] += 1
        stem = folder / (name if seen[name] == 1 else f"{name}-{seen[name]}")
        if item.figure is not None:
            for kind in ("pdf", "svg"):
                files.append(stem.with_suffix(f".{kind}"))
                with atomic_path(files[-1]) as path:
                    save(item.figure, path, kind)
        elif item.table is not None:
            files += [stem.with_suffix(".csv"), stem.with_suffix(".tex")]
            write_table(item.table if item.numbers is None else item.numbers, files[-2])
            with atomic_path(files[-1]) as path:
                path.write_text(as_latex(item.table), encoding="utf-8")
    return files


def as_latex(table: pd.DataFrame) -> str:
    """A ``tabular`` that needs no package. A first column of cells becomes their headings."""
    first = int(table.columns[0] == "cell")
    names = [name[:1].upper() + name[1:] for name in table.columns[first:]]
    lines = [rf"\begin{{tabular}}{{{'l' * len(names)}}}", r"\hline", _line(names), r"\hline"]
    cell = None
    for row in table.itertuples(index=False, name=None):
        if first and row[0] != cell:
            cell = row[0]
            lines.append(rf"\multicolumn{{{len(names)}}}{{l}}{{{cell.translate(LATEX)}}} \\")
        lines.append(_line([entry(value) for value in row[first:]]))
    return "\n".join([*lines, r"\hline", r"\end{tabular}", ""])


def _line(texts: list[str]) -> str:
    return " & ".join(text.translate(LATEX) for text in texts) + r" \\"
