"""Studies written as TOML."""

from __future__ import annotations

import dataclasses
import importlib.util
import math
import pkgutil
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
from riata.study.contestants import label_of, labelled_pairs
from riata.study.definition import Study
from riata.study.r_call import RCall
from riata.study.scenario import Scenario
from riata.support.files import FileName
from riata.tables import read_table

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
        return _study(_content(file), file)


def load_methods(name: FileName) -> dict[str, Any]:
    """The methods of a study file by label. The file needs no cells."""
    file = Path(name).expanduser()
    with _within(str(file)):
        return _labelled(_listed(_content(file), "methods"), file.parent)


def _content(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read it as TOML in UTF-8: {error}") from None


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
        methods = _labelled(entries, file.parent)
    is_named = all(label == label_of(method) for label, method in methods.items())
    content.setdefault("name", file.stem)
    content.update(cells=cells, methods=list(methods.values()) if is_named else methods)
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
        levels["generator"] = [_function("generator", name, folder) for name in levels["generator"]]
    if "X" in levels:
        levels["X"] = [read_table(folder / str(name)) for name in levels["X"]]
    return [Scenario(**dict(zip(levels, row, strict=True))) for row in product(*levels.values())]


def _function(key: str, reference: Any, folder: Path) -> Any:
    """The function named by ``file.py:function``, with the file relative to the study's."""
    file, _, name = str(reference).rpartition(":")
    spec = importlib.util.spec_from_file_location("riata_generator", folder / file)
    if spec is None or spec.loader is None:
        raise InputError(f'{key} must be "file.py:function", not {reference!r}.')
    module = importlib.util.module_from_spec(spec)  # not importable, so workers get it by value
    try:
        spec.loader.exec_module(module)
        return getattr(module, name)
    except Exception as error:
        raise InputError(f"{key} {reference}: {type(error).__name__}: {error}") from error


def _labelled(entries: list[Any], folder: Path) -> dict[str, Any]:
    pairs = []
    for entry in entries:
        if isinstance(entry, dict) and entry.keys() & {"r", "estimator", "function"}:
            method = _outsider(entry, folder)
            pairs.append((entry.get("name", label_of(method)), method))
        else:
            method = entry if isinstance(entry, str) else _method(entry)
            pairs.append((label_of(method), method))
    return labelled_pairs(pairs)


def _outsider(table: dict[str, Any], folder: Path) -> Any:
    """An R call, a function, or ``{estimator = "sklearn.svm.SVR", parameters = {C = 2}}``."""
    if "r" in table:
        _check_keys(table, ["name", "r", "coef", "predict"])
        return RCall(table["r"], coef=table.get("coef"), predict=table.get("predict"))
    if "function" in table:
        return _function("function", _check_keys(table, ["name", "function"])["function"], folder)
    _check_keys(table, ["name", "estimator", "parameters"])
    try:
        return pkgutil.resolve_name(table["estimator"])(**table.get("parameters", {}))
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"estimator {table['estimator']}: {error}") from None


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
