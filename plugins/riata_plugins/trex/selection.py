"""The two selectors, from data to an estimate."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtri

import riata
from riata.arrays import Floats, Indices
from riata_plugins.trex import rivals
from riata_plugins.trex.calibration import Calibration, Cell, Tally, calibrate, exceeds
from riata_plugins.trex.columns import refit
from riata_plugins.trex.preparation import Setup
from riata_plugins.trex.result import Screening, Selection, Votes

if TYPE_CHECKING:
    from riata_plugins.selectors.trex import ScreenTRex, TRex


def select(problem: riata.Problem, settings: TRex, context: riata.Context) -> riata.Estimate:
    """Run T-Rex at a target FDR."""
    setup = Setup(problem.data, settings, context)
    columns = setup.columns
    with setup.progress_bar():
        found = calibrate(setup.experiments, (columns.n, columns.p), setup.neighbours, settings)
    best = max(found.feasible(settings.fdr), default=None)
    if best is None:
        verdict = rivals.Verdict(np.empty(0, np.intp), Cell(0, -1, -1, 0), 0.0, False, {})
    elif settings.checks_rivals:
        verdict = rivals.judge(columns, setup.y, found, best, settings.fdr)
    else:
        verdict = rivals.Verdict(found.selection(best), best, found.estimate(best), False, {})
    grid = None if setup.neighbours is None else setup.neighbours.grid
    details = Selection(
        **_votes(setup, problem.data, verdict.selected, verdict.fdp),
        **_matrices(found, searched=grid is not None),
        fdr=settings.fdr,
        T=verdict.cell.row + 1,
        v_thresh=1.0 if best is None else float(found.grid[verdict.cell.level]),
        feasible=best is not None,
        rho_grid=grid,
        rho_thresh=None if grid is None else float(grid[verdict.cell.correlation]),
        withheld=verdict.withheld,
    )
    if verdict.contested:
        setup.notes.append(_rivals_note(verdict, problem.data))
    deep = settings.strategy == "skipl" or settings.path_solver == "omp"
    if deep and not settings.stops_on_stagnation:
        setup.notes.append("Without stagnation_stop, these settings can exceed the target FDR.")
    if not len(verdict.selected):
        setup.notes.append(_why_empty(found, verdict, settings))
    tuning = {"fdr": settings.fdr, "L": details.L, "T": details.T, "voting_level": details.v_thresh}
    return _estimate(problem, setup, details, tuning)


def screen(problem: riata.Problem, settings: ScreenTRex, context: riata.Context) -> riata.Estimate:
    """Run one round of experiments, and report the FDR that its majority vote is likely to have."""
    setup = Setup(problem.data, settings, context)
    p = setup.columns.p
    experiments, tally = setup.experiments(1, to_end=True), Tally(p, setup.neighbours)
    with setup.progress_bar():
        votes = tally.add(experiments.candidates(1))[0, 0]
    phi = np.zeros(p)
    phi[tally.variables] = votes
    length = np.linalg.norm(setup.columns.rows.prepare(problem.data.y))
    unit = np.sqrt((experiments if settings.grouped else setup).columns.n - 1)
    real, dummy = zip(*(each.coefficients(p, unit) for each in experiments.members), strict=True)
    betas, dummy_beta_mat = length * np.array(real), length * np.array(dummy)
    dummy_betas = dummy_beta_mat.T[dummy_beta_mat.T != 0]
    selected, confidence = np.flatnonzero(exceeds(phi, 0.5)), None
    if settings.bootstrap and len(dummy_betas):
        resample = settings.resample or (lambda count, size: context.rng.integers(count, size=size))
        draws = resample(len(dummy_betas), (settings.resamples, len(dummy_betas)))
        levels = np.arange(1000) / 1000 if settings.confidences is None else settings.confidences
        selected, confidence = _outside(betas.mean(0), dummy_betas, draws, levels, len(selected))
    details = Screening(
        **_votes(setup, problem.data, selected, 1 / len(selected) if len(selected) else 0.0),
        phi=phi,
        beta_mat=betas,
        dummy_beta_mat=dummy_beta_mat,
        confidence=confidence,
    )
    if not len(selected):
        setup.notes.append("Nothing was selected: no variable stood out from the dummies.")
    return _estimate(problem, setup, details, {})


def _outside(
    betas: Floats, dummy_betas: Floats, draws: Indices, levels: Floats, most: int
) -> tuple[Indices, float]:
    """The variables outside the first bootstrap interval that leaves at most ``most`` outside.

    If no level is high enough, they are the ``most`` that lie farthest out.
    """
    means = dummy_betas[draws].mean(1)
    # A variable that was never active is no discovery, even if the interval misses 0.
    active = np.flatnonzero(betas)
    distances = np.abs(betas[active] - (2 * dummy_betas.mean() - means.mean()))
    for level in levels:
        outside = active[distances > ndtri((1 + level) / 2) * max(means.std(ddof=1), 1e-300)]
        if len(outside) <= most:
            return outside, float(level)
    return np.sort(active[np.argsort(-distances)[:most]]), 1.0


def _votes(setup: Setup, data: riata.Data, selected: Indices, fdp: float) -> dict[str, Any]:
    columns = setup.unadjusted
    return {
        "selected_indices": selected,
        "fdp_estimate": fdp,
        "x_means": columns.means,
        "x_l2_norms": columns.norms,
        "y_mean": refit(columns, data.y, selected[:0])[0],
        "row_weights": setup.weights,
        "correlation": setup.correlation,
        "ridge": setup.ridge,
    }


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


def _estimate(
    problem: riata.Problem, setup: Setup, details: Votes, tuning: dict[str, Any]
) -> riata.Estimate:
    coef, selected = np.zeros(setup.columns.p), details.selected_indices
    intercept, coef[selected] = refit(setup.unadjusted, problem.data.y, selected)
    if setup.settings.protection == "none":
        setup.notes.insert(0, "No protection against outliers or correlated columns was applied.")
    elif not any(" protection: " in note for note in setup.notes):
        setup.notes.insert(0, "The data were checked and needed no protection.")
    return riata.Estimate(
        intercept=intercept,
        coef=coef,
        problem=problem,
        tuning=tuning | {"fdp_estimate": details.fdp_estimate},
        outliers=None if setup.weights.all() else setup.weights == 0,
        notes=tuple(setup.notes),
        details=details,
    )


def _rivals_note(verdict: rivals.Verdict, data: riata.Data) -> str:
    note = "Correlation protection: each variable had to beat the columns correlated with it."
    if not verdict.withheld:
        return note
    labels = range(data.X.shape[1]) if data.columns is None else data.columns
    pairs = [f"{labels[j]} (or {labels[rival]})" for j, rival in verdict.withheld.items()]
    more = f" and {len(pairs) - 10} more" if len(pairs) > 10 else ""
    return f"{note} Withheld, as another column may be the signal: {', '.join(pairs[:10])}{more}."


def _why_empty(found: Calibration, verdict: rivals.Verdict, settings: TRex) -> str:
    if verdict.contested:
        return "Nothing was selected: there is signal, but it cannot be pinned on single columns."
    estimates = np.concatenate([row.fdp[row.sizes > 0] for row in found.kept_rows])
    if not len(estimates):
        return "Nothing was selected: no variable beat the dummies in most of the experiments."
    return (
        f"Nothing was selected: the best candidates have an estimated FDP of {min(estimates):.3g},"
        f" above the target of {settings.fdr:g}."
    )
