"""Writing the page. It has no script and loads nothing."""

from __future__ import annotations

import base64
import io
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from riata.study.report.content import sections
from riata.study.report.figures import save
from riata.study.report.items import entry
from riata.study.results import Results
from riata.support.files import atomic_path


def write(results: Results, file: Path) -> Path:
    """Write the report of some results."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("riata.study.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"image": _image, "entry": entry}
    replicates = results.fits.groupby(["cell", "method"], observed=True).size()
    page = environment.get_template("report.html").render(
        manifest=results.manifest,
        sections=sections(results),
        cells=len(results.cells),
        methods=len(results.methods),
        replicates=sorted({replicates.min(), replicates.max()}) if len(replicates) else [0],
        fits=len(results.fits),
        failed=len(results.fits) - len(results.succeeded),
    )
    with atomic_path(file) as path:
        path.write_text(page, encoding="utf-8")
    return file


def _image(figure: Figure) -> str:
    """The figure as the address of an SVG image, whose text the browser sets in any script."""
    content = io.BytesIO()
    save(figure, content, "svg")
    return "data:image/svg+xml;base64," + base64.b64encode(content.getvalue()).decode()
