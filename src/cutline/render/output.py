"""Write a file whole or not at all."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from cutline.errors import InputError
from cutline.types import FilePath

_REMEDIES = {
    errno.ENOENT: "Create its folder first, or choose another path.",
    errno.EISDIR: "Give the name of a file.",
    errno.EACCES: "Close it if another program has it open, or choose a place you may write to.",
    errno.ENOSPC: "Free some space, or choose another disk.",
}


@contextmanager
def atomic(path: FilePath) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` only if the block ends without an error."""
    target = Path(path).expanduser()
    try:
        # A pipe or a device, such as /dev/stdout, must be written to and never replaced.
        is_special = target.exists() and not target.is_file()
        with target.open("wb") if is_special else _replacing(target.resolve()) as file:
            yield file
    except OSError as error:
        remedy = _REMEDIES.get(error.errno or 0, "Choose another path.")
        cause = error.strerror or error
        raise InputError(f"Cannot write {os.fspath(path)!r}: {cause}. {remedy}") from error


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    # Beside the target, since a rename is atomic only within one file system. Not from `tempfile`,
    # whose files only their owner can read.
    draft = target.with_name(f".cutline-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
