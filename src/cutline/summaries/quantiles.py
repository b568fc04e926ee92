"""Exact quantiles of rows that need not fit in memory. Each batch is sorted, and none is merged."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from cutline.kernels.ordering import falling_order, rising
from cutline.summaries.parts import Parts
from cutline.types import Array, Floats, Ints

_SLIVER = 0.25
"""Of a bin's even share of the rows."""
_SIGN = np.uint64(1 << 63)
_INFINITY = np.array(np.inf).view(np.uint64)


class SortedColumn(NamedTuple):
    """The numbers of one batch that are not missing."""

    values: Floats
    rows_before: Array | None
    """At each value and after the last, if a value may stand for several rows."""

    @classmethod
    def of(cls, values: Array, count: Array | None) -> Self:
        values = values.astype(float, copy=False)
        known = ~np.isnan(values) if np.isnan(values.min(initial=0)) else slice(None)
        if count is None:
            return cls(rising(values[known]), None)
        order = falling_order(values := values[known])[::-1]
        return cls(values[order], np.append(0, count[known][order].cumsum()))

    def rows_below(self, limits: Floats) -> Array:
        places = self.values.searchsorted(limits)
        return places if self.rows_before is None else self.rows_before[places]

    def around(self, limits: Floats) -> Floats:
        """The highest value below each limit, and the lowest that is not. NaN if there is none."""
        places, padded = self.values.searchsorted(limits), np.append(self.values, np.nan)
        return np.array([padded[places - 1], padded[places]])


class BinEnds(NamedTuple):
    """The least and the greatest value in each bin, and the rows of all."""

    lows: Floats
    highs: Floats
    rows: int


def quantile_bins(parts: Parts[list[SortedColumn]], bins: Sequence[int]) -> list[BinEnds]:
    """Each column in at most that many bins, as even in rows as its ties allow."""

    # Every array here has one entry for each bin of each column.
    def by_column(array: Array) -> list[Array]:
        return np.split(array, np.cumsum(bins)[:-1])

    def rows_below(limits: Floats) -> Ints:
        return parts.map(partial(_rows_below, by_column(limits))).total()

    each_bin = np.arange(sum(bins))
    rows = rows_below(np.full(len(each_bin), np.nan))  # NaN sorts last.
    targets = np.concatenate([np.arange(count) for count in bins]) * rows / np.repeat(bins, bins)
    # The value of the row at each target, found a byte at a time.
    keys = np.zeros(len(each_bin), np.uint64)
    for shift in range(56, -1, -8):
        probes = keys[:, None] + (np.arange(256, dtype=np.uint64) << shift)
        last = (rows_below(_as_floats(probes)) <= targets[:, None]).sum(axis=1) - 1
        keys = probes[each_bin, last]
    # Its ties go together to the side that leaves the bins more even.
    sides = _as_floats(keys[:, None] + np.arange(2, dtype=np.uint64))
    below = rows_below(sides)
    nearer = each_bin, np.abs(below - targets[:, None]).argmin(axis=1)
    limits = [np.append(starts, np.nan) for starts in by_column(sides[nearer])]
    neighbours = parts.map(partial(_around, limits)).collect()
    columns = zip(by_column(below[nearer]), by_column(rows), *neighbours, strict=True)
    return [_bin_ends(before, int(total[0]), around) for before, total, *around in columns]


def _bin_ends(rows_before: Ints, rows: int, around: Sequence[Floats]) -> BinEnds:
    highs, lows = np.fmax.reduce(around)[0], np.fmin.reduce(around)[1]
    lows, highs = (np.unique(ends[~np.isnan(ends)]) + 0.0 for ends in (lows, highs))
    # Ties may leave a bin a few rows. It joins the smaller neighbour that has several values.
    sizes = np.diff(np.unique([*rows_before, rows]))
    joinable = np.pad(np.where(lows < highs, sizes, np.inf), 1, constant_values=np.inf)
    left, right = joinable[:-2], joinable[2:]
    joins = (sizes < _SLIVER * rows / len(rows_before)) & (np.minimum(left, right) < np.inf)
    later = (np.arange(len(sizes)) + (right < left))[joins]
    return BinEnds(np.delete(lows, later), np.delete(highs, later - 1), rows)


def _as_floats(keys: Array) -> Floats:
    """The floats that order as these integers do."""
    keys = keys.clip(~(_INFINITY | _SIGN), _INFINITY | _SIGN)
    return np.where(keys >= _SIGN, keys ^ _SIGN, ~keys).view(np.float64)


def _rows_below(limits: list[Floats], part: list[SortedColumn]) -> Ints:
    return np.concatenate([each.rows_below(own) for each, own in zip(part, limits, strict=True)])


def _around(limits: list[Floats], part: list[SortedColumn]) -> list[Floats]:
    return [each.around(own) for each, own in zip(part, limits, strict=True)]
