"""nanoarrow's array views to columns, with no Python object per row where speed matters."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from cutline.inputs.tags import Tags
from cutline.sources.files.cells import factorize, tidy_labels, to_column
from cutline.sources.files.reader import Column, Field, Kind
from cutline.types import Array, Bools, Ints

View: TypeAlias = Any
"""A `nanoarrow.c_array.CArrayView` that starts at offset 0, as DuckDB's do."""

_FEW_VALUES = 16
_SHORT_TEXT = 32
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


def view_to_column(view: View, field: Field) -> Column:
    """Read an array of booleans, numbers, text or lists as the field's kind."""
    if field.kind is Kind.TAGS:
        tags = view.child(0)
        return Tags(_buffer(view, 1).copy(), tidy_labels(*distinct_cells(tags), field))
    if field.kind is Kind.LABEL:
        return tidy_labels(*distinct_cells(view), field)
    if field.kind is Kind.NUMBER:
        return numbers(view)
    return to_column(cells(view), field)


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
    """Each row's place among the distinct Python values, and those."""
    is_text = view.storage_type == "string"
    keys = _text_keys(*_text_buffers(view)) if is_text else [_bit_patterns(_values(view))]
    if keys and view.null_count:
        valid = present(view)
        keys = [valid, *(key * valid for key in keys)]
    if keys and (few := _peel(keys)):
        codes, first_rows = few
        return codes, list(cells(view, first_rows))
    return factorize(cells(view))


def _peel(keys: list[Array]) -> tuple[Ints, Ints] | None:
    """Codes and each value's first row, by one comparison per value; None if there are many."""
    unseen = np.ones(len(keys[0]), bool)
    codes = np.zeros(len(unseen), np.int8)
    first_rows: list[int] = []
    while unseen.any():
        if len(first_rows) == _FEW_VALUES:
            return None
        row = int(unseen.argmax())
        first_rows.append(row)
        unseen &= np.logical_or.reduce([key != key[row] for key in keys])
        codes += unseen.view(np.int8)
    return codes, np.array(first_rows, np.intp)


def _text_keys(offsets: Array, data: Array) -> list[Array]:
    """Integer arrays that all agree just where two texts do; none if the texts are long."""
    lengths = np.diff(offsets)
    longest = int(lengths.max(initial=0))
    if longest > _SHORT_TEXT:
        return []
    if longest == 1 and len(data) == len(lengths):
        return [data]
    padded = np.concatenate([data, np.zeros(_SHORT_TEXT + 8, np.uint8)])
    word_at_byte: Array = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    starts = offsets[:-1].astype(np.intp)
    return [lengths] + [
        word_at_byte[skip:][starts] & _FIRST_BYTES.take(lengths - skip, mode="clip")
        for skip in range(0, longest, 8)
    ]


def _texts(offsets: Array, data: Array, rows: Ints | None) -> list[Any]:
    if rows is None and data.all():
        # With no NUL in the text, one split makes every string, far faster than a loop.
        return np.insert(data, offsets[1:], 0).tobytes().decode().split("\0")[:-1]
    chosen = slice(None) if rows is None else rows
    spans = zip(offsets[:-1][chosen].tolist(), offsets[1:][chosen].tolist(), strict=True)
    return [data[start:stop].tobytes().decode() for start, stop in spans]


def _text_buffers(view: View) -> tuple[Array, Array]:
    if not len(view):
        return np.zeros(1, np.int32), np.zeros(0, np.uint8)
    return _buffer(view, 1), np.frombuffer(view.buffer(2), np.uint8)


def _bit_patterns(values: Array) -> Array:
    """Integers, under which NaN equals itself."""
    return values.view(f"u{values.itemsize}")


def _values(view: View) -> Array:
    return _bits(view, 1) if view.storage_type == "bool" else _buffer(view, 1)


def _buffer(view: View, place: int) -> Array:
    return np.asarray(view.buffer(place))


def _bits(view: View, place: int) -> Bools:
    packed = np.frombuffer(view.buffer(place), np.uint8)
    return np.unpackbits(packed, count=len(view), bitorder="little").view(bool)
