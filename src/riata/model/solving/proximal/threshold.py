"""The smallest λ at which the proximal map sends a gradient to zero: its dual norm."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from riata.arrays import Floats
from riata.engine.proximal.blocks import Blocks, shrink_rows
from riata.engine.proximal.state import INDEX
from riata.model.solving.proximal.coordinates import Coordinates
from riata.model.solving.threshold import LEAST_SLOPE

if TYPE_CHECKING:
    from riata.model.problem import Problem


def dual_norms(problem: Problem, scores: Floats) -> Floats:
    """``Problem.dual_norms``."""
    frame = Coordinates(problem)
    blocks, design = frame.blocks, frame.problem.design
    by_output = scores.reshape(*scores.shape[:2], -1).transpose(0, 2, 1)
    flat = by_output.reshape(-1, scores.shape[1])
    gradients = np.zeros((len(flat), len(design.scale) + 1))
    for span, block in design.blocks():
        gradients[:, :-1][:, span] = flat @ (block - design.centre[span, None]).T
    gradients[:, :-1] *= design.inverse_scale
    gradients = gradients.reshape(*by_output.shape[:2], -1)[:, blocks.output, blocks.column]
    levels = (entry_levels(blocks, gradient * blocks.stretch) for gradient in gradients)
    return np.array([each.max(initial=0.0) for each in levels])


def entry_levels(blocks: Blocks, gradient: Floats) -> Floats:
    """For each block, the λ below which it leaves zero under this gradient. 0 if it is unpenalised.

    Where the map never gives zero, as the exclusive lasso's, it is the λ that leaves a tenth.
    """
    count, penalised = len(blocks.factor), blocks.factor > 0
    if not count:
        return np.zeros(0)
    norms = np.sqrt(np.bincount(blocks.owner, gradient**2, count))
    guess = np.divide(norms, blocks.factor, np.zeros(count), where=penalised)
    if blocks.radial:
        return guess / max(blocks.entry, LEAST_SLOPE)
    every, ones = np.arange(len(gradient), dtype=INDEX), np.ones(len(gradient))

    def remainder(levels: Floats) -> Floats:
        point = -gradient[None]
        shrink_rows(blocks._replace(factor=blocks.factor * levels), every, point, 1.0, ones)
        return np.sqrt(np.bincount(blocks.owner, point[0] ** 2, count))

    wanted = np.where(remainder(1e6 * guess) > 0, norms / 10, 0.0)
    # Bisection in the logarithm. If the map never gives zero, λ may have any units.
    width = np.where(wanted > 0, 1e40, 1e6)
    low, high = guess / width, guess * width
    for _ in range(52):
        middle = np.sqrt(low) * np.sqrt(high)
        enters = remainder(middle) > wanted
        low, high = np.where(enters, middle, low), np.where(enters, high, middle)
    return high
