"""Every built-in passes the checks, and each kind of fault is named."""

import math
import threading
from dataclasses import replace

import numpy as np
import pytest

import riata
from riata.cli import main
from riata.kit import check, findings
from riata_plugins.losses.capped import CappedHuber
from riata_plugins.losses.cox import Cox
from riata_plugins.losses.huber import Huber
from riata_plugins.losses.poisson import Poisson
from riata_plugins.losses.squared import Squared
from riata_plugins.penalties.concave import MCP
from riata_plugins.penalties.elastic_net import ElasticNet

#: ``fixed`` has no default; ``combined`` would only repeat itself for longer.
SETTINGS = {
    "fixed": {"lambda_": 0.1},
    "combined": {"splits": 2},
    "knockoff": {"fdr": 0.25},  # at 0.1 it selects ten columns or none
}
KINDS = ("loss", "penalty", "weighting", "selector")
BUILT_IN = [(kind, name) for kind in KINDS for name in riata.names(kind)]


@pytest.mark.parametrize(("kind", "name"), BUILT_IN)
def test_built_in_passes(kind, name):
    check(getattr(riata, kind)(name, **SETTINGS.get(name, {})))


@riata.loss_kernel
def spoilt_huber(y, eta, delta, tilt, bend, step, corner):
    error = eta - y
    pull = min(max(error, -delta), delta)
    value = pull * (error - pull / 2) + step * (pull != error) + corner * abs(error)
    return value, tilt * pull + math.copysign(corner, error), bend * (pull == error)


class Spoilt(Huber):
    kernel = spoilt_huber
    tilt: float = 1.0
    bend: float = 1.0
    step: float = 0.0
    corner: float = 0.0


@riata.penalty_kernel
def power(size, level, exponent, order, tilt, threshold):
    slope = tilt * exponent * level**order * size ** (exponent - 1)
    return level**order * size**exponent, slope if size else threshold * slope, 0.0


class Power(riata.Penalty):
    name = "power"
    kernel = power
    exponent: float = 1.0
    order: float = 1.0
    threshold: float = 1.0
    tilt: float = 1.0


@riata.joint_penalty_kernel
def norm(sizes, levels, factors, slope, curvature):
    length = math.sqrt((sizes**2).sum())
    for j in range(len(sizes)):
        slope[j] = levels[j] * sizes[j] / length if length > 0 else levels[j]
        curvature[j] = levels[j] / length if length > 0 else 0.0
    return levels.max() * length


def variant(base, **attributes):
    return type("Broken", (base,), {"name": "broken"} | attributes)


def weighting(rule):
    return variant(riata.Weighting, variants=lambda self, problem, context: rule(problem))


def factors(rule):
    return weighting(lambda p: [p.with_data(factors=p.data.factors * rule(p.data))])


def selector(change):
    def select(self, problems, context):
        return change(riata.selector("bic").select(problems, context))

    return variant(riata.Selector, select=select)


def overwriting(problem):
    problem.data.factors[1] = 2
    return [problem]


def unsolved(self, problem, lambdas):
    return replace(problem.solver().solve(2 * lambdas), lambdas=lambdas)


def correlations(data):
    return np.abs(np.corrcoef(data.X.T, data.y)[-1, :-1])


class Locked(riata.Weighting):
    name = "locked"
    lock: object = threading.Lock()


BROKEN = [
    (Spoilt(tilt=1.02), "derivatives", "The first derivative is .* but the value changes"),
    (Spoilt(bend=0.5), "derivatives", "The second derivative is 0.5 at eta"),
    (Spoilt(step=0.5), "derivatives", "The value jumps by -?0.5"),
    (Spoilt(corner=0.3), "derivatives", "The first derivative jumps by 0.6.*kink"),
    (Spoilt(step=math.inf), "derivatives", "not finite"),
    (Power(tilt=0.9), "derivatives", "The first derivative is .* at size"),
    (variant(MCP, convex=True), "convexity", "Set convex = False"),
    (variant(Huber, quadratic=True), "flags", "Set quadratic = False"),
    (variant(Huber, degree=1), "degree", r"c\^2, but degree is 1"),
    (variant(ElasticNet, curved=False), "flags", "curved must be True"),
    (variant(ElasticNet, quadratic=True), "flags", "quadratic must be False"),
    (Power(threshold=2), "proximal map", "the engine maps .* but a search"),
    (
        variant(CappedHuber, path=riata.Loss.path, lambda_max=riata.Loss.lambda_max),
        "strong signals",
        "FromHuber",
    ),
    (variant(Cox, prepare=lambda s, y, w: Cox.prepare(s, y[:, :2], w)), "risk sets", "ignores"),
    (variant(Squared, path=unsolved), "optimality", "misses the optimality conditions"),
    (variant(Squared, path=unsolved), "independent optimum", "a general optimiser reaches"),
    (variant(riata.Penalty, kernel=norm), "runs", "corner in several coefficients"),
    (variant(ElasticNet, variants=riata.Penalty.variants), "response units", "plugins.scales"),
    (weighting(lambda p: []), "runs", "no problem"),
    (weighting(lambda p: [p, p]), "runs", "problem.tuned"),
    (weighting(lambda p: 1 / 0), "runs", r"ZeroDivisionError.*test_checks.py, line \d+"),
    (weighting(overwriting), "inputs", "data.factors was written to"),
    (weighting(lambda p: [p.with_data(factors=np.ones(12))]), "dropped columns", "in the model"),
    (factors(lambda data: -1), "runs", "factors are negative"),
    (factors(lambda data: data.X.std(axis=0)), "column units", "problem.scales"),
    (factors(lambda data: np.arange(1, 13)), "order", "reversed"),
    (factors(lambda data: 1 / correlations(data)), "row weights", "problem.data.weights"),
    (factors(lambda data: np.random.default_rng().random(12)), "seed", "context.rng"),
    (selector(lambda found: found.coef), "estimate", "must return a riata.Estimate"),
    (selector(lambda found: found.replace(coef=found.coef[:3])), "estimate", "each column"),
    (Locked, "pickling", "cannot pickle"),
]


@pytest.mark.parametrize(("component", "name", "message"), BROKEN)
def test_fault_is_named(component, name, message):
    with pytest.raises(riata.PluginError, match=f"FAILED  {name}: .*{message}"):
        check(component)


@pytest.mark.parametrize("component", [Spoilt, Power, "huber_lasso"])
def test_the_same_without_a_fault_passes(component):
    assert {finding.outcome for finding in findings(component)} <= {"ok", "skipped"}


def scaled_by_residuals(self, problem, context):
    return [problem.tuned(scale=Huber().variants(problem, context)[0].loss.delta)]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"loss": variant(riata.Loss)()}, "broken .* lasso: the loss has neither"),
        ({"loss": variant(riata.Loss, kernel=lambda y, eta: 0)()}, "@riata.loss_kernel"),
        ({"loss": variant(riata.Loss, kink=(-1, 2))()}, "not negative"),
        ({"loss": variant(Squared, kink=(1, 1))()}, "has no kink"),
        ({"penalty": variant(riata.Penalty)()}, "@riata.penalty_kernel"),
        ({"penalty": Power(exponent=0.5)}, "squared .* power: .* slope at zero is inf"),
        ({"penalty": Power(order=2)}, "proportional to the level"),
        ({"loss": variant(Poisson, variants=scaled_by_residuals)()}, "broken is a likelihood"),
    ],
)
def test_unworkable_pairing_is_refused(parts, message):
    X = np.random.default_rng(0).random((30, 3))
    for call in (riata.fit, riata.path):
        with pytest.raises(riata.RiataError, match=message):
            call(X, X[:, 0], **parts)


def test_command_line(own_registry, capsys):
    assert main(["plugin", "check", "quantile", "tau=0.8"]) == 0
    assert "ok      optimality" in capsys.readouterr().out
    riata.register(variant(Huber, degree=1))
    assert main(["plugin", "check", "broken"]) == 1
    assert "FAILED  degree" in capsys.readouterr().out
    assert main(["plugin", "check", "hubre"]) == 1
    assert "Did you mean huber" in capsys.readouterr().err
    riata.register(variant(MCP))
    assert main(["plugin", "check", "broken"]) == 1
    assert "a loss and a penalty" in capsys.readouterr().err


@riata.joint_loss_kernel
def softmax(y, eta, weights, score, curvature):
    value = 0.0
    for i in range(len(y)):
        total = np.exp(eta[i]).sum()
        chances = np.exp(eta[i]) / total
        value += weights[i] * (math.log(total) - (y[i] * eta[i]).sum())
        score[i] += weights[i] * (chances - y[i])  # right only if it starts at zero
        curvature[i] += weights[i] * chances * (1 - chances)
    return value


def test_a_multinomial_loss_is_tried_on_classes_and_may_add_to_its_derivatives():
    flags = {"residual": False, "structured": True, "shift_invariant": True}
    outputs = {"outputs": lambda self, y: y.shape[1]}
    check(variant(riata.Loss, family="multinomial", kernel=softmax, **flags, **outputs))


def test_a_survival_loss_without_a_hazard_of_its_own_gets_breslows():
    class Bare(riata.Loss):
        name, family, kernel, residual = "bare", "cox", Cox.kernel, False
        structured = shift_invariant = coupled = True

        def prepare(self, y, weights):
            return breslow.prepare(y, weights)

    rng, breslow = np.random.default_rng(0), riata.loss("cox", efron=False)
    X = rng.normal(size=(60, 3))
    y = riata.survival(np.ceil(3 * rng.exponential(np.exp(X[:, 0]))), rng.random(60) < 0.8)
    fixed = riata.selector("fixed", lambda_=0.05)
    own, known = (riata.fit(X, y, "lasso", loss=each, selector=fixed) for each in (Bare(), breslow))
    np.testing.assert_allclose(own.survival(X, [1, 2]), known.survival(X, [1, 2]), atol=1e-7)
