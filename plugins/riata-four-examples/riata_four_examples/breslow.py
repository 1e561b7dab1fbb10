"""Cox's partial likelihood, with Breslow's rule for ties."""

import numpy as np

import riata


@riata.joint_loss_kernel
def partial_likelihood(y, eta, weights, score, curvature, rank):
    shifted, deaths = eta - eta.max(), weights * y[:, 1]
    risk, at_risk, steps = weights * np.exp(shifted), np.zeros(len(eta)), np.zeros(len(eta))
    for i in range(len(eta)):
        at_risk[rank[i]] += risk[i]
        steps[rank[i]] += deaths[i]
    at_risk = np.cumsum(at_risk[::-1])[::-1] + 1e-300
    hazard, squares = np.cumsum(steps / at_risk), np.cumsum(steps / at_risk / at_risk)
    for i in range(len(eta)):
        score[i] = risk[i] * hazard[rank[i]] - deaths[i]
        curvature[i] = risk[i] * (hazard[rank[i]] - risk[i] * squares[rank[i]])
    return (deaths * (np.log(at_risk[rank]) - shifted)).sum()


class Breslow(riata.Loss):
    name, family, kernel = "breslow", "cox", partial_likelihood
    residual = False
    structured = shift_invariant = coupled = True

    def prepare(self, y, weights):
        if (y[:, 2:] > 0).any():
            raise riata.InputError("The loss breslow takes no late starts and no strata.")
        return {"rank": np.unique(y[:, 0], return_inverse=True)[1]}

    def mean(self, eta):
        return np.exp(eta)


@riata.hookimpl
def riata_losses():
    return [Breslow()]
