"""Models as JSON. Loading one runs no code from the file."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from riata.errors import InputError, RiataError
from riata.model.protocols import Loss
from riata.registry.discovery import resolve
from riata.results.fit import Fit
from riata.results.hazard import Hazard
from riata.results.record import Record
from riata.support.files import FileName, atomic_path
from riata.support.version import __version__
from riata.tables import coding
from riata.tables.imputation import Imputation

FORMAT = "riata model"
VERSION = 2


def to_json(value: Any) -> str:
    """Readable JSON. Floats keep every digit, and what JSON lacks, such as NaN, becomes text."""
    return json.dumps(_plain(value), indent=1, ensure_ascii=False, allow_nan=False)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    is_number = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_number or value is None else str(value)


def save(fit: Fit, file: FileName) -> None:
    """Write a fit, without its training data."""
    stored = {
        "format": FORMAT,
        "version": VERSION,
        "riata": __version__,
        "intercept": fit.intercept,
        "coef": dict(zip(fit.selected, fit.values[fit.active], strict=True)),
        "link": fit.link and {"loss": fit.link.name, "parameters": fit.link.parameters},
        "has_offset": fit.has_offset,
        "offset": fit.offset.to_json() if hasattr(fit.offset, "to_json") else fit.offset,  # type: ignore[union-attr]
        "record": asdict(fit.record),
        "coding": fit.coding.to_json(),
        "imputation": fit.imputation and asdict(fit.imputation),
        "hazard": fit.hazard and asdict(fit.hazard),
    }
    with atomic_path(file) as temporary:
        temporary.write_text(to_json(stored) + "\n", encoding="utf-8")


def load(file: FileName) -> Fit:
    """Read a model that ``Fit.save`` wrote, with this or any earlier release.

    Returns:
        A fit that predicts and summarises as the saved one did. It has no training data.

    Raises:
        InputError: If the file is not a riata model, is damaged, or is from a later release.

    Examples:
        >>> import riata, tempfile
        >>> fit = riata.fit([[1.0], [2.0], [3.0], [4.0]], [3.0, 5.0, 7.0, 9.0], "lasso")
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     fit.save(f"{folder}/model.json")
        ...     load(f"{folder}/model.json").selected
        [0]
    """
    try:
        stored = json.loads(Path(file).expanduser().read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not a riata model: it is not JSON ({error}).") from None
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise InputError(f"{file} is not a riata model. Write one with Fit.save or --save.")
    if stored.get("version") not in range(1, VERSION + 1):
        raise InputError(
            f"{file} has format version {stored.get('version')}, and this riata reads up to "
            f"{VERSION}."
        )
    try:
        return _restored(_from_version_1(stored) if stored["version"] == 1 else stored)
    except RiataError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
        raise InputError(f"{file} is damaged ({type(error).__name__}: {error}).") from None


def _from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had no families, offset rules, imputation or hazard, and held levels as text."""
    link = stored["link"]
    stored["record"]["family"] = resolve("loss", link["loss"]).family if link else Loss.family
    if stored["coding"]["kind"] == "formula":
        stored["coding"] |= {"declared": {}, "ordered": []}
    return stored | {"offset": None, "imputation": None, "hazard": None}


def _restored(stored: dict[str, Any]) -> Fit:
    coded = coding.from_json(**stored["coding"])
    position = {str(name): j for j, name in enumerate(coded.columns)}
    intercept: Any = np.array(stored["intercept"], dtype=float)
    values = np.zeros((len(position), *intercept.shape))
    for name, value in stored["coef"].items():
        values[position[name]] = np.reshape(value, intercept.shape)
    if not (np.isfinite(intercept).all() and np.isfinite(values).all()):
        raise ValueError("a coefficient is not a number")
    link: Loss | None = None
    if stored["link"]:
        link = resolve("loss", stored["link"]["loss"], **stored["link"]["parameters"])
    offset = stored["offset"]
    offset = coding.from_json(**offset) if isinstance(offset, dict) else offset
    imputation = stored["imputation"] and Imputation.from_json(len(values), **stored["imputation"])
    hazard = stored["hazard"] and Hazard.from_json(**stored["hazard"])
    intercept = intercept if intercept.ndim else float(intercept)
    fit = Fit(intercept, values, coded, link, stored["has_offset"], offset, imputation, hazard)
    fit.record = Record.from_json(**stored["record"])
    fit.summary()  # a damaged record fails here, not when the model is used
    return fit
