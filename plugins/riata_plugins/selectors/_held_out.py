"""The held-out predictions of one set of folds, and how good they are."""

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats, Indices
from riata_plugins.selectors._criteria import CRITERIA
from riata_plugins.selectors._folds import Fold


class HeldOut:
    """Filled fold by fold, on any thread. Scores have one entry for each λ."""

    def __init__(self, problem: riata.Problem, folds: list[Fold], criterion: str) -> None:
        self.problem, self.folds, self.criterion = problem, folds, criterion
        loss, weights = problem.loss, problem.data.weights
        totals = np.array([weights[fold.held_out].sum() for fold in folds])
        self.shares = totals / totals.sum()
        #: Whether a row's cost depends on the other rows.
        self.joint = criterion in ("tau", "trimmed") or (
            criterion == "loss" and loss.kernel is not None and loss.kernel.joint
        )
        #: An outlier costs every model alike, and should not make them all look equal.
        self.clipped = criterion == "loss" and loss.residual and not loss.quadratic
        self.means: dict[int, Floats] = {}
        self.etas: dict[int, Floats] = {}

    def predict(self, k: int, lambdas: Floats) -> None:
        """Fit the other rows, and score fold k."""
        rows, weights = self.folds[k]
        eta = self.problem.with_data(weights=weights).path(lambdas).fitted(self.problem.data, rows)
        if not self.joint:
            self.means[k] = self._mean(self.problem.data.y[rows], eta, rows)
        if self.joint or self.clipped:
            self.etas[k] = eta

    def score(self) -> Floats:
        """The criterion over all rows."""
        if not self.joint:
            return self.shares @ [self.means[k] for k in range(len(self.folds))]
        rows, eta = self._joined(slice(None))
        return self._mean(self.problem.data.y[rows], eta, rows)

    def error(self, best: int) -> Floats:
        """The criterion's standard error, from its spread over the folds."""
        if self.clipped:
            means = self._clipped_means(best)
        elif self.joint:
            means = self._joint_means()
        else:
            means = [self.means[k] for k in range(len(self.folds))]
        deviations = means - self.shares @ means
        return np.sqrt(self.shares @ deviations**2 / (len(means) - 1))

    def _mean(self, y: Floats, eta: Floats, rows: Indices) -> Floats:
        weights = self.problem.data.weights[rows]
        if self.criterion == "loss":
            return self.problem.loss.value(y, eta, weights)
        return self._costs(eta, rows) @ weights / weights.sum()

    def _costs(self, eta: Floats, rows: Indices) -> Floats:
        data = self.problem.data
        errors = data.y[rows] - self.problem.loss.mean(eta)
        return CRITERIA[self.criterion](errors, data.weights[rows])

    def _joined(self, points: slice | int) -> tuple[Indices, Floats]:
        rows = np.concatenate([fold.held_out for fold in self.folds])
        return rows, np.hstack([self.etas[k][points] for k in range(len(self.folds))])

    def _clipped_means(self, best: int) -> list[Floats]:
        data, (rows, eta), means = self.problem.data, self._joined(best), []
        reach = 4 * stats.spread(data.y[rows] - eta, data.weights[rows])
        for k, (rows, _) in enumerate(self.folds):
            eta = self.etas[k]
            y = np.clip(data.y[rows], eta.min(axis=0) - reach, eta.max(axis=0) + reach)
            means.append(self._mean(y, eta, rows))
        return means

    def _joint_means(self) -> list[Floats]:
        if self.criterion == "loss":  # it has no cost by row
            y, folds = self.problem.data.y, enumerate(self.folds)
            return [self._mean(y[rows], self.etas[k], rows) for k, (rows, _) in folds]
        rows, eta = self._joined(slice(None))
        weights = self.problem.data.weights[rows]
        starts = np.cumsum([0, *(len(fold.held_out) for fold in self.folds[:-1])])
        sums = np.add.reduceat(self._costs(eta, rows) * weights, starts, axis=1)
        return list((sums / np.add.reduceat(weights, starts)).T)
