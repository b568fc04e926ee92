"""Counting, or weighing, the positives and negatives at each score.

A float's bits order as its magnitude does. Shifting the sign out leaves room for the label, so
without weights one sort of plain integers ranks scores and labels together, several times faster
than an argsort.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from cutline.kernels.blocks import BLOCK, blocks
from cutline.kernels.ordering import block_starts, falling_blocks, run_lengths, sortable, sum_runs
from cutline.kernels.sorting import sorted_keys
from cutline.types import Array, Bools, Floats, Ints

_ALL_BUT_LABEL = {size: np.array(256**size - 2, f"u{size}") for size in (4, 8)}


def count_by_score(truth: Bools, score: Array) -> tuple[Array, Ints, Ints]:
    """The distinct scores, falling, with the positives and the negatives at each."""
    values = sortable(score)
    parts = []
    for keys, below_zero in _sorted_keys(truth, values):
        positives = np.bitwise_and(keys, 1, dtype=np.int64, casting="unsafe")
        keys >>= 1
        if (keys[1:] == keys[:-1]).any():
            starts = block_starts(keys)
            sizes = run_lengths(starts, len(keys))
            keys, positives = keys.take(starts), sum_runs(positives, starts)
            negatives = np.subtract(sizes, positives, out=sizes)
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


def stretches_at_positives(truth: Bools, score: Array) -> Iterator[tuple[Array, ...]]:
    """What the areas need, at only the scores that some positive has, in cache-sized stretches.

    Each has the positives and the negatives at each such score, then both again at or above it.
    """
    positives_above = negatives_above = 0
    for half, _ in _sorted_keys(truth, sortable(score)):
        for keys in _whole_ties(half):
            gained, tied, tp, fp = _count_stretch(keys, positives_above, negatives_above)
            yield gained, tied, tp, fp
            positives = int(tp[-1]) - positives_above if len(tp) else 0
            positives_above += positives
            negatives_above += len(keys) - positives


def weighed_stretches(truth: Bools, score: Array, weight: Floats) -> Iterator[tuple[Array, ...]]:
    """The distinct scores, falling, with the positive and negative weight at or above each.

    They come one cache-sized stretch at a time. A row that weighs nothing leaves no threshold.
    """
    for scores, rows, sums in _running_weights(truth, score, weight):
        yield scores.take(rows), sums.real, sums.imag


def weighed_at_positives(truth: Bools, score: Array, weight: Floats) -> Iterator[tuple[Array, ...]]:
    """What `stretches_at_positives` gives for rows without weights."""
    running = np.zeros(1, np.complex128)
    for _, _, sums in _running_weights(truth, score, weight):
        running = np.concatenate([running[-1:], sums])
        before = (running.real[1:] != running.real[:-1]).nonzero()[0]
        at = sums.take(before)
        gained = at - running.take(before)
        yield gained.real, gained.imag, at.real, at.imag


def joined(parts: Sequence[tuple[Array, ...]]) -> tuple[Array, ...]:
    """Stretches of the same columns, end to end."""
    return parts[0] if len(parts) == 1 else tuple(map(np.concatenate, zip(*parts, strict=True)))


def _running_weights(truth: Bools, score: Array, weight: Floats) -> Iterator[tuple[Array, ...]]:
    """The scores, a row with each of a stretch of them, and the weight at or above that.

    As the real and imaginary parts, the positives' and negatives' sums take the time of one.
    """
    if not weight.all():
        weighs = weight != 0
        truth, score, weight = (column.compress(weighs) for column in (truth, score, weight))
    # `take` gathers faster than indexing does, but would copy a strided column at every call.
    truth, score, weight = map(np.ascontiguousarray, (truth, score, weight))
    above = 0j
    for rows, is_last in falling_blocks(score) if len(score) else ():
        amounts, sums = weight.take(rows), np.empty(len(rows), np.complex128)
        np.multiply(amounts, truth.take(rows), out=sums.real)
        np.subtract(amounts, sums.real, out=sums.imag)
        sums[0] += above
        above = sums.cumsum(out=sums)[-1]
        if not is_last.all():
            rows, sums = rows.compress(is_last), sums.compress(is_last)
        if len(rows):
            yield score, rows, sums


def _sorted_keys(truth: Bools, values: Array) -> list[tuple[Array, bool]]:
    """Keys in order of falling score: one array for scores from zero up, one for those below."""
    if len(values) <= BLOCK:
        upper, lower = _keys(truth, values)
    else:
        keys = np.empty(len(values), f"u{values.itemsize}")
        front, back = 0, len(keys)
        for block in blocks(len(keys)):
            upper, lower = _keys(truth[block], values[block])
            keys[front : front + len(upper)] = upper
            keys[back - len(lower) : back] = lower
            front, back = front + len(upper), back - len(lower)
        upper, lower = keys[:back], keys[back:]
    found = [(sorted_keys(upper), False)]
    return [*found, (sorted_keys(lower), True)] if len(lower) else found


def _keys(truth: Bools, values: Array) -> tuple[Array, Array]:
    all_but_label = _ALL_BUT_LABEL[values.itemsize]
    bits = values.view(all_but_label.dtype)
    upper = bits + bits
    upper |= truth
    lower = upper[:0]
    below_zero = values < 0
    if np.count_nonzero(below_zero):
        upper, lower = upper.compress(~below_zero), upper.compress(below_zero)
    # Above zero a larger magnitude comes first, so every bit but the label is inverted.
    upper ^= all_but_label
    return upper, lower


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
    tp = np.arange(positives_above + 1, positives_above + len(rows) + 1)
    fp = rows - tp
    fp += positives_above + negatives_above + 1
    tied = np.zeros(len(rows), np.int64)
    if not np.count_nonzero(keys[1:] ^ keys[:-1] <= 1):
        return tied + 1, tied, tp, fp

    own, before = keys.take(rows), keys.take(rows - 1)
    # Negatives with the same score sort just before the positives, with a key one lower.
    shared = (before + 1 == own).nonzero()[0]
    tied[shared] = rows[shared] - keys.searchsorted(before[shared])
    starts = block_starts(own)
    gained = run_lengths(starts, len(own))
    return gained, tied.take(starts), tp.take(starts) + (gained - 1), fp.take(starts)
