"""Multi-step adaptive estimation (Bühlmann and Meier 2008; Xiao and Xu 2015)."""

from collections.abc import Sequence

import riata
from riata_plugins.weightings.adaptive import reweighted


class MultiStep(riata.Selector):
    """Selects with ``first``, then ``steps`` times reweights by the last model and uses ``later``.

    The weights have seen every row, which flatters cross-validation after the first stage.
    ``later`` is therefore an information criterion by default.
    """

    name = "multistep"
    steps: int = 3
    exponent: float = 1.0
    first: str | riata.Selector = "cv"
    later: str | riata.Selector = "ebic"

    def __post_init__(self) -> None:
        self.require_count("steps")
        self.require(self.exponent > 0, "exponent", "positive")

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        estimate = riata.selector(self.first).select(problems, context)
        problem, later, done = estimate.problem, riata.selector(self.later), 0
        while done < self.steps and estimate.coef.any():
            estimate = later.select([reweighted(problem, estimate.coef, self.exponent)], context)
            done += 1
        return estimate.replace(tuning=estimate.tuning | {"steps": done})


@riata.hookimpl
def riata_selectors() -> list[riata.Selector]:
    return [MultiStep()]
