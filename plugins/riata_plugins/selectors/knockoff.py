"""The knockoff filter, which controls the false discovery rate with a control for each column."""

from collections.abc import Sequence

import riata
from riata_plugins.knockoffs.settings import Filter


class Knockoff(Filter):
    """Select the columns that clearly beat their knockoffs."""

    name = "knockoff"

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        from riata_plugins.knockoffs.selection import select
        from riata_plugins.protection.subsets import on_rows_in_use

        return on_rows_in_use(select, problems, self, context)


@riata.hookimpl
def riata_selectors() -> list[type[riata.Selector]]:
    return [Knockoff]
