"""Counting rows by their codes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cutline.kernels.blocks import BLOCK, blocks
from cutline.types import Array, Floats, Ints

# Adding to one cell twice running stalls the processor, so rows take turns among copies of it.
_LANES = 8
_LANE_OF_ROW = np.tile(np.arange(_LANES, dtype=np.int16), BLOCK // _LANES)
_FEW_CELLS = 1 << 9


class Cells(NamedTuple):
    """The occupied cells of a table, in row-major order."""

    index: tuple[Ints, ...]
    """Each cell's position along each axis."""
    totals: list[Array]
    """One array for each of the weights that were summed."""


def count_table(
    codes: Sequence[Array], shape: Sequence[int], weight: Floats | None = None
) -> Array:
    """A dense table of the rows at each combination of codes: int64, or float64 with weights."""
    if weight is None and tuple(shape) == (2, 2):
        return _count_two_by_two(*codes)
    size = math.prod(shape)
    lanes = _LANES if size <= _FEW_CELLS and len(codes[0]) > BLOCK else 1
    table = np.zeros(size * lanes, np.int64 if weight is None else np.float64)
    for block in blocks(len(codes[0]), max(BLOCK, 4 * size)):
        cells = _flatten([column[block] for column in codes], shape)
        if lanes > 1:
            cells *= lanes
            cells += _LANE_OF_ROW[: len(cells)]
        table += np.bincount(cells, None if weight is None else weight[block], len(table))
    if lanes > 1:
        table = table.reshape(size, lanes).sum(axis=1)
    return table.reshape(shape)


def count_cells(
    codes: Sequence[Array], shape: Sequence[int], weights: Sequence[Array | None]
) -> Cells:
    """A sparse `count_table` for several weights. Cells whose first total is 0 are left out."""
    if math.prod(shape) <= max(1 << 12, 2 * len(codes[0])):
        totals = [count_table(codes, shape, weight).ravel() for weight in weights]
        occupied = cells = np.flatnonzero(totals[0])
    else:
        cells = _flatten(codes, shape)
        if len(weights) == 1 and weights[0] is None:
            cells, counts = np.unique(cells, return_counts=True)
            totals = [counts]
        else:
            cells, inverse = np.unique(cells, return_inverse=True)
            totals = [np.bincount(inverse, weight, len(cells)) for weight in weights]
        occupied = np.flatnonzero(totals[0])
        cells = cells[occupied]
    return Cells(np.unravel_index(cells, shape), [total[occupied] for total in totals])


def _flatten(codes: Sequence[Array], shape: Sequence[int]) -> Ints:
    """Each row's cell number, in the narrowest type that holds it."""
    size = math.prod(shape)
    cells = codes[0].astype(np.int16 if size < 1 << 15 else np.int64)
    for column, length in zip(codes[1:], shape[1:], strict=True):
        cells *= length
        cells += column
    return cells


def _count_two_by_two(first: Array, second: Array) -> Ints:
    in_first, in_second = np.count_nonzero(first), np.count_nonzero(second)
    in_both = np.count_nonzero(first & second)
    neither = len(first) - in_first - in_second + in_both
    return np.array([[neither, in_second - in_both], [in_first - in_both, in_both]], np.int64)
