"""One self-contained HTML page for a study or a comparison."""

from riata.study.report.content import sections
from riata.study.report.page import write

__all__ = ["sections", "write"]
