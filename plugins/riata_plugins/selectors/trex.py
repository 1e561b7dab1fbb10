"""The T-Rex selectors, which control the false discovery rate by racing variables with dummies."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import riata
from riata_plugins.trex.settings import Calibrated, RandomExperiments, SingleRound

if TYPE_CHECKING:
    from numpy.random import Generator

    from riata.arrays import Floats, Indices, Matrix
    from riata_plugins.trex.halting import HaltingPath
    from riata_plugins.trex.preparation import Normalized


class Steps(RandomExperiments):
    """Single steps of the selectors, for those who want to look inside."""

    def normalize(self, X: Any, y: Any) -> Normalized:
        """Copies of X and y as ``scaling`` prepares them, with the means and scales taken out."""
        from riata_plugins.trex.preparation import normalize

        return normalize(X, y, self.scaling)

    def groups(self, X: Matrix) -> Indices:
        """Each column's group in the grouped variants, numbered from 0 by their first columns."""
        from riata_plugins.trex.halting import groups_of

        return groups_of(X, self.group_correlation)

    def halting_path(self, data: riata.Data, dummies: Floats, rng: Generator) -> HaltingPath:
        """One unprotected path over X and some dummies, which ``advance(T)`` walks to dummy T."""
        from riata_plugins.trex.halting import HaltingPath

        return HaltingPath(data, dummies, self, rng)


class TRex(Calibrated, Steps):
    """Select as many variables as a target false discovery rate allows."""

    name = "trex"

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        from riata_plugins.protection.subsets import on_rows_in_use
        from riata_plugins.trex.selection import select

        return on_rows_in_use(select, problems, self, context)


class ScreenTRex(SingleRound, Steps):
    """Select by majority in one round of experiments, and estimate the FDR afterwards."""

    name = "screen_trex"

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        from riata_plugins.protection.subsets import on_rows_in_use
        from riata_plugins.trex.screening import screen

        return on_rows_in_use(screen, problems, self, context)


@riata.hookimpl
def riata_selectors() -> list[type[riata.Selector]]:
    return [TRex, ScreenTRex]
