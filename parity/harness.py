"""Finding the cases, recording R's answers, and checking riata against them."""

import hashlib
import inspect
import json
import pkgutil
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

import parity.cases
from parity import rsession
from riata.r import ParityCase
from riata.registry.discovery import installed

RECORDINGS = Path(__file__).parent / "recordings"
FORMAT = 1


class RecordingError(Exception):
    """A recording is missing, or no longer belongs to its case."""


@dataclass(frozen=True)
class Outcome:
    """What checking one case showed."""

    case: ParityCase
    live: bool
    #: The versions of R and the packages that made the recording.
    versions: dict[str, str]
    #: riata against the recording, by quantity.
    differences: dict[str, float]
    failures: list[str]


def modules() -> list[ModuleType]:
    """The modules of parity/cases."""
    found = pkgutil.iter_modules(parity.cases.__path__)
    return [import_module(f"parity.cases.{module.name}") for module in found]


def discover() -> list[ParityCase]:
    """The cases in parity/cases, then those of the installed plugins."""
    cases = [case for module in modules() for case in getattr(module, "CASES", ())]
    cases += [case for offer in installed().manager.hook.riata_parity_cases() for case in offer]
    if repeated := [id for id, count in Counter(case.id for case in cases).items() if count > 1]:
        raise ValueError(f"Several parity cases are called {', '.join(repeated)}.")
    return cases


def can_run_live(case: ParityCase) -> bool:
    """Whether R, rpy2 and the case's packages are installed."""
    return all(rsession.version(package) for package in case.packages)


def record(case: ParityCase) -> None:
    """Run the case in R and store the answer. Nothing else writes a recording."""
    if not can_run_live(case):
        raise RecordingError(f"Recording needs rpy2 and R with {', '.join(case.packages)}.")
    inputs = case.inputs()
    values: dict[str, Any] = rsession.evaluate(case.r, inputs)
    versions = {package: rsession.version(package) for package in ("base", *case.packages)}
    text, numbers = _fingerprint(case, inputs)
    about = json.dumps({"format": FORMAT, "versions": versions, "text": text, "numbers": numbers})
    _file(case).parent.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(_file(case), _about=np.bytes_(about), **values)


def check(case: ParityCase, live: bool = True) -> Outcome:
    """Compare riata with the recording and, if R can run the case, both of them with R."""
    inputs = case.inputs()
    versions, recorded = _replay(case, inputs)
    wants_theirs = "theirs" in inspect.signature(case.python).parameters
    ours = case.python(**inputs, **({"theirs": recorded} if wants_theirs else {}))
    differences = case.differences(ours, recorded, inputs)
    comparisons = {"riata against the recording": differences}
    if live := live and can_run_live(case):
        theirs = rsession.evaluate(case.r, inputs)
        comparisons["riata against live R"] = case.differences(ours, theirs, inputs)
        comparisons["the recording against live R"] = case.differences(recorded, theirs, inputs)
    failures = [
        f"{quantity}: {sides} differs by {difference:.2g}; allowed: {case.tolerance(quantity)}"
        for sides, found in comparisons.items()
        for quantity, difference in found.items()
        if not difference <= case.tolerance(quantity).limit
    ]
    return Outcome(case, live, versions, differences, failures)


def tally(runs: Iterable[tuple[str, bool]]) -> list[str]:
    """A line of counts for each package, from (package, was live) pairs."""
    counts = Counter(runs)
    return [
        f"{package}: {counts[package, True]} live, {counts[package, False]} replayed"
        for package in sorted({package for package, _ in counts}, key=str.lower)
    ]


def _file(case: ParityCase) -> Path:
    return (case.recordings or RECORDINGS) / f"{case.id}.npz"


def _replay(case: ParityCase, inputs: Mapping[str, Any]) -> tuple[dict[str, str], dict[str, Any]]:
    remedy = f"Record it from R with `python -m parity --record {case.id}`."
    if not _file(case).exists():
        raise RecordingError(f"{case.id} has no recording. {remedy}")
    with np.load(_file(case)) as stored:
        values = dict(stored)
    about = json.loads(values.pop("_about").item())
    if about["format"] != FORMAT:
        raise RecordingError(f"{case.id} is recorded in format {about['format']}. {remedy}")
    text, numbers = _fingerprint(case, inputs)
    if text != about["text"] or not np.allclose(numbers, about["numbers"], rtol=1e-10, atol=0):
        raise RecordingError(f"The inputs or R code of {case.id} have changed. {remedy}")
    return about["versions"], values


def _fingerprint(case: ParityCase, inputs: Mapping[str, Any]) -> tuple[str, list[float]]:
    """A hash of the code, names and shapes, and sums of the numbers, whose last bits may vary."""
    words, sums = case.r.split(), []
    pending = list(inputs.items())
    for name, value in pending:
        if isinstance(value, Mapping):
            pending += [(f"{name}${key}", item) for key, item in value.items()]
        elif (array := np.asarray(value)).dtype.kind in "biuf":
            words.append(f"{name}{array.shape}")
            flat = np.arctan(array.astype(float).ravel()) + 2  # positive, even for infinities
            sums.append(float(np.nansum(flat * np.sqrt(np.arange(1, flat.size + 1)))))
        else:
            words.append(f"{name}={array.tolist()}")
    return hashlib.sha256(" ".join(words).encode()).hexdigest(), sums
