"""A method is a loss, a penalty, a weighting and a selector, run in that order."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from riata.engine.design.scales import check_standardization
from riata.model.jobs import JOBS
from riata.model.parts import PARTS
from riata.model.protocols import Component, Loss, Penalty, Selector, Weighting
from riata.registry.discovery import resolve
from riata.support.parallel import THREADED_SIZE, available_cores, map_in_order, using_threads
from riata.support.progress import showing_progress

if TYPE_CHECKING:
    from riata.model.data import Data
    from riata.model.estimate import Estimate
    from riata.model.problem import Problem

Item = TypeVar("Item")
Result = TypeVar("Result")


class Method(Component):
    """A composition of components, each given as an object or by name."""

    kind = "method"
    name: str = ""  # type: ignore[misc]
    loss: str | Loss = "squared"
    penalty: str | Penalty = "lasso"
    weighting: str | Weighting = "none"
    selector: str | Selector = "cv"
    #: The column scale that the penalty sees: "classical", "robust" or "none".
    standardize: str = "classical"
    #: One line on what the method is for, and the publication it follows.
    summary: str = ""
    source: str = ""
    #: Where lists of methods show it, if its parts do not imply that: "clean", "outliers",
    #: "leverage", "families", "groups", "fdr" or "replay".
    job: str = ""

    def __post_init__(self) -> None:
        check_standardization(self.standardize)
        self.require(self.job in ("", *JOBS), "job", f"one of {', '.join(JOBS)}")

    def part(self, kind: str) -> Any:
        """The loss, penalty, weighting or selector as an object."""
        return resolve(kind, getattr(self, kind))

    def problems(self, data: Data, context: Context) -> list[Problem]:
        """Every combination of the variants of the loss, the penalty and the weighting."""
        from riata.model.problem import Problem  # imports numba

        problems = [Problem.of(data, self.part("loss"), self.part("penalty"), self.standardize)]
        for kind in ("loss", "penalty", "weighting"):
            part = self.part(kind)
            problems = [each for problem in problems for each in part.variants(problem, context)]
        return problems

    def estimate(self, data: Data, context: Context) -> Estimate:
        """Run the method."""
        with using_threads(context.threads), showing_progress(context.progress):
            problems = self.problems(data, context)
            estimate = self.part("selector").select(problems, context)
        # Penalty factors that were drawn from all rows would flatter a held-out score.
        drawn = not np.array_equal(problems[0].data.factors, data.factors)
        return estimate.replace(held_out=None) if drawn else estimate

    def __repr__(self) -> str:
        parts = (*PARTS, "standardize")
        return f"method({self.name!r}, {', '.join(f'{p}={getattr(self, p)!r}' for p in parts)})"


class Context:
    """What the stages of one fit share: random numbers, threads, progress and pilot fits."""

    def __init__(
        self,
        rng: np.random.Generator | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> None:
        self._rng, self._threads, self.progress = rng, threads, progress
        self._pilots: list[tuple[Method, Data, Estimate]] = []

    @cached_property
    def rng(self) -> np.random.Generator:
        """The fit's random numbers; by default, those of seed 0."""
        return self._rng or np.random.default_rng(0)

    @cached_property
    def threads(self) -> int:
        """The most threads to use; by default, one per core."""
        return int(self._threads or available_cores())

    def pilot(self, method: str | Method, data: Data) -> Estimate:
        """Another method's estimate on the data, computed once however many stages ask."""
        wanted = resolve("method", method)
        for known, known_data, estimate in self._pilots:
            if known_data is data and known == wanted:
                return estimate
        estimate = wanted.estimate(data, self)
        self._pilots.append((wanted, data, estimate))
        return estimate

    def threads_for(self, size: float) -> int:
        """How many threads work of this size (cells of X per item) repays."""
        return self.threads if size >= THREADED_SIZE else 1

    def map(
        self, work: Callable[[Item], Result], items: Iterable[Item], label: str, size: float
    ) -> list[Result]:
        """Apply ``work`` to each item, on threads if ``size`` (cells of X per item) repays them.

        Draw random numbers before, not inside ``work``, so that threads cannot change a result.
        """
        threads = self.threads_for(size)
        return map_in_order(work, list(items), threads, label if self.progress else None)
