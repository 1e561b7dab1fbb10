"""``riata study``: methods compared on simulated data."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from riata.cli.options import parse_value
from riata.errors import InputError

if TYPE_CHECKING:
    from riata.study import Results


def configure(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "study",
        help="compare methods on simulated data",
        description="Run a simulation study and write its report. "
        "Run it again with the same folder to resume, or to add replicates, cells or methods.",
    )
    add = parser.add_argument
    add("study", metavar="NAME_OR_TOML", help="a file, or a built-in study such as harder")
    add(
        "--replicates", type=int, metavar="N", help="data sets for each cell (default: the study's)"
    )
    add(
        "--cells",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="only these cells, such as n=50,100 group=outliers",
    )
    add(
        "--mc-error",
        nargs="+",
        metavar="[METRIC=]SIZE",
        help="add replicates until each Monte Carlo standard error is at most this",
    )
    add_run_options(parser)
    parser.set_defaults(run=run)


def add_run_options(parser: ArgumentParser) -> None:
    """Add the options that ``riata study`` and ``riata compare`` share."""
    add = parser.add_argument
    add(
        "--out",
        metavar="DIR",
        help="the folder for results and report.html (default: NAME-results)",
    )
    add(
        "--methods",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="the methods to run, or a .toml file that lists estimators, functions or R calls",
    )
    add("--time-limit", type=float, metavar="SECONDS", help="for each fit (default: 600)")
    add_export_option(parser)
    add("--jobs", type=int, metavar="N", help="processes to use (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")


def add_export_option(parser: ArgumentParser) -> None:
    """Add the option that ``finish`` needs."""
    parser.add_argument(
        "--export",
        action="store_true",
        help="also write tables as CSV and LaTeX, and figures as PDF and SVG, to DIR/export",
    )


def run_options(arguments: Namespace, file: str) -> dict[str, Any]:
    """The arguments that the shared options stand for, in a run on some file."""
    from riata.study.contestants import labelled_pairs
    from riata.study.study_file import load_methods

    pairs: list[tuple[str, Any]] = []
    for word in arguments.methods or ():
        pairs += load_methods(word).items() if word.endswith(".toml") else [(word, word)]
    return {
        "out": arguments.out or f"{Path(file).stem}-results",
        "methods": labelled_pairs(pairs) if arguments.methods else None,
        **{key: getattr(arguments, key) for key in ("time_limit", "jobs", "scheduler")},
    }


def run(arguments: Namespace) -> int:
    from riata.study import load

    options = run_options(arguments, arguments.study)
    results = load(arguments.study).run(
        replicates=arguments.replicates,
        where=_conditions(arguments.cells),
        mc_error=_sizes(arguments.mc_error),
        **options,
    )
    return finish(results, options["out"], arguments.export)


def finish(results: Results, out: str, export: bool) -> int:
    """Write the report and print the gist. The status is 1 if every fit failed."""
    import textwrap

    from riata.study.contestants import NULL
    from riata.study.report.verdicts import verdicts

    report = results.report(Path(out) / "report.html")
    all_failed = (results.succeeded["method"] == NULL).all()
    if not all_failed:
        metrics = [metric for metric in results.manifest["metrics"] if metric in results.metrics]
        means = results.succeeded.groupby(["method", "cell"], observed=True)[metrics].mean()
        if results.manifest["kind"] == "study" or len(results.cells) == 1:
            means = means.groupby("method", observed=True).mean()
        for verdict in verdicts(results):
            print(textwrap.fill(str(verdict), 100), end="\n\n")
        print("Means:", means.to_string(float_format="{:.3g}".format, na_rep=""), sep="\n")
    for method, failures in results.failures().groupby("method", observed=True):
        count, commonest = failures["count"].sum(), failures["error"].iloc[0]
        print(f"{method} failed {count:,} times, most often with {commonest}")
    print(f"Report: {report}")
    if export:
        print(f"Exported {len(results.export(report.parent / 'export'))} files beside it.")
    return int(all_failed)


def _sizes(words: list[str] | None) -> Any:
    if words is None:
        return None
    pairs = (word.rpartition("=") for word in words)
    return {metric or None: parse_value(size) for metric, _, size in pairs}


def _conditions(words: list[str]) -> dict[str, list[Any]]:
    conditions: dict[str, list[Any]] = {}
    for word in words:
        key, equals, values = word.partition("=")
        if not equals:
            raise InputError(f"After --cells, expected KEY=VALUE, not {word!r}.")
        convert = str if key == "group" else parse_value
        conditions.setdefault(key, []).extend(map(convert, values.split(",")))
    return conditions
