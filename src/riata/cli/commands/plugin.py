"""``riata plugin``: list what is installed, start a plugin, and check one."""

from argparse import Namespace
from typing import Any

from riata.cli.options import parse_part
from riata.model.parts import PARTS

KINDS = (*PARTS, "inference")


def configure(subparsers: Any) -> None:
    parser = subparsers.add_parser("plugin", help="work with plugins")
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    listing = actions.add_parser("list", help="list the installed components and methods")
    listing.set_defaults(run=list_plugins)

    new = actions.add_parser("new", help="write a package that works and has tests")
    new.add_argument("folder", metavar="DIR", help="a new folder; riata-foo gives the name foo")
    forms = "structured-loss", "multi-output-loss", "proximal-loss", "proximal-penalty"
    new.add_argument(
        "--kind", required=True, choices=(*KINDS, *forms), help="what the package adds"
    )
    new.set_defaults(run=new_plugin)

    check = actions.add_parser("check", help="check an installed component or method")
    check.add_argument("name", metavar="NAME", help="its name in `riata plugin list`")
    check.add_argument("settings", nargs="*", metavar="KEY=VALUE", help="its parameters")
    check.add_argument("--kind", choices=(*KINDS, "method"), help="if several kinds have the name")
    check.set_defaults(run=check_plugin)


def new_plugin(arguments: Namespace) -> None:
    """Write a package, and say what to do next."""
    from shlex import quote

    from riata.kit.scaffold import write_package

    name, source = write_package(arguments.folder, arguments.kind)
    print(f"Wrote the {arguments.kind} {name} to {source}. Next:")
    print(f"  pip install -e {quote(str(source.parent))}\n  riata plugin check {name}")


def check_plugin(arguments: Namespace) -> int:
    """Print the outcome of each check. The status is 1 if any fails."""
    from riata.kit.checking import findings, kind_of

    kind = arguments.kind or kind_of(arguments.name)
    component, failed = parse_part(kind, arguments.name, *arguments.settings), False
    print(component, flush=True)
    for finding in findings(component):
        print(finding, flush=True)
        failed |= finding.outcome == "FAILED"
    return int(failed)


def list_plugins(arguments: Namespace) -> int:
    """Print every component with its distribution. Broken or clashing plugins are a failure."""
    from riata.registry.discovery import installed

    registry = installed()
    faults = [f"{plugin} failed to load: {why}" for plugin, why in registry.failures.items()]
    for kind, claims in sorted(registry.claims.items(), key=lambda item: item[0] != "method"):
        width = max(map(len, claims), default=0)
        print(f"{kind}:")
        for heading, names in _groups(kind, claims).items():
            if heading:
                print(f" {heading}")
            for name in names:
                for component, plugin in claims[name]:
                    source = registry.versions.get(plugin) or plugin
                    print(f"  {name:<{width}}  {_one_line(component)}  [{source}]")
                if len(claims[name]) > 1:
                    plugins = " and ".join(entry.plugin for entry in claims[name])
                    faults.append(f"The {kind} {name!r} is claimed by {plugins}.")
    if faults:
        print("faults:", *faults, sep="\n  ")
    return int(bool(faults))


def _groups(kind: str, claims: dict[str, Any]) -> dict[str, list[str]]:
    """Methods by the job that they are for, and other kinds by name."""
    from riata.model.jobs import by_job

    if kind != "method":
        return {"": sorted(claims)}
    groups = by_job(entries[0].component for entries in claims.values())
    return {heading: [method.name for method in methods] for heading, methods in groups.items()}


def _one_line(component: Any) -> str:
    text = component.summary if component.kind == "method" else type(component).__doc__
    return (text or "").strip().partition("\n")[0]
