"""One problem's results on every training set."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from riata.arrays import Floats, Indices
from riata.model.folds import Folds

if TYPE_CHECKING:
    from riata.model.data import Data
    from riata.model.path import Path
    from riata.model.protocols import Loss


@dataclass(frozen=True, eq=False)
class FoldFits:
    """The paths of one problem along a grid of K λs. What was not asked for is left empty."""

    #: How many λs each fold's path reached, (folds,).
    lengths: Indices
    #: What each fold's λs are, as a multiple of the grid: its own λ_max if the grid is relative.
    multiples: Floats
    #: The mean loss of each fold's held-out rows, (K, folds). Infinite where nothing was solved.
    losses: Floats
    #: η of ``Folds.rows``, offset included, (K, rows). It means nothing past the end of a path.
    eta: Floats | None
    paths: list[Path]

    @classmethod
    def of_path(
        cls,
        path: Path,
        count: int,
        data: Data,
        rows: Indices,
        score: Loss | None = None,
        training: Floats | None = None,
    ) -> Self:
        """The results of one fold, from its path along a grid of ``count`` λs.

        A coupled ``score`` judges the held-out rows beside those of the ``training`` weights.
        """
        eta, length = path.fitted(data, rows), len(path.lambdas)
        losses = np.full((count, 1), np.inf)
        if score is not None and data.weights[rows].any():
            if score.coupled and training is not None:
                both = training.copy()
                both[rows] += data.weights[rows]
                losses[:length, 0] = score.held_out(data.y, path.fitted(data), both, training)
            else:
                losses[:length, 0] = score.value(data.y[rows], eta, data.weights[rows])
        if length < count:
            eta = eta[np.minimum(np.arange(count), length - 1)]
        return cls(np.array([length]), np.ones(1), losses, eta, [path])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The results of several sets of folds, side by side."""
        if len(parts) == 1:
            return parts[0]
        etas = [part.eta for part in parts if part.eta is not None]
        return cls(
            np.concatenate([part.lengths for part in parts]),
            np.concatenate([part.multiples for part in parts]),
            np.hstack([part.losses for part in parts]),
            np.hstack(etas) if etas else None,
            [path for part in parts for path in part.paths],
        )

    def interpolated(self, folds: Folds, grid: Floats, lambdas: Floats) -> Floats:
        """``eta`` at other λs: linear between each fold's own, and constant beyond their ends.

        ``grid`` is the descending grid that was solved.
        """
        from riata.tuning.interpolation import interpolate  # imports numba

        assert self.eta is not None
        own = np.ascontiguousarray(self.eta).reshape(len(self.eta), -1)
        outputs, read = own.shape[1] // len(folds.rows), np.empty((len(lambdas), own.shape[1]))
        grids, lengths = np.outer(self.multiples, grid), np.array(self.lengths)
        interpolate(own, grids, lengths, outputs * folds.starts, np.array(lambdas), read)
        return read.reshape(len(lambdas), *self.eta.shape[1:])
