"""The cells of a column to slice by: names while they are few, then measures (numbers or times).

Whether a column is binned depends on all its rows, so a batch cannot decide. But a batch with
`MANY` numbers or times shows that it will be, and holds them in an array, not as a name for each.
"""

import re
import reprlib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, cast

import numpy as np

from cutline.errors import InputError
from cutline.inputs.arrays import MISSING_TEXT, as_numbers, type_name, widened
from cutline.inputs.checks import Locate
from cutline.inputs.labels import Labels, relabel
from cutline.inputs.times import AMBIGUOUS, WRITE_ISO, YEAR_LAST, parsed_times, typed_times
from cutline.inputs.values import as_names
from cutline.types import Array, ArrayLike

MANY = 1000

_GLANCE = 8 * MANY
_NUMBER_TYPES = ("float", "double", "halffloat", "int", "uint")
_CODE = re.compile(r"\n-?0[0-9]|_")
"""Python reads 007 and 1_2 as numbers, but people do not."""
_ZERO_DECIMALS = re.compile(r"^(-?[0-9]+)\.0+$")


def slice_names(cells: ArrayLike, title: str) -> Labels:
    """Text, which is empty where the value is missing. 1 and 1.0 are one; 007 and 7 are two."""
    if type_name(cells).startswith(("float32", "float16")) or type_name(cells) == "float":
        cells = widened(as_numbers(cells, title), np.dtype(float))
    names = as_names(cells, title)
    texts = list(map(str, names.values))
    if ".0" in "".join(texts):
        texts = [_ZERO_DECIMALS.sub(r"\1", text) if "." in text else text for text in texts]
    names = relabel(names, texts, missing="")
    if len(names.values) <= MANY:
        return names
    used = set(names.present())
    return relabel(names, [text if text in used else None for text in names.values])


def slice_values(cells: ArrayLike, title: str, *, wholes: bool) -> Labels | Array:
    """With `wholes`, whole numbers are measures too. Otherwise they are codes, as of stores."""
    is_typed = type_name(cells).startswith(_NUMBER_TYPES)
    array = as_numbers(cells, title) if is_typed else typed_times(cells)
    if array is not None and are_many(array, wholes=wholes):
        return array
    names = slice_names(cells, title)
    if len(names.values) > MANY and (found := continuous(names.values, wholes=wholes)) is not None:
        return found.take(names.codes)
    return names


def checked_times(cells: ArrayLike, title: str, locate: Locate) -> Array:
    """Local times, with NaT where one is missing."""
    if (times := typed_times(cells)) is not None:
        return times
    names = slice_names(cells, title)
    if (times := as_measures(names, of_times=True)) is not None:
        return times
    texts = cast("list[str]", names.values)
    odd = next(x for x in texts if x.lower() not in MISSING_TEXT and parsed_times([x]) is None)
    cause = f"in which {AMBIGUOUS}" if YEAR_LAST.match(odd) else "which is not an ISO date"
    if (number := measures([odd])) is not None and number[0] > 0:
        cause = "a number that could count seconds, milliseconds or days"
    row = int(names.among([odd]).argmax())
    raise InputError(f"{title} has {reprlib.repr(odd)} in {locate(row)}, {cause}. {WRITE_ISO}")


def are_many(array: Array, *, wholes: bool = False) -> bool:
    """Whether a glance shows `MANY` different measures."""
    distinct = np.unique(array[:: len(array) // _GLANCE + 1])
    return len(distinct) > MANY and (wholes or not are_whole(distinct))


def are_whole(array: Array) -> bool:
    return array.dtype.kind != "M" and not (np.floor(array) < array).any()


def continuous(cells: Sequence[Any], *, wholes: bool = False) -> Array | None:
    """As `measures`, but None for whole numbers too, unless `wholes`."""
    found = measures(cells)
    return None if found is None or (not wholes and are_whole(found)) else found


def measures(cells: Sequence[Any]) -> Array | None:
    """The numbers or the times that the cells spell, or None unless they all spell one kind."""
    texts = ["" if cell is None else str(cell) for cell in cells]
    texts = ["" if len(text) < 5 and text.lower() in MISSING_TEXT else text for text in texts]
    with suppress(ValueError):
        numbers = np.array([float(text or "nan") for text in texts])
        if _CODE.search("\n" + "\n".join(texts)):
            return None
        if len(numbers) > MANY + 1:
            return numbers
        # In the narrowest type that prints the same, since widening other batches is slow.
        with np.errstate(over="ignore"):
            narrow = numbers.astype(np.float32)
        is_same = np.array_equal(widened(narrow, numbers.dtype), numbers, equal_nan=True)
        return narrow if is_same else numbers
    return parsed_times(texts)


def as_measures(column: Labels | Array, *, of_times: bool) -> Array | None:
    """Numbers, or else times, if that is what the column holds."""
    found = measures(column.values) if isinstance(column, Labels) else column
    if found is not None and of_times != (found.dtype.kind == "M"):
        is_empty = np.isnan(found).all()
        found = np.full(len(found), None, "M8[s]" if of_times else "f4") if is_empty else None
    return found.take(column.codes) if found is not None and isinstance(column, Labels) else found


def in_one_form(columns: Sequence[Labels | Array]) -> Sequence[Any]:
    """Batches of one column, all as numbers, all as times or all as names."""
    forms = {None if isinstance(each, Labels) else each.dtype.kind == "M" for each in columns}
    if len(forms) == 1:
        return columns
    arrays = [as_measures(column, of_times=True in forms) for column in columns]
    if all(array is not None for array in arrays):
        return arrays
    return [slice_names(column, "") for column in columns]
