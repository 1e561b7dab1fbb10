"""Predicting and scoring held-out rows as cv.glmnet does: each fold builds a path of its own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from riata import tuning
from riata.arrays import Floats, Indices
from riata.errors import InputError
from riata.model.method import Context
from riata.model.path import Path
from riata.r import grids
from riata.r.glmnet.measures import Measure, measure_of
from riata.r.glmnet.path import Net
from riata.r.glmnet.relaxation import blend, refitted
from riata.r.glmnet.sample import Sample
from riata.tuning import FoldFits, Folds

#: Below these many rows per fold, R scores row by row, and a Cox model by differences.
FEW_ROWS, FEW_FOR_COX = 3, 10


def curves(
    nets: Sequence[Net],
    sample: Sample,
    folds: Folds,
    lambdas: Sequence[Floats],
    context: Context | None = None,
) -> list[tuple[Floats, Floats]]:
    """cvm and cvsd of the default measure, for nets that differ only in α, each at its own λs."""
    return [curve(sample, folds, fits) for fits in predicted(nets, sample, folds, lambdas, context)]


def predicted(
    nets: Sequence[Net],
    sample: Sample,
    folds: Folds,
    lambdas: Sequence[Floats],
    context: Context | None = None,
) -> list[FoldFits]:
    """Each net's held-out predictions at its λs, from one batch wherever that can be done."""
    first, rows = nets[0], sample.rows - np.diff(folds.starts)
    if not _suits_batch(first, sample, rows):
        pairs = zip(nets, lambdas, strict=True)
        return [fold_by_fold(net, sample, folds, at, context)[0] for net, at in pairs]
    null_loss: float | Floats = 0.0  # that of each path's own null model
    if first.lambdas is None and not sample.data.factors.all():
        null_loss = np.array([sample.without(held).null_loss for held in folds.held_out])
    solved = tuning.solve_folds(
        [net.problem(sample) for net in nets],
        [net.solved_grid(rows[0], fold=True) for net in nets],
        sample.in_units(folds),
        context,
        relative=first.lambdas is None,
        stop=first.stop(sample.model, null_loss, np.array([[at[-1]] for at in lambdas])),
        predictions=True,
    )
    if first.lambdas is not None:  # the multiples of a given grid are 1
        solved = [replace(fits, multiples=np.ones(len(folds))) for fits in solved]
    return [
        replace(fits, eta=fits.interpolated(folds, net.grid(rows[0]), at))
        for net, fits, at in zip(nets, solved, lambdas, strict=True)
    ]


def _suits_batch(net: Net, sample: Sample, rows: Indices) -> bool:
    """Whether the folds share a grid, and nothing needs to see their coefficients."""
    last = net.grid(rows.min())[-1]
    whole_paths = sample.problem.proximal or (net.stops.pmax or np.inf) < net.p or last == 0
    return last == net.grid(rows.max())[-1] and not whole_paths


def fold_by_fold(
    net: Net,
    sample: Sample,
    folds: Folds,
    lambdas: Floats,
    context: Context | None = None,
    *,
    gammas: Sequence[float] = (1.0,),
    maxp: int | None = None,
    by_position: bool = False,
    factors: Callable[[Indices], Floats] | None = None,
) -> list[FoldFits]:
    """The held-out predictions and the folds' paths at some λs, for each γ.

    ``factors`` gives a training set's penalty factors from the rows that it leaves out.
    """
    solved: dict[int, tuple[Path, Path | None]] = {}

    def read(k: int, gamma: float) -> Path:
        if k not in solved:
            held = folds.held_out[k]
            training = sample.without(held, factors(held) if factors else None)
            own = net.path(training, read_down_to=0.0 if by_position else lambdas[-1])
            solved[k] = own, refitted(training, own, maxp) if min(gammas) < 1 else None
        path = blend(*solved[k], gamma)
        if by_position:
            return path.take(np.minimum(np.arange(len(lambdas)), len(path.lambdas) - 1))
        return grids.interpolate(path, lambdas)

    def predict(gamma: float) -> FoldFits:
        count = len(lambdas)
        return tuning.predict_folds(lambda k: read(k, gamma), count, sample.data, folds, context)

    return list(map(predict, gammas))


def curve(
    sample: Sample,
    folds: Folds,
    fits: FoldFits,
    measure: Measure | None = None,
    grouped: bool = True,
) -> tuple[Floats, Floats]:
    """cvm and cvsd, over the folds or, if they are not ``grouped``, over the rows."""
    data, eta, size = sample.data, fits.eta, sample.rows / len(folds)
    measure = measure or measure_of(sample.model, "default")
    assert eta is not None
    y, weights, totals = (
        data.y[folds.rows],
        data.weights[folds.rows],
        folds.held_weights(data.weights),
    )
    deviance, cox = measure.sign > 0, sample.family == "cox"
    used, spans = np.flatnonzero(totals), folds.spans
    if cox and deviance and (grouped or size < FEW_FOR_COX):
        scores = [_added_deviance(sample, measure, fits.paths[k], folds.weights[k]) for k in used]
        return _summarised(np.column_stack(scores) / totals[used], totals[used])
    if deviance and not cox and not (grouped and size >= FEW_ROWS):
        if measure.by_row:
            return _summarised(measure.score(y, eta, weights), weights)
        alone = [measure.score(y[[i]], eta[:, [i]], np.ones(1)) for i in range(len(y))]
        return _summarised(np.column_stack(alone), weights)
    if measure.by_row:
        means = tuning.fold_means(measure.score(y, eta, weights), data.weights, folds)
        return _summarised(means[:, used], totals[used])
    scores = [measure.score(y[spans[k]], eta[:, spans[k]], weights[spans[k]]) for k in used]
    known = [not (np.isnan(each).all() and cox) for each in scores]  # C needs a pair to compare
    if not any(known):
        raise InputError("type_measure='C' needs a fold with an event before another row's time.")
    return _summarised(np.column_stack(scores)[:, known], totals[used][known])


def _added_deviance(sample: Sample, measure: Measure, path: Path, training: Floats) -> Floats:
    """What the held-out rows add to the training set's (Verweij and van Houwelingen 1993)."""
    data, eta = sample.data, path.fitted(sample.data)
    whole, rest = (w.sum() * measure.score(data.y, eta, w) for w in (data.weights, training))
    return whole - rest


def _summarised(scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """A model that gives some held-out row no mean is infinitely bad."""
    with np.errstate(invalid="ignore"):
        mean, error = tuning.mean_and_error(scores, weights)
    return np.where(np.isnan(mean), np.inf, mean), np.where(np.isfinite(mean), error, 0.0)
