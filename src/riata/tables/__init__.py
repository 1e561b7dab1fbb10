"""The way in and out: files, frames and formulas, and the one intake that checks them."""

from typing import TYPE_CHECKING

from riata.support.lazy import lazy_names

__all__ = ["TableError", "read_table", "write_table"]

if TYPE_CHECKING:
    from riata.tables.export import write_table
    from riata.tables.faults import TableError
    from riata.tables.reading import read_table
else:  # a fit to an array needs no pandas
    __getattr__ = lazy_names(
        __name__, {"export": ["write_table"], "faults": ["TableError"], "reading": ["read_table"]}
    )
