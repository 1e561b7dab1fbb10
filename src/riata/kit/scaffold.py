"""Writing a plugin package from the templates."""

import keyword
import re
from importlib.resources import files
from pathlib import Path
from string import Template

from riata.errors import InputError
from riata.registry.discovery import names
from riata.support.files import FileName
from riata.support.version import __version__

#: The tests of the templates whose response is not one number for each row, or that fit nothing.
_TESTS = {
    "structured-loss": "test_checks.py",
    "multi-output-loss": "test_checks.py",
    "inference": "test_inference.py",
}


def write_package(folder: FileName, template: str) -> tuple[str, Path]:
    """Write a package that is named after its folder. Returns the component's name and file.

    A template is a kind, such as "loss", or a form of one, such as "proximal-loss".
    """
    kind = template.rpartition("-")[2]
    folder = Path(folder).expanduser().resolve()
    name = re.sub(r"[-. ]+", "_", folder.name.lower()).removeprefix("riata_")
    title = name.title().replace("_", "")
    if not re.fullmatch(r"[a-z](_?[a-z0-9])*", name) or keyword.iskeyword(title):
        raise InputError(
            f"The folder's name becomes the {kind}'s, and {folder.name!r} cannot. "
            "Use ASCII letters, digits and hyphens, as in riata-my-idea."
        )
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder. Choose another name.")
    if name == "plugins" or name in names(kind):
        raise InputError(f"The name {name} is taken. Choose another name for the folder.")
    source = f"riata_{name}.py"
    values = {
        "name": name,
        "title": title,
        "kind": kind,
        "option": "infer --inference" if kind == "inference" else kind,
        "distribution": f"riata-{name.replace('_', '-')}",
        "version": __version__,
    }
    templates = {
        source: f"{template}.py",
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"tests/test_{name}.py": _TESTS.get(template, "test.py"),
    }
    (folder / "tests").mkdir(parents=True)
    for target, file in templates.items():
        text = (files("riata.kit") / "templates" / f"{file}.in").read_text(encoding="utf-8")
        (folder / target).write_text(Template(text).substitute(values), encoding="utf-8")
    return name, folder / source
