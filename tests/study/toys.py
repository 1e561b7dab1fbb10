"""Methods that need no compiled engine, so that worker processes start quickly."""

import os
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import riata
from riata.study import Scenario


class Screen(riata.Method):
    """Least squares on the columns that correlate with y, at a slightly random threshold."""

    name: str = "screen"
    loss: riata.Loss = riata.Loss()
    penalty: riata.Penalty = riata.Penalty()
    weighting: riata.Weighting = riata.Weighting()
    selector: riata.Selector = riata.Selector()
    threshold: float = 0.3

    def estimate(self, data, context):
        X = data.X.toarray() if hasattr(data.X, "toarray") else data.X
        correlations = np.abs(np.corrcoef(data.y, X.T)[0, 1:])
        keep = np.flatnonzero(correlations > self.threshold + 0.02 * context.rng.random())
        fitted = np.linalg.lstsq(np.c_[np.ones(len(X)), X[:, keep]], data.y)[0]
        coef = np.zeros(X.shape[1])
        coef[keep] = fitted[1:]
        return riata.Estimate(
            intercept=fitted[0], coef=coef, problem=SimpleNamespace(loss=self.loss, aside=None)
        )


class Fragile(Screen):
    name: str = "fragile"

    def estimate(self, data, context):
        if data.y[0] > 0:
            raise ValueError("<b>y starts high</b>")
        return super().estimate(data, context)


class Slow(Screen):
    """Takes as many CPU seconds as the environment says, which is no part of its definition."""

    name: str = "slow"

    def estimate(self, data, context):
        end = time.thread_time() + float(os.environ.get("TOY_SECONDS", 0))
        while time.thread_time() < end:
            pass
        if folder := os.environ.get("TOY_PIDS"):
            Path(folder, str(os.getpid())).touch()
        return super().estimate(data, context)


def crash(X, y):
    os._exit(3)


def hang(X, y):
    while not os.environ.get("TOY_AWAKE"):
        pass
    return 0, np.zeros(X.shape[1])


def study(**changes):
    cells = [Scenario(n=n, p=8, response_outliers=share) for n in (20, 30) for share in (0, 0.2)]
    usual = {"cells": cells, "methods": [Screen(), Fragile(), Slow(threshold=0.5)], "replicates": 5}
    return riata.study.Study(**usual | changes)


def run(study, out=None, **options):
    return study.run(out, **{"jobs": 1, "progress": False} | options)


def assert_same(one, other):
    import pandas as pd

    first, second = (results.fits.drop(columns="seconds") for results in (one, other))
    pd.testing.assert_frame_equal(first, second, check_exact=True, check_categorical=False)
