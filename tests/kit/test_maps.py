"""A wrong proximal map, a false flag or a hidden corner fails the checks."""

import math

import cloudpickle
import pytest

import riata
from riata.kit import findings
from riata_plugins.losses.rank import Rank
from riata_plugins.penalties.groups import SparseGroupLasso


@riata.proximal_penalty_kernel
def norm(coef, level, step, shrinkage, tilt, steps):
    square = total = 0.0
    for j in range(len(coef)):
        coef[j] -= step * level * tilt
        square, total = square + coef[j] ** 2, total + coef[j]
    length = math.sqrt(square)
    kept = max(1 - shrinkage * step * level / length, 0.0) if length else 0.0
    for j in range(len(coef)):
        coef[j] *= kept
    return step**steps * level * kept * (length + tilt * total)


class Norm(SparseGroupLasso):
    kernel = norm
    shrinkage: float = 1.0
    tilt: float = 0.0
    steps: float = 0.0


@riata.joint_loss_kernel
def cornered(y, eta, weights, score, curvature):
    value = 0.0
    for i in range(len(y)):
        lead = eta[i] - y[i] - eta[i - 1] + y[i - 1]
        score[i], curvature[i] = 0.0, weights[i]
        value += abs(lead) / len(y)
    for i in range(len(y)):
        slope = math.copysign(1 / len(y), eta[i] - y[i] - eta[i - 1] + y[i - 1])
        score[i], score[i - 1] = score[i] + slope, score[i - 1] - slope
    return value


def variant(base, **attributes):
    return type("Broken", (base,), {"name": "broken"} | attributes)


@pytest.mark.parametrize(
    ("component", "check", "message"),
    [
        (Norm(shrinkage=1.02), "proximal map", "the map or its value is wrong"),
        (Norm(steps=1.0), "proximal map", "without the step"),
        (Norm(tilt=0.1), "map's flags", "sign_invariant = False"),
        (variant(Norm, averages_ties=True), "map's flags", "averages_ties = False"),
        (variant(Norm, acts_on="coefficients"), "runs", "needs its blocks"),
        (variant(Rank, shift_invariant=False), "flags", "shift_invariant = True"),
        (variant(riata.Loss, kernel=cornered), "derivatives", "corner by a proximal map"),
    ],
)
def test_fault_is_named(component, check, message):
    first = next(each for each in findings(component) if each.outcome == "FAILED")
    assert first.check == check
    assert message in first.message


def test_a_class_that_was_pickled_by_value_can_still_be_derived_from():
    base = variant(Norm, __annotations__={"width": float}, width=2.0)
    cloudpickle.loads(cloudpickle.dumps(base()))
    assert variant(base, acts_on="all")().parameters == base().parameters
