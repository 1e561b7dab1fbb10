"""What can take part: riata's methods, estimators, functions, R calls and the null model."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from riata.errors import InputError
from riata.model import families, lookup
from riata.model.method import Context, Method
from riata.model.parts import PARTS
from riata.study.fingerprint import fingerprint
from riata.study.model import Model, as_model
from riata.study.parity import parity_status
from riata.study.sample import Sample
from riata.study.scenario import Scenario

#: The label of the null model, which takes part in everything.
NULL = "null model"
#: Names, ``Method`` objects, estimators, functions or R calls, or a dict that labels them.
Methods = Sequence[Any] | Mapping[str, Any]


class Contestant:
    """Something that makes a model of a sample."""

    def prepare(self) -> None:
        """Load what the first fit would. This is not timed."""

    def warm_up(self, family: str) -> None:
        """Run compiled code once. This counts against the time limit, but is not timed."""

    def fit(self, sample: Sample, rng: np.random.Generator) -> Model:
        raise NotImplementedError

    def definition(self) -> Any:
        """All that its fits depend on, as JSON."""
        return fingerprint(vars(self))

    def about(self, kinds: Sequence[str]) -> dict[str, str]:
        """Its row in the report's table of methods, where y is of these families."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Native(Contestant):
    """One of riata's methods."""

    method: Method

    def in_family(self, family: str) -> Method:
        """The family's default for "default", and its loss for a least-squares method."""
        if family == families.GAUSSIAN:
            return self.method
        if families.is_default(self.method):
            return families.default_method(family)
        loss = self.method.part("loss")
        # Any loss of residuals predicts a number, which a probability or a count is too.
        if not loss.quadratic and not families.is_structured(family):
            return self.method
        return families.in_family(self.method, family)

    def warm_up(self, family: str) -> None:
        with suppress(Exception):  # the real fit will report it
            toy = Scenario(n=40, p=6, coef=[1], family=family).draw(0).data
            self.in_family(family).estimate(toy, Context(threads=1))

    def fit(self, sample: Sample, rng: np.random.Generator) -> Model:
        method = self.in_family(sample.family)
        return as_model(method.estimate(sample.data, Context(rng, threads=1)), sample)

    def definition(self) -> Any:
        return fingerprint(self.method)

    def about(self, kinds: Sequence[str]) -> dict[str, str]:
        forms = []
        for family in kinds:
            with suppress(InputError):  # its fits will say so
                forms.append(self.in_family(family))
        parts = {kind: [form.part(kind).name for form in forms] for kind in PARTS}
        parts["parity with R"] = list(map(parity_status, forms))
        return {key: " / ".join(dict.fromkeys(names)) for key, names in parts.items()}


@dataclass(frozen=True, eq=False)
class Estimator(Contestant):
    """An object with scikit-learn's ``fit`` and ``predict``. Each fit gets a fresh copy."""

    estimator: Any

    def fit(self, sample: Sample, rng: np.random.Generator) -> Model:
        if hasattr(self.estimator, "get_params"):
            from sklearn.base import clone

            fresh, seed = clone(self.estimator), seed_of(rng)
            unset = (key for key, value in fresh.get_params().items() if value is None)
            fresh.set_params(**{key: seed for key in unset if key.endswith("random_state")})
        else:
            fresh = deepcopy(self.estimator)
        weights = {} if sample.weights is None else {"sample_weight": sample.weights}
        fresh.fit(sample.X, usual_response(sample), **weights)
        return as_model(fresh, sample)

    def about(self, kinds: Sequence[str]) -> dict[str, str]:
        plain = type(self.estimator).__repr__ is object.__repr__
        text = type(self.estimator).__name__ if plain else repr(self.estimator)
        return {"call": " ".join(text.split())}


@dataclass(frozen=True, eq=False)
class Function(Contestant):
    """``function(X, y)``. It also gets those of ``EXTRAS`` that it has parameters for."""

    function: Any
    EXTRAS = ("random_state", "family", "clusters", "column_groups", "sample_weight")

    def fit(self, sample: Sample, rng: np.random.Generator) -> Model:
        values = seed_of(rng), sample.family, sample.clusters, sample.groups, sample.weights
        parameters = inspect.signature(self.function).parameters
        bound = getattr(self.function, "keywords", {})
        extras = {
            key: value
            for key, value in zip(self.EXTRAS, values, strict=True)
            if key in parameters and key not in bound
        }
        return as_model(self.function(sample.X, usual_response(sample), **extras), sample)

    def about(self, kinds: Sequence[str]) -> dict[str, str]:
        return {"call": f"{label_of(self.function)}(X, y)"}


class NullModel(Contestant):
    """One prediction for every row: the mean, or the quantile, of the rows without gross errors."""

    def fit(self, sample: Sample, rng: np.random.Generator) -> Model:
        weights = np.ones(len(sample.y)) if sample.weights is None else sample.weights
        if sample.outliers is not None and weights[~sample.outliers].any():
            weights = weights * ~sample.outliers
        level: Any
        if sample.family == "cox":
            level = 0.0
        elif sample.quantile is None:
            level = np.average(sample.y, axis=0, weights=weights)
        else:
            level = np.quantile(sample.y, sample.quantile, weights=weights, method="inverted_cdf")
        rows = 0 if sample.y_test is None else len(sample.y_test)
        coef = np.zeros((sample.X.shape[1], *np.shape(level)))
        intercept = level if sample.family == families.GAUSSIAN else None
        return Model(np.full((rows, *np.shape(level)), level), intercept, coef)

    def about(self, kinds: Sequence[str]) -> dict[str, str]:
        return {"call": "one prediction for every row"}


def seed_of(rng: np.random.Generator) -> int:
    """A seed that scikit-learn and R accept."""
    return int(rng.integers(2**31 - 1))


def usual_response(sample: Sample) -> Any:
    """y as other libraries take it: class numbers, or scikit-survival's records."""
    if sample.family == "multinomial":
        if (sample.y % 1).any():
            raise InputError("Only riata's methods take counts of several classes.")
        return sample.y.argmax(axis=1)
    if sample.family != "cox":
        return sample.y
    time, event, start, stratum = sample.y.T
    if (start >= 0).any() or stratum.any():
        raise InputError("Only riata's methods and R calls take start times or strata.")
    return np.array(list(zip(event > 0, time, strict=True)), [("event", bool), ("time", float)])


def labelled(methods: Methods) -> dict[str, Any]:
    """Methods by the label that they have in results."""
    if isinstance(methods, Mapping):
        return labelled_pairs(list(methods.items()))
    single = isinstance(methods, str) or not isinstance(methods, Iterable) or _kind_of(methods)
    return labelled_pairs([(label_of(m), m) for m in ([methods] if single else methods)])


def labelled_pairs(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    """Pairs of a label and a method, once they are known to be that."""
    labels = [label for label, _ in pairs]
    if not labels:
        raise InputError("methods must hold at least one method.")
    for label, method in pairs:
        if isinstance(method, type):
            raise InputError(f"methods holds the class {method.__name__}. Add () to make one.")
        if not (isinstance(method, str) or _kind_of(method)):
            raise InputError(
                "methods must hold names, riata methods, estimators, functions or R calls, "
                f"not {method!r}."
            )
        if not label or not isinstance(label, str) or [*labels, NULL].count(label) > 1:
            raise InputError(f"methods must each have a name of their own, unlike {label!r}.")
    return dict(pairs)


def entered(methods: Methods) -> dict[str, Contestant]:
    """The contestants by label, and the null model, once all their parts are known to exist."""
    found: dict[str, Contestant] = {}
    for label, method in labelled(methods).items():
        try:
            if isinstance(method, str | Method):
                method = lookup.method(method)
                for kind in PARTS:
                    method.part(kind)
        except InputError as error:
            raise InputError(f"methods: {error}") from None
        found[label] = method if isinstance(method, Contestant) else _kind_of(method)(method)
    return found | {NULL: NullModel()}


def _kind_of(method: Any) -> Any:
    if isinstance(method, Contestant):
        return type(method)
    if isinstance(method, Method):
        return Native
    if hasattr(method, "fit") and hasattr(method, "predict"):
        return Estimator
    return Function if callable(method) else None


def label_of(method: Any) -> Any:
    """The label of a method that was given none."""
    if isinstance(method, Method | Contestant):
        return getattr(method, "name", None)
    function = getattr(method, "func", method)
    return (
        method if isinstance(method, str) else getattr(function, "__name__", type(method).__name__)
    )
