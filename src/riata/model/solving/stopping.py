"""Ending a path before the end of its grid."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from riata.model.path import Path


class Stop(NamedTuple):
    """A path ends with the first model that meets any of these. By default none does.

    For a batch, any field may be an array that broadcasts to (problems, folds).
    """

    #: It has more non-zero slopes than this.
    max_size: Any = np.inf
    #: Its λ is at most this.
    floor: Any = -np.inf
    #: It explains more than this share of the null loss.
    explained: Any = np.inf
    #: That share has grown by less than gain + relative_gain·share over the last ``lag`` models.
    gain: Any = -np.inf
    relative_gain: Any = 0.0
    lag: Any = 1
    #: Only the floor ends a path of fewer models than this.
    shortest: Any = 1
    #: The null loss, or 0 for that of the path's own null model.
    null_loss: Any = 0.0

    def jobs(self, shape: int | tuple[int, int]) -> Any:
        """The engine's records for paths that end by this rule, on a grid as it is given."""
        from riata.engine.log import JOB  # imports numba

        jobs = np.zeros(shape, JOB)
        for name, value in zip(self._fields, self, strict=True):
            jobs[name] = value
        jobs["multiple"], jobs["bar"] = 1.0, np.inf
        return jobs

    def length(self, path: Path) -> int | None:
        """How many of a path's models to keep, if any of them ends it."""
        return self.first_end(path.lambdas, path.loss, path.sizes)

    def first_end(self, lambdas: Any, loss: Any, sizes: Any) -> int | None:
        """``length``, from the models' λs, losses and sizes."""
        from riata.engine.log import ends_path, explained  # imports numba

        rule = self._replace(null_loss=self.null_loss or loss[0])
        positions = np.arange(len(loss))
        now = explained(rule, loss, sizes)
        before = now[np.maximum(positions - self.lag, 0)]
        ends = ends_path(rule, positions, lambdas, sizes, now, before)
        return int(ends.argmax()) + 1 if ends.any() else None

    def cut(self, path: Path) -> Path:
        """The path as far as it goes under this rule."""
        length = None if self is NO_STOP else self.length(path)
        return path if length is None else path.take(slice(length))


NO_STOP = Stop()
