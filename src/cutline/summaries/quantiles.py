"""Exact quantiles of rows that need not fit in memory. Each batch is sorted, and none is merged."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from cutline.summaries.parts import Parts
from cutline.types import Array, Floats, Ints

_SIGN = np.uint64(1 << 63)
_INFINITY = np.array(np.inf).view(np.uint64)


class SortedColumn(NamedTuple):
    """The numbers of one batch that are not missing."""

    values: Floats
    rows_before: Array | None
    """At each value and after the last, if a value may stand for several rows."""

    @classmethod
    def of(cls, values: Array, count: Array | None) -> Self:
        order = None if count is None else values.argsort()
        values = (np.sort(values) if order is None else values[order]).astype(float, copy=False)
        before = None if count is None else np.concatenate([[0], count[order].cumsum()])
        return cls(values[: values.searchsorted(np.nan)], before)

    def rows_below(self, limits: Floats) -> Array:
        places = self.values.searchsorted(limits)
        return places if self.rows_before is None else self.rows_before[places]

    def around(self, limits: Floats) -> Floats:
        """The highest value below each limit, and the lowest that is not. NaN if there is none."""
        places, padded = self.values.searchsorted(limits), np.append(self.values, np.nan)
        return np.array([padded[places - 1], padded[places]])


class Split(NamedTuple):
    """The least and the greatest value in each bin."""

    lows: Floats
    highs: Floats
    rows: int


def quantile_bins(parts: Parts[list[SortedColumn]], bins: Sequence[int]) -> list[Split]:
    """Each column in at most that many bins, as even in rows as its ties allow."""
    column = np.repeat(np.arange(len(bins)), bins)
    cuts = np.cumsum(bins)[:-1]

    def rows_below(limits: Floats) -> Ints:
        return parts.map(partial(_rows_below, np.split(limits, cuts))).total()

    # NaN sorts last, so every row is below it.
    rows = rows_below(np.full(len(column), np.nan))
    targets = np.concatenate([np.arange(count) for count in bins]) * rows / np.take(bins, column)
    # The value of the row at each target, found a byte at a time.
    keys = np.zeros(len(column), np.uint64)
    for shift in range(56, -1, -8):
        probes = keys[:, None] + (np.arange(256, dtype=np.uint64) << shift)
        last = (rows_below(_as_floats(probes)) <= targets[:, None]).sum(axis=1) - 1
        keys = probes[np.arange(len(keys)), last]
    # Its ties go together to the side that leaves the bins more even.
    sides = _as_floats(keys[:, None] + np.arange(2, dtype=np.uint64))
    nearer = np.abs(rows_below(sides) - targets[:, None]).argmin(axis=1)
    starts = np.split(sides[np.arange(len(keys)), nearer], cuts)
    limits = [np.append(each, np.nan) for each in starts]
    found = []
    for number, each in enumerate(zip(*parts.map(partial(_around, limits)).collect(), strict=True)):
        highs, lows = np.fmax.reduce(each)[0], np.fmin.reduce(each)[1]
        lows, highs = (np.unique(ends[~np.isnan(ends)]) + 0.0 for ends in (lows, highs))
        found.append(Split(lows, highs, int(rows[column == number][0])))
    return found


def _as_floats(keys: Array) -> Floats:
    """The floats that order as these integers do."""
    keys = keys.clip(~(_INFINITY | _SIGN), _INFINITY | _SIGN)
    return np.where(keys >= _SIGN, keys ^ _SIGN, ~keys).view(np.float64)


def _rows_below(limits: list[Floats], part: list[SortedColumn]) -> Ints:
    return np.concatenate([each.rows_below(own) for each, own in zip(part, limits, strict=True)])


def _around(limits: list[Floats], part: list[SortedColumn]) -> list[Floats]:
    return [each.around(own) for each, own in zip(part, limits, strict=True)]
