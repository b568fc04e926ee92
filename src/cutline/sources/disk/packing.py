"""Columns as the narrowest integers that keep their order and their every bit."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from cutline.errors import InputError
from cutline.kernels.ordering import mirror_negatives
from cutline.summaries.parts import Columns
from cutline.types import Array

Types: TypeAlias = Mapping[str, np.dtype[Any]]


def types_of(table: Columns) -> Types:
    return {name: column.dtype for name, column in table.items()}


def packed(table: Columns, at_least: Types) -> Columns:
    """Counts are mostly 0 and 1, so this saves much disk. DuckDB would also lose a float's -0.0."""
    result = {}
    for name, column in table.items():
        integers = _as_integers(column)
        low, high = int(integers.min()), int(integers.max())
        narrowest = np.min_scalar_type(high if integers.dtype.kind == "u" else min(low, -high - 1))
        dtype = np.promote_types(narrowest, at_least.get(name, narrowest))
        result[name] = np.ascontiguousarray(integers, dtype)
    return result


def unpacked(table: Columns, types: Types) -> Columns:
    return {name: _from_integers(table[name], dtype) for name, dtype in types.items()}


def _as_integers(column: Array) -> Array:
    if column.dtype.kind in "iu":
        return column
    if column.itemsize > 8:
        raise InputError(f"{column.dtype} cannot be sorted on disk. Convert it to float64.")
    return mirror_negatives(column.view(f"i{column.itemsize}"))


def _from_integers(integers: Array, dtype: np.dtype[Any]) -> Array:
    if dtype.kind in "iu":
        return integers.astype(dtype, copy=False)
    return mirror_negatives(integers.astype(f"i{dtype.itemsize}", copy=False)).view(dtype)
