"""``riata fit``: a table goes in, a sparse model comes out."""

from argparse import Namespace
from typing import Any

from riata.cli import inference, options
from riata.cli.options import COLUMNS, add_data_options, check_outputs, parse_part
from riata.model.parts import PARTS


def configure(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "fit",
        help="fit a sparse model to a table",
        description="Fit a sparse model to a table. A part is a name, and may be followed by "
        "parameters: --loss quantile tau=0.9. Parts replace those of --method or, without it, "
        "those of the cross-validated lasso, which is not robust. "
        "`riata plugin list` shows the names. Repeat --target for several responses or, with "
        "--family binomial, for counts of failures and then successes.",
    )
    add_data_options(parser)
    add = parser.add_argument_group("the model").add_argument
    add(
        "--method",
        metavar="NAME",
        help="a named method (with no parts: the robust default)",
    )
    add(
        "--family",
        metavar="NAME",
        help="such as gaussian, binomial, poisson or gamma (default: from the target)",
    )
    for kind in PARTS:
        add(f"--{kind}", nargs="+", metavar=("NAME", "KEY=VALUE"), help=f"replace the {kind}")
    add("--weights", metavar="COL", help="the column of observation weights")
    add(
        "--weight-type",
        choices=("counts", "relative"),
        help="how to read the weights (default: counts if they are whole, and some are under 10)",
    )
    add("--offset", metavar="COL", help="the column, or the number, that is the offset")
    add("--clusters", metavar="COL", help="the column that labels rows which belong together")
    add("--impute", action="store_true", help="fill missing predictors from the other columns")
    add("--keep", **COLUMNS, help="columns that are not penalised")
    add("--seed", type=int, metavar="N", help="the random seed (default: 0)")
    add("--threads", type=int, metavar="N", help="the most threads to use")
    options.add_survival_options(parser)
    inference.add_options(parser)
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print one JSON object instead of the summary")
    add("--save", metavar="MODEL", help="save the model, for `riata predict`")
    add("--out", metavar="TABLE", help="write the coefficients as .csv, .tsv, .xlsx or .parquet")
    add("--plot", metavar="IMAGE", help="draw the fit as .png, .svg or .pdf")
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    import riata
    from riata.tables.frames import pick

    _check_outputs(arguments)
    missing = options.missing(arguments)
    parts = {k: parse_part(k, *words) for k in PARTS if (words := getattr(arguments, k))}
    method = arguments.method and parse_part("method", arguments.method)
    table = options.read_model_table(arguments)
    pick(table, arguments.keep)
    fit = riata.fit(
        table,
        options.response(arguments),
        method,
        family=arguments.family,
        sample_weight=arguments.weights,
        weight_type=arguments.weight_type,
        offset=options.parse_offset(arguments.offset, table),
        clusters=arguments.clusters,
        missing=missing,
        penalty_factor=dict.fromkeys(arguments.keep, 0.0) or None,
        random_state=arguments.seed,
        threads=arguments.threads,
        **parts,
    )
    options.report_dropped(fit.record.dropped)
    trust = inference.Trust.of(fit, arguments)
    _write(fit, trust, arguments)
    print(_as_json(fit, trust) if arguments.json else fit.summary())
    if trust and not arguments.json:
        print(f"\n{trust}")


def _check_outputs(arguments: Namespace) -> None:
    check_outputs([arguments.save, arguments.out, arguments.plot], [arguments.file])
    if arguments.out:
        from riata.tables.export import check_format

        check_format(arguments.out)
    if arguments.plot:
        from riata.results.plots import check_image_format

        check_image_format(arguments.plot)


def _write(fit: Any, trust: inference.Trust | None, arguments: Namespace) -> None:
    if arguments.save:
        fit.save(arguments.save)
    if arguments.out:
        import pandas as pd

        from riata.tables import write_table

        table = pd.DataFrame([fit.intercept, *fit.values], columns=fit.record.outputs or ["coef"])
        table.insert(0, "term", ["(intercept)", *fit.coef.index], allow_duplicates=True)
        table = trust.beside(table) if trust else table
        write_table(table.rename(columns=str), arguments.out)
    if arguments.plot:
        from riata.results.plots import save_plot

        save_plot(fit, arguments.plot, **trust.panels(fit) if trust else {})


def _as_json(fit: Any, trust: inference.Trust | None) -> str:
    from dataclasses import asdict

    from riata.results.storage import to_json

    coef = dict(zip(fit.coding.columns, fit.values, strict=True))
    model = {"coef": coef, "intercept": fit.intercept, "selected": fit.selected}
    facts = {
        "signals": fit.signals,
        "effects": dict(zip(fit.selected, fit.record.effects, strict=True)),
    }
    return to_json(model | asdict(fit.record) | facts | (trust.as_json() if trust else {}))
