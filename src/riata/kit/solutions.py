"""Checks of what the engine finds with a loss or a penalty."""

import numpy as np
from scipy.optimize import minimize

from riata.arrays import Floats
from riata.kit.formulas import penalty_profile
from riata.kit.optimality import optimality
from riata.kit.trial import TRUTH, Inapplicable, Trial, expect, short_grid
from riata.model.data import Data
from riata.model.problem import Problem

KKT_TOLERANCE = 1e-6


def objective(problem: Problem, intercept: float, coef: Floats, level: float) -> float:
    """The penalised loss of one model."""
    data, penalty = problem.data, problem.penalty
    eta, sizes = data.linear_predictor(intercept, coef), np.abs(coef * problem.scales)
    cost = penalty.kernel.evaluate(penalty, sizes, level * data.factors[None], data.factors)[0]
    return float(problem.loss.value(data.y, eta[None], data.weights)[0] + cost[0])


def descent(trial: Trial) -> None:
    """At each λ, the solver ends no higher than the solution that it sets out from."""
    problem = trial.problem
    path = problem.solver().solve(short_grid(problem))
    for k, level in enumerate(path.lambdas[1:]):
        before, after = (
            objective(problem, path.intercept[i], path.coef_at(i), level) for i in (k, k + 1)
        )
        expect(
            after <= before + 1e-9 * abs(before),
            f"At λ = {level:.4g} the objective rose from {before:.8g} to {after:.8g}.",
        )


def stationarity(trial: Trial) -> None:
    """The path meets the optimality conditions."""
    path = trial.problem.path(short_grid(trial.problem))
    violations = optimality(trial.problem, path)
    expect(
        violations.max() <= KKT_TOLERANCE,
        f"At λ = {path.lambdas[violations.argmax()]:.4g} the solution misses the optimality "
        f"conditions by {violations.max():.2g}.",
    )


def independent_optimum(trial: Trial) -> None:
    """No lower objective is found by a general optimiser that sees only the objective's values."""
    problem = trial.problem
    if not (problem.loss.convex and problem.penalty.convex):
        raise Inapplicable("there may be several minima")
    path = problem.path(problem.grid(4, 0.1)[[0, 1, 3]])
    for k, level in enumerate(path.lambdas):
        found = objective(problem, path.intercept[k], path.coef_at(k), level)
        best = _least_objective(problem, path.intercept[k], path.coef_at(k), level)
        expect(
            found <= best + 1e-7 * abs(best),
            f"At λ = {level:.4g} the engine stops at the objective {found:.8g}, but a general "
            f"optimiser reaches {best:.8g}.",
        )


def _least_objective(problem: Problem, intercept: float, coef: Floats, level: float) -> float:
    """Quasi-Newton descent on β = β⁺ − β⁻, from a start that is off every corner."""
    solution = np.append(coef, intercept)

    def cost(parts: Floats) -> float:
        model = np.subtract(*parts.reshape(2, -1))
        return objective(problem, model[-1], model[:-1], level)

    start = (
        np.maximum([solution, -solution], 0) + [[0.1], [0.0]] * np.cos(range(len(solution))) ** 2
    )
    bounds, options = [(0, None)] * start.size, {"ftol": 1e-12, "maxiter": 40}
    return minimize(cost, start.ravel(), method="SLSQP", bounds=bounds, options=options).fun


def strong_signals(trial: Trial) -> None:
    """With signals far above the noise, the path has a model with all of them and little else."""
    trial.skip_if_tied_to_units()
    data = trial.changed(y=trial.data.y + 300 * trial.data.X @ TRUTH)
    problem, signals = trial.problems(data)[0], TRUTH != 0
    path = problem.path(problem.grid(30))
    found = np.all(np.abs(path.coef.T / 301 - TRUTH) < 1, axis=1)
    expect(
        np.any(found & (path.sizes <= signals.sum() + 2)),
        "When the signal is far above the noise, no model on the path is both right and sparse. "
        "A loss that ignores large residuals needs a start: derive it from "
        "riata_plugins.nonconvex.FromHuber.",
    )


def proximal_map(trial: Trial) -> None:
    """The engine's minimiser of (β − z)²/2 + penalty(|β|) is the one that a search finds."""
    x, loss, penalty = np.array([1.0, -1, 1, -1]), trial.problem.loss, trial.problem.penalty
    for level in (0.37, 1.9):
        profile = penalty_profile(trial, level)
        for z in (0.2, -0.5, 1.0, -2.2, 3.0, 5.0, -9.0):
            problem = Problem.of(Data.of(x[:, None], z * x), loss, penalty)
            coef = problem.path(np.array([level])).coef_at(0)
            costs = (profile.at - abs(z)) ** 2 / 2 + profile.value
            if np.any(np.diff(profile.at + profile.slope) < 0):  # any of several minima will do
                costs[np.abs(profile.at - abs(coef[0])) > 0.02] = np.inf
            best = np.sign(z) * profile.at[costs.argmin()]
            expect(
                objective(problem, 0.0, coef, level) <= costs.min() + 1e-9,
                f"At level {level:g} the engine maps {z:g} to {coef[0]:.4g}, "
                f"but a search of the penalty's values finds {best:.4g}.",
            )
