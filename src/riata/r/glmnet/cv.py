"""cv.glmnet."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from riata import tuning
from riata.arrays import Floats
from riata.errors import InputError
from riata.model.method import Context
from riata.r import arguments as check
from riata.r import folds
from riata.r.glmnet import held_out
from riata.r.glmnet.cv_result import CvGlmnetFit, Relaxed
from riata.r.glmnet.fit import DEFAULTS, GlmnetFit
from riata.r.glmnet.input import set_up
from riata.r.glmnet.measures import measure_of
from riata.r.random import stream
from riata.support.parallel import available_cores, using_threads


def cv_glmnet(
    x: Any,
    y: Any,
    *,
    type_measure: str = "default",
    nfolds: int = 10,
    foldid: Any = None,
    alignment: str = "lambda",
    grouped: bool = True,
    keep: bool = False,
    parallel: bool = False,
    gamma: Any = None,
    **arguments: Any,
) -> CvGlmnetFit:
    """R's ``cv.glmnet``. Other arguments are those of ``glmnet``.

    Folds come from the stream of ``set_seed``. Each builds its own path, which is then read at the
    λs of the whole data. With ``relax=True``, ``gamma`` (0, ¼, ½, ¾ and 1) is searched too.

    Returns a ``CvGlmnetFit``, and raises what ``glmnet`` does.

    >>> x = np.random.default_rng(0).normal(size=(60, 5))
    >>> cv_glmnet(x, x[:, 2], foldid=np.arange(60) % 3).predict(type="nonzero")
    array([2])
    """
    check.refuse("cv_glmnet", {name: None for name in arguments if name not in DEFAULTS})
    call = DEFAULTS | arguments
    by_position = check.choice("alignment", alignment, ["lambda", "fraction"]) == "fraction"
    if gamma is not None and not call["relax"]:
        raise InputError("gamma needs relax=True.")
    searched = np.unique(check.numbers("gamma", np.arange(5) / 4 if gamma is None else gamma, 0, 1))
    gammas = np.union1d(searched, [1.0]) if call["relax"] else np.ones(1)
    context = Context(threads=available_cores() if parallel else 1, progress=bool(call["trace_it"]))
    with using_threads(context.threads):
        sample, net, _, factors = setup = set_up(x, y, call)
        n, p = sample.data.X.shape
        labels = (
            folds.dealt(stream, n, nfolds)
            if foldid is None
            else folds.labelled("foldid", foldid, n)
        )
        parts = tuning.Folds.of(sample.data.weights, labels)
        measure = measure_of(sample.model, type_measure, n / len(parts))
        fit = GlmnetFit.solve(setup, call)
        by_position &= net.lambdas is None
        if call["relax"] or by_position or factors:
            options = {"gammas": gammas.tolist(), "by_position": by_position, "factors": factors}
            found = held_out.fold_by_fold(
                net, sample, parts, fit.lambda_, context, maxp=call["maxp"], **options
            )
            stream.rnorm(p * len(parts) * bool(call["relax"]))  # as ``with_refits`` does for one
        else:
            found = held_out.predicted([net], sample, parts, [fit.lambda_], context)
        curves = [held_out.curve(sample, parts, fits, measure, grouped) for fits in found]
    if grouped and n / len(parts) < held_out.FEW_ROWS and sample.family != "cox":
        warnings.warn("Under 3 rows per fold; using grouped=False.", stacklevel=2)
    cvm, cvsd = np.array(curves).transpose(1, 0, 2)
    preval = None
    if keep:
        by_fold = np.moveaxis(np.array([fits.eta for fits in found]), 1, -1)
        preval = by_fold[slice(None) if call["relax"] else 0].take(
            np.argsort(parts.rows), axis=int(bool(call["relax"]))
        )
    return CvGlmnetFit(
        glmnet_fit=fit,
        name=measure.name,
        cvm=cvm[-1],
        cvsd=cvsd[-1],
        index=_best_and_simplest(measure.sign * cvm[-1], cvsd[-1]),
        foldid=labels,
        fit_preval=preval,
        relaxed=_relaxed(fit, searched, cvm, cvsd, measure.sign) if call["relax"] else None,
    )


def _best_and_simplest(score: Floats, error: Floats) -> tuple[int, int]:
    """R takes the exact minimum."""
    best = int(np.argmin(score))
    return best, tuning.within_one_error(score, error, best)


def _relaxed(fit: GlmnetFit, gammas: Floats, cvm: Floats, cvsd: Floats, sign: float) -> Relaxed:
    cvm, cvsd = cvm[: len(gammas)], cvsd[: len(gammas)]
    # Both rules prefer the largest λ, then the largest γ.
    chosen = _best_and_simplest(sign * cvm[::-1].T.ravel(), cvsd[::-1].T.ravel())
    points, from_last = np.divmod(chosen, len(gammas))
    index = np.column_stack([points, len(gammas) - 1 - from_last])
    lambda_min, lambda_1se = fit.lambda_[index[:, 0]].tolist()
    gamma_min, gamma_1se = gammas[index[:, 1]].tolist()
    return Relaxed(gammas, cvm, cvsd, index, lambda_min, lambda_1se, gamma_min, gamma_1se)
