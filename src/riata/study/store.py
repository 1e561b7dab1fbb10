"""A folder of results: ``manifest.json``, and Parquet files under ``results/``."""

from __future__ import annotations

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from riata.errors import InputError
from riata.model.parts import PARTS
from riata.study.metrics import METRICS
from riata.support.files import FileName, atomic_path

FORMAT = 2
MANIFEST, RESULTS, LOCK = "manifest.json", "results", ".lock"
KEY = ["cell", "replicate", "method"]
#: What a manifest must hold, besides its format.
ENTRIES = {"kind": str, "name": str, "riata": str, "seed": int, "metrics": list} | dict.fromkeys(
    ("cells", "methods", "about"), dict
)
ROW_GROUP = 5_000
SCHEMA = pa.schema(
    [("cell", pa.string()), ("replicate", pa.int64()), ("method", pa.string())]
    + [("error", pa.string())]
    + [(metric, pa.float64()) for metric in (*METRICS, "intercept")]
    + [("selected", pa.list_(pa.int32())), ("coef", pa.list_(pa.float64()))]
    + [("found", pa.list_(pa.bool_()))]
)


class Ledger:
    """Which fits exist, at one byte each."""

    def __init__(self) -> None:
        self._marks: dict[tuple[str, str], bytearray] = {}

    def __contains__(self, key: tuple[str, int, str]) -> bool:
        cell, replicate, method = key
        marks = self._marks.get((cell, method), b"")
        return replicate < len(marks) and marks[replicate] == 1

    def count(self, cell: str, replicates: int, method: str) -> int:
        """How many of the first replicates exist."""
        return self._marks.get((cell, method), bytearray()).count(1, 0, replicates)

    def add(self, table: pa.Table) -> list[bool]:
        """Note the table's fits, and say which of them are new."""
        new = []
        for cell, replicate, method in zip(*table.select(KEY).to_pydict().values(), strict=True):
            marks = self._marks.setdefault((cell, method), bytearray())
            marks.extend(bytes(max(replicate + 1 - len(marks), 0)))
            new.append(not marks[replicate])
            marks[replicate] = 1
        return new


class Store:
    """Every file appears whole or not at all, so a run can be killed at any moment."""

    def __init__(self, folder: FileName) -> None:
        self.folder = Path(folder).expanduser()

    @contextmanager
    def claimed(self, manifest: dict[str, Any]) -> Iterator[None]:
        """Hold the folder for one run of the study that the manifest describes."""
        self._refuse_foreign_folder()
        lock = filelock.FileLock(self.folder / LOCK, timeout=0)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except filelock.Timeout:
            raise InputError(f"Another run is using {self.folder}.") from None
        except OSError as error:
            raise InputError(f"Cannot write to {self.folder}: {error.strerror}.") from None
        try:
            if (self.folder / MANIFEST).exists():
                manifest = self._merged(self.manifest(), manifest)
                self.ledger()  # a damaged folder is refused before anything in it changes
            self.describe(manifest)
            (self.folder / RESULTS).mkdir(exist_ok=True)
            for unfinished in (self.folder / RESULTS).glob(".*.parquet"):  # of a killed run
                unfinished.unlink()
            yield
        finally:
            lock.release()

    def describe(self, manifest: dict[str, Any]) -> None:
        """Write the manifest."""
        with atomic_path(self.folder / MANIFEST) as path:
            path.write_text(json.dumps(manifest, indent=1), encoding="utf-8")

    def _refuse_foreign_folder(self) -> None:
        if (self.folder / MANIFEST).exists():
            self.manifest()
        elif self.folder.is_dir() and any(p.name[0] != "." for p in self.folder.iterdir()):
            raise InputError(f"{self.folder} holds other files. Give a new or empty folder.")

    def _merged(self, stored: dict[str, Any], wanted: dict[str, Any]) -> dict[str, Any]:
        """Cells and methods may be added. Nothing that stored results depend on may change."""
        # A comparison is known by its data, and its name is only a title.
        identity = ["kind", "seed", "riata", "riata_results_format", "inference"] + ["name"] * (
            stored["kind"] == "study"
        )
        changes = [
            f"its {key} is {stored.get(key)!r}, not {wanted[key]!r}"
            for key in identity
            if stored.get(key) != wanted[key]
        ]
        changes += [
            f"its cell {label!r} is missing or different now"
            for label, cell in stored["cells"].items()
            if cell["definition"] != wanted["cells"].get(label, {}).get("definition")
        ]
        changes += [
            f"its method {label!r} has other parameters, code or plugin versions"
            for label, method in stored["methods"].items()
            if method != wanted["methods"].get(label, method)
        ]
        if changes:
            raise InputError(
                f"{self.folder} holds a different {stored['kind']}: {changes[0]}. "
                "Give another folder. riata.study.read and `riata report` still open this one."
            )
        return wanted | {key: stored[key] | wanted[key] for key in ("methods", "about")}

    def manifest(self) -> dict[str, Any]:
        """What the folder holds."""
        try:
            manifest = json.loads((self.folder / MANIFEST).read_text(encoding="utf-8"))
            version = manifest["riata_results_format"]
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(f"{self.folder} has no readable {MANIFEST} of riata's.") from None
        if version not in range(1, FORMAT + 1):
            raise InputError(f"{self.folder} has results of format {version}. Upgrade riata.")
        if version == 1:
            with suppress(KeyError, TypeError, ValueError, AttributeError):  # damage is named below
                manifest = _from_format_1(manifest)
        for key, kind in ENTRIES.items():
            if not isinstance(manifest.get(key), kind):
                raise InputError(f"{self.folder / MANIFEST} is damaged: it lacks {key!r}.")
        return manifest

    def append(self, rows: list[dict[str, Any]]) -> None:
        """Save finished fits."""
        with self._new_part() as path:
            pq.write_table(pa.Table.from_pylist(rows, SCHEMA), path)

    def ledger(self) -> Ledger:
        """The fits that are saved."""
        ledger = Ledger()
        for table in _tables(self._parts(), KEY):
            ledger.add(table)
        return ledger

    def read(self) -> pa.Table:
        """All saved fits."""
        return pa.concat_tables([SCHEMA.empty_table(), *_distinct(self._parts())])

    def forget(self, unwanted: pc.Expression) -> None:
        """Remove the fits that meet a condition on their key and error, so that they are redone."""
        if any(len(table.filter(unwanted)) for table in _tables(self._parts(), [*KEY, "error"])):
            self.compact(keep=~unwanted)

    def compact(self, keep: pc.Expression | None = None) -> None:
        """Merge the files into one, a row group at a time."""
        parts = self._parts()
        if len(parts) < 2 and keep is None:
            return
        with self._new_part() as path, pq.ParquetWriter(path, SCHEMA) as writer:
            waiting, rows = [SCHEMA.empty_table()], 0
            for table in _distinct(parts):
                if rows >= ROW_GROUP or len(waiting) >= 500:
                    writer.write_table(pa.concat_tables(waiting))
                    waiting, rows = [], 0
                waiting.append(table if keep is None else table.filter(keep))
                rows += len(table)
            writer.write_table(pa.concat_tables(waiting))
        for part in parts:
            part.unlink()

    def _new_part(self) -> Any:
        return atomic_path(self.folder / RESULTS / f"part-{uuid.uuid4().hex}.parquet")

    def _parts(self) -> list[Path]:
        return sorted((self.folder / RESULTS).glob("part-*.parquet"))


def _tables(parts: list[Path], columns: list[str] | None = None) -> Iterator[pa.Table]:
    for part in parts:
        try:
            with pq.ParquetFile(part) as file:
                if not {*KEY, "error", "seconds"} <= {*file.schema_arrow.names} <= {*SCHEMA.names}:
                    raise InputError(f"{part} does not hold riata's results. Move it elsewhere.")
                for group in range(file.num_row_groups):
                    yield file.read_row_group(group, columns, use_threads=False)
        except (pa.ArrowInvalid, OSError) as error:
            raise InputError(
                f"Cannot read {part} ({error}). If it is damaged, delete it and run again "
                "to redo its fits."
            ) from None


def _distinct(parts: list[Path]) -> Iterator[pa.Table]:
    """Each fit once. A run that is killed while compacting leaves some of them twice."""
    seen = Ledger()
    for table in _tables(parts):
        table = table.filter(pa.array(seen.add(table), pa.bool_()))
        present = set(table.column_names)  # an earlier version had fewer metrics
        columns = [table[n] if n in present else pa.nulls(len(table)) for n in SCHEMA.names]
        yield pa.table(columns, SCHEMA.names).cast(SCHEMA)


def _from_format_1(manifest: dict[str, Any]) -> dict[str, Any]:
    """The manifest of riata 0.1.0, in which only the summary gives the rows of a comparison."""
    about = {
        label: {kind: method[kind]["name"] for kind in PARTS}
        | {"parity with R": manifest["parity"][label]}
        for label, method in manifest["methods"].items()
    }
    if manifest["kind"] == "comparison":
        rows = int(manifest["summary"].split()[0].replace(",", ""))
        original = manifest["cells"]["original"]
        for cell in manifest["cells"].values():
            cell |= {"rows": rows, "units": rows, "test_units": rows - original["factors"]["n"]}
    return manifest | {"about": about}
