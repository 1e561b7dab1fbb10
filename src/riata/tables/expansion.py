"""How many terms a formula stands for, counted before they are written out."""

from typing import Any

from formulaic.parser import DefaultFormulaParser
from formulaic.parser.types import ASTNode

from riata.errors import InputError

#: formulaic multiplies out every product, also those that then prove equal.
MOST_PRODUCTS = 10**6


def check_expansion(formula: str, columns: int) -> None:
    """Refuse interactions that are too many to list, where "." stands for so many columns."""
    order = [DefaultFormulaParser().get_ast(formula)]
    for node in order:  # no recursion, since a long sum is a deep tree
        order += node.args if isinstance(node, ASTNode) else ()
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
