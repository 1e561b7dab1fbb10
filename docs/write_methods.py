"""Write docs/methods.md from the registry: python docs/write_methods.py"""

from pathlib import Path

from riata.model.parts import PARTS
from riata.registry.discovery import installed

PAGE = Path(__file__).with_name("methods.md")
INTRODUCTION = """\
<!-- Written by `python docs/write_methods.py`. -->
# Methods

Each name can be passed to `riata.fit`, `riata.compare` and `--method`. `riata.method(name)` shows
the parameters of its parts, and `riata plugin list` adds the methods of installed plugins.

| Method | About | Loss | Penalty | Weighting | Selector | Source |
| --- | --- | --- | --- | --- | --- | --- |
"""


def page() -> str:
    """The table of the built-in methods."""
    rows = [
        [f"`{name}`", method.summary.rstrip(".")]
        + [method.part(kind).name for kind in PARTS]
        + [method.source]
        for name, entries in sorted(installed().claims["method"].items())
        for method, plugin in entries
        if plugin.startswith("riata_plugins.")
    ]
    cells = ([cell.replace("|", r"\|") for cell in row] for row in rows)
    return INTRODUCTION + "".join(f"| {' | '.join(row)} |\n" for row in cells)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
