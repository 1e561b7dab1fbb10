"""The T-Rex selectors, which control the false discovery rate by racing variables with dummies."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import riata
from riata_plugins.trex.settings import Calibrated, RandomExperiments, SingleRound

if TYPE_CHECKING:
    from riata_plugins.trex.preparation import Normalized


class Normalizing(RandomExperiments):
    """Shows the data as the experiments see them."""

    def normalize(self, X: Any, y: Any) -> Normalized:
        """Copies of X and y as ``scaling`` prepares them, with the means and scales taken out."""
        from riata_plugins.trex.preparation import normalize

        return normalize(X, y, self.scaling)


class TRex(Calibrated, Normalizing):
    """Select as many variables as a target false discovery rate allows."""

    name = "trex"

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        from riata_plugins.trex.selection import select

        return select(problems, self, context)


class ScreenTRex(SingleRound, Normalizing):
    """Select by majority in one round of experiments, and estimate the FDR afterwards."""

    name = "screen_trex"

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        from riata_plugins.trex.screening import screen

        return screen(problems, self, context)


@riata.hookimpl
def riata_selectors() -> list[type[riata.Selector]]:
    return [TRex, ScreenTRex]
