"""Reading each fold's predictions between its own λs."""

from riata.arrays import Floats, Indices
from riata.compiled.jit import jit


@jit(_nrt=False)
def interpolate(
    eta: Floats, grids: Floats, lengths: Indices, starts: Indices, lambdas: Floats, out: Floats
) -> None:
    """out[k] = η at lambdas[k], fold by fold. The λs and each fold's grid descend."""
    for fold in range(len(grids)):
        grid, first, end, below = grids[fold], starts[fold], starts[fold + 1], 0
        for k in range(len(lambdas)):
            while below < lengths[fold] - 1 and grid[below] > lambdas[k]:
                below += 1
            above, share = max(below - 1, 0), 0.0
            if grid[below] < lambdas[k] < grid[above]:
                share = (lambdas[k] - grid[below]) / (grid[above] - grid[below])
            low, high, target = eta[below, first:end], eta[above, first:end], out[k, first:end]
            for i in range(len(target)):
                target[i] = low[i] + share * (high[i] - low[i])
