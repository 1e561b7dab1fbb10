"""Survival curves of a Cox model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from riata.arrays import Floats, Indices
from riata.errors import InputError
from riata.model import lookup
from riata.model.data import Data
from riata.r import inputs
from riata.r.glmnet.cv_result import CvGlmnetFit
from riata.r.glmnet.fit import GlmnetFit
from riata.r.printing import table
from riata.support import checks
from riata.tables.survival import EVENT, START, STRATUM, TIME


def survfit(
    formula: GlmnetFit | CvGlmnetFit,
    s: Any = None,
    *,
    x: Any,
    y: Any,
    newx: Any = None,
    newstrata: Any = None,
    newoffset: Any = None,
    **given: Any,
) -> Any:
    """R's ``survfit`` of a Cox fit: S(t) = exp(−H(t)·exp η), with Efron's estimate of H.

    x and y are those of the fit, which remembers its weights and offset. The curves are those of
    the rows of ``newx`` or, without it, of the mean η in each stratum. Returns ``SurvivalCurves``,
    or a list of them for several λs. Raises ``InputError`` for a fit of another family.

    >>> from riata.r import Surv, glmnet
    >>> x, y = [[0.0], [1], [0], [1]], Surv([1, 2, 3, 4], [1, 0, 1, 0])
    >>> survfit(glmnet(x, y, "cox", lambda_=9), 9, x=x, y=y).cumhaz
    array([0.25, 0.25, 0.75, 0.75])
    """
    fit = formula
    if isinstance(fit, CvGlmnetFit):
        s, given = fit.chosen("lambda.1se" if s is None else s, given)
        fit = fit.glmnet_fit
    if fit.family != "cox":
        raise InputError(f"survfit needs a fit of the cox family, not {fit.family}.")
    by_row = {name: given.pop(name, (fit.call or {}).get(name)) for name in ("weights", "offset")}
    path = fit.at(s, False, given.pop("gamma", 1.0), given)
    data, labels = inputs.times(x, y, **by_row)
    fitted = fit.labels.linear_predictor(path, x, "x", data.offset)
    if newx is None:
        strata = np.unique(data.y[:, STRATUM]).astype(np.intp)
        eta = np.tile(np.average(fitted, axis=0, weights=data.weights), (len(strata), 1))
    else:
        eta = fit.labels.linear_predictor(path, newx, "newx", newoffset)
        strata = _new_strata(newstrata, labels.classes, len(eta))
    names = None if labels.classes is None else labels.classes[strata].tolist()
    curves = [_curves(data, fitted[:, k], eta[:, k], strata, names) for k in range(eta.shape[1])]
    return curves[0] if len(curves) == 1 else curves


def _new_strata(newstrata: Any, known: np.ndarray | None, count: int) -> Indices:
    if (newstrata is None) != (known is None):
        raise InputError("With newx, newstrata must be given if, and only if, y has strata.")
    if known is None:
        return np.zeros(count, np.intp)
    code = {label: k for k, label in enumerate(known.tolist())}
    column = checks.as_column(newstrata, "newstrata", count, None)
    strata = np.array([code.get(label, -1) for label in column.tolist()])
    checks.refuse(strata < 0, "newstrata has a label that y lacks", "row", None)
    return strata


def _curves(data: Data, fitted: Floats, eta: Floats, strata: Indices, names: Any) -> SurvivalCurves:
    """A curve for each η, in its stratum."""
    centre = np.average(fitted, weights=data.weights)
    hazard = lookup.loss("cox").hazard(data.y, fitted - centre, data.weights)  # type: ignore[attr-defined]
    tables = {k: _life_table(data, k, *hazard) for k in np.unique(strata).tolist()}
    sizes, risks = np.bincount(data.y[:, STRATUM].astype(np.intp))[strata], np.exp(eta - centre)
    if names is None:
        time, at_risk, events, censored, baseline = tables[0]
        cumhaz = np.outer(baseline, risks) if len(risks) > 1 else baseline * risks
        return SurvivalCurves(sizes[0], time, at_risk, events, censored, cumhaz, None, None)
    lengths = np.array([tables[k].shape[1] for k in strata])
    time, at_risk, events, censored, baseline = np.hstack([tables[k] for k in strata])
    cumhaz = baseline * risks.repeat(lengths)
    return SurvivalCurves(sizes, time, at_risk, events, censored, cumhaz, lengths, names)


def _life_table(data: Data, stratum: int, labels: Floats, times: Floats, steps: Floats) -> Floats:
    """A stratum's times, the weights at risk, dying and censored, and the cumulative hazard."""
    inside = data.y[:, STRATUM] == stratum
    y, weights = data.y[inside], data.weights[inside]
    time, place = np.unique(y[:, TIME], return_inverse=True)
    events, censored = (np.bincount(place, weights * e) for e in (y[:, EVENT], 1 - y[:, EVENT]))
    entering = np.bincount(time.searchsorted(y[:, START], "right"), weights, len(time))
    at_risk = np.cumsum(entering - events - censored) + events + censored
    own = labels == stratum
    hazard = np.bincount(time.searchsorted(times[own]), steps[own], len(time)).cumsum()
    return np.array([time, at_risk, events, censored, hazard])


@dataclass(frozen=True, repr=False, eq=False)
class SurvivalCurves:
    """Curves as R holds them: a column of ``surv`` for each or, with strata, end to end."""

    n: Any
    time: Floats
    n_risk: Floats
    n_event: Floats
    n_censor: Floats
    cumhaz: Floats
    #: With strata, each curve's number of times and the label of its stratum.
    strata: Indices | None
    labels: list[Any] | None

    @property
    def surv(self) -> Floats:
        """The chance of surviving beyond each time."""
        return np.exp(-self.cumhaz)

    def plot(self, ax: Any = None, **graphical: Any) -> Any:
        """Draw each curve against time."""
        from riata.drawing.axes import axes_or_new
        from riata.r.plots import styled

        ax, lines = axes_or_new(ax), []
        for time, surv, _ in self._each():
            lines += ax.step(np.append(0, time), np.append(1, surv), where="post")
        ax.set(xlabel="Time", ylabel="Survival", ylim=(0, 1.03))
        return styled(ax, lines, graphical)

    def _each(self) -> list[tuple[Floats, ...]]:
        """Each curve's times, survival and events."""
        if self.strata is None:
            return [(self.time, s, self.n_event) for s in self.surv.reshape(len(self.time), -1).T]
        ends = self.strata.cumsum()[:-1]
        parts = (np.split(each, ends) for each in (self.time, self.surv, self.n_event))
        return list(zip(*parts, strict=True))

    def __repr__(self) -> str:
        curves = self._each()
        columns = {
            "n": np.broadcast_to(self.n, len(curves)),
            "events": [events.sum() for _, _, events in curves],
            "median": [np.append(time[surv <= 0.5], np.nan)[0] for time, surv, _ in curves],
        }
        return table("survfit", ({"stratum": self.labels} if self.labels else {}) | columns)
