"""What the selectors find, in full."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from riata.arrays import Floats, Indices

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, repr=False)
class Votes:
    """The selection of a T-Rex run, by column position, and how the data were prepared."""

    selected_indices: Indices
    fdp_estimate: float
    x_means: Floats
    x_l2_norms: Floats
    y_mean: float
    #: The multiplier of each row; 0 for those set aside.
    row_weights: Floats
    #: The correlation of the variants ar1 and equi, and λ₂ of en and ien.
    correlation: float | None
    ridge: float | None

    def __repr__(self) -> str:
        return f"{type(self).__name__}(selected_indices={self.selected_indices.tolist()})"


@dataclass(frozen=True, kw_only=True, repr=False)
class Screening(Votes):
    """One round of experiments with p dummies, halted at the first."""

    phi: Floats
    #: The coefficients of the variables and the dummies at the halts, K × p, for unit variances.
    beta_mat: Floats
    dummy_beta_mat: Floats
    #: The level of the bootstrap interval, if one was used.
    confidence: float | None

    def plot(self, ax: Axes | None = None) -> Axes:
        """The relative occurrence of each variable."""
        return _plot_occurrences(self.phi, self.selected_indices, 0.5, ax)


@dataclass(frozen=True, kw_only=True, repr=False)
class Selection(Votes):
    """A calibrated run. With a ``rho_grid``, every matrix has one more axis for it, at the end."""

    fdr: float
    L: int
    num_dummies: int
    #: The last T computed, and the T of the selection.
    T_stop: int
    T: int
    voting_grid: Floats
    #: The voting level of the selection; 1 if none met the target.
    v_thresh: float
    feasible: bool
    rho_grid: Floats | None
    rho_thresh: float | None
    #: FDP estimates and sizes of the selections, T × voting level.
    fdp_hat_mat: Floats
    r_mat: Indices
    #: Sets of columns that each hold a signal. The selection is the sets of one.
    signals: list[list[int]]
    #: The posterior chance that each set holds a signal; NaN for a column that has no rival.
    coverages: Floats
    #: The estimated share of the sets that hold none.
    signals_fdp_estimate: float
    #: The posterior chance of being a signal, for the columns that were compared with others.
    inclusion: dict[int, float]
    #: Variables left out because a correlated one fits about as well, and that one.
    withheld: dict[int, int]
    #: The variables that had a vote. The occurrences of all others are 0, and are not stored.
    voted: Indices
    voted_phi: Floats
    voted_history: Floats
    voted_phi_prime: Floats

    def _widened(self, values: Floats, axis: int) -> Floats:
        shape = list(values.shape)
        shape[axis] = len(self.x_means)
        full = np.zeros(shape)
        np.moveaxis(full, axis, 0)[self.voted] = np.moveaxis(values, axis, 0)
        return full

    @property
    def phi_mat(self) -> Floats:
        """Relative occurrences Φ, T × p."""
        return self._widened(self.voted_phi, 1)

    @property
    def phi_t_mat(self) -> Floats:
        """The occurrences behind ``phi_prime``, p × T."""
        return self._widened(self.voted_history, 0)

    @property
    def phi_prime(self) -> Floats:
        """Deflated occurrences Φ′ at ``T_stop``."""
        return self._widened(self.voted_phi_prime, 0)

    def _at_rho(self, values: Floats) -> Floats:
        if self.rho_grid is None:
            return values
        return values[..., np.searchsorted(self.rho_grid, self.rho_thresh or 0, side="right") - 1]

    def plot(self, ax: Axes | None = None) -> Axes:
        """The relative occurrence of each variable at the chosen T, against the voting level.

        Each larger set has a colour, and its members stand at their chance of being a signal.
        """
        phi = self._widened(self._at_rho(self.voted_phi)[self.T - 1], 0)
        ax = _plot_occurrences(phi, self.selected_indices, self.v_thresh, ax)
        for number, members in enumerate(each for each in self.signals if len(each) > 1):
            chances = [self.inclusion[j] for j in members]
            label = None if number else "Sets that hold a signal"
            ax.plot(members, chances, "D:", color=f"C{1 + number % 9}", markersize=4, label=label)
        if ax.lines[2:]:
            ax.set(ylabel="Relative occurrence, or chance within a set")
            ax.legend()
        return ax

    def plot_calibration(self, ax: Axes | None = None) -> Axes:
        """The FDP estimate at each T and voting level: blue where it meets the target."""
        from matplotlib.colors import TwoSlopeNorm
        from matplotlib.ticker import MaxNLocator

        ax, estimates = ax or _new_axes(), self._at_rho(self.fdp_hat_mat)
        fdr = min(max(self.fdr, 1e-6), 1 - 1e-6)
        step = self.voting_grid[1] - self.voting_grid[0]
        mesh = ax.pcolormesh(
            np.arange(self.T_stop + 1) + 0.5,
            np.append(self.voting_grid, self.voting_grid[-1] + step) - step / 2,
            estimates.T,
            cmap="RdBu_r",
            norm=TwoSlopeNorm(fdr, 0, max(2 * fdr, estimates.max())),
        )
        ax.figure.colorbar(mesh, ax=ax, label="FDP estimate")
        if self.feasible:
            ax.plot(self.T, self.v_thresh, "k*", markersize=12)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.set(xlabel="Dummies included, T", ylabel="Voting level", title=f"Target {self.fdr:g}")
        return ax


def _new_axes() -> Axes:
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def _plot_occurrences(phi: Floats, selected: Indices, level: float, ax: Axes | None) -> Axes:
    ax, voted = ax or _new_axes(), np.flatnonzero(phi)
    ax.vlines(voted, 0, phi[voted], color="0.7")
    ax.plot(selected, phi[selected], "o", label="Selected")
    ax.axhline(level, color="black", linestyle="--", label="Voting level")
    ax.set(xlabel="Column", ylabel="Relative occurrence", xlim=(-1, len(phi)), ylim=(0, 1.05))
    ax.legend()
    return ax
