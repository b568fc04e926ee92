"""Counting rows by their codes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cutline.kernels.blocks import BLOCK, blocks, dot
from cutline.kernels.ordering import block_starts, run_lengths
from cutline.kernels.sorting import sorted_keys
from cutline.types import Array, Floats, Ints

# Adding to one cell twice running stalls the processor, so rows take turns among copies of it.
_LANES = 8
_LANE_OF_ROW = np.tile(np.arange(_LANES, dtype=np.int8), BLOCK // _LANES)
_FEW_CELLS, _PAIRED_CELLS = 1 << 9, 4
_LANE_OF_PAIR = _LANE_OF_ROW[: BLOCK // 2].astype(np.uint16) * _PAIRED_CELLS


class Cells(NamedTuple):
    """The occupied cells of a table, in row-major order."""

    index: tuple[Ints, ...]  # type: ignore[assignment]
    """Each cell's position along each axis."""
    totals: list[Array]
    """One array for each of the weights that were summed."""


def count_table(
    codes: Sequence[Array],
    shape: Sequence[int],
    weight: Array | None = None,
    dtype: type[np.number] = np.float64,
) -> Array:
    """A dense table of the rows at each combination of codes: int64, or `dtype` with weights."""
    if weight is None and tuple(shape) == (2, 2):
        return _count_two_by_two(*codes)
    size, rows = math.prod(shape), len(codes[0])
    if 0 < rows <= BLOCK and (weight is None or dtype is np.float64):
        return np.bincount(_flatten(codes, shape), weight, size).reshape(shape)
    if weight is not None and dtype is np.float64 and size <= _PAIRED_CELLS and rows:
        return _weigh_in_pairs(codes, shape, weight).reshape(shape)
    lanes = _LANES if size <= _FEW_CELLS else 1
    table = np.zeros(size * lanes, np.int64 if weight is None else dtype)
    for block in blocks(rows):
        columns = [column[block] for column in codes]
        if lanes > 1:
            cells = _flatten([*columns, _LANE_OF_ROW[: len(columns[0])]], [*shape, lanes])
        else:
            cells = _flatten(columns, shape)
        amounts = 1 if weight is None else weight[block].astype(dtype, copy=False).view(dtype)
        np.add.at(table, cells.astype(np.intp, copy=False), amounts)
    return (table.reshape(size, lanes).sum(axis=1) if lanes > 1 else table).reshape(shape)


def count_cells(
    codes: Sequence[Array], shape: Sequence[int], weights: Sequence[Array | None]
) -> Cells:
    """A sparse `count_table` for several weights. Cells whose first total is 0 are left out."""
    cells: Array
    if math.prod(shape) >= 1 << 63:
        # No cell number could hold that, so only the pairs that occur on two axes are numbered.
        pairs, pair = np.unique(_flatten(codes[:2], shape[:2]), return_inverse=True)
        (first, *rest), totals = count_cells([pair, *codes[2:]], [len(pairs), *shape[2:]], weights)
        return Cells((*np.divmod(pairs[first], shape[1]), *rest), totals)
    if math.prod(shape) <= max(1 << 12, 2 * len(codes[0])):
        totals = [count_table(codes, shape, weight).ravel() for weight in weights]
        occupied = cells = np.flatnonzero(totals[0] != 0)
    else:
        cells = _flatten(codes, shape)
        if len(weights) == 1 and weights[0] is None:
            cells = sorted_keys(
                cells.astype(np.uint32 if math.prod(shape) < 1 << 32 else np.uint64)
            )
            starts = block_starts(cells)
            cells, totals = cells.take(starts), [run_lengths(starts, len(cells))]
        else:
            cells, inverse = np.unique(cells, return_inverse=True)
            totals = [np.bincount(inverse, weight, len(cells)) for weight in weights]
        occupied = np.flatnonzero(totals[0])
        cells = cells[occupied]
    return Cells(unflattened(cells, shape), [total.take(occupied) for total in totals])


def sum_into(codes: Ints, values: Array, length: int) -> Array:
    """`values` summed by code along their last axis. Integers stay integers."""
    if length == 1:
        return np.asarray(values.sum(axis=-1, keepdims=True))
    if values.ndim > 1:
        return np.array([sum_into(codes, each, length) for each in values])
    sums = np.bincount(codes, values, length)
    return sums.astype(np.float64 if values.dtype.kind == "f" else np.int64, copy=False)


def sum_of_products(codes: Ints, first: Floats, second: Floats, length: int) -> Floats:
    """`sum_into` for the products of two arrays of the shape (quantities, rows)."""
    if length != 1:
        return sum_into(codes, first * second, length)
    return np.array([*map(dot, first, second)]).reshape(-1, 1)


def unflattened(cells: Array, shape: Sequence[int]) -> tuple[Ints, ...]:
    """As `np.unravel_index`, whose division is several times slower."""
    cells, index = cells.astype(np.intp, copy=False), []
    for length in shape[:0:-1]:
        whole, cells = cells, cells // length
        index.append(np.subtract(whole, taken := cells * length, out=taken))
    return cells, *index[::-1]


def _flatten(codes: Sequence[Array], shape: Sequence[int]) -> Ints:
    """Each row's cell number, in the narrowest type that holds it."""
    size = math.prod(shape)
    cells: Array = codes[0].astype(
        np.int8 if size < 1 << 7 else np.int16 if size < 1 << 15 else np.int64
    )
    for column, length in zip(codes[1:], shape[1:], strict=True):
        cells *= length
        cells += column
    return cells


def _weigh_in_pairs(codes: Sequence[Array], shape: Sequence[int], weight: Array) -> Array:
    """Half as many additions: two rows' cells are read as one, and their weights as complex."""
    size, even = math.prod(shape), len(weight) // 2 * 2
    pairs = np.zeros((size, 256 // _PAIRED_CELLS, _PAIRED_CELLS), np.complex128)
    for block in blocks(even):
        cells = _flatten([column[:even][block] for column in codes], shape)
        amounts = np.ascontiguousarray(weight[:even][block], np.float64)
        both = cells.view("<u2") + _LANE_OF_PAIR[: len(cells) // 2]
        np.add.at(pairs.ravel(), both.astype(np.intp), amounts.view(np.complex128))
    last = np.bincount(_flatten([column[even:] for column in codes], shape), weight[even:], size)
    return np.asarray(pairs.real.sum((0, 1))[:size] + pairs.imag.sum((1, 2)) + last)


def _count_two_by_two(first: Array, second: Array) -> Ints:
    in_first, in_second = np.count_nonzero(first), np.count_nonzero(second)
    in_both = np.count_nonzero(first & second)
    neither = len(first) - in_first - in_second + in_both
    return np.array([[neither, in_second - in_both], [in_first - in_both, in_both]], np.int64)
