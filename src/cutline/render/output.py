"""Write a file whole or not at all, and never over the user's data."""

import errno
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Literal, TypeAlias

from cutline.errors import InputError
from cutline.signals import unwinding_on_signals
from cutline.types import FilePath

OutputKind: TypeAlias = Literal["html", "table", "cut", "plot", "mistakes", "labelling"]

# What each kind is called, its suffixes, and what shows a file to be one.
_KINDS = {
    "html": ("page", [".html", ".htm"], b"<!doctype html>"),
    "table": ("threshold table", [".csv"], b"threshold,tp,fp,fn,tn"),
    "cut": ("cut", [".json"], b'"cutline.cut"'),
    "mistakes": ("list of mistakes", [".csv"], b'"row","id","kind","truth","predicted"'),
    "labelling": ("labelling file", [".csv"], b"cutline_sample_v"),
    "plot": ("plot", [".png", ".svg", ".pdf"], b""),
}
_DATA_SUFFIXES = {".csv", ".tsv", ".gz", ".parquet", ".json", ".jsonl", ".ndjson", ".xlsx"}
_KNOWN_SUFFIXES = _DATA_SUFFIXES.union(*(suffixes for _, suffixes, _ in _KINDS.values()))
_SEVERAL_CELLS = re.compile(rb"[,;|\t\0]|[\r\n]\S")
_HEAD_BYTES = 1 << 16
_REMEDIES = {
    errno.ENOENT: "Create its folder first, or choose another path.",
    errno.EISDIR: "Give the name of a file.",
    errno.EACCES: "Close it if another program has it open, or choose a place you may write to.",
    errno.ENOSPC: "Free some space, or choose another disk.",
}


def check_output(path: FilePath, kind: OutputKind, inputs: Iterable[FilePath] = ()) -> None:
    """Refuse an output that has nowhere to go, or that could take the place of someone's data.

    Among the `inputs`, "-" is whatever file standard input comes from.
    """
    noun, suffixes, mark = _KINDS[kind]
    target, name = expanded(path), repr(os.fspath(path))
    suffix = target.suffix.lower()
    with _write_errors(path):
        mode = _mode(target)
        if stat.S_ISDIR(mode):
            raise InputError(f"{name} is a folder. Give the name of a file.")
        if not target.parent.is_dir():
            raise InputError(
                f"There is no folder {str(target.parent)!r} to write in. Create it first."
            )
        if stat.S_ISREG(mode) and _is_among(target, inputs):
            raise InputError(f"{name} is already an input. Write to another file.")
        if suffix not in suffixes and (suffix in _KNOWN_SUFFIXES or kind == "plot"):
            raise InputError(
                f"Cannot save a {noun} as {name}. End its name in {' or '.join(suffixes)}."
            )
        # `--table *.csv`, with the name forgotten, makes an output of the first input.
        may_be_data = suffix in _DATA_SUFFIXES or suffix not in suffixes
        if may_be_data and stat.S_ISREG(mode) and _descriptor(target) is None:
            with target.open("rb") as file:
                head = file.read(_HEAD_BYTES)
            if mark not in head and _SEVERAL_CELLS.search(head):
                raise InputError(
                    f"{name} exists and is not an earlier {noun}, so it may be your data. "
                    "Write to another file, or delete that one first."
                )


@contextmanager
def atomic(path: FilePath) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` only if the block ends without an error."""
    with unwinding_on_signals(), _write_errors(path), _opened(expanded(path)) as file:
        yield file


def expanded(path: FilePath) -> Path:
    """The path with a leading ~ as the home folder, and any other, as in ~$report, left alone."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path's raises on an unknown user


def _opened(target: Path) -> AbstractContextManager[BinaryIO]:
    mode = _mode(target)
    if mode and (descriptor := _descriptor(target)) is not None:
        # Opening it afresh would truncate a log that the shell is appending to.
        if sys.stdout is not None:
            sys.stdout.flush()
        return os.fdopen(descriptor, "wb", closefd=False)
    is_pipe_or_device = mode and not stat.S_ISREG(mode)
    return target.open("wb") if is_pipe_or_device else _replacing(target.resolve())


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    # Beside the target, since a rename is atomic only within one file system. Not from `tempfile`,
    # whose files only their owner can read.
    draft = target.with_name(f".cutline-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if mode := _mode(target):
                draft.chmod(stat.S_IMODE(mode))
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _mode(path: Path) -> int:
    """The file's type and permissions, or 0 if there is none. A loop of links raises."""
    try:
        return path.stat().st_mode
    except FileNotFoundError:
        return 0


def _descriptor(path: Path) -> int | None:
    """The open file that an existing path such as /dev/stdout or /dev/fd/3 stands for."""
    while path.parent.resolve() != Path("/dev/fd").resolve():
        if not path.is_symlink():
            return None
        path = path.parent / path.readlink()
    return int(path.name)


def _is_among(target: Path, inputs: Iterable[FilePath]) -> bool:
    status = target.stat()
    for path in inputs:
        with suppress(OSError):
            if os.path.samestat(status, os.fstat(0) if path == "-" else expanded(path).stat()):
                return True
    return False


@contextmanager
def _write_errors(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = _REMEDIES.get(error.errno or 0, "Choose another path.")
        cause = error.strerror or error
        raise InputError(f"Cannot write {os.fspath(path)!r}: {cause}. {remedy}") from error
