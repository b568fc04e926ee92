"""Counting the positives and negatives at each score, for rows without weights.

A float's bits order as its magnitude does. Shifting the sign out leaves room for the label, so one
sort of plain integers ranks scores and labels together, several times faster than an argsort.
"""

import numpy as np

from cutline.kernels.ordering import block_starts, sortable
from cutline.types import Array, Bools, Ints


def count_by_score(truth: Bools, score: Array) -> tuple[Array, Ints, Ints]:
    """The distinct scores, falling, with the positives and the negatives at each."""
    values = sortable(score)
    parts = []
    for keys, below_zero in _sorted_keys(truth, values):
        positives = np.bitwise_and(keys, 1, dtype=np.int64, casting="unsafe")
        keys >>= 1
        if (keys[1:] == keys[:-1]).any():
            starts = block_starts(keys)
            sizes = np.diff(starts, append=len(keys))
            keys, positives = keys.take(starts), _sum_runs(positives, starts + sizes - 1)
            negatives = sizes - positives
        else:
            negatives = 1 - positives
        sign_bit = 1 << (8 * keys.itemsize - 1)
        keys ^= sign_bit if below_zero else sign_bit - 1
        parts.append((keys.view(values.dtype), positives, negatives))
    distinct, positives, negatives = _joined(parts)
    if score.itemsize > 2 and values is not score:
        # `sortable` may have put ranks in place of scores that no float64 can hold.
        ascending = np.sort(score)
        distinct = ascending[block_starts(ascending)[::-1]]
    return distinct.astype(score.dtype, copy=False), positives, negatives


def count_at_positives(truth: Bools, score: Array) -> tuple[Ints, Ints, Ints, Ints]:
    """What the areas need, at only the scores that some positive has, falling.

    Returns the positives and the negatives at each such score, then both again at or above it.
    """
    parts = []
    rows_above = positives_above = 0
    for keys, _ in _sorted_keys(truth, sortable(score)):
        rows = np.flatnonzero((keys.astype(np.uint8) & 1).view(np.bool))
        own = keys.take(rows)
        tp = np.arange(positives_above + 1, positives_above + len(rows) + 1)
        fp = rows - tp
        fp += rows_above + 1
        rows_above += len(keys)
        positives_above += len(rows)

        gained = np.ones(len(rows), np.int64)
        if (own[1:] == own[:-1]).any():
            starts = block_starts(own)
            gained = np.diff(starts, append=len(own))
            ends = starts + gained - 1
            rows, own, tp, fp = rows[starts], own[starts], tp[ends], fp[ends]
        # Negatives with the same score sort just before the positives, with a key one lower.
        own -= 1
        tied = np.zeros(len(rows), np.int64)
        shared = np.flatnonzero(keys.take(rows - 1) == own)
        tied[shared] = rows[shared] - keys.searchsorted(own[shared])
        parts.append((gained, tied, tp, fp))
    gained, tied, tp, fp = _joined(parts)
    return gained, tied, tp, fp


def _sorted_keys(truth: Bools, values: Array) -> list[tuple[Array, bool]]:
    """Keys in order of falling score: one array for scores from zero up, one for those below."""
    bits = values.view(f"u{values.itemsize}")
    keys = bits << 1
    keys |= truth
    below_zero = values < 0
    halves = [(keys, False)]
    if below_zero.any():
        halves = [(keys.compress(~below_zero), False), (keys.compress(below_zero), True)]
    # Above zero a larger magnitude comes first, so every bit but the label is inverted.
    upper = halves[0][0]
    upper ^= ~keys.dtype.type(1)
    for half, _ in halves:
        half.sort()
    return halves


def _sum_runs(values: Ints, ends: Ints) -> Ints:
    return np.diff(values.cumsum(out=values).take(ends), prepend=0)


def _joined(parts: list[tuple[Array, ...]]) -> tuple[Array, ...]:
    return parts[0] if len(parts) == 1 else tuple(map(np.concatenate, zip(*parts, strict=True)))
