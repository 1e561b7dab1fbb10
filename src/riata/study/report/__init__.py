"""One self-contained HTML page for a study or a comparison, and its parts as files."""

from riata.study.report.content import sections
from riata.study.report.files import export
from riata.study.report.page import write

__all__ = ["export", "sections", "write"]
