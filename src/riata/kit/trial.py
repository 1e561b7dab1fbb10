"""A component set to work in a small method on small data, for the checks to look at."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from riata.arrays import Floats
from riata.errors import InputError, PluginError
from riata.model.data import Data
from riata.model.estimate import Estimate
from riata.model.families import MULTINOMIAL
from riata.model.method import Context, Method
from riata.model.problem import Problem
from riata.model.protocols import Component, Loss, Selector
from riata.registry.discovery import names

ROWS = 80
TRUTH = np.array([3.0, 0, -2.5, 0, 2, 0, 0, 3, 0, -2, 2.5, 0])
#: The groups of the columns, for a penalty that acts on groups.
GROUPS = np.array([0, 1, 0, 1, 0, 2, 1, 3, 1, 3, 4, 1])


class Inapplicable(Exception):
    """A check has nothing to say about this component."""


def expect(holds: object, otherwise: str) -> None:
    """Fail a check unless the condition holds."""
    if not holds:
        raise PluginError(otherwise)


def short_grid(problem: Problem) -> Floats:
    """A few λs, none of them on the edge at which the first column enters."""
    return problem.grid(7, 0.02)[1:]


class _EndOfPath(Selector):
    """Draws no random numbers and takes any penalty, so that a fault is the component's own."""

    name = "end_of_path"

    def select(self, problems: Sequence[Problem], context: Context) -> Estimate:
        return problems[0].estimate(problems[0].path(short_grid(problems[0])), -1)


def _context() -> Context:
    return Context(np.random.default_rng(0), threads=1)


def _responses(loss: Loss, signal: Floats, rng: np.random.Generator) -> list[Any]:
    """Responses that may suit a loss. Their first output, or their risk, rises with the signal."""
    if (own := loss.example(signal / 6, rng)) is not None:
        return [own]
    mean = np.exp(signal / 10)
    others = [
        rng.poisson(2 * mean),
        rng.random(ROWS) < mean**4 / (1 + mean**4),
        rng.gamma(4, mean / 4),
        rng.beta(4 * mean, 4),
    ]
    real = 1 + signal + rng.standard_t(5, ROWS)
    if loss.residual:
        return [real, *others]
    classes: Any = 2.0 - np.digitize(real + 4 * rng.standard_normal(ROWS), [-2, 4])
    if not loss.structured:
        return [classes] if loss.outputs(classes) > 1 else [*others, real]
    times = np.round(rng.exponential(size=ROWS) / mean**2, 1) + 0.1  # some are tied
    survival = np.column_stack([times, rng.random(ROWS) < 0.8])
    several = [np.column_stack([real, rng.standard_normal(ROWS) - real / 2])]
    several.append(classes[:, None] == np.arange(3))
    if loss.family == MULTINOMIAL:
        return several[1:]
    return several if loss.outputs(survival) > 1 else [survival, *several]


class Trial:
    """The lasso under some loss, with one part replaced by the component."""

    def __init__(self, component: Component, loss: str | Loss = "squared") -> None:
        self.component: Any = component
        parts: dict[str, Any] = {"loss": loss, "selector": _EndOfPath(), component.kind: component}
        parts.pop("inference", None)  # it comes after a method, and is no part of one
        self.method = component if isinstance(component, Method) else Method(**parts)

    @classmethod
    def of(cls, component: Component) -> Trial:
        """Under least squares or, if the component refuses that, the first loss that it takes."""
        if component.kind in ("weighting", "selector"):
            for loss in dict.fromkeys(["squared", "huber", "quantile", *names("loss")]):
                if not (trial := cls(component, loss))._is_refused():
                    return trial
        return cls(component)

    def _is_refused(self) -> bool:
        try:
            self.fit(self.changed())
        except Exception as error:  # any other error is for a check to report
            return isinstance(error, InputError)
        return False

    @cached_property
    def data(self) -> Data:
        """Strong signals in the first kind of response that the loss accepts."""
        rng, loss = np.random.default_rng(7), self.method.part("loss")
        X = rng.standard_normal((ROWS, len(TRUTH)))
        groups = GROUPS if self.method.part("penalty").acts_on == "groups" else None
        for response in _responses(loss, X @ TRUTH, rng):
            try:
                loss.check_response(y := np.array(response, float))
            except InputError:
                continue
            return Data.of(X, y, groups=groups)
        raise PluginError(
            "check_response refuses every kind of response that the checks know. Give the loss a "
            "method example(eta, rng), which draws one."
        )

    def changed(self, **fields: Any) -> Data:
        """The data with some fields replaced, in arrays of its own."""
        data = self.data
        return Data.of(**{"X": data.X.copy(), "y": data.y.copy(), "groups": data.groups} | fields)

    def problems(self, data: Data) -> list[Problem]:
        """The method's problems, once its parts have seen the data."""
        return self.method.problems(data, _context())

    @cached_property
    def problem(self) -> Problem:
        return self.problems(self.changed())[0]

    def fit(self, data: Data) -> Estimate:
        """The method's estimate, always from the same seed."""
        return self.method.estimate(data, _context())

    @cached_property
    def _first_run(self) -> tuple[Estimate, bool]:
        context = _context()
        estimate = self.method.estimate(self.changed(), context)
        spawned = getattr(context.rng.bit_generator.seed_seq, "n_children_spawned", 0)
        return estimate, bool(spawned) or context.rng.random() != _context().rng.random()

    @property
    def estimate(self) -> Estimate:
        return self._first_run[0]

    def skip_if_random(self) -> None:
        """Random draws fall on other rows and columns once those are rearranged."""
        if self._first_run[1]:
            raise Inapplicable("it draws random numbers")

    def skip_if_tied_to_units(self) -> None:
        """Changing the units of y means nothing for a likelihood, or beside a given scale."""
        if not self.problem.loss.residual:
            raise Inapplicable("the loss is a likelihood")
        for name, value in self.component.parameters.items():
            if getattr(type(self.component), name, 0) is None and isinstance(value, int | float):
                raise Inapplicable(f"{name} is given, and may be in the units of y")
