"""Write docs/methods.md from the registry: python docs/write_methods.py"""

from pathlib import Path

from riata.model.jobs import by_job
from riata.model.method import Method
from riata.model.parts import PARTS
from riata.registry.discovery import installed

PAGE = Path(__file__).with_name("methods.md")
INTRODUCTION = """\
<!-- Written by `python docs/write_methods.py`. -->
# Methods

Each name can be passed to `riata.fit`, `riata.compare` and `--method`. `riata.method(name)` shows
the parameters of its parts, and `riata plugin list` adds the methods of installed plugins.
[Choosing a method](choosing-a-method.md) says when to leave the default.

"""
HEADER = """\
| Method | About | Loss | Penalty | Weighting | Selector | Source |
| --- | --- | --- | --- | --- | --- | --- |
"""


def page() -> str:
    """A table of the built-in methods for each job."""
    entries = (entry for claim in installed().claims["method"].values() for entry in claim)
    groups = by_job(method for method, plugin in entries if plugin.startswith("riata_plugins."))
    contents = "".join(f"- [{heading}](#{anchor(heading)})\n" for heading in groups)
    tables = (f"\n## {job}\n\n{HEADER}{''.join(map(row, each))}" for job, each in groups.items())
    return INTRODUCTION + contents + "".join(tables)


def anchor(heading: str) -> str:
    return heading.lower().replace(",", "").replace(" ", "-")


def row(method: Method) -> str:
    parts = (method.part(kind).name for kind in PARTS)
    cells = [f"`{method.name}`", method.summary.rstrip("."), *parts, method.source]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
