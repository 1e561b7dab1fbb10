"""Formulas, through formulaic."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from formulaic import Formula, ModelSpec, SimpleFormula
from formulaic.errors import DataMismatchWarning, FormulaicError
from formulaic.parser.algos import tokenize
from formulaic.parser.types import Factor, Term, Token

from riata.arrays import MOST_COPIED, Matrix, require_room
from riata.errors import InputError
from riata.support.checks import as_matrix
from riata.tables import faults
from riata.tables.expansion import check_expansion, gathered
from riata.tables.expressions import Expression
from riata.tables.frames import as_numbers, as_pandas, check_size, level_codes, levels_of, pick
from riata.tables.intake import Predictors

#: Missing cells are refused beforehand, and a NaN that a transform makes is refused afterwards.
OPTIONS: dict[str, Any] = {"output": "numpy", "na_action": "ignore"}
INTERCEPT = "1"


def evaluate(
    formula: str, frame: pd.DataFrame, reserved: Iterable[str] = ()
) -> tuple[Predictors, Any, bool]:
    """The predictors, the response, and whether there is an intercept."""
    frame = frame.set_axis(list(map(str, frame.columns.tolist())), axis=1)
    with _explained():
        left, right, runs = _sides(formula, frame, set(reserved))
        responses = pick(frame, _columns_in(left, frame))
        faults.check_complete(responses)
        y = ModelSpec(left, **OPTIONS).get_model_matrix(responses, context={})
        if y.shape[1] != 1 or (not _expressions(left) and levels_of(responses)):
            raise InputError(f"The response {left} must be one column of numbers.")
        plain = [name for term in right for name in runs.get(str(term), ())]
        coded = SimpleFormula([term for term in right if not runs.get(str(term))])
        used = pick(frame, _columns_in(coded, frame, plain))
        levels = _levels(coded, used)
        matrix = ModelSpec(coded, **OPTIONS).get_model_matrix(
            _typed(used, levels, plain), context={}
        )
    spec = matrix.model_spec
    _check_distinct(spec, used)
    sources = _sources(right, runs, spec)
    names = used.columns.tolist()
    coding = FormulaCoding(names, levels, list(sources), list(sources.values()), plain, spec)
    predictors = Predictors(coding.assembled(matrix, used), coding, frame.index)
    return predictors, np.asarray(y), INTERCEPT in list(right)


def _sources(side: Any, runs: dict[str, list[str]], spec: Any) -> dict[str, str]:
    """The label of each column but the intercept's, in order, and the term that it came from."""
    labels, indices = spec.column_names, spec.term_indices
    sources: dict[str, str] = {}
    for term in side:
        run, text = runs.get(str(term)), str(term)
        pairs = zip(run, run, strict=True) if run else ((labels[j], text) for j in indices[term])
        for label, source in pairs if text != INTERCEPT else ():
            if sources.setdefault(label, source) != source:
                raise InputError(f"{label!r} names both a column and a term. Rename the column.")
    return sources


@contextmanager
def _explained() -> Iterator[None]:
    """Turn formulaic's errors, and its warning of an unseen level, into riata's errors."""
    try:
        with (
            warnings.catch_warnings(action="error", category=DataMismatchWarning),
            np.errstate(all="ignore"),
        ):
            yield
    except InputError:
        raise
    except DataMismatchWarning as warning:
        unseen = str(warning).rpartition("): ")[2].partition(". They")[0]
        raise InputError(f"A C() term has levels that the fit never saw: {unseen}.") from None
    except (FormulaicError, SyntaxError, ValueError, TypeError) as error:
        raise InputError(f"Cannot use the formula. {error}") from error


def _sides(
    formula: str, frame: pd.DataFrame, reserved: set[str]
) -> tuple[Any, Any, dict[str, list[str]]]:
    """The two sides, and the runs of columns that terms on the right stand in for."""
    tokens = list(tokenize(formula))
    # formulaic lets "- typo" pass, which would leave the column in the model.
    pick(frame, [token.token for token in tokens if _is_column(token)])
    check_expansion(formula, frame.shape[1])
    dtypes = list(zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True))
    runs = gathered(formula, (pair for pair in dtypes if pair[0] not in reserved))
    parsed = _parsed(formula, list(runs))
    if not all(isinstance(getattr(parsed, side, None), SimpleFormula) for side in ("lhs", "rhs")):
        raise InputError(f"A formula has the form 'response ~ terms', not {formula!r}.")
    # It also misreads a response with a dot in its name, so "." is expanded without the left side.
    taken = reserved.union(_columns_in(parsed.lhs, frame))
    tilde: Any = next(t for t in tokens if t.kind is Token.Kind.OPERATOR and "~" in t.token)
    right = formula[formula.index("~", tilde.source_start) + 1 :]
    available = [name for name in runs if name not in taken]
    meant = (t.token == "." or (_is_column(t) and t.token == INTERCEPT) for t in tokens)
    if INTERCEPT in available and any(meant):
        raise InputError("This formula would take the column '1' for the intercept. Rename it.")
    return parsed.lhs, _parsed(right, available), runs


def _is_column(token: Token) -> bool:
    return token.kind is Token.Kind.NAME and token.token != "."


def _parsed(formula: str, available: list[str]) -> Any:
    return Formula.from_spec(formula, context={"__formulaic_variables_available__": available})


def _factors(side: Any, method: Factor.EvalMethod) -> list[str]:
    return [each.expr for term in side for each in term.factors if each.eval_method is method]


def _expressions(side: Any) -> list[Expression]:
    return list(map(Expression, _factors(side, Factor.EvalMethod.PYTHON)))


def _columns_in(side: Any, frame: pd.DataFrame, others: Iterable[str] = ()) -> list[str]:
    names = {*others, *_factors(side, Factor.EvalMethod.LOOKUP)}
    names.update(name for expression in _expressions(side) for name in expression.names())
    return [name for name in frame.columns.tolist() if name in names]


def _levels(side: Any, used: pd.DataFrame) -> dict[str, list[str]]:
    """The levels of the text columns. ``C()`` vouches for a column that would be refused."""
    faults.check_complete(used)
    vouched = {name for expression in _expressions(side) for name in expression.categorised()}
    vouched = {name for name in vouched if name in used}
    text = [name for name in vouched if used[name].dtype.kind == "O"]
    used = used.copy(deep=False)
    for name in text:
        used[name] = used[name].astype("category")
    levels = levels_of(used)
    bare = set(_factors(side, Factor.EvalMethod.LOOKUP))
    faults.check_not_labels({name: levels[name] for name in levels if name in bare}, len(used))
    counts = {name: used[name].nunique() for name in {*levels, *vouched}}
    widths = {str(term): math.prod(counts.get(n, 1) for n in _expanded(term)) for term in side}
    check_size({term: width for term, width in widths.items() if width > 1}, len(used))
    products = sum(widths[str(term)] for term in side if len(term.factors) > 1)
    what = f"The formula's {products:,} columns of interactions"
    require_room(what, products * len(used), "Use fewer, or build X yourself.", MOST_COPIED)
    return levels


def _expanded(term: Any) -> Iterator[str]:
    """The columns of a term that become indicators if they hold categories."""
    yield from _factors([term], Factor.EvalMethod.LOOKUP)
    for expression in _expressions([term]):
        yield from expression.categorised()


def _check_distinct(spec: Any, used: pd.DataFrame) -> None:
    """formulaic files a transform's state under a respelt name, which two columns may share."""
    spelt: dict[str, str] = {}
    for name in used.columns.tolist() if spec.transform_state else ():
        if (twin := spelt.setdefault(re.sub(r"\W", "_", name), name)) != name:
            raise InputError(f"A formula's transforms confuse {twin!r} and {name!r}. Rename one.")


def _check_plain(side: Any) -> None:
    for text in _factors(side, Factor.EvalMethod.PYTHON):
        if not Expression(text).plain:
            raise InputError(
                f"A saved model cannot hold the term {text}: only arithmetic, numpy's elementwise "
                "functions and formulaic's transforms are stored. Make it a column instead."
            )


def _restored(state: Any) -> Any:
    """A transform's state with the number keys and the matrices that JSON lacks."""
    if isinstance(state, dict):
        return {int(k) if k.isdigit() else k: _restored(v) for k, v in state.items()}
    is_matrix = isinstance(state, list) and any(isinstance(row, list) for row in state)
    return np.array(state) if is_matrix else state


def _typed(used: pd.DataFrame, levels: dict[str, list[str]], plain: Sequence[str]) -> pd.DataFrame:
    """formulaic's columns as floats and categories, so that new rows are coded like fitted ones."""
    others = {*levels, *plain}
    names = [name for name in used.columns.tolist() if name not in others]
    numbers = pd.DataFrame(as_numbers(used[names]), columns=names, dtype=float)
    categories = {
        name: pd.Categorical.from_codes(level_codes(used[name], known), known)
        for name, known in levels.items()
    }
    return pd.concat([numbers, pd.DataFrame(categories, numbers.index)], axis=1)


@dataclass(frozen=True)
class FormulaCoding:
    """The coding of a formula's right side. Categories get R's treatment contrasts."""

    names: Sequence[str]
    levels: dict[str, list[str]]
    columns: Sequence[str]
    sources: Sequence[str]
    #: The columns that go into the matrix as they are, and that ``spec`` knows nothing of.
    plain: Sequence[str]
    spec: Any

    def assembled(self, coded: Any, used: pd.DataFrame) -> Matrix:
        """formulaic's matrix without its column of ones, and the plain columns, in order."""
        plain, position = set(self.plain), coded.model_spec.column_indices
        is_plain = np.array([column in plain for column in self.columns], bool)
        kept = [position[column] for column in self.columns if column not in plain]
        matrix = np.empty((len(used), len(self.columns)), order="F")
        matrix[:, is_plain] = as_numbers(pick(used, self.plain))
        matrix[:, ~is_plain] = np.asarray(coded)[:, kept]
        return as_matrix(matrix, used.index, self.columns)

    def matrix(self, X: Any) -> Matrix:
        used = pick(as_pandas(X), self.names).set_axis(self.names, axis=1)
        faults.check_complete(used)
        with _explained():
            coded = self.spec.get_model_matrix(_typed(used, self.levels, self.plain), context={})
        return self.assembled(coded, used)

    def to_json(self) -> dict[str, Any]:
        _check_plain(self.spec.formula)
        return {
            "kind": "formula",
            "names": self.names,
            "levels": self.levels,
            "terms": [
                [[factor.expr, factor.eval_method.value] for factor in term.factors]
                for term in self.spec.formula
            ],
            "columns": self.columns,
            "sources": self.sources,
            "plain": self.plain,
            "transforms": self.spec.transform_state,
            "categories": {
                factor: state["categories"]
                for factor, (_, state) in self.spec.encoder_state.items()
                if "categories" in state
            },
        }

    @classmethod
    def from_json(
        cls, terms: list[Any], transforms: dict[str, Any], categories: dict[str, Any], **fields: Any
    ) -> Self:
        side = SimpleFormula(
            [Term([Factor(text, eval_method=method) for text, method in term]) for term in terms]
        )
        with _explained():
            _check_plain(side)
        encoders = {k: (Factor.Kind.CATEGORICAL, {"categories": v}) for k, v in categories.items()}
        state = _restored(transforms)
        spec = ModelSpec(side, transform_state=state, encoder_state=encoders, **OPTIONS)
        return cls(**fields, spec=spec)
