"""Placing many scores among a few others, without sorting the many.

A score's leading bits name a bucket. Most buckets hold none of the few, so one look-up in a table
places most scores, and the rest need a step or two of bisection.
"""

import numpy as np

from cutline.kernels.coding import code_type
from cutline.kernels.ordering import block_starts, falling_order, run_lengths
from cutline.types import Array, Ints

_BUCKETS_PER_STOP = 32
_MOST_BUCKETS = 1 << 22
_SAMPLE = 1024
_LARGEST = float(np.finfo(np.float32).max) / 4


class Stops:
    """Distinct float scores, by rising group and then falling. A last stop closes each group."""

    def __init__(self, score: Array, group: Ints, groups: int, to_place: int) -> None:
        if groups > 1:
            order = falling_order(score, group)
            score, group = score.take(order), group.take(order)
        elif (score[1:] > score[:-1]).any():
            score = np.sort(score)[::-1]
        distinct = block_starts(score, group if groups > 1 else None)
        score, group = score[distinct], group[distinct].astype(np.intp)
        self._counts = np.bincount(group, minlength=groups) + 1
        self.places = 3 * (len(score) + groups)
        """Three for each stop: above it, level with it, and one that is left to the caller."""
        self._scale(score, min(_BUCKETS_PER_STOP * len(score), to_place, _MOST_BUCKETS) // groups)

        kind = np.int32 if self.places < 1 << 31 else np.int64
        place, bucket = np.arange(len(score)) + group, self._bucket(score, group)
        self._score = np.zeros(len(score) + groups, score.dtype)
        self._score[place] = score
        closing = np.arange(1, groups + 1).repeat(self._counts) * self._width - 1
        closing[place] = bucket
        self._table = np.arange(0, self.places, 3, dtype=kind).repeat(np.diff(closing, prepend=-1))
        # A bucket that holds stops gives the first of them instead, and that gives their end.
        starts = block_starts(bucket)
        self._table[bucket[starts]] = ~place[starts]
        self._ends = np.zeros(len(self._score), kind)
        self._ends[place[starts]] = place[starts] + run_lengths(starts, len(bucket))

    def place(self, score: Array, group: Array) -> Ints:
        """Each score's place, at the first stop of its group that is no higher than it."""
        places: Array = self._table.take(self._bucket(score, group))
        flat = places.reshape(-1)
        at = np.flatnonzero(flat < 0)
        value, low = score.take(at), ~flat.take(at).astype(np.intp)
        high = self._ends.take(low).astype(np.intp)
        while len(at):
            middle = (low + high) >> 1
            stop = self._score.take(middle)
            below, level = value < stop, value == stop
            low += (middle + 1 - low) * below
            high -= (high - middle) * ~below
            flat[at] = 3 * high + level
            left = np.flatnonzero((low < high) & ~level)
            at, value, low, high = (each.take(left) for each in (at, value, low, high))
        return places

    def groups_of(self, places: Ints) -> Ints:
        groups = len(self._counts)
        return np.arange(groups, dtype=code_type(groups)).repeat(3 * self._counts).take(places)

    def _scale(self, score: Array, buckets: int) -> None:
        """Buckets widen away from the lowest stop, which suits probabilities and logits alike."""
        finite = score[np.abs(score) < _LARGEST]
        lowest, highest = (finite.min(), finite.max()) if len(finite) else (0, 0)
        some = finite[:: len(finite) // _SAMPLE + 1]
        second = some[some > lowest].min(initial=highest)
        # Adding 0 keeps this from being -0.0, so that adding it merges -0.0 with 0.0.
        self._lift = score.dtype.type(second - 2 * lowest + 0)
        low, high = self._bits(np.array([lowest, highest], score.dtype)).clip(0).tolist()
        self._shift = ((high - low) // max(buckets, 1)).bit_length()
        self._span = (low >> self._shift) - 1, (high >> self._shift) + 1
        self._width = self._span[1] - self._span[0] + 1

    def _bits(self, score: Array) -> Array:
        """They rise with the score, except far below the stops, where all are negative."""
        with np.errstate(over="ignore"):
            lifted: Array = np.add(score, self._lift, out=np.empty(score.shape, np.float32))
        return lifted.view(np.int32)

    def _bucket(self, score: Array, group: Array) -> Ints:
        bits = self._bits(score)
        bits >>= self._shift
        bits.clip(*self._span, out=bits)
        buckets: Ints = group * np.intp(self._width) + self._span[1] - bits
        return buckets
