"""``riata compare``: methods compared on a real table."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from riata.cli.commands.study import add_run_options, finish
from riata.cli.options import add_data_options, read_data


def configure(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "compare",
        help="compare methods on a table",
        description="Compare methods on repeated train/test splits of a table, and write a report. "
        "Run it again with the same folder to resume, or to add splits or methods.",
    )
    add_data_options(parser)
    add_run_options(parser)
    add = parser.add_argument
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

    X, y = read_data(arguments)
    perturbed = None
    if arguments.perturbed is not None:
        perturbed = read_data(Namespace(**vars(arguments) | {"file": arguments.perturbed}))
    comparison = compare(
        X,
        y,
        arguments.methods,
        splits=arguments.splits,
        train=arguments.train,
        perturbed=perturbed,
        random_state=arguments.seed,
        out=arguments.out,
        name=f"{arguments.target} in {Path(arguments.file).name}",
        jobs=arguments.jobs,
        scheduler=arguments.scheduler,
    )
    return finish(comparison, arguments.out)
