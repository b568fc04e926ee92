"""Placing many scores among a few others, without sorting the many.

A score's leading bits name a bucket, and a table gives each bucket's first stop. Few buckets hold
more than one, so a comparison with it places most scores, and the rest need a little bisection.
"""

import numpy as np

from cutline.kernels.coding import code_type
from cutline.kernels.ordering import block_starts, falling_order, run_lengths
from cutline.types import Array, Bools, Ints

_BUCKETS_PER_STOP, _FEWEST_BUCKETS = 4, 1 << 17
"""More would save bisection, but a larger table soon leaves the processor's cache."""
_SAMPLE = 1024
_LARGEST = float(np.finfo(np.float32).max) / 4


class Stops:
    """Distinct float scores, by rising group and then falling. A last stop closes each group."""

    def __init__(self, score: Array, group: Ints, groups: int, to_place: int) -> None:
        order = falling_order(score, group if groups > 1 else None)
        score, group = score.take(order), group.take(order)
        distinct = block_starts(score, group if groups > 1 else None)
        score, group = score.take(distinct), group.take(distinct)
        kind = np.int32 if len(order) + groups < 1 << 29 else np.int64
        self.own = np.empty(len(order), kind)
        """The stop of each of the scores that were given."""
        self.own[order] = (np.arange(len(score)) + group).repeat(run_lengths(distinct, len(order)))

        buckets = min(max(_BUCKETS_PER_STOP * len(score), _FEWEST_BUCKETS), to_place)
        self._scale(score, buckets // groups)
        numbers = np.arange(groups, dtype=code_type(groups))
        ends = group.searchsorted(numbers, "right")
        self.group = numbers.repeat(np.diff(ends, prepend=0) + 1)
        self._score = np.insert(score, ends, -np.inf)
        self._firsts = np.zeros(groups * self._width + 1, kind)
        np.add.at(self._firsts[1:], self._bucket(self._score, self.group), kind(1))
        self._firsts.cumsum(out=self._firsts)
        # Not even -inf may tie with a last stop.
        self._score[ends + numbers] = np.nan

    def place(self, score: Array, group: Array, skip: Bools) -> tuple[Ints, Bools]:
        """The first stop of its group that is no higher than each score, and whether they tie.

        Neither holds for the scores to `skip`.
        """
        bucket = self._bucket(score, group).reshape(-1)
        value, stop = score.reshape(-1), self._firsts.take(bucket)
        nearest = self._score.take(stop)
        tied, at = value == nearest, np.flatnonzero((value < nearest) & ~skip.reshape(-1))
        value, low, high = value.take(at), stop.take(at) + 1, self._firsts.take(bucket.take(at) + 1)
        while len(at):
            middle = (low + high - 1) >> 1
            nearest = self._score.take(middle)
            below, equal = value < nearest, value == nearest
            low += (middle + 1 - low) * below
            high -= (high - middle) * ~below
            stop[at], tied[at] = high, equal
            left = np.flatnonzero((low < high) & ~equal)
            at, value, low, high = (each.take(left) for each in (at, value, low, high))
        return stop.reshape(score.shape), tied.reshape(score.shape)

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
