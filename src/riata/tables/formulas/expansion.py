"""What a formula stands for, found without writing out its terms."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from formulaic.parser import DefaultFormulaParser
from formulaic.parser.types import ASTNode, Token

from riata.errors import InputError
from riata.tables.formulas.expressions import Expression

#: formulaic multiplies out every product, also those that then prove equal.
MOST_PRODUCTS = 10**6


def _nodes(root: Any) -> list[Any]:
    """A tree's operators and tokens, each before its operands."""
    order = [root]
    for node in order:  # no recursion, since a long sum is a deep tree
        order += node.args if isinstance(node, ASTNode) else ()
    return order


def _symbol(node: Any) -> str | None:
    return node.operator.symbol if isinstance(node, ASTNode) else None


def gathered(formula: str, dtypes: Iterable[tuple[str, Any]]) -> dict[str, list[str]]:
    """The names for "." to stand for, and for each stand-in among them, its run of columns.

    formulaic works column by column. So where "." is only added or subtracted, adjacent columns
    of numbers that the formula does not name pass through it as one term.
    """
    nodes = _nodes(DefaultFormulaParser().get_ast(formula))
    sums = ("~", "+", "-", ".", None)
    inner = [nodes[0].args[0]] if _symbol(nodes[0]) == "~" else []
    inner += [node for node in nodes if _symbol(node) not in sums]
    if any(_symbol(node) == "." for each in inner for node in _nodes(each)):
        return {name: [] for name, _ in dtypes}
    named: set[str] = set()
    for token in (node for node in nodes if isinstance(node, Token)):
        if token.kind is Token.Kind.PYTHON:
            named.update(Expression(token.token).names())
        elif token.kind is Token.Kind.NAME:
            named.add(token.token)
    runs: dict[str, list[str]] = {}
    for plain, run in groupby(dtypes, lambda pair: pair[1].kind in "biuf" and pair[0] not in named):
        names = [name for name, _ in run]
        runs |= {f"\0{len(runs)}": names} if plain else {name: [] for name in names}
    return runs


def check_expansion(formula: str, columns: int) -> None:
    """Refuse interactions that are too many to list, where "." stands for so many columns."""
    order = _nodes(DefaultFormulaParser().get_ast(formula))
    sizes: dict[int, int] = {}
    for node in reversed(order):
        if not isinstance(node, ASTNode):
            sizes[id(node)] = 1
        elif node.operator.symbol == ".":
            sizes[id(node)] = columns
        else:
            sizes[id(node)] = _terms(node, [sizes[id(each)] for each in node.args])


def _terms(node: Any, sizes: list[int]) -> int:
    """At most how many terms an operator makes of operands of these sizes."""
    match node.operator.symbol, sizes:
        case ":", [left, right]:
            products = left * right
        case "*", [left, right]:
            products = left + right + left * right
        case "**" | "^", [base, _] if str(node.args[1]).isdigit():
            products = max(base, 2) ** min(int(str(node.args[1])), 64)
        case "-", [left, _]:
            return left
        case _:
            return sum(sizes)
    if products > MOST_PRODUCTS:
        raise InputError(
            f"The formula's {node.operator.symbol!r} multiplies out to over {MOST_PRODUCTS:,} "
            "products. Use interactions of a lower order, or of fewer columns."
        )
    return products
