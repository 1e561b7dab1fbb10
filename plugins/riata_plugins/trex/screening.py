"""Screen-T-Rex: one round of experiments, with no target."""

import numpy as np
from scipy.special import ndtri

import riata
from riata.arrays import Floats, Indices
from riata_plugins.trex.calibration import Tally, exceeds
from riata_plugins.trex.preparation import Setup
from riata_plugins.trex.result import Screening
from riata_plugins.trex.settings import SingleRound


def screen(problem: riata.Problem, settings: SingleRound, context: riata.Context) -> riata.Estimate:
    """Run one round of experiments, and report the FDR that its majority vote is likely to have."""
    setup = Setup(problem, settings, context)
    p = setup.columns.p
    experiments, tally = setup.experiments(1, to_end=True), Tally(p, setup.neighbours)
    votes = tally.add(experiments.candidates(1))[0, 0]
    phi = np.zeros(p)
    phi[tally.variables] = votes
    length = np.linalg.norm(setup.columns.rows.prepare(setup.protected.y))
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
        **setup.votes(selected, 1 / len(selected) if len(selected) else 0.0),
        phi=phi,
        beta_mat=betas,
        dummy_beta_mat=dummy_beta_mat,
        confidence=confidence,
    )
    if not len(selected):
        setup.notes.append("Nothing was selected: no variable stood out from the dummies.")
    tuning = {"fdp_estimate": details.fdp_estimate}
    return setup.protected.estimate(selected, tuning=tuning, details=details)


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
