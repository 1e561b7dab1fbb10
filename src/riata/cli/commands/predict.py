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
        "--times", nargs="+", type=float, metavar="T", help="add the chance of surviving to each"
    )
    parser.add_argument("--strata", metavar="COL", help="for --times (default: as fitted)")
    parser.add_argument(
        "--out", metavar="TABLE", help="write .csv, .tsv, .xlsx or .parquet instead of printing CSV"
    )
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    import riata
    from riata.tables.export import as_delimited, write_table
    from riata.tables.frames import pick

    check_outputs([arguments.out], [arguments.model, arguments.file])
    fit = riata.load(arguments.model)
    names = _names(fit.coding.inputs(fit.active))
    levels = [name for name in names if name in fit.coding.levels]
    strata = arguments.times and (arguments.strata or getattr(fit.hazard, "column", None))
    table = read_file(arguments, names, levels)
    offset = fit.offset if arguments.offset is None else parse_offset(arguments.offset, table)
    offsets = [offset] if isinstance(offset, str) else _names(getattr(offset, "names", ()))
    others = [*offsets, *([strata] if strata else [])]
    if fit.imputation is None:
        needed = list(dict.fromkeys(names + others))
        table = complete_rows(pick(table, needed) if fit.coding.names else table, arguments)
    given = {"strata": pick(table, [strata])} if strata else {}
    if not fit.coding.names:  # an array's model takes the other columns in order
        table, offset = table.drop(columns=others), pick(table, offsets) if offsets else offset
    result = _predictions(fit, table, offset)
    if arguments.times:
        curves = fit.survival(table, arguments.times, offset=offset, **given)
        for time, curve in curves.items():
            result[f"survival[{time:.15g}]"] = curve.to_numpy()
    if arguments.out:
        write_table(result, arguments.out)
    else:
        print(as_delimited(result), end="")


def _predictions(fit: Any, table: Any, offset: Any) -> Any:
    """A column for each output. Of more than two classes, the likeliest is the prediction."""
    import pandas as pd

    means, columns = fit.predict(table, offset), {"row": table.index}
    if means.ndim == 1:
        return pd.DataFrame(columns | {"prediction": means})
    if fit.classes:
        columns["prediction"] = fit.classify(table, offset)
    kind = "probability" if fit.classes else "prediction"
    names = (f"{kind}[{label}]" for label in fit.record.outputs)
    return pd.DataFrame(columns | dict(zip(names, means.T, strict=True)))


def _names(labels: Any) -> list[str]:
    return list(map(str, labels))
