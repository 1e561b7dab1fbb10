"""A call of an R package as a contestant."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np

from riata.arrays import Floats
from riata.errors import InputError
from riata.study.contestants import Contestant, seed_of, usual_response
from riata.study.model import Model, linear
from riata.study.sample import Sample
from riata.support import r_session

PACKAGE = re.compile(r"([A-Za-z][\w.]*)::|(?:library|require)\(['\"]?([A-Za-z][\w.]*)")
LOAD = """for (name in names) if (nzchar(name)) requireNamespace(name, quietly = TRUE)
list(done = 1)"""
RUN = """
if (family == "multinomial") y <- factor(y)
if (family == "cox") {
  strata <- y[, 4]
  y <- if (all(y[, 3] < 0)) survival::Surv(y[, 1], y[, 2]) else
    survival::Surv(y[, 3], y[, 1], y[, 2])
}
.run <- function(code) eval(parse(text = code), parent.frame())
.columns <- function(v) if (is.list(v)) do.call(cbind, lapply(v, as.matrix)) else v
set.seed(.seed)
.started <- proc.time()
fit <- .run(.fit)
.found <- list(seconds = sum((proc.time() - .started)[1:2]))
if (!is.null(.coef)) .found$coef <- .columns(.run(.coef))
if (!is.null(.predict) && !is.null(newx)) .found$predictions <- .run(.predict)
.found
"""


@dataclass(frozen=True, eq=False)
class RCall(Contestant):
    """R code that fits a model to ``x`` and ``y``, run through rpy2 after ``set.seed``.

    The code can also use ``family``, ``weights``, ``clusters``, ``groups`` and, for survival,
    ``strata``. Two classes are 0 and 1, more are a factor, and survival times are a ``Surv``.

    Args:
        call: The code. Its value becomes ``fit``.
        coef: Code for the coefficients, with the intercept first if there is one. With no
            ``predict`` it is ``coef(fit)`` by default, and predicts by the family's usual link.
        predict: Code for the predictions at ``newx``: the mean of y, the probabilities of the
            classes, or the log of the relative hazard.

    Raises:
        InputError: If an argument is not text.

    Examples:
        >>> RCall("glmnet::cv.glmnet(x, y)", coef="coef(fit, s = 'lambda.min')").name
        'glmnet::cv.glmnet'
    """

    call: str
    _: KW_ONLY
    coef: str | None = None
    predict: str | None = None

    def __post_init__(self) -> None:
        for key, code in vars(self).items():
            if not isinstance(code, str) and (key == "call" or code is not None):
                raise InputError(f"{key} of an RCall must be R code as text, not {code!r}.")

    @property
    def name(self) -> str:
        """Its label in results, unless it is given another."""
        return self.call.partition("(")[0].strip()

    def prepare(self) -> None:
        names = ["".join(found) for found in PACKAGE.findall(self.call)]
        r_session.evaluate(LOAD, {"names": ["", *names]})

    def fit(self, sample: Sample, rng: np.random.Generator) -> Model:
        numbered = {"clusters": sample.clusters, "groups": sample.groups}
        inputs = {
            "x": sample.X,
            "y": sample.y if sample.family == "cox" else usual_response(sample),
            "newx": sample.X_test,
            "family": sample.family,
            "weights": np.ones(len(sample.y)) if sample.weights is None else sample.weights,
            **{key: None if labels is None else labels + 1 for key, labels in numbered.items()},
            ".seed": seed_of(rng),
            ".fit": self.call,
            ".coef": self.coef or (None if self.predict else "coef(fit)"),
            ".predict": self.predict,
        }
        found = r_session.evaluate(RUN, inputs)
        model = _linear(found["coef"], sample) if "coef" in found else Model()
        predictions = found.get("predictions", model.predictions)
        return replace(model, predictions=predictions, seconds=found["seconds"].item())

    def about(self, kinds: Sequence[str]) -> dict[str, str]:
        return {"call": "R: " + "; ".join(filter(None, vars(self).values()))}


def _linear(values: Floats, sample: Sample) -> Model:
    values = values[:, 0] if values.shape[1:] == (1,) else values
    if values.ndim > 1 and sample.family not in ("multinomial", "mgaussian"):
        raise InputError(f"coef gave {values.shape[1]} models. Choose one, as with s = .")
    has_intercept = len(values) == sample.X.shape[1] + 1
    return linear(values[0] if has_intercept else 0.0, values[int(has_intercept) :], sample)
