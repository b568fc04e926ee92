"""Any array-like as a NumPy array."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from cutline.errors import InputError
from cutline.types import Array, ArrayLike

MISSING_TEXT = frozenset({"", "na", "nan", "n/a", "#n/a", "null", "?"})
"""How a missing cell is spelled, in lower case."""


class FromBfloat16(np.ndarray[Any, np.dtype[np.float32]]):
    """A copy of values that were bfloat16, which NumPy lacks."""


def library_of(values: object) -> str:
    """The package that defines the type of `values`, found without importing any."""
    return type(values).__module__.partition(".")[0]


def is_dask(values: object) -> bool:
    return library_of(values) in ("dask", "dask_expr")


def is_frame(values: object) -> bool:
    # A Dask Series has columns too.
    return hasattr(type(values), "columns") and getattr(values, "ndim", 2) == 2


def type_name(column: ArrayLike) -> str:
    """What its own library calls the type of its cells, in lower case."""
    dtype = getattr(column, "dtype", None)
    return str(getattr(column, "type", "") if dtype is None else dtype).lower()


def is_bfloat16(column: ArrayLike) -> bool:
    """They arrive as float32, but a threshold must be rounded as their own library rounds it."""
    first = column[0] if isinstance(column, list | tuple) and column else column
    is_narrow = getattr(getattr(first, "dtype", None), "itemsize", 0) == 2
    return "bfl" in type_name(first) if is_narrow else type(first) is FromBfloat16


def as_array(values: Any) -> Array:
    """A plain array in native byte order, copied only if need be. Numbers never become text."""
    try:
        array = values if type(values) is np.ndarray else _converted(values)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(
            f"Cannot read a {type(values).__name__} as an array ({error}). Convert it to NumPy."
        ) from error
    if array.dtype.kind == "V" and "float" in array.dtype.name:  # bfloat16, as in JAX.
        return array.astype(np.float32)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def widened(numbers: Array, dtype: np.dtype[Any]) -> Array:
    """In a wider type. A float becomes the decimal that it prints as, so 0.7 still reaches 0.7."""
    if numbers.dtype.kind != "f" or numbers.dtype == dtype:
        return numbers.astype(dtype, copy=False)
    distinct, places = np.unique(numbers, return_inverse=True)
    return np.asarray(distinct.astype(str).astype(dtype)[places].reshape(numbers.shape))


def alike(arrays: Sequence[Array]) -> list[Array]:
    """The arrays in one type."""
    dtype = np.result_type(*{array.dtype for array in arrays})
    return [widened(array, dtype) for array in arrays]


def as_column(values: Any, name: str) -> Array:
    """One value per row. A matrix of one column counts as that column."""
    array = as_array(values)
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim != 1:
        found = f"has the shape {array.shape}" if array.ndim else f"is a {type(values).__name__}"
        raise InputError(f"{name} {found}. Pass one value per row, as a list, array or series.")
    return array


def as_numbers(values: Any, name: str) -> Array:
    """A column of floats or integers in its own precision, with NaN where a value is missing."""
    array = as_column(values, name)
    if array.dtype.kind in "fiu":
        return array
    if array.dtype.kind == "b":
        return array.astype(np.uint8)
    if array.dtype.kind not in "OUST":
        raise InputError(f"{name} holds {array.dtype} values. Pass real numbers.")
    with suppress(TypeError, ValueError, OverflowError):
        is_narrow = array.dtype == object and {*map(type, array)} - {type(None)} == {np.float32}
        return array.astype(np.float32 if is_narrow else np.float64)
    return np.array([_number(cell, name, row) for row, cell in enumerate(array.tolist())])


def is_missing(value: object) -> bool:
    """Whether `value` is None, NaN, or one of pandas' markers."""
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _number(cell: Any, name: str, row: int) -> float:
    if is_missing(cell) or (isinstance(cell, str) and cell.strip().lower() in MISSING_TEXT):
        return math.nan
    try:
        return float(cell)
    except OverflowError:
        return math.inf if cell > 0 else -math.inf
    except (TypeError, ValueError):
        raise InputError(
            f"{name} holds {cell!r} at row {row} (counting from 0), which is not a number. "
            "Correct that value, or pass another column."
        ) from None


def _converted(values: Any) -> Array:
    if hasattr(values, "detach"):
        tensor = values.detach().cpu()
        is_narrow = "bfloat" in (name := str(tensor.dtype)) or "float8" in name
        return np.asarray((tensor.float() if is_narrow else tensor).numpy())
    if hasattr(type(values), "filled") and np.ma.is_masked(values):
        return np.where(values.mask, np.array(None), values.data)
    if hasattr(type(values), "toarray"):
        values = values.toarray()
    if (library := library_of(values)) == "cupy":
        values = values.get()
    elif library == "pyarrow" and type_name(values).startswith("dictionary"):
        values = values.cast(values.type.value_type)  # NumPy would give each null some value.
    is_list = isinstance(values, list | tuple)
    array = _from_list(values) if is_list else np.asarray(values)
    if array.ndim == 1 and _was_altered(values, array):
        listed = values.to_pylist() if library == "pyarrow" else values
        return np.fromiter(listed, object, len(array))
    return array


def _was_altered(values: Any, array: Array) -> bool:
    """Whether NumPy dropped a time zone, or rounded large integers to make room for a NaN."""
    if array.dtype.kind == "M":
        return "tz=" in (kind := type_name(values)) or "time_zone='" in kind
    is_list = isinstance(values, list | tuple)
    if array.dtype.kind != "f" or getattr(values, "dtype", None) is array.dtype:
        return False
    if not (is_list or "int" in type_name(values)):
        return False
    large = np.flatnonzero(np.abs(array.astype(float, copy=False)) >= 2**53)
    return bool(large.size) and not (is_list and isinstance(values[large[0]], float))


def _from_list(values: Sequence[Any]) -> Array:
    if values and hasattr(values[0], "shape") and library_of(values[0]) != "numpy":
        values = [as_array(cell) if hasattr(cell, "shape") else cell for cell in values]
    first = type(values[0]) if values else None
    if first is int or first is bool:
        # Ten times faster than NumPy's own conversion, and labels nearly always fit in a byte.
        with suppress(TypeError, ValueError):
            small = np.frombuffer(bytearray(values), np.uint8)
            return small.view(np.bool) if first is bool and small.max() < 2 else small
    if first is not str:
        with suppress(ValueError):
            array = np.asarray(values)
            if array.dtype.kind not in "US":
                return array
            return np.array(values, dtype=object)
    return np.fromiter(values, object, len(values))
