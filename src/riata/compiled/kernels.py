"""Turning a plugin's plain Python function into a kernel that the engine can call.

The engine takes kernels by address, so a new plugin compiles only itself. Arguments after the
fixed ones are filled from the component's attributes of the same names.
"""

from __future__ import annotations

import inspect
import linecache
import os
import re
import sys
import threading
import types
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core.ccallback import CFunc
from numba.extending import intrinsic

from riata.arrays import Floats
from riata.compiled.cache_keys import COMPILER_KEY, cache_key
from riata.compiled.disk_cache import cached
from riata.compiled.jit import OPTIONS, jit
from riata.compiled.native import KERNEL_SIGNATURE, call_kernel, unpack, untyped
from riata.compiled.recompiling import fresh_copy
from riata.errors import PluginError

# The loops below are templates. Each kernel gets a copy with its own values for these two names.
formula: Any = None
PARAMETERS = 0
_compiling = threading.Lock()


@untyped(intrinsic)
def _triple(_: Any, result: Any) -> Any:
    """Lets only three numbers compile. A list or a None would otherwise fail unseen, when run."""
    wanted = numba.types.UniTuple(numba.float64, 3)
    if isinstance(result, numba.types.BaseTuple) and len(result) == 3:
        return wanted(wanted), lambda context, builder, signature, values: values[0]
    return None


def _each_row(n: int, y: Any, eta: Any, weight: Any, given: Any, score: Any, bend: Any) -> float:
    parameters, total = unpack(given, PARAMETERS), 0.0
    for i in range(n):
        value, first, second = _triple(formula(y[i], eta[i], *parameters))
        counts = weight[i] > 0  # a row that is left out may well overflow
        total += weight[i] * value if counts else 0.0
        score[i] = weight[i] * first if counts else 0.0
        bend[i] = weight[i] * second if counts else 0.0
    return total


def _each_coefficient(
    n: int, size: Any, level: Any, factor: Any, given: Any, slope: Any, bend: Any
) -> float:
    parameters, total = unpack(given, PARAMETERS), 0.0
    for j in range(n):
        value, slope[j], bend[j] = _triple(formula(size[j], level[j], *parameters))
        total += value
    return total


def _all_at_once(n: int, a: Any, b: Any, c: Any, given: Any, first: Any, second: Any) -> float:
    return formula(
        numba.carray(a, n),
        numba.carray(b, n),
        numba.carray(c, n),
        numba.carray(first, n),
        numba.carray(second, n),
        *unpack(given, PARAMETERS),
    )


class Kernel:
    """A function and the loop around it, compiled on first use and after any change."""

    def __init__(self, function: Any, loop: Callable[..., float], fixed: int):
        self.function, self.loop, self.fixed = function, loop, fixed
        self.parameter_names = list(inspect.signature(function).parameters)[fixed:]
        self._versions: dict[str, Any] = {}  # old ones stay, since a solver may hold their address
        self._current = ""
        # An imported module does not change as it is used, but a notebook does.
        self._settled = function.__module__ != "__main__" and function.__module__ in sys.modules

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self.function, self.loop, self.fixed)

    @property
    def address(self) -> int:
        """Where the machine code is."""
        if self._current and self._settled:
            return self._versions[self._current].address
        version = cache_key(self.function)
        if version != self._current:
            with _compiling:
                if version not in self._versions:
                    self._versions[version] = self._compile(version)
                self._current = version
        return self._versions[version].address

    @property
    def joint(self) -> bool:
        """Whether the function sees whole arrays."""
        return self.loop is _all_at_once

    def parameters(self, component: Any) -> Floats:
        """The component's values for the function's extra arguments."""
        values = [getattr(component, name, None) for name in self.parameter_names]
        if None in values:
            raise PluginError(
                f"The kernel of the {component.kind} {component.name} takes "
                f"{self.parameter_names[values.index(None)]}, but the {component.kind} has no such "
                "number. Give it as a parameter, or set it in `variants`."
            )
        return np.array(values, dtype=float)

    def evaluate(
        self, component: Any, a: Floats, b: Floats, c: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Values and two derivatives, once for each row of the two-dimensional ``b``.

        (a, b, c) is (y, η, weights that sum to 1) for a loss, and (sizes, levels, factors) for a
        penalty.
        """
        return self._run(component, a, b, c, len(b))

    def values(self, component: Any, a: Floats, b: Floats, c: Floats) -> Floats:
        """The values of ``evaluate``, without the memory for its derivatives."""
        return self._run(component, a, b, c, 1)[0]

    def _run(
        self, component: Any, a: Floats, b: Floats, c: Floats, kept: int
    ) -> tuple[Floats, Floats, Floats]:
        a, b, c = map(_contiguous, (a, b, c))
        results = np.empty(len(b)), np.empty((kept, len(a))), np.empty((kept, len(a)))
        _evaluate_rows(self.address, a, b, c, self.parameters(component), *results)
        return results

    def _compile(self, version: str) -> Any:
        function, filename = self.function, self.function.__code__.co_filename
        identity = f"_{version}"
        formula = fresh_copy(function, identity, {})
        scope = self.loop.__globals__ | {
            "formula": formula,
            "PARAMETERS": len(self.parameter_names),
        }
        # The cache goes beside the author's file, under a name that changes with its key.
        loop = types.FunctionType(self.loop.__code__.replace(co_filename=filename), scope)
        loop.__qualname__ = f"{function.__name__}{identity}{COMPILER_KEY}"
        compiled = CFunc(loop, _SIGNATURE, {}, dict(OPTIONS))
        if os.path.isfile(filename):  # a notebook's cell is none
            cached(compiled)
        try:
            compiled.compile()
        except OSError:
            raise
        except Exception:  # numba's errors have no common base
            raise PluginError(self._explain(formula)) from None
        return compiled

    def _explain(self, formula: Any) -> str:
        """What is wrong with the author's function, found by compiling it without the loop."""
        code = self.function.__code__
        kernel = f"The kernel {code.co_name} ({code.co_filename}, line {code.co_firstlineno})"
        if code.co_argcount != self.fixed + len(self.parameter_names):
            return f"{kernel} must take {self.fixed} arguments, then its parameters, by position."
        fixed = [numba.float64[::1] if self.joint else numba.float64] * self.fixed
        try:
            formula.compile((*fixed, *[numba.float64] * len(self.parameter_names)))
        except Exception as cause:
            return f"{kernel} cannot be compiled.\n{_cause(cause)}\n{_ALLOWED}"
        returned = formula.nopython_signatures[-1].return_type
        wanted = "one number" if self.joint else "(value, first derivative, second derivative)"
        return f"{kernel} must return {wanted} on every branch, but it returns {returned}."


_SIGNATURE = (KERNEL_SIGNATURE.args, KERNEL_SIGNATURE.return_type)
_ALLOWED = "A kernel may use numbers, math, numpy, constants and functions that do the same."


def _contiguous(array: Floats) -> Floats:
    """One array type for the compiled loop, which would compile again for a read-only one."""
    array = np.ascontiguousarray(array, float)
    return array if array.flags.writeable else array.copy()


def _cause(error: Exception) -> str:
    """The first sentence of numba's report, and the line that it is about."""
    lines = [line.strip() for line in re.sub(r"\x1b\[[\d;]*m", "", str(error)).splitlines()]
    reason = next((line for line in lines if line and not line.startswith("Failed in")), "")
    if reason.startswith("No implementation"):
        reason += " " + next((line[4:] for line in lines if line.startswith(">>> ")), "")
    place = getattr(error, "loc", None)
    if place is None or not place.line:
        return f"  {reason}"
    source = linecache.getline(place.filename, place.line).strip()
    return f"  line {place.line}: {source}\n  {reason}"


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
        value[k] = call_kernel(address, len(a), a, b[k], c, parameters, first[row], second[row])


def loss_kernel(function: Callable[..., tuple[float, float, float]]) -> Kernel:
    """Decorate ``f(y, eta, *parameters)``: one row's loss and its two derivatives in η."""
    return Kernel(function, _each_row, 2)


def penalty_kernel(function: Callable[..., tuple[float, float, float]]) -> Kernel:
    """Decorate ``f(size, level, *parameters)``: one coefficient's cost and its two derivatives.

    ``size`` is the absolute standardised coefficient, and ``level`` is λ times its penalty factor.
    """
    return Kernel(function, _each_coefficient, 2)


def joint_loss_kernel(function: Callable[..., float]) -> Kernel:
    """Decorate ``f(y, eta, weights, score, curvature, *parameters)`` for a loss that is no sum.

    The weights sum to 1. The function returns the loss, and fills ``score`` with its gradient in η
    and ``curvature`` with a diagonal that stands in for its Hessian.
    """
    return Kernel(function, _all_at_once, 5)


def joint_penalty_kernel(function: Callable[..., float]) -> Kernel:
    """Decorate ``f(sizes, levels, factors, slope, curvature, *parameters)`` likewise.

    It is given every non-zero coefficient, and some of the zero ones.
    """
    return Kernel(function, _all_at_once, 5)
