"""One form for each value, so that its container or file format makes no difference."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any
from unicodedata import normalize

import numpy as np

from cutline.errors import InputError
from cutline.inputs.arrays import as_column, is_missing, type_name
from cutline.inputs.labels import Labels, encode, plain_label, relabel
from cutline.types import Array, ArrayLike

_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(\.\d+)?")


def tidy(cell: object) -> Any:
    """Text is trimmed, with composed accents, or None if it is empty. 1.0 is 1."""
    if type(cell) is not str:
        cell = plain_label(cell)
    return normalize("NFC", cell.strip()) or None if isinstance(cell, str) else cell


def tidied(labels: Labels) -> Labels:
    texts = texts_among(labels.values)
    # Nearly all text is tidy already, which is quicker to find out than to bring about.
    if all(texts) and "".join(texts).isascii() and list(map(str.strip, texts)) == texts:
        return labels
    return relabel(labels, list(map(tidy, labels.values)))


def texts_among(values: Collection[Any]) -> list[str]:
    if str not in (kinds := set(map(type, values))):
        return []
    return list(values) if len(kinds) == 1 else [value for value in values if type(value) is str]


def as_names(cells: ArrayLike, title: str) -> Labels:
    """Values that only tell rows apart. Dates, intervals and the like are taken as their text."""
    if type_name(cells).startswith(("int", "uint")) and type_name(cells)[-1].isdigit():
        return _encode_any(cells, title)
    names = cells if isinstance(cells, Labels) else tidied(_encode_any(cells, title))
    has_times = ":" in "".join(texts_among(names.values))
    return relabel(names, list(map(_shortest_time, names.values))) if has_times else names


def as_ids(cells: Sequence[Any]) -> Array:
    """Trimmed text, or None where there is none."""
    # Columns of plain text or integers, which nearly all are, need no Python call per cell.
    if cells and type(cells[0]) is int and set(map(type, cells)) == {int}:
        return np.fromiter(map(str, cells), object, len(cells))
    with suppress(TypeError):
        if all(texts := list(map(str.strip, cells))):
            return np.fromiter(texts, object, len(cells))
    return np.fromiter(map(_as_id, cells), object, len(cells))


def as_text(ids: Array) -> Array:
    if ids.dtype == object:
        return ids
    spelled: Any = bytes.decode if ids.dtype.kind == "S" else str
    return np.fromiter(map(spelled, ids.tolist()), object, len(ids))


def comparable(columns: Sequence[Array]) -> list[Array]:
    """Ids in one of their three forms, which by falling speed are integers, bytes and text."""
    dtype = np.result_type(*{ids.dtype for ids in columns})
    return [as_text(ids) if dtype.kind == "O" else ids.astype(dtype, copy=False) for ids in columns]


def _as_id(cell: object) -> str | None:
    # Workbooks hold every number as a float, and pandas does so beside a missing id.
    if isinstance(cell, float) and cell.is_integer():
        return str(int(Decimal(str(cell))))
    return None if is_missing(cell) else str(plain_label(cell)).strip() or None


def _encode_any(cells: ArrayLike, title: str) -> Labels:
    if not type_name(cells).startswith(("date", "time", "duration")):
        with suppress(InputError):
            return encode(cells, title)
    column = as_column(cells, title)
    if column.dtype.kind != "M":
        return encode([None if is_missing(cell) else str(cell) for cell in column], title)
    times, codes = np.unique(column, return_inverse=True)
    texts = np.datetime_as_string(times.astype(np.promote_types(times.dtype, "M8[s]"))).tolist()
    return relabel(Labels(codes, texts), [None if text == "NaT" else text for text in texts])


def _shortest_time(name: object) -> object:
    if not (isinstance(name, str) and (parts := _TIMESTAMP.fullmatch(name))):
        return name
    day, time, fraction = parts.groups("")
    return f"{day} {time}{fraction.rstrip('0').rstrip('.')}".removesuffix(" 00:00:00")
