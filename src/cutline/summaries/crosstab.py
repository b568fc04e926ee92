"""A sparse table of rows by their codes: the arrays behind a confusion matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from cutline.kernels.coding import code_type
from cutline.kernels.counting import count_cells
from cutline.types import Array, Floats, Ints


@dataclass(frozen=True, eq=False)
class Crosstab:
    """The occupied cells, in row-major order. Without weights the three totals are one array."""

    shape: tuple[int, ...]
    index: tuple[Ints, ...]
    rows: Ints
    weight: Array
    squares: Array

    @classmethod
    def of(
        cls,
        codes: Sequence[Array],
        shape: Sequence[int],
        weight: Floats | None = None,
        count: Array | None = None,
    ) -> Self:
        """`count` is how many identical rows each one stands for."""
        powers = [] if weight is None else [weight, weight**2]
        weights = [count, *(each if count is None else each * count for each in powers)]
        index, (rows, *sums) = count_cells(codes, shape, weights)
        rows = rows if count is None else np.rint(rows).astype(np.int64)
        return cls(tuple(shape), index, rows, *(sums or (rows, rows)))

    @classmethod
    def from_dense(cls, weight: Array, squares: Array) -> Self:
        """From sums alone. The rows in a cell are taken to be its effective number of rows."""
        index = np.nonzero(weight)
        weight, shape = weight[index], weight.shape
        rows = np.rint(weight * (weight / squares[index])).astype(np.int64)
        return cls(shape, index, rows, weight, squares[index])

    @classmethod
    def merged(cls, tables: Sequence[Self]) -> Self:
        """The table of all their rows. They share one shape."""
        shape = tables[0].shape
        codes = [np.concatenate(axis) for axis in zip(*(t.index for t in tables), strict=True)]
        names = ["rows", "weight", "squares"] if any(t.weighted for t in tables) else ["rows"]
        amounts = [np.concatenate([getattr(table, name) for table in tables]) for name in names]
        index, (rows, *sums) = count_cells(codes, shape, amounts)
        rows = rows.astype(np.int64)
        return cls(shape, index, rows, *(sums or (rows, rows)))

    def __add__(self, other: Self) -> Self:
        return self.merged([self, other])

    def dealt(self, buckets: int) -> dict[int, Self]:
        """In pieces, by the remainder of each cell's first code."""
        bucket = self.index[0] % buckets
        order = bucket.astype(code_type(buckets)).argsort(stable=True)
        pieces = np.split(order, np.bincount(bucket).cumsum()[:-1])
        return {number: self._take(cells) for number, cells in enumerate(pieces) if len(cells)}

    def _take(self, cells: Ints) -> Self:
        rows, index = self.rows[cells], tuple(axis[cells] for axis in self.index)
        sums = (self.weight[cells], self.squares[cells]) if self.weighted else (rows, rows)
        return type(self)(self.shape, index, rows, *sums)

    @property
    def weighted(self) -> bool:
        return self.weight.dtype.kind == "f"

    def dense(self, totals: Array) -> Array:
        """`rows`, `weight` or `squares` as a full array."""
        table = np.zeros(self.shape, totals.dtype)
        table[self.index] = totals
        return table
