"""Checks of what the engine finds with a loss or a penalty."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from riata.arrays import Floats
from riata.kit.blocks import BlockPenalty
from riata.kit.formulas import penalty_profile
from riata.kit.minimising import least_value
from riata.kit.optimality import optimality
from riata.kit.trial import TRUTH, Inapplicable, Trial, expect, short_grid
from riata.model.data import Data
from riata.model.problem import Problem

KKT_TOLERANCE = 1e-6


def objective(problem: Problem, intercept: float | Floats, coef: Floats, level: float) -> float:
    """The penalised loss of one model."""
    return float(_objectives(problem)(np.append(coef, intercept)[None], level)[0])


def _objectives(problem: Problem) -> Callable[[Floats, float], Floats]:
    """The objective of models that are given as rows: the coefficients, then the intercepts."""
    data, penalty, outputs = problem.data, BlockPenalty(problem), problem.outputs

    def values(models: Floats, level: float) -> Floats:
        models = models.reshape(len(models), -1, outputs) if outputs > 1 else models
        eta = np.array([data.linear_predictor(model[-1], model[:-1]) for model in models])
        losses = problem.loss.value(data.y, eta, data.weights)
        if problem.proximal:
            return losses + penalty.values(models[:, :-1], level)
        levels, sizes = level * data.factors[None], np.abs(models[:, :-1] * problem.scales)
        return losses + [
            penalty.call.evaluate(each, levels, data.factors, 1)[0][0] for each in sizes
        ]

    return values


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
    loss = trial.problem.loss
    if trial.problem.proximal and (loss.kink or (loss.kernel and loss.kernel.proximal)):
        raise Inapplicable("the loss has corners, so the independent optimum decides")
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
    if problem.outputs > 1:  # the optimiser's work grows as the square of the unknowns
        problem = trial.problems(trial.changed().take(np.arange(4)))[0]
    path = problem.path(problem.grid(4, 0.1)[[0, 1, 3]])
    for k, level in enumerate(path.lambdas):
        found = objective(problem, path.intercept[k], path.coef_at(k), level)
        best = _least_objective(problem, path.intercept[k], path.coef_at(k), level)
        expect(
            found <= best + 1e-7 * abs(best),
            f"At λ = {level:.4g} the engine stops at the objective {found:.8g}, but a general "
            f"optimiser reaches {best:.8g}.",
        )


def _least_objective(problem: Problem, intercept: Floats, coef: Floats, level: float) -> float:
    """The end of a descent from a start that is off every corner."""
    solution, values = np.append(coef, intercept), _objectives(problem)
    away = np.cos(range(len(solution))) ** 2
    if problem.proximal:
        return least_value(lambda models: values(models, level), solution + away / 30, 0.1)

    def cost(parts: Floats) -> float:  # with β = β⁺ − β⁻, a plain penalty has no corner
        return values(np.subtract(*parts.reshape(2, 1, -1)), level)[0]

    start = np.maximum([solution, -solution], 0) + [[0.1], [0.0]] * away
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
