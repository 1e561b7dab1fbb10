"""Searching among subsets of columns by adding, dropping and swapping one at a time."""

from collections.abc import Callable

import numpy as np

from riata.arrays import Floats, Indices

#: Added to the diagonal of the correlation matrix, so that collinear columns can be factored.
JITTER = 1e-11
#: A fit that leaves less than this share of the variance of y is exact.
EXACT = 1e-9


class Exchange:
    """Local search over subsets, given the correlations of some columns and, last, of y.

    The first ``forced`` columns always stay. ``deviance`` is a function of the share of y that is
    left unexplained, and ``cost`` is the price of 0, 1, 2 and so on further columns.
    """

    def __init__(
        self, correlations: Floats, forced: int, deviance: Callable[[Floats], Floats], cost: Floats
    ) -> None:
        self.matrix = correlations + JITTER * np.eye(len(correlations))
        self.forced, self.deviance, self.cost = forced, deviance, cost

    def criterion(self, rss: Floats, size: int | Indices) -> Floats:
        return self.deviance(np.maximum(rss, EXACT)) + self.cost[size - self.forced]

    def search(self) -> list[int]:
        """Prune and mend a generous run of leading columns, and a frugal one. Keep the better."""
        sizes = np.arange(self.forced, self.forced + len(self.cost))
        explained = np.append(0.0, np.cumsum(np.linalg.cholesky(self.matrix)[-1, :-1] ** 2))
        score = self.criterion(1 - explained[sizes], sizes)
        runs = {int(sizes[np.argmin(score - rebate * self.cost)]) for rebate in (0.0, 0.7)}
        return min((self.descend(list(range(run))) for run in sorted(runs)), key=lambda x: x[0])[1]

    def descend(self, chosen: list[int]) -> tuple[float, list[int]]:
        """Take the best move for as long as it helps."""
        value, moved = self.best_move(chosen)
        while moved is not None:
            after, following = self.best_move(moved)
            if after >= value:  # rounding promised a gain
                break
            chosen, value, moved = moved, after, following
        return round(value, 4), sorted(chosen)

    def best_move(self, chosen: list[int]) -> tuple[float, list[int] | None]:
        """A subset's criterion, and a better subset one drop, addition or swap away."""
        size, forced, cross = len(chosen), self.forced, self.matrix[chosen]
        inverse = np.linalg.inv(cross[:, chosen])
        slopes = inverse @ cross  # of every column, and of y, on the chosen ones
        left = self.matrix.diagonal() - np.einsum("ij,ij->j", cross, slopes)
        shared = self.matrix[-1] - cross[:, -1] @ slopes
        # Row 0 keeps every chosen column, and each further row gives one up.
        freed = np.zeros((1 + size - forced, len(left)))
        freed[1:] = slopes[forced:] / np.sqrt(inverse.diagonal()[forced:, None])
        left, shared = left + freed**2, shared + freed * freed[:, -1:]
        rss, left = left[:, -1], left[:, :-1]
        value = float(self.criterion(rss[0], size))
        if size > forced and self.criterion(rss[1:].min(), size - 1) < value:
            out = forced + int(rss[1:].argmin())
            return value, chosen[:out] + chosen[out + 1 :]
        after = rss[:, None] - shared[:, :-1] ** 2 / np.where(left > 1e3 * JITTER, left, np.inf)
        after[:, chosen] = np.inf
        if not after.size:
            return value, None
        if size - forced + 1 < len(self.cost) and self.criterion(after[0].min(), size + 1) < value:
            return value, [*chosen, _first_least(after[0])]
        if size > forced and self.criterion(after[1:].min(), size) < value - 1e-4:
            out, new = divmod(_first_least(after[1:].ravel()), after.shape[1])
            return value, [*chosen[: forced + out], *chosen[forced + out + 1 :], new]
        return value, None


def _first_least(values: Floats) -> int:
    return int(np.argmax(values <= values.min() + 1e-10))
