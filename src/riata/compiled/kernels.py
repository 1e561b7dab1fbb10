"""Turning a plugin's plain Python function into a kernel that the engine can call.

The engine takes kernels by address, so a new plugin compiles only itself. Arguments after the
fixed ones are numbers or arrays, filled from the component's attributes of the same names.
"""

from __future__ import annotations

import inspect
import math
import os
import sys
import threading
import types
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numba.core.ccallback import CFunc

from riata.arrays import Floats
from riata.compiled import loops
from riata.compiled.arguments import Form, pack
from riata.compiled.cache_keys import COMPILER_KEY, cache_key
from riata.compiled.diagnosis import explain
from riata.compiled.disk_cache import cached
from riata.compiled.jit import OPTIONS, jit
from riata.compiled.native import KERNEL_SIGNATURE, call_kernel
from riata.compiled.recompiling import fresh_copy
from riata.errors import PluginError

_compiling = threading.Lock()


class Call(NamedTuple):
    """A kernel's machine code, and its parameters as that code reads them."""

    address: int
    parameters: Floats

    def evaluate(self, a: Floats, b: Floats, c: Floats, kept: int) -> tuple[Floats, Floats, Floats]:
        """The value for each row of ``b``, and room for ``kept`` rows of derivatives."""
        by_output = b.swapaxes(1, -1)
        rows = _contiguous(by_output).reshape(len(b), math.prod(b.shape[1:]))
        value, (first, second) = np.empty(len(b)), np.empty((2, kept, rows.shape[1]))
        a, c = _contiguous(a).ravel(), _contiguous(c)
        _evaluate_rows(self.address, a, rows, c, self.parameters, value, first, second)
        shape = (kept, *by_output.shape[1:])
        return value, first.reshape(shape).swapaxes(1, -1), second.reshape(shape).swapaxes(1, -1)

    def map(
        self, point: Floats, step: float, given: Floats | float
    ) -> tuple[Floats, Floats, float]:
        """A proximal map's result, the score of a loss there, and the value there.

        ``given`` is a loss's weights, which sum to 1, or a penalty's level.
        """
        nearest, value, score = np.array(point, float), np.empty(1), np.zeros((1, len(point)))
        steps, given = np.full((1, 1), float(step)), np.full(len(point), given, float)
        _evaluate_rows(self.address, nearest, steps, given, self.parameters, value, score, score)
        return nearest, score[0], float(value[0])


class Kernel:
    """A function and the loop around it, compiled on first use and after any change."""

    def __init__(self, function: Any, loop: Callable[..., float], fixed: int):
        self.function, self.loop, self.fixed = function, loop, fixed
        self.parameter_names = list(inspect.signature(function).parameters)[fixed:]
        self._numbers = Form(" ".join(["f0"] * len(self.parameter_names)))
        self._versions: dict[str, Any] = {}  # old ones stay, since a solver may hold their address
        self._addresses: dict[Form, int] = {}
        # An imported module does not change as it is used, but a notebook does.
        self._settled = function.__module__ != "__main__" and function.__module__ in sys.modules

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self.function, self.loop, self.fixed)

    @property
    def joint(self) -> bool:
        """Whether the function sees whole arrays."""
        return self.loop is loops.all_at_once or self.proximal

    @property
    def proximal(self) -> bool:
        """Whether the function is a proximal map."""
        return self.loop in (loops.map_errors, loops.map_block)

    @property
    def address(self) -> int:
        """Where the machine code is, for parameters that are all numbers."""
        return self._address(self._numbers)

    def parameters(self, component: Any) -> Floats:
        """The component's values for the function's extra arguments, if they are all numbers."""
        return np.array(self._values(component, {}), dtype=float)

    def takes_arrays(self, component: Any) -> bool:
        """Whether any extra argument is no number."""
        values = (getattr(component, name, 0.0) for name in self.parameter_names)
        return any(not isinstance(value, float) and np.ndim(value) for value in values)

    def bind(
        self, component: Any, prepared: Mapping[str, Any] = {}, columns: int = 0, outputs: int = 0
    ) -> Call:
        """The call for a component. ``columns`` and ``outputs`` count those of a matrix y and η."""
        widths = [columns, outputs] if columns or outputs else []
        layout, parameters = pack([*widths, *self._values(component, prepared)])
        return Call(self._address(Form(layout, columns > 0, outputs > 0)), parameters)

    def evaluate(
        self, component: Any, a: Floats, b: Floats, c: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Values and two derivatives, once for each row of the two-dimensional ``b``.

        (a, b, c) is (y, η, weights that sum to 1) for a loss, and (sizes, levels, factors) for a
        penalty.
        """
        return self._differentiable(component).evaluate(a, b, c, len(b))

    def values(self, component: Any, a: Floats, b: Floats, c: Floats) -> Floats:
        """The values of ``evaluate``, without the memory for its derivatives."""
        return self._differentiable(component).evaluate(a, b, c, 1)[0]

    def _differentiable(self, component: Any) -> Call:
        if self.proximal:
            raise PluginError(
                f"The {component.kind} {component.name} is given by a proximal map, but a part of "
                f"this method needs its derivatives. Choose another {component.kind} or part."
            )
        return self.bind(component)

    def _values(self, component: Any, prepared: Mapping[str, Any]) -> list[Any]:
        names = self.parameter_names
        values = [prepared[k] if k in prepared else getattr(component, k, None) for k in names]
        for name, value in zip(names, values, strict=True):
            if value is None:
                raise PluginError(
                    f"The kernel of the {component.kind} {component.name} takes {name}, but the "
                    f"{component.kind} has no such number. Give it as a parameter, or set it in "
                    "`variants`."
                )
        return values

    def _address(self, form: Form) -> int:
        if not (self._settled and form in self._addresses):
            version = cache_key([self.function, self.loop.__name__, *form])
            with _compiling:
                if version not in self._versions:
                    self._versions[version] = self._compile(version, form)
                self._addresses[form] = self._versions[version].address
        return self._addresses[form]

    def _compile(self, version: str, form: Form) -> Any:
        function, filename = self.function, self.function.__code__.co_filename
        formula = fresh_copy(function, f"_{version}", {})
        constants = {"LAYOUT": form.layout, "WIDE_Y": form.wide_y, "WIDE_ETA": form.wide_eta}
        scope = self.loop.__globals__ | constants | {"formula": formula}
        # The cache goes beside the author's file, under a name that changes with its key.
        loop = types.FunctionType(self.loop.__code__.replace(co_filename=filename), scope)
        loop.__qualname__ = f"{function.__name__}_{version}{COMPILER_KEY}"
        compiled = CFunc(loop, _SIGNATURE, {}, dict(OPTIONS))
        if os.path.isfile(filename):  # a notebook's cell is none
            cached(compiled)
        try:
            compiled.compile()
        except OSError:
            raise
        except Exception:  # numba's errors have no common base
            raise PluginError(explain(self, formula, form)) from None
        return compiled


_SIGNATURE = (KERNEL_SIGNATURE.args, KERNEL_SIGNATURE.return_type)


def _contiguous(array: Floats) -> Floats:
    """One array type for the compiled loop, which would compile again for a read-only one."""
    array = np.ascontiguousarray(array, float)
    return array if array.flags.writeable else array.copy()


@jit
def _evaluate_rows(
    address: int,
    a: Floats,
    b: Floats,
    c: Floats,
    parameters: Floats,
    value: Floats,
    first: Floats,
    second: Floats,
) -> None:
    for k in range(len(b)):
        row = min(k, len(first) - 1)
        value[k] = call_kernel(address, len(c), a, b[k], c, parameters, first[row], second[row])


def loss_kernel(function: Callable[..., tuple[float, float, float]]) -> Kernel:
    """Decorate ``f(y, eta, *parameters)``: one row's loss and its two derivatives in η.

    For a ``structured`` loss, ``y`` is that row of the response.

    Returns:
        The class's ``kernel``. Its first use raises ``PluginError`` if it cannot be compiled.

    Examples:
        >>> @riata.loss_kernel
        ... def squared(y, eta):
        ...     return (eta - y) ** 2 / 2, eta - y, 1.0
    """
    return Kernel(function, loops.each_row, 2)


def penalty_kernel(function: Callable[..., tuple[float, float, float]]) -> Kernel:
    """Decorate ``f(size, level, *parameters)``: one coefficient's cost and its two derivatives.

    ``size`` is the absolute standardised coefficient, and ``level`` is λ times its penalty factor.
    If the penalty ``acts_on`` groups, they are a group's norm, and λ·factor·√(size of the group).

    Returns:
        The class's ``kernel``. Its first use raises ``PluginError`` if it cannot be compiled.

    Examples:
        >>> @riata.penalty_kernel
        ... def lasso(size, level):
        ...     return level * size, level, 0.0
    """
    return Kernel(function, loops.each_coefficient, 2)


def joint_loss_kernel(function: Callable[..., float]) -> Kernel:
    """Decorate ``f(y, eta, weights, score, curvature, *parameters)`` for a loss that is no sum.

    The weights sum to 1. The function returns the loss, and fills ``score`` with its gradient in η
    and ``curvature`` with a diagonal that stands in for its Hessian. With K ``outputs``, those two
    and ``eta`` are (n, K).

    Returns:
        The class's ``kernel``. Its first use raises ``PluginError`` if it cannot be compiled.

    Examples:
        >>> @riata.joint_loss_kernel
        ... def root_mean_square(y, eta, weights, score, curvature):
        ...     root = (weights * (eta - y) ** 2).sum() ** 0.5
        ...     score[:], curvature[:] = weights * (eta - y) / root, weights / root
        ...     return root
    """
    return Kernel(function, loops.all_at_once, 5)


def joint_penalty_kernel(function: Callable[..., float]) -> Kernel:
    """Decorate ``f(sizes, levels, factors, slope, curvature, *parameters)`` for a joint penalty.

    The function returns the penalty, and fills ``slope`` and ``curvature``. It is given every
    non-zero coefficient, and some of the zero ones. It must be differentiable in the sizes: a
    penalty with a corner in several of them needs ``proximal_penalty_kernel``.

    Returns:
        The class's ``kernel``. Its first use raises ``PluginError`` if it cannot be compiled.

    Examples:
        >>> @riata.joint_penalty_kernel
        ... def lasso(sizes, levels, factors, slope, curvature):
        ...     slope[:], curvature[:] = levels, 0.0
        ...     return (levels * sizes).sum()
    """
    return Kernel(function, loops.all_at_once, 5)


def proximal_penalty_kernel(function: Callable[..., float]) -> Kernel:
    """Decorate ``f(coef, level, step, *parameters)``: the proximal map of one block's penalty P.

    It overwrites ``coef`` with the x that minimises step·P(x) + ‖x − coef‖²/2, and returns P(x).
    ``step`` may be 0, which leaves ``coef`` as it is.

    Returns:
        The class's ``kernel``. Its first use raises ``PluginError`` if it cannot be compiled.

    Examples:
        >>> @riata.proximal_penalty_kernel
        ... def ridge(coef, level, step):
        ...     coef /= 1 + step * level
        ...     return level * (coef**2).sum() / 2
    """
    return Kernel(function, loops.map_block, 3)


def proximal_loss_kernel(function: Callable[..., float]) -> Kernel:
    """Decorate ``f(errors, weights, step, score, *parameters)`` for a convex loss L with corners.

    ``errors`` is η − y, and the weights sum to 1. The function overwrites ``errors`` with the x
    that minimises step·L(x) + Σ weights·(x − errors)²/2, fills ``score`` with
    weights·(errors − x)/step, and returns L(x). If ``step`` is 0, only L(errors) is read.

    Returns:
        The class's ``kernel``. Its first use raises ``PluginError`` if it cannot be compiled.

    Examples:
        >>> @riata.proximal_loss_kernel
        ... def squared(errors, weights, step, score):
        ...     errors /= 1 + step
        ...     score[:] = weights * errors
        ...     return (score * errors).sum() / 2
    """
    return Kernel(function, loops.map_errors, 4)
