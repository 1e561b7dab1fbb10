"""Models as JSON. Loading one runs no code from the file."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from riata.errors import InputError, RiataError
from riata.model.protocols import Loss
from riata.registry.discovery import resolve
from riata.results.fit import Fit
from riata.results.summary import Record
from riata.support.files import FileName, atomic_path
from riata.support.version import __version__
from riata.tables import coding

FORMAT = "riata model"
VERSION = 1


def to_json(value: Any) -> str:
    """Readable JSON. Floats keep every digit, and labels that JSON lacks become text."""
    return json.dumps(value, indent=1, ensure_ascii=False, default=_plain)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def save(fit: Fit, file: FileName) -> None:
    """Write a fit, without its training data."""
    stored = {
        "format": FORMAT,
        "version": VERSION,
        "riata": __version__,
        "intercept": fit.intercept,
        "coef": {str(name): value for name, value in fit.coef.items() if value},
        "link": fit.link and {"loss": fit.link.name, "parameters": fit.link.parameters},
        "has_offset": fit.has_offset,
        "record": asdict(fit.record),
        "coding": fit.coding.to_json(),
    }
    with atomic_path(file) as temporary:
        temporary.write_text(to_json(stored) + "\n", encoding="utf-8")


def load(file: FileName) -> Fit:
    """Read a model that ``Fit.save`` wrote."""
    try:
        stored = json.loads(Path(file).expanduser().read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not a riata model: it is not JSON ({error}).") from None
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise InputError(f"{file} is not a riata model. Write one with Fit.save or --save.")
    if stored.get("version") != VERSION:
        raise InputError(
            f"{file} has format version {stored.get('version')}, and this riata reads {VERSION}."
        )
    try:
        return _restored(stored)
    except RiataError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{file} is damaged ({type(error).__name__}: {error}).") from None


def _restored(stored: dict[str, Any]) -> Fit:
    coded = coding.from_json(**stored["coding"])
    position = {str(name): j for j, name in enumerate(coded.columns)}
    values, intercept = np.zeros(len(position)), float(stored["intercept"])
    for name, value in stored["coef"].items():
        values[position[name]] = value
    if not np.isfinite([intercept, *values]).all():
        raise ValueError("a coefficient is not a number")
    link: Loss | None = None
    if stored["link"]:
        link = resolve("loss", stored["link"]["loss"], **stored["link"]["parameters"])
    fit = Fit(intercept, values, coded, link, stored["has_offset"])
    outliers = [coding.as_label(row) for row in stored["record"]["outliers"]]
    fit.record = Record(**stored["record"] | {"outliers": outliers})
    fit.summary()  # a damaged record fails here, not when the model is used
    return fit
