"""Studies written as TOML."""

from __future__ import annotations

import dataclasses
import importlib.util
import math
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

from riata.errors import InputError, unknown
from riata.model import lookup
from riata.model.method import Method
from riata.model.parts import PARTS
from riata.registry.discovery import resolve
from riata.study.definition import Study
from riata.study.scenario import Scenario
from riata.support.files import FileName

BUILT_IN = Path(__file__).parent / "studies"
MAX_CELLS = 20_000


def built_in() -> list[str]:
    """The names of the studies that come with riata."""
    return sorted(file.stem for file in BUILT_IN.glob("*.toml"))


def load(name_or_file: FileName) -> Study:
    """A built-in study, or the one in a TOML file."""
    file = (
        BUILT_IN / f"{name_or_file}.toml"
        if name_or_file in built_in()
        else Path(name_or_file).expanduser()
    )
    if not file.is_file():
        raise InputError(f"There is no file {file}. {unknown('study', str(file), built_in())}")
    with _within(str(file)):
        try:
            content = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read it as TOML in UTF-8: {error}") from None
        return _study(content, file)


def _study(content: dict[str, Any], file: Path) -> Study:
    _check_keys(content, ["defaults", *(field.name for field in dataclasses.fields(Study))])
    with _within("defaults"):
        defaults = _check_keys(content.pop("defaults", {}), Scenario().parameters)
    cells: list[Scenario] = []
    for number, table in enumerate(_listed(content, "cells"), 1):
        with _within(f"[[cells]] number {number}"):
            settings = defaults | _check_keys(table, Scenario().parameters)
            cells += _crossed(settings, file.parent, MAX_CELLS - len(cells))
    entries = _listed(content, "methods")
    with _within("methods"):
        methods = [entry if isinstance(entry, str) else _method(entry) for entry in entries]
    content.setdefault("name", file.stem)
    content.update(cells=cells, methods=methods)
    return Study(**content)


def _crossed(settings: dict[str, Any], folder: Path, room: int) -> list[Scenario]:
    """A scenario for each combination of the values that are lists."""
    levels = {}
    for key, value in settings.items():
        several = isinstance(value, list)
        if several and key == "coef":
            several = any(isinstance(item, list) for item in value)
        levels[key] = value if several else [value]
        if not levels[key]:
            raise InputError(f"{key} must have at least one value.")
    if math.prod(map(len, levels.values())) > room:
        raise InputError(f"A study may have at most {MAX_CELLS:,} cells.")
    if "generator" in levels:
        levels["generator"] = [_generator(name, folder) for name in levels["generator"]]
    return [Scenario(**dict(zip(levels, row, strict=True))) for row in product(*levels.values())]


def _generator(reference: Any, folder: Path) -> Any:
    """The function named by ``file.py:function``, with the file relative to the study's."""
    file, _, name = str(reference).rpartition(":")
    spec = importlib.util.spec_from_file_location("riata_generator", folder / file)
    if spec is None or spec.loader is None:
        raise InputError(f'generator must be "file.py:function", not {reference!r}.')
    module = importlib.util.module_from_spec(spec)  # not importable, so workers get it by value
    try:
        spec.loader.exec_module(module)
        return getattr(module, name)
    except Exception as error:
        raise InputError(f"generator {reference}: {type(error).__name__}: {error}") from error


def _method(table: Any) -> Method:
    """``{name = "mine", base = "lasso", selector = {name = "cv", rule = "1se"}}``"""
    parts = dict(_check_keys(table, ["base", *Method().parameters]))
    for kind in parts.keys() & PARTS:
        with _within(kind):
            given = dict(parts[kind]) if isinstance(parts[kind], dict) else {"name": parts[kind]}
            try:
                parts[kind] = resolve(kind, given.pop("name", None), **given)
            except TypeError as error:
                raise InputError(f"One of {given} has the wrong type: {error}") from None
    return lookup.method(parts.pop("base", Method()), **parts)


def _listed(content: dict[str, Any], key: str) -> list[Any]:
    if not isinstance(content.get(key), list):
        example = "[[cells]] tables" if key == "cells" else 'in methods = ["lasso", "default"]'
        raise InputError(f"{key} must be given as a list, as {example}.")
    return content[key]


def _check_keys(table: Any, known: Iterable[str]) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError(f"Expected a table of keys, not {table!r}.")
    for key in sorted(table.keys() - set(known)):
        raise unknown("key", key, known)
    return table


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error.__cause__
