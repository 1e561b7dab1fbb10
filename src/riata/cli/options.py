"""The options that commands share, and the tables they stand for."""

from __future__ import annotations

import sys
from argparse import Action, ArgumentParser, Namespace
from ast import literal_eval
from collections.abc import Sequence
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from riata.errors import InputError
from riata.support.files import check_writable

if TYPE_CHECKING:
    import pandas as pd

COLUMNS: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "COL"}
#: The options that name a column which is then no predictor.
ROLES = ("weights", "clusters", "event", "start", "strata")
READER_OPTIONS = (
    "skip",
    "skip_below",
    "sheet",
    "separator",
    "decimal",
    "thousands",
    "encoding",
    "missing",
)


class _Target(Action):
    """Keeps every --target in ``targets``, and the first in ``target``."""

    def __call__(self, parser: Any, namespace: Any, value: Any, option: Any = None) -> None:
        namespace.targets = [*dict.fromkeys([*getattr(namespace, "targets", ()), value])]
        namespace.target = namespace.targets[0]


class _Missing(Action):
    """Takes "impute" and "drop" as ``riata.fit`` does, and other words as marks."""

    def __call__(self, parser: Any, namespace: Any, value: Any, option: Any = None) -> None:
        if value in (["impute"], ["drop"]):
            setattr(namespace, "impute" if value == ["impute"] else "drop_missing", True)
        else:
            namespace.missing = value


def add_file_options(parser: ArgumentParser) -> None:
    """Add FILE and the options on how to read it, for ``read_file``."""
    parser.add_argument("file", metavar="FILE", help="a text, xlsx, Parquet, R, SPSS or Stata file")
    add = parser.add_argument_group("reading the file").add_argument
    add("--labels", metavar="COL", help="the column that names the rows (default: count from 1)")
    add("--drop-missing", action="store_true", help="leave out rows with missing cells")
    add(
        "--missing",
        action=_Missing,
        nargs="*",
        metavar="TEXT",
        help="marks of a missing cell (default: NA, N/A, ...); or impute, or drop",
    )
    add("--skip", type=int, default=0, metavar="N", help="lines above the header")
    add("--skip-below", type=int, default=0, metavar="N", help="rows between header and data")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--separator", metavar="CHAR", help="what separates cells (default: from the file)")
    add("--decimal", metavar="CHAR", help="the decimal mark (default: from the file)")
    add("--thousands", metavar="CHAR", help="the thousands mark (default: none)")
    add("--encoding", metavar="NAME", help="such as cp1251 (default: from the file)")


def add_data_options(parser: ArgumentParser) -> None:
    """Add the file options and the choice of response and predictors, for ``read_columns``."""
    parser.add_argument(
        "--target", action=_Target, required=True, metavar="COL", help="the response"
    )
    parser.add_argument("--drop", **COLUMNS, help="columns that are not predictors")
    parser.add_argument("--categorical", **COLUMNS, help="columns whose numbers are categories")
    add_file_options(parser)


def add_survival_options(parser: ArgumentParser) -> None:
    """Add the columns of a survival time, for ``response``."""
    add = parser.add_argument_group("survival, with the time as --target").add_argument
    add("--event", metavar="COL", help="1 if the event happened then, and 0 if censored")
    add("--start", metavar="COL", help="when the row came to be at risk")
    add("--strata", metavar="COL", help="groups that each have a baseline hazard")


def read_file(
    arguments: Namespace, needed: Sequence[str], categorical: Sequence[str]
) -> pd.DataFrame:
    """The table that the file options describe."""
    from riata.tables import read_table

    options = {name: getattr(arguments, name) for name in READER_OPTIONS}
    options["response"] = getattr(arguments, "target", None)
    return read_table(
        arguments.file, needed=needed, categorical=categorical, labels=arguments.labels, **options
    )


def complete_rows(table: pd.DataFrame, arguments: Namespace) -> pd.DataFrame:
    """The table, without its incomplete rows if the user has agreed to that."""
    from riata.tables.faults import check_complete

    if not arguments.drop_missing:
        check_complete(table)
        return table
    incomplete = table.isna().any(axis=1).to_numpy()
    if incomplete.all():
        worst = table.isna().sum().idxmax()
        raise InputError(f"Every row has a missing cell. Column {worst!r} has the most.")
    report_dropped(table.index[incomplete].tolist())
    return numbers_if_possible(table)[~incomplete] if incomplete.any() else table


def report_dropped(rows: Sequence[Any]) -> None:
    """Say on standard error which rows were left out."""
    from riata.support.checks import listing

    if rows:
        noun = "rows" if len(rows) > 1 else "row"
        print(
            f"Left out {len(rows)} {noun} with missing cells: {noun} {listing(rows)}.",
            file=sys.stderr,
        )


def numbers_if_possible(table: pd.DataFrame) -> pd.DataFrame:
    """Convert the columns whose only text is in incomplete rows, which are about to be left out."""
    import pandas as pd

    complete, table = table.notna().all(axis=1).to_numpy(), table.copy(deep=False)
    for j, dtype in enumerate(table.dtypes.tolist()):
        if dtype.kind == "O" and dtype != "category" and complete.any():
            numbers = pd.to_numeric(table.iloc[:, j], errors="coerce")
            if numbers[complete].notna().all():
                table.isetitem(j, numbers)
    return table


def read_columns(arguments: Namespace, others: Sequence[str] = ()) -> pd.DataFrame:
    """The response, the predictors and any ``others`` that the data options describe."""
    targets = arguments.targets
    for name in {*arguments.drop, *others, arguments.labels}.intersection(targets):
        raise InputError(f"{name!r} is the target, so it cannot be dropped or used otherwise.")
    table = read_file(arguments, [*targets, *arguments.drop, *others], arguments.categorical)
    return table.drop(columns=[c for c in arguments.drop if c not in others], errors="ignore")


def check_target(y: pd.Series) -> None:
    """Name the stray text in a response of numbers."""
    from riata.tables.faults import check_not_numbers
    from riata.tables.frames import as_text

    if y.dtype.kind == "O" and y.dtype != "category" and y.nunique() > 2:
        check_not_numbers(as_text(y.dropna()))


def read_model_table(arguments: Namespace) -> pd.DataFrame:
    """The predictors, with the columns that ``response`` and the command's ``ROLES`` name."""
    table = read_columns(arguments, list(filter(None, map(vars(arguments).get, ROLES))))
    if arguments.drop_missing:
        table = numbers_if_possible(table)
    for name in arguments.targets:
        check_target(table[name])
    return table


def missing(arguments: Namespace) -> str | None:
    """What the user wants done about missing cells."""
    if arguments.impute and arguments.drop_missing:
        raise InputError("Give --impute or --drop-missing, not both.")
    return "impute" if arguments.impute else "drop" if arguments.drop_missing else None


def response(arguments: Namespace) -> Any:
    """The columns that make up y, by name."""
    from riata.tables.response import Columns
    from riata.tables.survival import survival

    targets, event = arguments.targets, arguments.event
    if event is None and (arguments.start or arguments.strata):
        raise InputError("--start and --strata are for survival times, which need --event.")
    if len(targets) == 1:
        return (
            survival(targets[0], event, arguments.start, arguments.strata) if event else targets[0]
        )
    if event:
        raise InputError("With --event, give one --target: the time.")
    return Columns(dict(zip(targets, targets, strict=True)))


def check_outputs(outputs: Sequence[str | None], inputs: Sequence[str]) -> None:
    """Refuse, before any work, outputs that would replace an input or each other."""
    taken = {Path(file).expanduser().resolve() for file in inputs}
    for file in filter(None, outputs):
        resolved = Path(file).expanduser().resolve()
        if resolved in taken:
            raise InputError(f"{file} is already an input or output here. Choose another name.")
        check_writable(file)
        taken.add(resolved)


def parse_offset(word: str | None, table: pd.DataFrame) -> str | float | None:
    """The name of a column or, if there is none of that name, the number that a word spells."""
    if word is not None and word not in table and isinstance(number := parse_value(word), Real):
        return float(number)
    return word


def parse_part(kind: str, name: str, *settings: str) -> Any:
    """A component from its name and words such as ``tau=0.9``."""
    from riata.registry.discovery import resolve

    parameters = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"After --{kind} {name}, expected KEY=VALUE, not {setting!r}.")
        parameters[key] = parse_value(value)
    try:
        return resolve(kind, name, **parameters)
    except TypeError:
        raise InputError(f"The {kind} {name} cannot use {' '.join(settings)}.") from None


def parse_value(text: str) -> Any:
    """The number, list or truth value that a word stands for, or else the word."""
    try:
        return literal_eval({"true": "True", "false": "False"}.get(text, text))
    except (ValueError, SyntaxError):
        return text
