"""``riata compare``: methods compared on a real table."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from riata.cli import options
from riata.cli.commands.study import add_run_options, finish, run_options


def configure(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "compare",
        help="compare methods on a table",
        description="Compare methods on repeated train/test splits of a table, and write a report. "
        "Run it again with the same folder to resume, or to add splits or methods.",
    )
    options.add_data_options(parser)
    options.add_survival_options(parser)
    add_run_options(parser)
    add = parser.add_argument
    add("--family", metavar="NAME", help="such as binomial or poisson (default: from the target)")
    add("--quantile", type=float, metavar="TAU", help="score predictions of this quantile")
    add("--clusters", metavar="COL", help="the column that labels rows which belong together")
    add("--impute", action="store_true", help="fill missing predictors within each split")
    add("--splits", type=int, default=100, metavar="N", help="the number of splits (default: 100)")
    add(
        "--train",
        type=float,
        default=2 / 3,
        metavar="SHARE",
        help="rows to train on (default: 2/3)",
    )
    add("--perturbed", metavar="FILE", help="a changed copy of the table, to see selections move")
    add("--seed", type=int, default=0, metavar="N", help="the random seed (default: 0)")
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> int:
    from riata.study.comparison import compare

    shared, missing = run_options(arguments, arguments.file), options.missing(arguments)
    table, y, perturbed = options.read_model_table(arguments), options.response(arguments), None
    if arguments.perturbed is not None:
        copy = Namespace(**vars(arguments) | {"file": arguments.perturbed})
        perturbed = options.read_model_table(copy), y
    if arguments.drop_missing:
        options.report_dropped(table.index[table.isna().any(axis=1)].tolist())
    comparison = compare(
        table,
        y,
        family=arguments.family,
        quantile=arguments.quantile,
        clusters=arguments.clusters,
        missing=missing,
        splits=arguments.splits,
        train=arguments.train,
        perturbed=perturbed,
        random_state=arguments.seed,
        name=f"{', '.join(arguments.targets)} in {Path(arguments.file).name}",
        **shared,
    )
    return finish(comparison, shared["out"], arguments.export)
