"""``riata report``: the report of a stored study or comparison."""

from argparse import Namespace
from typing import Any

from riata.cli.commands.study import add_export_option, finish


def configure(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "report",
        help="write the report of a stored study or comparison",
        description="Write report.html from the fits in a folder, finished or not. "
        "It needs neither the data nor the methods.",
    )
    parser.add_argument("folder", metavar="DIR", help="the --out of `riata study` or `compare`")
    add_export_option(parser)
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> int:
    from riata.study import read

    return finish(read(arguments.folder), arguments.folder, arguments.export)
