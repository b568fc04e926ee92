"""NumPy's .npy and .npz. Arrays of Python objects are refused, as loading them can run code."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from cutline.errors import InputError
from cutline.kernels import coding
from cutline.sources.files.cells import tidy_labels, to_column
from cutline.sources.files.paths import display_name
from cutline.sources.files.reader import (
    FileBatch,
    FileColumn,
    FileField,
    FilePass,
    Kind,
    Needed,
    PickedRow,
    Reader,
    ReadOptions,
    numbered_columns,
    refuse_shape,
)
from cutline.types import Array

_BATCH_CELLS = 1 << 20
_ONLY_ARRAY = ""


class NumpyFile(Reader):
    """An .npy file is mapped into memory. Of an .npz file, the arrays in use are read whole."""

    is_typed = True

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path, self.name = path, display_name(path)
        with self._explained():
            self.layouts = _layouts(path)
        self.places: list[tuple[str, Any]] = []
        """For each column, its array and the index that takes it from there."""
        self.header, self.list_columns = [], set()
        for key, (shape, dtype) in self.layouts.items():
            for name, index, row_shape in _columns(key, shape, dtype, options.needed):
                self.header.append(name)
                self.places.append((key, index))
                if np.prod(row_shape) != 1:
                    self.list_columns.add(name)
        if not self.header:
            raise InputError(
                f"{self.name} holds one value or pickled object, not rows. Save arrays with a "
                "row for each case, as in numpy.savez(file, label=truth, score=scores)."
            )
        self.estimated_rows = max(shape[0] for shape, _ in self.layouts.values() if shape)

    def read(self, request: FilePass) -> Iterator[FileBatch]:
        arrays = list(map(self._load, request.fields))
        if len(set(map(len, arrays))) > 1:
            lengths = {f.name: len(array) for f, array in zip(request.fields, arrays, strict=True)}
            raise InputError(
                f"The arrays in {self.name} differ in length: {lengths!r}. Choose arrays with one "
                "row for each case."
            )
        step = max(1, _BATCH_CELLS // max(1, *(array[:1].size for array in arrays)))
        for start in range(0, len(arrays[0]), step):
            parts = (array[start : start + step] for array in arrays)
            yield list(map(_to_column, parts, request.fields))

    def pick(self, rows: Sequence[int], request: FilePass, total: int) -> list[PickedRow]:
        arrays = list(map(self._load, request.fields))
        for field, array in zip(request.fields, arrays, strict=True):
            if len(array) != total:
                refuse_shape(field, self.name, f"the shape {array.shape}")
        return [(row + 1, [array[row] for array in arrays]) for row in rows]

    def _load(self, field: FileField) -> Array:
        key, index = self.places[field.place]
        shape, dtype = self.layouts[key]
        if dtype.hasobject:
            raise InputError(
                f"{field.name!r} in {self.name} is pickled, and loading it could run code. Save "
                "it as numbers or text, as with array.astype(float) or array.astype(str)."
            )
        if (field.name in self.list_columns) != (field.kind is Kind.LISTS):
            refuse_shape(field, self.name, f"the shape {shape}")
        with self._explained():
            if key == _ONLY_ARRAY:
                return np.asarray(np.load(self.path, mmap_mode="r", allow_pickle=False)[index])
            with np.load(self.path, allow_pickle=False) as archive:
                return np.asarray(archive[key][index])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, EOFError, TokenError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(
                f"The NumPy file {self.name} is cut off or damaged. Copy or save it again."
            ) from error


def _layouts(path: Path) -> dict[str, tuple[tuple[int, ...], np.dtype[Any]]]:
    """Each array's shape and type, from its first bytes."""

    def layout(stream: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
        with stream:
            is_first = np.lib.format.read_magic(stream) == (1, 0)
            read = (
                np.lib.format.read_array_header_1_0
                if is_first
                else np.lib.format.read_array_header_2_0
            )
            shape, _, dtype = read(stream)
        return shape, dtype

    with path.open("rb") as stream:
        if stream.read(2) != b"PK":
            return {_ONLY_ARRAY: layout(path.open("rb"))}
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if name.endswith(".npy")]
        return {name.removesuffix(".npy"): layout(archive.open(name)) for name in members}


def _columns(
    key: str, shape: tuple[int, ...], dtype: np.dtype[Any], needed: Needed
) -> list[tuple[str, Any, tuple[int, ...]]]:
    """An array's columns: each one's name, index and the shape of one of its cells."""
    if not shape:
        return []
    if dtype.names and key == _ONLY_ARRAY:
        return [(name, name, shape[1:] + dtype[name].shape) for name in dtype.names]
    if key != _ONLY_ARRAY:
        return [(key, ..., shape[1:])]
    # An array that is asked for one role, and not by number, fills that role as a whole.
    roles = ("y_score" if dtype.kind == "f" else "y_pred", "y_true")
    role = next((name for name in roles if name in chain(*needed)), None)
    if (role and len(needed) == 1) or len(shape) != 2:
        return [(role or "1", ..., shape[1:])]
    return [(name, np.s_[:, place], ()) for place, name in enumerate(numbered_columns(shape[1]))]


def _to_column(array: Array, field: FileField) -> FileColumn:
    cells = array.astype(array.dtype.newbyteorder("="))
    if field.kind is Kind.LISTS:
        return cells
    cells = cells.ravel()
    if cells.dtype.kind not in "biuf":
        cells = (
            np.char.decode(cells, errors="replace")
            if cells.dtype.kind == "S"
            else cells.astype(str)
        )
    elif field.kind is Kind.NUMBER:
        return cells.view(np.uint8) if cells.dtype == bool else cells
    if field.kind in (Kind.NUMBER, Kind.ID):
        return to_column(cells.tolist(), field)
    codes, distinct = coding.factorize(cells)
    return tidy_labels(codes, distinct.tolist(), field)
