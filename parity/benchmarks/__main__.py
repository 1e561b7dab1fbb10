"""Time riata against its peers, warm and on one thread each. Run it on a quiet machine.

The tables go to standard output as Markdown, and each cell's details to standard error.
"""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

from parity.benchmarks import page
from parity.benchmarks.tables import Cell, cells, markdown

PARTS = [
    *("targets", "families", "groups", "fdr", "inference", "packages"),
    *("engine", "r", "breakdown", "trex", "protocol", "study", "own_plugin"),
    *("peers", "methods", "interfaces", "scaling", "threads", "startup"),
]


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m parity.benchmarks", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"any of {', '.join(PARTS)}")
    add("--data", type=Path, metavar="DIR", help="the folder of the real sets, as CSV files")
    add("--seed", type=int, default=0, help="draws other simulated inputs")
    add("--write", action="store_true", help="put the tables in docs/benchmarks.md too")
    add("--limit", type=float, default=5.0, help="seconds for one call on an unusual input")
    add(
        "--only",
        action="append",
        default=[],
        metavar="REGEX",
        help="time only the cells whose 'job, input' has this; if repeated, all of them",
    )
    arguments = parser.parse_args()
    for name in set(arguments.names) - set(PARTS):
        parser.error(f"Unknown benchmark {name!r}. Choose from: {', '.join(PARTS)}.")
    if arguments.write and arguments.only:
        parser.error("--write replaces whole parts, so it cannot go with --only.")
    if arguments.limit <= 0:
        parser.error("--limit must be positive.")
    return arguments


def main() -> None:
    arguments = parse()
    # NumPy and R read these as they load, so they come before any import of either.
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    from parity.benchmarks.harness import Options
    from parity.benchmarks.inputs import REAL, use_seed

    use_seed(arguments.seed)
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    options, misses = Options(arguments.only, arguments.limit, arguments.data), []
    if not options.data:
        print(f"Skipped, since --data is not given: {', '.join(REAL)}.")
    elif absent := [name for name in REAL if not (options.data / f"{name}.csv").is_file()]:
        sys.exit(f"--data: {options.data} has no {absent[0]}.csv.")
    for name in arguments.names or PARTS:
        found = []
        if cores:  # loading a peer's OpenMP may have tied this process to one core
            os.sched_setaffinity(0, cores)
        for item in cells(import_module(f"parity.benchmarks.{name}").run(options)):
            print(f"{name}: {item}", file=sys.stderr, flush=True)
            found.append(item)
        print(f"\n## {name}\n", *markdown(found), sep="\n", flush=True)
        if arguments.write:
            page.write(name, list(markdown(found)))
            page.write_headlines()
        misses += [f"`{name}`: {item}" for item in found if isinstance(item, Cell) and item.missed]
    print("\n## Missed\n", *markdown(misses or ["None."]), sep="\n")


if __name__ == "__main__":
    main()
