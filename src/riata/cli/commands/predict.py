"""``riata predict``: apply a saved model to a table."""

from argparse import Namespace
from typing import Any

from riata.cli.options import (
    add_file_options,
    check_outputs,
    complete_rows,
    parse_offset,
    read_file,
)


def configure(subparsers: Any) -> None:
    summary = "apply a saved model to a table"
    parser = subparsers.add_parser("predict", help=summary, description=summary.capitalize())
    parser.add_argument("model", metavar="MODEL", help="a file from `riata fit --save`")
    add_file_options(parser)
    parser.add_argument(
        "--offset", metavar="COL", help="the offset, a column or a number (default: as fitted)"
    )
    parser.add_argument(
        "--out", metavar="TABLE", help="write .csv, .tsv, .xlsx or .parquet instead of printing CSV"
    )
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    import pandas as pd

    import riata
    from riata.tables.export import as_delimited, write_table
    from riata.tables.frames import pick

    check_outputs([arguments.out], [arguments.model, arguments.file])
    fit = riata.load(arguments.model)
    names = _names(fit.coding.inputs(fit.values != 0))
    levels = [name for name in names if name in fit.coding.levels]
    table = read_file(arguments, names, levels)
    offset = fit.offset if arguments.offset is None else parse_offset(arguments.offset, table)
    offsets = [offset] if isinstance(offset, str) else _names(getattr(offset, "names", ()))
    if fit.imputation is None:
        needed = list(dict.fromkeys(names + offsets))
        table = complete_rows(pick(table, needed) if fit.coding.names else table, arguments)
    if fit.coding.names:
        predictions = fit.predict(table, offset)
    else:  # an array's model takes the other columns in order
        values = pick(table, offsets) if offsets else offset
        predictions = fit.predict(table.drop(columns=offsets), values)
    result = pd.DataFrame({"row": table.index, "prediction": predictions})
    if arguments.out:
        write_table(result, arguments.out)
    else:
        print(as_delimited(result), end="")


def _names(labels: Any) -> list[str]:
    return list(map(str, labels))
