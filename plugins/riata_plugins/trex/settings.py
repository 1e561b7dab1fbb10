"""The settings of the T-Rex selectors."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import riata
from riata.arrays import Floats, Indices

CHOICES: dict[str, tuple[str | None, ...]] = {
    "protection": ("auto", "always", "none"),
    "solver": (None, "lar", "lasso", "omp"),
    "variant": (None, "ar1", "equi", "bt", "nn", "en", "ien"),
    "scaling": ("l2", "zscore", "none"),
    "linkage": ("single", "complete", "average", "weighted"),
}
STRATEGIES = ("standard", "seeded", "hconcat", "permutation", "permutation_seeded", "skipl")
MOST_EXPERIMENTS = 10_000


class RandomExperiments(riata.Selector):
    """The settings of the random experiments, which both selectors run."""

    #: "auto" guards against whatever the data show, "always" also scales the rows to one size in
    #: any case, and "none" is the published selector.
    protection: str = "auto"
    #: K, the number of experiments.
    experiments: int = 20
    #: "lar", "lasso" or "omp". Left out, it is "lar" without protection or with a variant.
    solver: str | None = None
    #: A distribution, or a function of (L, k, shape) whose matrix is used without centring.
    #: "auto" is normal, but the protection gives long-tailed columns permuted copies of themselves.
    dummies: str | Callable[[int, int, tuple[int, int]], Floats] = "auto"
    dummy_parameters: dict[str, float] | None = None
    #: Whether to draw only the dummies that a path meets, wherever that keeps their law.
    virtual: bool = True
    #: "l2" for unit norms, "zscore" for unit variances, or "none" for prepared data.
    scaling: str = "l2"
    #: Dependency-aware "ar1", "equi", "bt" or "nn", or grouped "en" or "ien".
    variant: str | None = None
    #: For ar1 and equi: the correlation, estimated if left out, and the size that counts as none.
    correlation: float | None = None
    weak_correlation: float = 0.02
    #: For bt and nn: how many correlation levels are searched, and how bt's tree is built.
    correlation_levels: int | None = None
    linkage: str = "single"
    #: For en and ien: the correlation that links two columns, and λ₂, cross-validated if left out.
    group_correlation: float = 0.5
    ridge: float | None = None

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            self.require(getattr(self, name) in choices, name, f"one of {choices}")
        self.require_count("experiments", 2, MOST_EXPERIMENTS)
        self._number("weak_correlation", lambda x: 0 < x < 1, "between 0 and 1")
        self._number("group_correlation", lambda x: 0 <= x <= 1, "from 0 to 1")
        if self.correlation is not None:
            self._number("correlation", lambda x: -1 < x < 1, "between -1 and 1")
        if self.ridge is not None:
            self._number("ridge", lambda x: 0 < x < float("inf"), "positive")
        if self.correlation_levels is not None:
            self.require_count("correlation_levels")
        if self.scaling == "none":
            self.require(self.protection == "none", "protection", "'none' if scaling is")
        if self.grouped and not callable(self.dummies):
            self.require(self.law == "normal", "dummies", "'normal' in a grouped variant")

    def _number(self, name: str, holds: Callable[[Any], bool], expected: str) -> None:
        value = getattr(self, name)
        self.require(isinstance(value, Real) and holds(value), name, f"a number {expected}")

    @property
    def law(self) -> str | None:
        """The name of the dummies' distribution, or None if a function supplies them."""
        if callable(self.dummies):
            return None
        return "normal" if self.dummies == "auto" else self.dummies

    @property
    def grouped(self) -> bool:
        """Whether correlated variables are selected together."""
        return self.variant in ("en", "ien")

    @property
    def locates_signals(self) -> bool:
        """Whether correlation is left to the protection, since no variant deals with it."""
        return self.protection != "none" and self.variant is None

    @property
    def path_solver(self) -> str:
        """The solver in force."""
        return self.solver or ("omp" if self.locates_signals else "lar")

    @property
    def dummy_strategy(self) -> str:
        """How dummies are renewed as their number grows."""
        return "standard"

    @property
    def draws_virtually(self) -> bool:
        """Whether the dummies are independent, normal and virtual."""
        normal = self.law == "normal" and not self.grouped
        return self.virtual and normal and "permutation" not in self.dummy_strategy


class Calibrated(RandomExperiments):
    """The settings of a search for the largest selection that meets a target."""

    fdr: float = 0.1
    #: How dummies are renewed in the L-loop; one of ``STRATEGIES``.
    strategy: str = "standard"
    #: The most dummies per variable, L.
    max_dummy_multiple: int = 10
    #: The voting level at which the L-loop tests the FDP estimate.
    reference_level: float = 0.75
    #: Whether T stops at n/2.
    limit_depth: bool = True
    #: Whether T stops once the unanimous set has not grown for ``stagnant_steps``. Left out, it
    #: does with the solver "omp" and with a protected "skipl".
    stagnation_stop: bool | None = None
    stagnant_steps: int = 5
    #: The voting levels, ascending from ½. Left out, they go up to unanimity by single votes.
    voting_grid: Floats | None = None
    #: The most that a deflated occurrence Φ′ counts for.
    occurrence_cap: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._number("fdr", lambda x: 0 < x < 1, "between 0 and 1")
        self._number("reference_level", lambda x: 0.5 <= x < 1, "from 0.5 to below 1")
        self._number("occurrence_cap", lambda x: x >= 1, "of at least 1")
        if self.voting_grid is not None:
            levels = list(self.voting_grid)
            ordered = len(levels) > 1 and levels == sorted(levels)
            holds = ordered and levels[0] == 0.5 and levels[-1] < 1
            self.require(holds, "voting_grid", "ascending from 0.5 to below 1")
        self.require_count("max_dummy_multiple")
        self.require_count("stagnant_steps")
        self.require(self.strategy in STRATEGIES, "strategy", f"one of {STRATEGIES}")
        if self.grouped or callable(self.dummies):
            fresh = self.strategy in ("standard", "skipl")
            self.require(fresh, "strategy", "'standard' or 'skipl' with grouped or given dummies")

    @property
    def dummy_strategy(self) -> str:
        """How dummies are renewed as their number grows."""
        return self.strategy

    @property
    def stops_on_stagnation(self) -> bool:
        """Whether the stagnation stop is in force."""
        if self.stagnation_stop is not None:
            return self.stagnation_stop
        return self.path_solver == "omp" or (self.strategy == "skipl" and self.protection != "none")


class SingleRound(RandomExperiments):
    """The settings of one round of experiments, which has no target."""

    #: Whether to select by a bootstrap interval of the dummies' coefficients instead.
    bootstrap: bool = False
    resamples: int = 1000
    #: The interval's levels, tried in order. Left out, they are 0, 0.001, ..., 0.999.
    confidences: Floats | None = None
    #: A function of (count, shape) that draws the bootstrap's positions.
    resample: Callable[[int, tuple[int, int]], Indices] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_count("resamples", 2)
        self.require(self.variant not in ("bt", "nn"), "variant", "ar1, equi, en, ien or None")
        if self.confidences is not None:
            self.require(all(0 <= x <= 1 for x in self.confidences), "confidences", "from 0 to 1")
