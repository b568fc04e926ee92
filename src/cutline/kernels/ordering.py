"""Ordering rows by falling score, for when other columns must follow the scores."""

import numpy as np

from cutline.types import Array, Ints

_SHORT = 1500
"""Below this many rows a plain argsort beats building keys."""


def sortable(score: Array) -> Array:
    """float32 or float64 values that order and tie exactly as `score` does."""
    if score.dtype in (np.float32, np.float64):
        return score
    if score.itemsize <= 2:
        return score.astype(np.float32)
    if (
        score.dtype.kind in "iu"
        and -(2**53) <= score.min(initial=0) <= score.max(initial=0) <= 2**53
    ):
        return score.astype(np.float64)
    return np.unique(score, return_inverse=True)[1].astype(np.float64)


def falling_order(score: Array, group: Ints | None = None) -> Ints:
    """The permutation that sorts by rising `group`, then by falling score. Scores hold no NaN."""
    values = sortable(score)
    order = np.argsort(-values) if len(values) < _SHORT else _order_by_keys(values)
    if group is None:
        return order
    keys = group.take(order).astype(np.uint64)
    keys <<= np.uint64(len(order).bit_length())
    return order.take(_sort_with_rows(keys))


def block_starts(score: Array, group: Ints | None = None) -> Ints:
    """Where each run of tied scores begins, in rows that are already in order."""
    differs = np.ones(len(score), np.bool)
    np.not_equal(score[1:], score[:-1], out=differs[1:])
    if group is not None:
        differs[1:] |= group[1:] != group[:-1]
    return np.flatnonzero(differs)


def _order_by_keys(values: Array) -> Ints:
    """Sort integers that hold a score's leading bits and a row number, which beats argsort."""
    # Subtracting from zero turns the order round and merges -0.0 with 0.0.
    bits = (0 - values).view(f"i{values.itemsize}")
    sign = bits >> (8 * values.itemsize - 1)
    sign &= np.iinfo(bits.dtype).max
    bits ^= sign
    keys = bits.astype(np.int64, copy=False)
    keys -= keys.min()
    keys = keys.view(np.uint64)

    row_bits = len(values).bit_length()
    lost_bits = int(keys.max()).bit_length() + row_bits - 64
    if lost_bits > 0:
        keys >>= np.uint64(lost_bits)
    keys <<= np.uint64(row_bits)
    order = _sort_with_rows(keys)
    if lost_bits > 0:
        _untangle(order, values, keys, row_bits)
    return order


def _sort_with_rows(keys: Array) -> Ints:
    """Sort, in place, keys whose low bits are free for a row number; return the rows' order."""
    keys |= np.arange(len(keys), dtype=np.uint64)
    keys.sort()
    rows: Array = keys & np.uint64((1 << len(keys).bit_length()) - 1)
    return rows.view(np.int64)


def _untangle(order: Ints, values: Array, keys: Array, row_bits: int) -> None:
    """Put right the runs in which different scores shared their leading bits."""
    ordered = values.take(order)
    inversions = np.flatnonzero(ordered[1:] > ordered[:-1])
    if not len(inversions):
        return
    row_mask = np.uint64((1 << row_bits) - 1)
    ceilings = keys[inversions] | row_mask
    ceilings = ceilings[block_starts(ceilings)]
    starts = keys.searchsorted(ceilings ^ row_mask)
    lengths = keys.searchsorted(ceilings, side="right") - starts
    tangled = np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())
    order[tangled] = order[tangled[np.argsort(-ordered[tangled])]]
