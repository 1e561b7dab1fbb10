"""Telling an author why a kernel does not compile."""

import linecache
import re
from typing import Any

import numba

from riata.compiled import loops
from riata.compiled.arguments import Form, types_of

_ALLOWED = "A kernel may use numbers, math, numpy, constants and functions that do the same."


def explain(kernel: Any, formula: Any, form: Form) -> str:
    """What is wrong with the author's function, found by compiling it without its loop."""
    code = kernel.function.__code__
    named = f"The kernel {code.co_name} ({code.co_filename}, line {code.co_firstlineno})"
    if code.co_argcount != kernel.fixed + len(kernel.parameter_names):
        return f"{named} must take {kernel.fixed} arguments, then its parameters, by position."
    parameters = types_of(form.layout)[2 * (form.wide_y or form.wide_eta) :]
    try:
        formula.compile((*_fixed_types(kernel.loop, form), *parameters))
    except Exception as cause:
        return f"{named} cannot be compiled.\n{_cause(cause)}\n{_ALLOWED}"
    returned = formula.nopython_signatures[-1].return_type
    wanted = "one number" if kernel.joint else "(value, first derivative, second derivative)"
    return f"{named} must return {wanted} on every branch, but it returns {returned}."


def _fixed_types(loop: Any, form: Form) -> tuple[Any, ...]:
    number, vector = numba.float64, numba.float64[::1]
    y = numba.float64[:, ::1] if form.wide_y else vector
    eta = numba.float64[::1, :] if form.wide_eta else vector
    by_loop: dict[Any, tuple[Any, ...]] = {
        loops.each_row: (vector if form.wide_y else number, number),
        loops.each_coefficient: (number, number),
        loops.all_at_once: (y, eta, vector, eta, eta),
        loops.map_errors: (vector, vector, number, vector),
        loops.map_block: (vector, number, number),
    }
    return by_loop[loop]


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
