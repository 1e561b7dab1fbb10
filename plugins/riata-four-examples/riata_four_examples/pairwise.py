"""The logistic loss of every pair of a case and a control: a convex stand-in for 1 − AUC."""

import math

import numpy as np

import riata


@riata.joint_loss_kernel
def pairs(y, eta, weights, score, curvature, cases, controls):
    value, score[:], curvature[:] = 0.0, 0.0, 0.0
    for i in cases:
        for j in controls:
            weight, lead = weights[i] * weights[j], eta[i] - eta[j]
            wrong = 1 / (1 + math.exp(lead))
            value += weight * np.logaddexp(0.0, -lead)
            score[i] -= weight * wrong
            score[j] += weight * wrong
            curvature[i] += weight * wrong * (1 - wrong)
            curvature[j] += weight * wrong * (1 - wrong)
    return value


class Pairwise(riata.Loss):
    name, family, kernel = "pairwise", "binomial", pairs
    residual = False
    shift_invariant = coupled = True

    def prepare(self, y, weights):
        return {"cases": np.flatnonzero(y > 0), "controls": np.flatnonzero(y <= 0)}

    def mean(self, eta):
        return np.exp(-np.logaddexp(0, -eta))


@riata.hookimpl
def riata_losses():
    return [Pairwise()]
