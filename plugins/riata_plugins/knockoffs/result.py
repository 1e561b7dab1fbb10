"""What the knockoff filter finds, in full."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from riata.arrays import Floats, Indices

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, repr=False)
class Filtered:
    """The selection, by column position, and the statistics behind it."""

    selected_indices: Indices
    fdp_estimate: float
    #: "fixed" or "gaussian".
    construction: str
    #: W: each column's lead over its knockoff. 0 if it was not tested.
    statistics: Floats
    #: The least W that is selected; infinite if none meets the target.
    threshold: float
    tested: Indices
    #: The multiplier of each row; 0 for those set aside.
    row_weights: Floats

    def __repr__(self) -> str:
        return f"Filtered(selected_indices={self.selected_indices.tolist()})"

    def plot(self, ax: Axes | None = None) -> Axes:
        """Each column's statistic. Those below the lower line estimate how many are false."""
        from matplotlib import pyplot

        ax, shown = ax or pyplot.subplots(layout="constrained")[1], np.flatnonzero(self.statistics)
        ax.vlines(shown, 0, self.statistics[shown], color="0.7")
        ax.plot(
            self.selected_indices, self.statistics[self.selected_indices], "o", label="Selected"
        )
        if np.isfinite(self.threshold):
            ax.axhline(self.threshold, color="black", linestyle="--", label="Threshold")
            ax.axhline(-self.threshold, color="black", linestyle=":")
        ax.set(xlabel="Column", ylabel="Lead over the knockoff", xlim=(-1, len(self.statistics)))
        ax.legend()
        return ax
