"""The Python expressions inside a formula, such as ``np.log(`Min.Price`)``."""

import ast
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from formulaic.parser.types import Factor
from formulaic.transforms import TRANSFORMS
from formulaic.utils.code import sanitize_variable_names

from riata.tables.formulas.transforms import FUNCTIONS

#: What a saved formula may consist of, besides calls of the functions below.
PLAIN_SYNTAX = (
    *(ast.Expression, ast.Name, ast.Constant, ast.List, ast.Tuple, ast.Load, ast.keyword),
    *(ast.BinOp, ast.UnaryOp, ast.Compare, ast.operator, ast.unaryop, ast.cmpop),
)
PLAIN_FUNCTIONS = {
    *TRANSFORMS,
    *FUNCTIONS,
    *("abs", "np.where", "np.clip", "np.pi", "np.e"),
    *(f"np.{name}" for name, member in vars(np).items() if isinstance(member, np.ufunc)),
    *(f"contr.{name}" for name in ("treatment", "SAS", "sum", "helmert", "diff", "poly")),
}
CATEGORISING = ("C", "factor", "relevel")


class Expression:
    """One factor of a formula, parsed."""

    def __init__(self, text: str) -> None:
        self.quoted: dict[str, str] = {}  # stand-in -> the name between backticks
        code = sanitize_variable_names(text, {}, self.quoted)
        self.nodes = list(ast.walk(ast.parse(code, mode="eval")))

    def _name(self, node: ast.AST) -> str | None:
        match node:
            case ast.Name(id=name):
                return self.quoted.get(name, name)
            case ast.Call(func=ast.Name(id="Q"), args=[ast.Constant(value=str(name))]):
                return name
        return None

    def names(self) -> Iterator[str]:
        """The names in it that are not called as functions."""
        called = {node.func for node in self.nodes if isinstance(node, ast.Call)}
        return filter(None, (self._name(node) for node in self.nodes if node not in called))

    @property
    def column(self) -> str | None:
        """The column that it stands for, if it is no more than a quoted name."""
        return self._name(self.nodes[1])

    @property
    def arguments(self) -> list[str]:
        """The unnamed arguments of its outermost call, as text."""
        given = getattr(self.nodes[1], "args", ())
        return [self._name(node) or ast.unparse(node) for node in given]

    def categorised(self) -> Iterator[str]:
        """The columns that ``C(column)`` or ``factor(column)`` declares to be categories."""
        for node in self.nodes:
            match node:
                case ast.Call(func=ast.Name(id=function), args=[first, *_]):
                    if function in CATEGORISING and (name := self._name(first)):
                        yield name

    def equalities(self) -> Iterator[tuple[str, Any]]:
        """Each name that ``==`` or ``!=`` compares with a constant, and that constant."""
        for node in self.nodes:
            match node:
                case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]):
                    for one, other in (left, right), (right, left):
                        if isinstance(other, ast.Constant) and (name := self._name(one)):
                            yield name, other.value

    @property
    def plain(self) -> bool:
        """Whether it only does arithmetic and calls known transforms, so is safe to evaluate."""
        return all(map(_is_plain, self.nodes))

    @property
    def elementwise(self) -> bool:
        """Whether its form alone shows that each row's value comes from that row only."""
        return self.plain and not any(isinstance(node, ast.MatMult) for node in self.nodes)


def _is_plain(node: ast.AST) -> bool:
    if isinstance(node, ast.Call | ast.Attribute):
        return ast.unparse(node.func if isinstance(node, ast.Call) else node) in PLAIN_FUNCTIONS
    return isinstance(node, PLAIN_SYNTAX)


def _factors(terms: Iterable[Any], method: Factor.EvalMethod) -> list[str]:
    return [each.expr for term in terms for each in term.factors if each.eval_method is method]


def code_in(terms: Iterable[Any]) -> list[str]:
    """The factors of some terms that are Python."""
    return _factors(terms, Factor.EvalMethod.PYTHON)


def expressions_in(terms: Iterable[Any]) -> list[Expression]:
    """The same, parsed."""
    return list(map(Expression, code_in(terms)))


def bare_names_in(terms: Iterable[Any]) -> list[str]:
    """The factors of some terms that are just a column."""
    quoted = (expression.column for expression in expressions_in(terms))
    return [*_factors(terms, Factor.EvalMethod.LOOKUP), *filter(None, quoted)]


def names_in(terms: Iterable[Any]) -> set[str]:
    """Every name that some terms read."""
    inner = (name for expression in expressions_in(terms) for name in expression.names())
    return {*bare_names_in(terms), *inner}


def expanded_in(term: Any) -> set[str]:
    """The columns of a term that become indicators if they hold categories."""
    declared = (name for expression in expressions_in([term]) for name in expression.categorised())
    return {*bare_names_in([term]), *declared}
