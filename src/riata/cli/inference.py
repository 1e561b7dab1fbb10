"""What ``riata fit --infer`` adds to the command's text, JSON, table and plot."""

from __future__ import annotations

from argparse import Namespace
from functools import partial
from typing import Any, NamedTuple

from riata.cli.options import parse_part
from riata.errors import InputError

LEVEL, RESAMPLES = 0.95, 50


def add_options(parser: Any) -> None:
    add = parser.add_argument_group("how far to trust the fit").add_argument
    add("--infer", action="store_true", help="add intervals, p-values and selection frequencies")
    add("--infer-all", action="store_true", help="the same for all columns, selected or not")
    add("--level", type=float, help=f"the level of the intervals (default: {LEVEL})")
    add("--adjust", metavar="NAME", help="holm (the default), bh or by, for adjusted p-values")
    add("--inference", nargs="+", metavar=("NAME", "KEY=VALUE"), help="another way to infer")
    add(
        "--resamples",
        type=int,
        metavar="N",
        help=f"for frequencies, or 0 (default: {RESAMPLES})",
    )


class Trust(NamedTuple):
    """The results of ``Fit.infer`` and, unless no resamples were wanted, ``Fit.stability``."""

    table: Any
    frequency: Any
    level: float

    @classmethod
    def of(cls, fit: Any, arguments: Namespace) -> Trust | None:
        if not (arguments.infer or arguments.infer_all):
            for name in ("level", "adjust", "inference", "resamples"):
                if getattr(arguments, name) is not None:
                    raise InputError(f"--{name} needs --infer.")
            return None
        shared = {"random_state": arguments.seed, "threads": arguments.threads}
        level = LEVEL if arguments.level is None else arguments.level
        table = fit.infer(
            level,
            "all" if arguments.infer_all else "selected",
            adjust=arguments.adjust or "holm",
            inference=parse_part("inference", *arguments.inference or ["debiased"]),
            **shared,
        )
        resamples = RESAMPLES if arguments.resamples is None else arguments.resamples
        return cls(table, fit.stability(resamples, **shared) if resamples else None, level)

    def as_json(self) -> dict[str, Any]:
        found = {"level": self.level, "inference": self.table.to_dict("index")}
        if self.frequency is None:
            return found
        return found | {"stability": self.frequency.to_dict(), **self.frequency.attrs}

    def beside(self, terms: Any) -> Any:
        """A table of the intercept and then every column, with these results added."""
        added = self.table.reindex(terms["term"].iloc[1:]).set_axis(terms.index[1:])
        if self.frequency is not None:
            added["stability"] = self.frequency.to_numpy()
        return terms.join(added)

    def panels(self, fit: Any) -> dict[str, Any]:
        from riata.results.inference_plot import plot_inference

        return {"inference": partial(plot_inference, fit, self.table, self.frequency)}

    def __str__(self) -> str:
        if self.table.empty:
            return "No column was selected. --infer-all gives intervals for all of them."
        table, substitutes = self.table.drop(columns="std_error"), {}
        if self.frequency is not None:
            table["stability"] = self.frequency[table.index].to_numpy()
            substitutes = self.frequency.attrs["substitutes"]
        lines = [
            f"{100 * self.level:g}% intervals, with every other column held fixed",
            table.to_string(float_format="{:.3g}".format),
        ]
        for label, others in substitutes.items():
            shares = ", ".join(f"{other} ({share:.0%})" for other, share in others.items())
            lines.append(f"Where {label} is not selected, its place goes to {shares}.")
        return "\n".join(lines)
