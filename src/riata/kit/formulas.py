"""Checks of a kernel against itself, and against what its class says about it."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from riata import stats
from riata.arrays import Floats
from riata.errors import InputError
from riata.kit.trial import Inapplicable, Trial, expect
from riata.model.families import COX
from riata.tables.survival import NO_START, START, STRATUM

POINTS = 2001


class Profile(NamedTuple):
    """A kernel's three results along one variable, with the others held."""

    variable: str
    held: str
    at: Floats
    value: Floats
    slope: Floats
    curvature: Floats

    def where(self, k: int | np.intp) -> str:
        return f"{self.variable} = {self.at[k]:.4g} ({self.held})"


def loss_profiles(trial: Trial) -> list[Profile]:
    """The loss along one row's η, for a low, a middle and a high response, and for each output."""
    loss, y, outputs = trial.problem.loss, trial.data.y, trial.problem.outputs
    if loss.kernel is None:
        raise Inapplicable("it has no kernel")
    y, profiles = y[np.lexsort(y.reshape(len(y), -1).T)], []
    for turn, row in enumerate((2, len(y) // 2, len(y) - 3)):
        whole = loss.kernel.joint or trial.problem.proximal  # ``prepare`` may need all rows
        rows = np.roll(y, -row, axis=0)[: len(y) if whole else 1]
        centre, width = (rows, stats.spread(y)) if loss.residual else (np.zeros(len(rows)), 1.0)
        at = centre[0] + width * np.sinh(np.linspace(-3, 3.1, POINTS)) ** 3 / 300
        at += width * np.linspace(-0.5, 0.51, POINTS)
        eta = np.tile(centre[:, None] + waves(len(rows), outputs), (POINTS, 1, 1))
        eta[:, 0, turn % outputs] = at
        weights = np.ones(len(rows))
        call = loss.bind(rows, weights, outputs)
        value, slope, bend = call.evaluate(rows, eta, weights / len(rows), POINTS)
        held = ", ".join(f"{number:.4g}" for number in np.ravel(rows[0]))
        place = np.s_[:, 0, turn % outputs]
        profiles.append(Profile("eta", f"y = {held}", at, value, slope[place], bend[place]))
    return profiles


def waves(rows: int, outputs: int) -> Floats:
    """Some η with no ties, (rows, outputs)."""
    return np.sin(np.arange(rows * outputs)).reshape(rows, outputs)


def penalty_profile(trial: Trial, level: float) -> Profile:
    """The penalty of a lone coefficient along its size."""
    penalty, one = trial.problem.penalty, np.ones(1)
    at = 20 * np.linspace(0, 1, POINTS) ** 2
    call = penalty.kernel.bind(penalty)
    results = [call.evaluate(size * one, level * one[None], one, 1) for size in at]
    value, slope, curvature = (np.ravel(each) for each in zip(*results, strict=True))
    return Profile("size", f"level = {level:g}", at, value, slope, curvature)


def _profiles(trial: Trial) -> list[Profile]:
    if trial.component.kind == "loss":
        return loss_profiles(trial)
    return [penalty_profile(trial, level) for level in (0.37, 1.9)]


def derivatives(trial: Trial) -> None:
    """Each derivative agrees with the differences of the result before it."""
    for profile in _profiles(trial):
        finite = np.isfinite([profile.value, profile.slope, profile.curvature]).all(axis=0)
        expect(finite.all(), f"The kernel is not finite at {profile.where(finite.argmin())}.")
        _compare(profile, profile.value, profile.slope, "value", "first derivative")
        if trial.component.kernel.joint:  # its curvature only stands in for a Hessian
            _expect_no_corner(profile)
        else:
            _compare(
                profile, profile.slope, profile.curvature, "first derivative", "second derivative"
            )


def _compare(profile: Profile, curve: Floats, derivative: Floats, name: str, claim: str) -> None:
    """By the mean value theorem, a step's quotient lies between the derivatives at its ends."""
    steps = np.diff(profile.at)
    quotient, middle = np.diff(curve) / steps, (derivative[1:] + derivative[:-1]) / 2
    change = np.pad(np.abs(np.diff(derivative)), 1, "edge")
    slack = change[:-2] + change[1:-1] + change[2:] + 1e-6 * np.abs(middle).max()
    miss = np.abs(quotient - middle) - slack - 1e-11 * np.abs(curve).max() / steps
    wrong = np.flatnonzero(miss > 0)
    if len(wrong) > 6:
        k = wrong[len(wrong) // 2]
        expect(
            False,
            f"The {claim} is {middle[k]:.5g} at {profile.where(k)}, "
            f"but the {name} changes at the rate {quotient[k]:.5g}.",
        )
    for k in wrong:
        jump = curve[k + 1] - curve[k]
        # A descent never comes to rest where the slope drops, so a cap does no harm.
        expect(
            name != "value" and jump < 0,
            f"The {name} jumps by {jump:.3g} near {profile.where(k)}. A kernel must be smooth; "
            "a loss declares a corner at y = eta as its kink. Any other needs a proximal map.",
        )


def _expect_no_corner(profile: Profile) -> None:
    """A slope that rises in one step of the grid, and not in those beside it, has jumped."""
    rise = np.diff(profile.slope)
    jump = rise[1:-1] - 10 * (np.abs(rise[:-2]) + np.abs(rise[2:]))
    expect(
        jump.max() <= 1e-3 * np.abs(profile.slope).max(),
        f"The first derivative jumps near {profile.where(jump.argmax() + 1)}. A kernel must be "
        "smooth: give a corner by a proximal map.",
    )


def convexity(trial: Trial) -> None:
    """A component that says it is convex has a slope that never falls."""
    if not trial.component.convex:
        raise Inapplicable("it does not claim to be convex")
    for profile in _profiles(trial):
        rise = np.diff(profile.slope)
        expect(
            rise.min() >= -1e-9 * np.abs(profile.slope).max(),
            f"The slope falls at {profile.where(rise.argmin())}. Set convex = False.",
        )


def loss_flags(trial: Trial) -> None:
    """``quadratic``, ``residual`` and ``shift_invariant`` are true of the loss."""
    loss, y, weights = trial.problem.loss, trial.data.y, trial.data.weights
    eta = np.multiply.outer([0.3, 1, 8], waves(len(y), trial.problem.outputs).squeeze())
    eta += y if loss.residual else 0
    value = loss.value(y, eta, weights)
    if loss.quadratic:
        squares = ((y - eta) ** 2).reshape(len(eta), -1).sum(axis=1) / (2 * len(y))
        expect(np.allclose(value, squares), "The loss is not (y − η)²/2. Set quadratic = False.")
    if loss.residual:
        expect(
            np.allclose(loss.value(y + 3, eta + 3, weights), value),
            "The loss does not depend on y − η alone. Set residual = False.",
        )
    invariant = np.allclose(loss.value(y, eta + 3, weights), value, rtol=1e-9, atol=0)
    expect(
        invariant == loss.shift_invariant or not trial.problem.proximal,
        f"Adding a number to all of η changes {'nothing' if invariant else 'the loss'}. "
        f"Set shift_invariant = {invariant}.",
    )


def left_out_rows(trial: Trial) -> None:
    """A row without weight is as good as absent, which is how a fold leaves it out."""
    loss, y = trial.problem.loss, trial.data.y
    eta: Any = waves(len(y), trial.problem.outputs).squeeze()[None] + (y if loss.residual else 0)
    first = y.reshape(len(y), -1)[:, 0]
    for kept in (np.arange(len(y)) % 3 > 0, np.arange(len(y)) != first.argmax()):
        with_zeros = loss.value(y, eta, kept.astype(float))[0]
        without = loss.value(y[kept], eta[:, kept], np.ones(kept.sum()))[0]
        expect(
            np.isclose(with_zeros, without, rtol=1e-7),
            f"The loss is {with_zeros:.6g} where some rows have weight 0, but {without:.6g} "
            "without those rows.",
        )


def risk_sets(trial: Trial) -> None:
    """A loss for survival times heeds late starts and strata, or refuses them."""
    loss, y = trial.problem.loss, trial.data.y
    if loss.family != COX:
        raise Inapplicable("the loss is not for survival times")
    eta, weights, odd = waves(len(y), 1).reshape(1, -1), np.ones(len(y)), np.arange(len(y)) % 2
    plain = np.column_stack([y[:, :2], np.full(len(y), NO_START), np.zeros(len(y))])
    for name, place, values in ("starts", START, 0.9 * odd * y[:, 0]), ("strata", STRATUM, odd):
        changed = plain.copy()
        changed[:, place] = values
        with suppress(InputError):
            loss.check_response(changed)
            expect(
                loss.value(changed, eta, weights) != loss.value(plain, eta, weights),
                f"The loss ignores the {name} in y[:, {place}]. Use them, or raise InputError.",
            )


def degree(trial: Trial) -> None:
    """The loss grows with the units of y as ``degree`` says."""
    trial.skip_if_tied_to_units()
    loss, y, weights = trial.problem.loss, trial.data.y, trial.data.weights
    eta = y + 3 * np.sin(np.arange(len(y)))[None]
    wider = trial.problems(trial.changed(y=8 * y))[0].loss
    growth = wider.value(8 * y, 8 * eta, weights)[0] / loss.value(y, eta, weights)[0]
    expect(
        np.isclose(growth, 8.0**loss.degree, rtol=1e-4),
        f"Multiplying y by c multiplies the loss by c^{np.log2(growth) / 3:.3g}, but degree is "
        f"{loss.degree}. Set degree, or draw the loss's scale from the data in variants.",
    )


def penalty_flags(trial: Trial) -> None:
    """The penalty vanishes at zero and at level 0, and ``curved`` and ``quadratic`` are true."""
    penalty, profile = trial.problem.penalty, penalty_profile(trial, 1.0)
    expect(profile.value[0] == 0, f"The penalty of a zero is {profile.value[0]:g}, not 0.")
    expect(
        np.all(penalty_profile(trial, 0.0).slope == 0),
        "At level 0 the slope must be 0, so that a penalty factor of 0 leaves a column free.",
    )
    expect(
        penalty.curved or profile.curvature.max() <= 0,
        "The second derivative is positive somewhere, so curved must be True.",
    )
    if penalty.quadratic:
        squares = 2 * profile.value[-1] * (profile.at / profile.at[-1]) ** 2
        expect(
            np.allclose(penalty_profile(trial, 2.0).value, squares),
            "The penalty is no multiple of level·size², so quadratic must be False.",
        )
