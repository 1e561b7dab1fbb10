"""A Newton step that keeps the signs and the order of the coefficients.

The penalty's model holds only until a coefficient reaches zero, or two sizes meet. There the step
takes that as a constraint, and turns towards the minimum under it (Nocedal and Wright 2006, §16.5).
"""

from riata.arrays import Floats, Indices
from riata.compiled.blas import add_scaled, assign
from riata.compiled.jit import jit
from riata.compiled.native import inner

#: Entries of ``below`` for a size that must not pass zero, and for one that may go anywhere.
ZERO, NOTHING = -1, -2


@inner
def gap(values: Floats, scale: Floats, below: Indices, j: int) -> float:
    """Size j, which is scale[j]·values[j], less the size that it must not pass."""
    return scale[j] * values[j] - (scale[below[j]] * values[below[j]] if below[j] >= 0 else 0.0)


@jit(_nrt=False)
def constrained_step(
    values: Floats,
    step: Floats,
    inverse: Floats,
    scale: Floats,
    below: Indices,
    met: Indices,
    turns: Floats,
) -> None:
    """Move ``values`` along ``step``, which leads to the minimum of a quadratic.

    ``inverse`` is its inverse Hessian. ``met`` starts as zeros, and marks the constraints that were
    met. ``turns`` is scratch, with a row for each.
    """
    for count in range(len(turns)):
        length, first = 1.0, -1
        for j in range(len(values)):
            if below[j] != NOTHING and not met[j]:
                room, fall = max(gap(values, scale, below, j), 0.0), -gap(step, scale, below, j)
                if room < length * fall:
                    length, first = room / fall, j
        add_scaled(values, length, step)
        if first < 0:
            break
        # The change that opens this gap at the least cost, and leaves the earlier ones closed.
        turn, met[first] = turns[count], True
        assign(turn, scale[first], inverse[first])
        if below[first] >= 0:
            add_scaled(turn, -scale[below[first]], inverse[below[first]])
        for earlier in range(count):
            add_scaled(turn, -gap(turns[earlier], scale, below, first), turns[earlier])
        square = gap(turn, scale, below, first)
        if not square > 0:
            break
        assign(turn, square**-0.5, turn)
        assign(step, 1 - length, step)
        add_scaled(step, -gap(step, scale, below, first) * square**-0.5, turn)
    for j in range(len(values)):
        if met[j]:
            values[j] = scale[below[j]] * values[below[j]] / scale[j] if below[j] >= 0 else 0.0
