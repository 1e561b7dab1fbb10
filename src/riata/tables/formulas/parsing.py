"""From a formula and a frame to the response, the predictors and the offset."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from formulaic import Formula, SimpleFormula
from formulaic.parser.algos import tokenize
from formulaic.parser.types import Token
from formulaic.transforms import TRANSFORMS
from formulaic.utils.stateful_transforms import stateful_eval

from riata.errors import InputError
from riata.support.checks import as_column, is_missing, refuse
from riata.tables import faults
from riata.tables.formulas.coding import INTERCEPT, FormulaCoding
from riata.tables.formulas.evaluation import Types, explained
from riata.tables.formulas.expansion import check_expansion, gathered
from riata.tables.formulas.expressions import (
    CATEGORISING,
    Expression,
    bare_names_in,
    code_in,
    names_in,
)
from riata.tables.formulas.learning import learn
from riata.tables.formulas.responses import functions
from riata.tables.formulas.spelling import respelt
from riata.tables.formulas.transforms import FUNCTIONS
from riata.tables.frames import pick
from riata.tables.predictors import Predictors
from riata.tables.response import Columns
from riata.tables.survival import Survival

#: Terms that name a column for a role, as in R's survival, and are no predictor.
ROLES = ("strata", "cluster")


@dataclass(frozen=True)
class Terms:
    """A formula, parsed against the columns of a frame."""

    frame: pd.DataFrame
    left: Any
    right: list[Any]
    offsets: list[Any]
    #: The columns that terms on the right stand in for; see ``gathered``.
    runs: dict[str, list[str]]
    #: The column that the formula names for each of ``ROLES``.
    roles: dict[str, str]

    @classmethod
    def of(cls, formula: str, frame: pd.DataFrame, reserved: Iterable[str] = ()) -> Self:
        """Parse a formula, in which "." leaves out the ``reserved`` columns."""
        frame = frame.set_axis(list(map(str, frame.columns.tolist())), axis=1)
        with explained():
            left, right, runs = _sides(formula, frame, set(reserved))
        offsets = [term for term in right if any(map(_is_offset, code_in([term])))]
        apart = offsets + [term for term in right if _roles(code_in([term]))]
        for term in apart:
            if len(term.factors) > 1:
                raise InputError(
                    f"{term} is an interaction, which no offset or strata can be part of."
                )
        predictors = [term for term in right if term not in apart]
        return cls(frame, left, predictors, offsets, runs, _roles(code_in(right)))

    @property
    def intercept(self) -> bool:
        """Whether the formula has an intercept."""
        return INTERCEPT in self.right

    def _columns(self, terms: Any) -> pd.DataFrame:
        plain = (name for term in terms for name in self.runs.get(str(term), ()))
        names = names_in(terms).union(plain)
        return pick(self.frame, [name for name in self.frame.columns.tolist() if name in names])

    def check_complete(self) -> None:
        """Refuse missing cells in the columns that the formula uses."""
        faults.check_complete(self._columns([*self.left, *self.right, *self.offsets]))

    def table(self) -> pd.DataFrame:
        """The columns that the predictors are made from."""
        return self._columns(self.right)

    def predictors(self, table: pd.DataFrame, gaps: bool = False) -> Predictors:
        """Some rows of ``table()``, coded."""
        return Predictors(*learn(self.right, self.runs, table, gaps), table.index)

    def offset(self) -> FormulaCoding | None:
        """The coding whose columns add up to the offset, if the formula has one."""
        if not self.offsets:
            return None
        coding = learn(self.offsets, {}, self._columns(self.offsets), gaps=True)[1]
        if len(coding.columns) != len(self.offsets):
            raise InputError("Each offset() must be one column of numbers.")
        return coding

    def response(self) -> pd.Series | Survival | Columns:
        """The left side, missing where a cell that it reads is."""
        y = self._left_side()
        if "strata" not in self.roles:
            return y
        if not isinstance(y, Survival) or y.strata is not None:
            raise InputError("strata() needs a response of the form Surv(time, event).")
        return replace(y, strata=self.roles["strata"])

    def _left_side(self) -> pd.Series | Survival | Columns:
        if len(self.left) != 1 or len(self.left[0].factors) != 1 or INTERCEPT in list(self.left):
            raise InputError(f"The response {self.left} must be one column, or cbind() of several.")
        if bare := bare_names_in(self.left):
            return pick(self.frame, bare).iloc[:, 0]
        used, code = self._columns(self.left), code_in(self.left)[0]
        complete = np.flatnonzero(used.notna().all(axis=1))
        typed = Types.of(self.left, used).typed(used.iloc[complete])
        name = f"The response {self.left}"
        scope = TRANSFORMS | FUNCTIONS | dict(typed.items())
        calls = functions(Expression(code).arguments)
        if (function := code.partition("(")[0]) in calls:  # a column may be named "survival" too
            scope["_response"], code = calls[function], code.replace(function, "_response", 1)
        try:
            with np.errstate(all="ignore"):
                found = stateful_eval(code, scope, None, None, None)
        except Exception as error:  # the user's own code
            raise InputError(f"{name} cannot be evaluated: {error}.") from error

        def by_row(values: Any) -> pd.Series:
            column = as_column(getattr(values, "__wrapped__", values), name, len(complete))
            refuse(is_missing(column), f"{name} is NaN", "row", used.index[complete])
            return pd.Series(column, complete).reindex(range(len(used))).set_axis(used.index)

        if isinstance(found, Survival):
            return Survival(**{part: by_row(values) for part, values in found.parts.items()})
        if isinstance(found, Columns):
            return found._replace(by_label={k: by_row(v) for k, v in found.by_label.items()})
        return by_row(found).astype("category") if function in CATEGORISING else by_row(found)


def _is_offset(code: str) -> bool:
    return code.startswith("offset(")


def _roles(codes: list[str]) -> dict[str, str]:
    """The columns that terms such as ``strata(sex)`` name."""
    roles: dict[str, str] = {}
    for code in dict.fromkeys(codes):
        if (role := code.partition("(")[0]) in ROLES:
            names = Expression(code).arguments
            if role in roles or len(names) != 1:
                raise InputError(f"A formula takes one {role}() of one column. Combine them.")
            roles[role] = names[0]
    return roles


def _sides(
    formula: str, frame: pd.DataFrame, reserved: set[str]
) -> tuple[Any, Any, dict[str, list[str]]]:
    """The two sides, and the runs of columns that terms on the right stand in for."""
    dtypes = list(zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True))
    booleans = {name for name, dtype in dtypes if dtype.kind == "b"}
    formula = respelt(formula, frame.columns, booleans)
    tokens = list(tokenize(formula))
    # formulaic lets "- typo" pass, which would leave the column in the model.
    pick(frame, [token.token for token in tokens if _is_column(token)])
    check_expansion(formula, frame.shape[1])
    runs = gathered(formula, (pair for pair in dtypes if pair[0] not in reserved))
    parsed = _parsed(formula, list(runs))
    if not all(isinstance(getattr(parsed, side, None), SimpleFormula) for side in ("lhs", "rhs")):
        raise InputError(f"A formula has the form 'response ~ terms', not {formula!r}.")
    # It also misreads a response with a dot in its name, so "." is expanded without the left side.
    taken = reserved | names_in(parsed.lhs) | set(_roles(code_in(parsed.rhs)).values())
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
