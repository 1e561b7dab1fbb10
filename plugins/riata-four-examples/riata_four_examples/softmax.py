"""Multinomial logistic regression."""

import numpy as np

import riata


@riata.joint_loss_kernel
def cross_entropy(y, eta, weights, score, curvature):
    value = 0.0
    for i in range(len(eta)):
        shifted = eta[i] - eta[i].max()
        log_total = np.log(np.exp(shifted).sum())
        for k in range(len(shifted)):
            chance = np.exp(shifted[k] - log_total)
            score[i, k] = weights[i] * (chance - y[i, k])
            curvature[i, k] = weights[i] * chance * (1 - chance)
            value += weights[i] * y[i, k] * (log_total - shifted[k])
    return value


class Softmax(riata.Loss):
    name, family, kernel = "softmax", "multinomial", cross_entropy
    residual = False
    structured = shift_invariant = True

    def check_response(self, y):
        if y.min() < 0 or not np.allclose(y.sum(axis=1), 1):
            raise riata.InputError("Each row of y must hold shares that sum to 1.")

    def outputs(self, y):
        return y.shape[1]

    def mean(self, eta):
        return np.exp(eta - np.logaddexp.reduce(eta, axis=-1, keepdims=True))


@riata.hookimpl
def riata_losses():
    return [Softmax()]
