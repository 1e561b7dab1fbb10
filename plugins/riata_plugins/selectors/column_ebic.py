"""EBIC for models in which a column has a coefficient for each class or response."""

from collections.abc import Sequence

import numpy as np

import riata
from riata.arrays import Floats, Indices
from riata_plugins.selectors.information import EBIC


class ColumnEBIC(EBIC):
    """EBIC that lets in a useless column as seldom as it would with one output.

    Such a column gains a χ² with d degrees of freedom: one for each output, less one if only their
    differences count. It pays the quantile at which a single coefficient's price lies in χ²₁.
    Charging for all its coefficients would keep out real signals.
    """

    name = "column_ebic"

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        outputs = problems[0].outputs
        free = max(outputs - problems[0].loss.shift_invariant, 1)
        return _Priced(**self.parameters, outputs=outputs, free=free).select(problems, context)


class _Priced(EBIC):
    name = "ebic"
    outputs: int = 1
    free: int = 1

    def price(self, sizes: Indices, rows: float, columns: int) -> Floats:
        from scipy.special import chdtrc, chdtri

        counts, candidates = -(-sizes // self.outputs), columns // self.outputs
        single = super().price(np.arange(counts.max() + 1), rows, candidates)
        steps = np.diff(single[single < np.inf]).clip(0)
        prices = np.full(len(single), np.inf)
        prices[: len(steps) + 1] = np.append(0.0, chdtri(self.free, chdtrc(1, steps)).cumsum())
        least = prices[counts.min()]  # unpenalised columns are in, however many they are
        return prices[counts] if least < np.inf else np.where(counts > counts.min(), np.inf, 0.0)


@riata.hookimpl
def riata_selectors() -> list[riata.Selector]:
    return [ColumnEBIC()]
