"""Counting the positives and negatives at each score, for rows without weights.

A float's bits order as its magnitude does. Shifting the sign out leaves room for the label, so one
sort of plain integers ranks scores and labels together, several times faster than an argsort.
"""

from collections.abc import Iterator

import numpy as np

from cutline.kernels.blocks import BLOCK, blocks
from cutline.kernels.ordering import block_starts, sortable
from cutline.kernels.threads import sort_each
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
    distinct, positives, negatives = joined(parts)
    if score.itemsize > 2 and values is not score:
        # `sortable` may have put ranks in place of scores that no float64 can hold.
        ascending = np.sort(score)
        distinct = ascending[block_starts(ascending)[::-1]]
    return distinct.astype(score.dtype, copy=False), positives, negatives


def count_at_positives(truth: Bools, score: Array) -> tuple[Ints, Ints, Ints, Ints]:
    """What the areas need, at only the scores that some positive has, falling.

    Returns the positives and the negatives at each such score, then both again at or above it.
    """
    gained, tied, tp, fp = joined(list(stretches_at_positives(truth, score)))
    return gained, tied, tp, fp


def stretches_at_positives(truth: Bools, score: Array) -> Iterator[tuple[Array, ...]]:
    """`count_at_positives`, one cache-sized stretch of the curve at a time."""
    positives_above = negatives_above = 0
    for half, _ in _sorted_keys(truth, sortable(score)):
        for keys in _whole_ties(half):
            gained, tied, tp, fp = _count_stretch(keys, positives_above, negatives_above)
            yield gained, tied, tp, fp
            positives = int(tp[-1]) - positives_above if len(tp) else 0
            positives_above += positives
            negatives_above += len(keys) - positives


def joined(parts: list[tuple[Array, ...]]) -> tuple[Array, ...]:
    """Stretches of the same columns, end to end."""
    return parts[0] if len(parts) == 1 else tuple(map(np.concatenate, zip(*parts, strict=True)))


def _sorted_keys(truth: Bools, values: Array) -> list[tuple[Array, bool]]:
    """Keys in order of falling score: one array for scores from zero up, one for those below."""
    bits = values.view(f"u{values.itemsize}")
    keys = np.empty(len(bits), bits.dtype)
    # Above zero a larger magnitude comes first, so every bit but the label is inverted.
    all_but_label = (1 << 8 * bits.itemsize) - 2
    front, back = 0, len(keys)
    for block in blocks(len(keys)):
        part = bits[block] << 1
        part |= truth[block]
        below_zero = values[block] < 0
        if below := np.count_nonzero(below_zero):
            keys[back - below : back] = part.compress(below_zero)
            back -= below
            part = part.compress(~below_zero)
        np.bitwise_xor(part, all_but_label, out=keys[front : front + len(part)])
        front += len(part)
    halves = [(keys, False)] if back == len(keys) else [(keys[:back], False), (keys[back:], True)]
    sort_each([half for half, _ in halves])
    return halves


def _whole_ties(keys: Array) -> Iterator[Array]:
    """Sorted keys in blocks that split no tie. Only a block of one score can be long."""
    while len(keys) > BLOCK:
        positive_key = keys[BLOCK] | 1
        stop = keys.searchsorted(positive_key - 1) or keys.searchsorted(positive_key, "right")
        yield keys[:stop]
        keys = keys[stop:]
    yield keys


def _count_stretch(keys: Array, positives_above: int, negatives_above: int) -> tuple[Array, ...]:
    if len(keys) > BLOCK and keys[-1] & 1:
        negatives = int(keys.searchsorted(keys[-1]))
        positives = len(keys) - negatives
        step = positives, negatives, positives_above + positives, negatives_above + negatives
        return tuple(np.array([count]) for count in step)

    rows = (keys.astype(np.uint8) & 1).view(np.bool).nonzero()[0]
    own, before = keys.take(rows), keys.take(rows - 1)
    tp = np.arange(positives_above + 1, positives_above + len(rows) + 1)
    fp = rows - tp
    fp += positives_above + negatives_above + 1
    tied = np.zeros(len(rows), np.int64)
    if not np.count_nonzero(before | 1 == own):
        return tied + 1, tied, tp, fp

    # Negatives with the same score sort just before the positives, with a key one lower.
    shared = (before + 1 == own).nonzero()[0]
    tied[shared] = rows[shared] - keys.searchsorted(before[shared])
    starts = block_starts(own)
    gained = np.diff(starts, append=len(own))
    return gained, tied.take(starts), tp.take(starts) + (gained - 1), fp.take(starts)


def _sum_runs(values: Ints, ends: Ints) -> Ints:
    return np.diff(values.cumsum(out=values).take(ends), prepend=0)
