"""R's spellings inside a formula's functions, turned into Python's."""

import re
from collections.abc import Container

from formulaic.parser.algos import tokenize
from formulaic.parser.types import Token

PYTHON = {
    "^": "**",
    "!": "~",
    "%%": "%",
    "%/%": "//",
    "TRUE": "True",
    "FALSE": "False",
    "as.factor": "factor",
    "Boundary.knots": "boundary_knots",
    "pi": "np.pi",
}
QUOTED = r"""`[^`]*`|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
WORD = re.compile(rf"{QUOTED}|\w[\w.]*|\^|!(?!=)|%/?%")
VECTOR = re.compile(rf"{QUOTED}|(?<![\w.])c\(((?:{QUOTED}|[^()`\"'])*)\)")
LOGIC = ("~", "!", "&", "|")


def respelt(formula: str, columns: Container[str], booleans: Container[str]) -> str:
    """The formula with Python in its functions, for a table with these columns."""
    pieces, end = [], 0
    for token in tokenize(formula):
        if token.kind is Token.Kind.PYTHON:
            start = formula.index(token.token, token.source_start)
            pieces += [formula[end:start], _as_python(token.token, columns, booleans)]
            end = start + len(token.token)
    return "".join([*pieces, formula[end:]])


def _as_python(code: str, columns: Container[str], booleans: Container[str]) -> str:
    def word(match: re.Match[str]) -> str:
        name = match[0].strip("`")
        if name not in columns:
            return PYTHON.get(match[0], match[0])
        quoted = f"`{name}`" if "." in name and not name[0].isdigit() else match[0]
        before, after = code[: match.start()].rstrip(), code[match.end() :].lstrip()
        # Booleans are held as 0 and 1, so that they add up. Logic needs them back.
        logical = name in booleans and (before.endswith(LOGIC) or after.startswith(("&", "|")))
        return f"({quoted} != 0)" if logical else quoted

    return VECTOR.sub(lambda m: m[0] if m[1] is None else f"[{m[1]}]", WORD.sub(word, code))
