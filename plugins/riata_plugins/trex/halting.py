"""One path over X and given dummies, with its coefficients, that can be taken up again."""

from typing import Any

import numpy as np

import riata
from riata.arrays import Floats, Indices, dense
from riata_plugins.protection.columns import Columns, Rows, unit_response
from riata_plugins.trex.groups import Groups, cross_validated_ridge, group_labels
from riata_plugins.trex.segments import Segment, find_ends
from riata_plugins.trex.settings import RandomExperiments


class HaltingPath:
    """The least angle or lasso path of y on [X D], which halts once so many dummies are active."""

    def __init__(
        self,
        data: riata.Data,
        dummies: Floats,
        settings: RandomExperiments,
        rng: np.random.Generator,
    ) -> None:
        """A grouped variant appends its ridge term, and gives the columns unit variance again."""
        values, y, self.ridge = np.hstack([dense(data.X), dummies]), data.y, settings.ridge
        self.p = data.X.shape[1]
        if settings.grouped:
            real = Columns(data.X, Rows.weighted(np.ones(len(y))))
            if self.ridge is None:
                self.ridge = cross_validated_ridge(real, unit_response(real.rows, y), rng)
            groups = Groups(real, str(settings.variant), settings.group_correlation, self.ridge)
            values = dense(groups.augmented(values, 0, dummies.shape[1] // self.p))
            values = (values - values.mean(0)) / values.std(0, ddof=1)
            y = np.pad(y, (0, len(values) - len(y)))
            y -= y.mean()
        rows = Rows.weighted(np.ones(len(y)), data.intercept)
        self._columns = Columns(values, rows, scaled=settings.scaling != "none")
        self._segment = Segment.first(settings.path_solver, unit_response(rows, y))
        self._length, self._most = np.linalg.norm(rows.prepare(y)), 8 * min(values.shape)
        #: At the start and at the end of each segment: the active columns and their coefficients.
        self.knots: list[tuple[Indices, Floats]] = [(np.empty(0, np.intp), np.empty(0))]
        find_ends([self._segment], self._columns)

    def advance(self, dummies: float) -> None:
        """Walk to the end of the first segment with this many dummies, or of the path."""
        while (self.knots[-1][0] >= self.p).sum() < dummies and len(self.knots) <= self._most:
            assert self._segment.end is not None
            if self._segment.end.level <= 0:
                return
            self._segment = segment = self._segment.after(self._segment.end)
            find_ends([segment], self._columns)
            assert segment.end is not None
            active = np.array(segment.variables(), np.intp)
            coef = segment.coefficients(segment.end.level) * self._columns.scales[active]
            stays = np.arange(len(active)) != segment.end.leaving
            self.knots.append((active[stays], self._length * coef[stays]))


def groups_of(X: Any, correlation: float) -> Indices:
    """The group of each column of a matrix."""
    return group_labels(Columns(X, Rows.weighted(np.ones(X.shape[0]))), correlation)
