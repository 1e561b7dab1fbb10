"""T-Rex at a target false discovery rate, from data to an estimate."""

from typing import Any

import numpy as np

import riata
from riata.arrays import Indices
from riata_plugins.protection.scores import SIGNIFICANT, background
from riata_plugins.trex.calibration import Calibration, Cell, calibrate
from riata_plugins.trex.preparation import Setup
from riata_plugins.trex.result import Selection
from riata_plugins.trex.settings import Calibrated
from riata_plugins.trex.signals import Signals, locate

#: With fewer columns than this, or ten rows for each, knockoffs find no more than T-Rex.
MANY_COLUMNS = 50


def select(problem: riata.Problem, settings: Calibrated, context: riata.Context) -> riata.Estimate:
    """Race the columns against dummies, and then find where the winners' signals lie."""
    setup = Setup(problem, settings, context)
    found = calibrate(setup.experiments, (setup.columns.n, setup.p), setup.neighbours, settings)
    best = max(found.feasible(settings.fdr), default=None)
    cell = best or Cell(0, -1, -1, 0)
    leads = np.empty(0, np.intp) if best is None else found.selection(best)
    signals = Signals.single(leads, 0.0 if best is None else found.estimate(best))
    if settings.locates_signals and len(leads):
        same = (
            c for c in found.feasible(settings.fdr) if np.array_equal(found.selection(c), leads)
        )
        chance = min(map(found.estimate, same))
        signals = locate(setup.protected, leads, chance, settings.fdr, context.rng) or signals
    grid = None if setup.neighbours is None else setup.neighbours.grid
    details = Selection(
        **setup.votes(signals.selected, signals.selected_fdp),
        **_matrices(found, searched=grid is not None),
        fdr=settings.fdr,
        T=cell.row + 1,
        v_thresh=1.0 if best is None else float(found.grid[cell.level]),
        feasible=best is not None,
        rho_grid=grid,
        rho_thresh=None if grid is None else float(grid[cell.correlation]),
        signals=signals.sets,
        coverages=signals.coverages,
        signals_fdp_estimate=signals.fdp,
        inclusion=signals.inclusion,
        withheld=signals.withheld,
    )
    setup.notes += _notes(setup, found, signals, leads, settings)
    tuning = {"fdr": settings.fdr, "L": details.L, "T": details.T, "voting_level": details.v_thresh}
    return setup.protected.estimate(
        signals.selected,
        tuning=tuning | {"fdp_estimate": details.fdp_estimate},
        signals=signals.sets,
        details=details,
    )


def _matrices(found: Calibration, searched: bool) -> dict[str, Any]:
    """The calibration, with the axis of correlation levels last, or gone if there is none."""
    voted = found.tally.variables
    phi = np.zeros((len(found.history), len(found.rows), len(voted)))
    for t, row in enumerate(found.rows):
        phi[:, t, : row.phi.shape[1]] = row.phi
    by_level = {
        "fdp_hat_mat": np.stack([row.fdp for row in found.rows], axis=1),
        "r_mat": np.stack([row.sizes for row in found.kept_rows], axis=1),
        "voted_phi": phi,
        "voted_history": found.history.swapaxes(1, 2),
        "voted_phi_prime": found.rows[-1].phi_prime,
    }
    return {k: np.moveaxis(v, 0, -1) if searched else v[0] for k, v in by_level.items()} | {
        "L": found.multiple,
        "num_dummies": found.multiple * found.tally.p,
        "T_stop": len(found.rows),
        "voting_grid": found.grid,
        "voted": voted,
    }


def _notes(
    setup: Setup, found: Calibration, signals: Signals, leads: Indices, settings: Calibrated
) -> list[str]:
    notes = []
    if signals.inclusion:
        notes.append(
            "Correlation protection: a column was selected only if it could be told from the "
            "columns correlated with it."
        )
    deep = settings.strategy == "skipl" or settings.path_solver == "omp"
    if deep and not settings.stops_on_stagnation:
        notes.append("Without stagnation_stop, these settings can exceed the target FDR.")
    if not len(signals.selected):
        notes.append(_why_empty(found, leads, settings))
    wide = settings.protection != "none" and setup.p >= max(MANY_COLUMNS, setup.columns.n / 10)
    if wide and background(setup.protected.columns, setup.y, leads)[1] > SIGNIFICANT:
        notes.append(
            "More signal is left, spread over many columns. T-Rex finds few of many small "
            "effects, and the method 'knockoff' may find more."
        )
    return notes


def _why_empty(found: Calibration, leads: Indices, settings: Calibrated) -> str:
    if len(leads):
        return "Nothing was selected: there is signal, but it cannot be pinned on single columns."
    estimates = np.concatenate([row.fdp[row.sizes > 0] for row in found.kept_rows])
    if not len(estimates):
        return "Nothing was selected: no variable beat the dummies in most of the experiments."
    return (
        f"Nothing was selected: the best candidates have an estimated FDP of {min(estimates):.3g},"
        f" above the target of {settings.fdr:g}."
    )
