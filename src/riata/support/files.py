"""Writing files so that a failure leaves the old one whole."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from riata.errors import InputError

FileName = str | os.PathLike[str]


def check_writable(target: FileName) -> None:
    """Refuse a target that is a folder, or whose folder is missing or read-only."""
    final = Path(target).expanduser().resolve()
    if final.is_dir():
        raise InputError(f"Cannot write {target}: it is a folder.")
    if not final.parent.is_dir():
        raise InputError(f"Cannot write {target}: there is no folder {final.parent}.")
    replaced = final.is_file() or not Path(target).expanduser().exists()  # not a pipe or device
    if replaced and not os.access(final.parent, os.W_OK):
        raise InputError(f"Cannot write {target}: the folder {final.parent} is read-only.")


@contextmanager
def atomic_path(target: FileName) -> Iterator[Path]:
    """A path to write to, with the target's suffix, that replaces the target if all goes well."""
    target = Path(target).expanduser()
    check_writable(target)
    if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
        yield target
        return
    final = target.resolve()  # write through a link, not over it
    temporary = final.with_name(f".{uuid4().hex}{target.suffix}")
    try:
        yield temporary
        _flush(temporary, os.O_RDWR)  # or a power cut could leave the name on an empty file
        if final.exists():
            shutil.copymode(final, temporary)
        temporary.replace(final)
        with suppress(OSError):  # not every system can flush a folder
            _flush(final.parent, os.O_RDONLY)
    except OSError as error:  # the user has never heard of the temporary file
        if error.errno is None:
            raise OSError(str(error).replace(temporary.name, final.name)) from None
        raise OSError(error.errno, os.strerror(error.errno), str(target)) from None
    finally:
        with suppress(OSError):
            temporary.unlink()


def _flush(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
