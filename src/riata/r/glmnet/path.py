"""glmnet's grid and early stop, in the terms of ``riata.tuning``."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from riata import tuning
from riata.arrays import Floats
from riata.errors import ConvergenceError, InputError
from riata.model import lookup
from riata.model.path import Path
from riata.model.problem import Problem
from riata.model.solving.stopping import NO_STOP
from riata.r import grids
from riata.r.glmnet.families import Family
from riata.r.glmnet.sample import Sample
from riata.r.inputs import in_model

#: The automatic grid starts as if α were at least this.
SMALLEST_ALPHA = 1e-3
#: R stops when no step exceeds √thresh. riata's optimality condition is this share of that.
TIGHTER = 0.01


class Stops(NamedTuple):
    """When a path or a solve ends early. The names and defaults are those of glmnet.control."""

    fdev: float = 1e-5
    devmax: float = 0.999
    mnlam: int = 5
    dfmax: int | None = None
    pmax: int | None = None
    thresh: float | None = None

    def levelling(self, model: Family) -> dict[str, Any]:
        """The least gain in the share explained that lets a path go on, as fields of ``Stop``."""
        fdev, lag = self.fdev, max(self.mnlam - 1, 1)
        rules: dict[str, dict[str, Any]] = {
            "gaussian": {"gain": 0.0, "relative_gain": fdev},
            "mgaussian": {"gain": fdev, "relative_gain": -fdev},
            "poisson": {"gain": 0.0, "relative_gain": 10 * fdev, "lag": lag},
            "cox": {"gain": 0.0, "relative_gain": 100 * fdev, "lag": lag},
        }
        return rules.get(model.family, {"gain": fdev}) if fdev else {}


@dataclass(frozen=True)
class Net:
    """The settings of a glmnet path."""

    alpha: float
    #: The number of columns that sets the default ``ratio``, dropped ones included.
    p: int
    nlambda: int = 100
    ratio: float | None = None
    #: A descending grid to use in place of the automatic one.
    lambdas: Floats | None = None
    stops: Stops = field(default_factory=Stops)

    def path(self, sample: Sample, read_down_to: float | None = None) -> Path:
        """The solutions, labelled with glmnet's λ. A fold says how far down it will be read."""
        return paths([self], sample, read_down_to)[0]

    def problem(self, sample: Sample) -> Problem:
        """What the engine solves."""
        penalty = grids.elastic_net(self.alpha)
        if sample.model.grouped:
            penalty = lookup.penalty("group_elastic_net", alpha=self.alpha)
        thresh = self.stops.thresh
        return sample.problem.replace(penalty=penalty, tolerance=thresh and TIGHTER * thresh**0.5)

    def grid(self, rows: int) -> Floats:
        """The given λs, or else multiples of λ_max."""
        if self.lambdas is not None:
            return self.lambdas
        return tuning.geometric(1.0, self.ratio or (0.01 if rows < self.p else 1e-4), self.nlambda)

    def solved_grid(self, rows: int, fold: bool) -> Floats:
        """``grid`` as it is solved. A fold's first point also stands for every larger λ."""
        grid = self.grid(rows)
        null = fold and self.lambdas is None and self.alpha < SMALLEST_ALPHA
        return np.append(np.inf, grid[1:]) if null else grid

    def stop(self, model: Family, null_loss: Any, floor: Any = -np.inf) -> tuning.Stop:
        """The rule that ends the path. Only ``dfmax`` ends a given grid."""
        size = np.inf if self.stops.dfmax is None else self.stops.dfmax
        if self.lambdas is not None:
            return NO_STOP if size == np.inf else tuning.Stop(max_size=size)
        shortest, levelling = self.stops.mnlam, self.stops.levelling(model)
        return tuning.Stop(
            size, floor, self.stops.devmax, shortest=shortest, null_loss=null_loss, **levelling
        )


def paths(nets: Sequence[Net], sample: Sample, read_down_to: float | None = None) -> list[Path]:
    """The paths of some nets that differ only in α, from one batch."""
    first, fold = nets[0], read_down_to is not None
    solved = tuning.solve_folds(
        [net.problem(sample) for net in nets],
        [net.solved_grid(sample.rows, fold) for net in nets],
        sample.in_units(tuning.Folds.untested(sample.data.weights)),
        relative=first.lambdas is None,
        stop=first.stop(sample.model, sample.null_loss, read_down_to or -np.inf),
        paths=True,
    )
    found = []
    for net, fits in zip(nets, solved, strict=True):
        path = sample.restored(_within_pmax(fits.paths[0], net.stops.pmax))
        labels = net.grid(sample.rows) * (fits.multiples[0] if net.lambdas is None else 1.0)
        found.append(unless_separated(sample, grids.labelled(path, labels)))
    return found


def _within_pmax(path: Path, pmax: int | None) -> Path:
    if pmax is None or len(path.support) <= pmax:
        return path
    ever_active = np.logical_or.accumulate(in_model(path)).sum(axis=1)
    kept = np.count_nonzero(ever_active <= pmax)
    if not kept:
        raise InputError(f"The first model already has more than pmax={pmax} variables.")
    if kept < len(ever_active):
        warnings.warn(f"More than pmax={pmax} variables; the path ends early.", stacklevel=2)
    return path.take(slice(kept))


def unless_separated(sample: Sample, path: Path) -> Path:
    """Separation drives the gradient to zero too, but not at any finite coefficients."""
    loss, y = sample.model.loss, sample.data.y
    if path.lambdas[-1] == 0 and path.loss[-1] < 1e-7 and path.sizes[-1]:
        if loss.family == "cox":
            raise ConvergenceError("The variables order the events, so lambda = 0 has no solution.")
        if loss.family in ("binomial", "multinomial") and not y.all():
            raise ConvergenceError(
                "The variables separate the classes, so lambda = 0 has no solution."
            )
    return path
