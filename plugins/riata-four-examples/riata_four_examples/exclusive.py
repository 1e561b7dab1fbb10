"""The exclusive lasso, (λ/2)·Σ ‖β_g‖₁², under which the columns of a group compete."""

import math

import riata


@riata.proximal_penalty_kernel
def squared_l1(coef, level, step):
    # The map is a soft threshold at step·level·‖result‖₁. This iteration rises to it.
    threshold, last, price = 0.0, -1.0, step * level
    while threshold > last:
        total, count = 0.0, 0
        for each in coef:
            if abs(each) > threshold:
                total, count = total + abs(each), count + 1
        threshold, last = price * total / (1 + price * count), threshold
    norm = 0.0
    for j in range(len(coef)):
        coef[j] = math.copysign(max(abs(coef[j]) - last, 0.0), coef[j])
        norm += abs(coef[j])
    return level * norm**2 / 2


class Exclusive(riata.Penalty):
    name, kernel = "exclusive_lasso", squared_l1
    acts_on = "groups"
    sign_invariant = True


@riata.hookimpl
def riata_penalties():
    return [Exclusive()]
