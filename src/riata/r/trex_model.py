"""What ``lm_dummy`` returns: a halted path, with the methods and the plot of R's ``tlars_cpp``."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from riata.arrays import Floats, Indices
from riata.drawing.axes import axes_or_new
from riata.errors import unknown

LEGENDS = {
    "topleft": "upper left",
    "top": "upper center",
    "topright": "upper right",
    "left": "center left",
    "center": "center",
    "right": "center right",
    "bottomleft": "lower left",
    "bottom": "lower center",
    "bottomright": "lower right",
}


@dataclass(frozen=True, repr=False)
class TLars:
    """A path over p columns and then their dummies. Positions count from 0."""

    path: Any
    num_dummies: int

    def __repr__(self) -> str:
        active = self.get_active_pred()
        real = active[active < self.path.p].tolist()
        return f"T-LARS with {len(active) - len(real)} of {self.num_dummies} dummies, and {real}"

    def get_beta_path(self) -> Floats:
        """The coefficients at the start and after each step, one step in each row."""
        betas = np.zeros((len(self.path.knots), self.path.p + self.num_dummies))
        for beta, (active, values) in zip(betas, self.path.knots, strict=True):
            beta[active] = values
        return betas

    def get_beta(self) -> Floats:
        """The coefficients after the last step."""
        return np.asarray(self.get_beta_path()[-1])

    def get_active_pred(self) -> Indices:
        """The active columns and dummies, in the order in which they entered."""
        return np.array(self.path.knots[-1][0])

    def get_num_active(self) -> int:
        """How many columns and dummies are active."""
        return len(self.get_active_pred())

    def get_num_active_dummies(self) -> int:
        """How many dummies are active."""
        return int((self.get_active_pred() >= self.path.p).sum())

    def get_num_dummies(self) -> int:
        """How many dummies there are."""
        return self.num_dummies

    def plot(
        self,
        xlab: str = "# Included dummies",
        ylab: str = "Coefficients",
        include_dummies: bool = True,
        actions: bool = True,
        col_selected: str = "black",
        col_dummies: str = "red",
        lty_selected: str = "solid",
        lty_dummies: str = "dashed",
        legend_pos: str = "topleft",
        ax: Any = None,
    ) -> Any:
        """The coefficients by step. ``actions`` names what entered at each; D is a dummy."""
        if legend_pos not in LEGENDS:
            raise unknown("legend_pos", legend_pos, LEGENDS)
        ax, betas, p = axes_or_new(ax), self.get_beta_path(), self.path.p
        kinds = [("Active variables", betas[:, :p], col_selected, lty_selected)]
        kinds += [("Dummies", betas[:, p:], col_dummies, lty_dummies)] * include_dummies
        for label, values, colour, style in kinds:
            for line in ax.plot(values[:, values.any(0)], color=colour, linestyle=style)[:1]:
                line.set_label(label)
        steps, entered = np.nonzero((betas[1:] != 0) & (betas[:-1] == 0))
        dummies = np.count_nonzero(betas[:, p:], axis=1)
        ax.set_xticks(steps[entered >= p], dummies[steps[entered >= p] + 1])
        ax.set(xlabel=xlab, ylabel=ylab)
        if actions:
            ax.secondary_xaxis("top").set_xticks(steps, [j if j < p else "D" for j in entered])
        if len(steps):
            ax.legend(loc=LEGENDS[legend_pos])
        return ax
