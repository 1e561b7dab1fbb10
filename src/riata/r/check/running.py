"""check, and the report it returns."""

from __future__ import annotations

import inspect
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

import pandas as pd

from riata import r
from riata.arrays import Indices
from riata.errors import InputError
from riata.r.arguments import choice
from riata.r.check.calls import CALLS, GLMNET_CONTROL, call_for
from riata.r.check.script import Code, Writer
from riata.r.check.translation import dotted, translated
from riata.r.glmnet.control import session
from riata.r.random import stream
from riata.support import r_session

SCRIPT = "check.R"
VERDICTS = ("same", "R stops short", "differs")
_READER = """# Run this in its folder, with Rscript check.R or source("check.R").
doubles <- function(file) readBin(file, "double", file.size(file) / 8, endian = "little")
"""


def check(function: Any, x: Any, y: Any, *given: Any, folder: Any = None, **named: Any) -> Report:
    """Run a call in riata, in R at its default tolerance, and in R at a tight one.

    ``function`` is a fitting function of ``riata.r`` or its name, and the other arguments are its
    own. All three runs start from the present state of the stream, and so share their folds. R runs
    through rpy2. With ``folder``, a new or empty one, R is not run: the folder gets the data and a
    script that prints the comparison wherever R is.

    Returns a ``Report``. Raises ``InputError`` for a call that cannot be checked, and
    ``RiataError`` if R is missing or fails.

    >>> import tempfile
    >>> x = r.rnorm(150).reshape(50, 3)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     check(r.glmnet, x, x[:, 0] + r.rnorm(50), alpha=0.5, folder=folder).script.name
    'check.R'
    """
    name = choice("function", getattr(function, "__name__", function), CALLS)
    if folder is None and not r_session.has_r():
        raise r_session.RError(
            "check needs R and rpy2. Install both, or pass folder= to write a script and its data "
            "for a machine that has R."
        )
    if folder is not None and (Path(folder).is_file() or any(Path(folder).glob("*"))):
        raise InputError(f"folder={str(folder)!r} is not an empty folder. Name a new one.")
    state, call = stream.random_seed, getattr(r, name)
    fit = call(x, y, *given, **named)
    named |= zip(list(inspect.signature(call).parameters)[2:], given, strict=False)
    variables = _variables(name, fit, state, x, y, named)
    with tempfile.TemporaryDirectory() as temporary:  # a refused call leaves nothing behind
        script = _write(Path(temporary), variables)
        if folder is not None:
            shutil.copytree(temporary, folder, dirs_exist_ok=True)
            return Report(fit, None, Path(folder, SCRIPT))
        code = "source(script, local = new.env(), chdir = TRUE)$value"
        found = r_session.evaluate(code, {"script": str(script)})
    verdicts = [VERDICTS[int(number) - 1] for number in found["verdict"]]
    return Report(fit, pd.DataFrame(found | {"verdict": verdicts}, list(variables["riata"])), None)


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """What ``check`` found."""

    #: riata's result.
    fit: Any
    #: For each quantity, riata's relative difference from ``default`` and from ``converged`` R, and
    #: the ``verdict``: "same", "R stops short" or "differs". None if R was not run.
    table: pd.DataFrame | None
    #: The script, if it was written to a folder.
    script: Path | None

    def __repr__(self) -> str:
        if self.table is None:
            return f"To compare, run {self.script} with R, in its folder."
        found = self.table.to_string(float_format="{:.1e}".format)
        return f"Relative difference from R\n\n{found}"


def _variables(
    name: str, fit: Any, state: Indices, x: Any, y: Any, named: Mapping[str, Any]
) -> dict[str, Any]:
    """What compare.R starts from."""
    call = call_for(name, fit)
    uses_glmnet = call.package in ("glmnet", "msaenet")
    return {
        "package": call.package,
        "fitter": name.replace("cv_", "cv."),
        **translated(name, call.package, x, y, named),
        "state": state,
        "control": dotted({"itrace": 0, **session}) if uses_glmnet else {},
        "tight_control": GLMNET_CONTROL if uses_glmnet else {},
        "tight": call.tight,
        "tolerance": call.tolerance,
        "verdicts": {verdict: verdict for verdict in VERDICTS},
        "quantities": {key: Code(f"quote({code})") for key, (code, _) in call.quantities.items()},
        "riata": {key: value(fit) for key, (_, value) in call.quantities.items()},
    }


def _write(folder: Path, variables: Mapping[str, Any]) -> Path:
    writer = Writer(folder)
    lines = [f"{key} <- {writer.expression(value, key)}" for key, value in variables.items()]
    compare = resources.files(__package__).joinpath("compare.R").read_text("ascii")
    (folder / SCRIPT).write_text("\n".join([_READER, *lines, "", compare]), "ascii")
    return folder / SCRIPT
