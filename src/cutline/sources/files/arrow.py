"""nanoarrow's array views to columns, with no Python object per row where speed matters."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from cutline.inputs.labels import code_objects
from cutline.kernels import coding
from cutline.sources.files.cells import tidy_labels, to_column
from cutline.sources.files.reader import FileColumn, FileField, Kind
from cutline.types import Array, Bools, Ints

View: TypeAlias = Any
"""A `nanoarrow.c_array.CArrayView` that starts at offset 0, as DuckDB's do."""

_SHORT_TEXT = 48


def view_to_column(view: View, field: FileField) -> FileColumn:
    """Read an array of booleans, numbers, text or lists as the field's kind."""
    if field.kind is Kind.LISTS:
        return _lists(view)
    is_float = view.storage_type in ("float", "double")
    if field.kind is Kind.SLICE and is_float:
        return numbers(view)
    if field.kind in (Kind.LABEL, Kind.SLICE):
        return tidy_labels(*distinct_cells(view), field)
    if field.kind is Kind.NUMBER:
        return numbers(view)
    ids = None if view.null_count else _plain_ids(view)
    return to_column(cells(view), field) if ids is None else ids


def numbers(view: View) -> Array:
    """Numbers in their own type, unless nulls need NaN and the type has none."""
    values = _values(view)
    if values.dtype == bool:
        values = values.view(np.uint8)
    # A copy, so that the result outlives DuckDB's buffer.
    return np.where(present(view), values, np.nan) if view.null_count else values.copy()


def present(view: View) -> Bools:
    """Which rows are not null."""
    return _bits(view, 0) if view.null_count else np.ones(len(view), bool)


def cells(view: View, rows: Ints | None = None) -> Sequence[Any]:
    """Python values, with None for null, of all the rows or of some."""
    values: list[Any]
    if view.storage_type != "string":
        values = _values(view)[slice(None) if rows is None else rows].tolist()
    else:
        values = _texts(*_text_buffers(view), rows)
    if view.null_count:
        for row in np.flatnonzero(~present(view)[slice(None) if rows is None else rows]).tolist():
            values[row] = None
    return values


def distinct_cells(view: View) -> tuple[Ints, list[Any]]:
    """Each row's place among the distinct Python values, and those. Null text may be empty."""
    if view.null_count == len(view):
        return np.zeros(len(view), np.int8), [None]
    if view.storage_type == "string":
        return _distinct_texts(view)
    if not view.null_count:
        codes, values = coding.factorize(_values(view))
        return codes, values.tolist()
    valid = present(view)
    valid_codes, values = coding.factorize(_values(view)[valid])
    codes = np.full(len(view), len(values))
    codes[valid] = valid_codes
    return codes, [*values.tolist(), None]


def _lists(view: View) -> Array:
    """With a dimension for each level of lists that are all equally long."""
    if view.storage_type != "list":
        if view.storage_type == "string" or view.null_count:
            return np.fromiter(cells(view), object, len(view))
        return _values(view).copy()
    offsets, items = _buffer(view, 1), _lists(view.child(0))
    if len(view) and not view.null_count and not np.ptp(lengths := np.diff(offsets)):
        return items[: offsets[-1]].reshape(len(view), lengths[0], *items.shape[1:])
    rows = np.fromiter((items[a:b] for a, b in pairwise(offsets.tolist())), object, len(view))
    rows[~present(view)] = None
    return rows


def _plain_ids(view: View) -> Array | None:
    """As integers or bytes, if they are short and need no trimming."""
    if view.storage_type != "string":
        values = _values(view)
        is_whole = values.dtype.kind in "iu" and values.max() < 2**63
        return values.astype(np.int64) if is_whole else None
    offsets, data = _text_buffers(view)
    lengths = np.diff(offsets)
    if not (lengths.min() > 0 and (longest := int(lengths.max())) <= _SHORT_TEXT and data.all()):
        return None
    # After the space and the quote, printable ASCII runs to 126.
    edges = (data.take(places) for places in (offsets[:-1], offsets[1:] - 1))
    if not all(ord('"') < edge.min() and edge.max() < 127 for edge in edges):
        return None
    return _pad(data, offsets[:-1], lengths, longest)


def _distinct_texts(view: View) -> tuple[Ints, list[Any]]:
    offsets, data = _text_buffers(view)
    lengths = np.diff(offsets)
    longest = int(lengths.max())
    if not (0 < longest <= _SHORT_TEXT and data.all()):
        return code_objects(cells(view))
    if lengths.min() < longest:
        padded = _pad(data, offsets[:-1], lengths, longest)
    elif longest == 1 and (high := int(data.max())) - (low := int(data.min())) <= 1:
        # The commonest column of all, 0 and 1, is its own codes.
        return (data - low).view(np.int8), [chr(byte) for byte in range(low, high + 1)]
    else:
        padded = data.view(f"S{longest}")
    codes, texts = coding.factorize(padded)
    return codes, [text.decode() for text in texts.tolist()]


def _pad(data: Array, starts: Ints, lengths: Ints, longest: int) -> Array:
    """The texts at one width, which is a multiple of eight bytes."""
    width = -(-longest // 8) * 8
    roomy = np.concatenate([data, np.zeros(width, np.uint8)])
    from_each_byte: Array = np.ndarray(len(data) + 1, f"V{width}", roomy, strides=(1,))
    masks = (np.tri(width + 1, width, -1, np.uint8) * 255).view(f"V{width}").ravel()
    padded = from_each_byte[starts].view(np.uint64)
    padded &= masks.take(lengths).view(np.uint64)
    return padded.view(f"S{width}")


def _texts(offsets: Array, data: Array, rows: Ints | None) -> list[Any]:
    if rows is None and data.all():
        # With no NUL in the text, one split makes every string, far faster than a loop.
        return np.insert(data, offsets[1:], 0).tobytes().decode().split("\0")[:-1]
    chosen = slice(None) if rows is None else rows
    spans = zip(offsets[:-1][chosen].tolist(), offsets[1:][chosen].tolist(), strict=True)
    return [data[start:stop].tobytes().decode() for start, stop in spans]


def _text_buffers(view: View) -> tuple[Array, Array]:
    return _buffer(view, 1), np.frombuffer(view.buffer(2), np.uint8)


def _values(view: View) -> Array:
    return _bits(view, 1) if view.storage_type == "bool" else _buffer(view, 1)


def _buffer(view: View, place: int) -> Array:
    return np.asarray(view.buffer(place))


def _bits(view: View, place: int) -> Bools:
    packed = np.frombuffer(view.buffer(place), np.uint8)
    return np.unpackbits(packed, count=len(view), bitorder="little").view(bool)
