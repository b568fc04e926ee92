"""Ordering rows by falling score, for when other columns must follow the scores."""

from collections.abc import Iterator

import numpy as np

from cutline.kernels.blocks import BLOCK, blocks
from cutline.kernels.coding import code_type
from cutline.kernels.sorting import sorted_keys
from cutline.types import Array, Bools, Floats, Ints

_SHORT = 1000
"""Below this many rows a plain argsort beats building keys."""
_SIGN = -(1 << 63)
_FEW_CLASSES, _FEWEST_COLUMNS = 32, 1024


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
    is_short = len(values) < _SHORT
    order = (-values).argsort(stable=True) if is_short else _rows_of(_falling_keys(values))
    if group is None:
        return order
    if group.itemsize <= 2:
        # NumPy sorts such narrow integers by their digits.
        return order.take(group.take(order).argsort(stable=True))
    keys = group.take(order).astype(np.uint64)
    keys <<= np.uint64(len(order).bit_length())
    return order.take(_rows_of(_sorted_with_rows(keys)))


def rising(values: Floats) -> Floats:
    """A sorted copy of float64s, none of them NaN."""
    keys = mirror_negatives(values.view(np.int64))
    keys ^= _SIGN
    keys = sorted_keys(keys.view(np.uint64)).view(np.int64)
    keys ^= _SIGN
    return mirror_negatives(keys).view(np.float64)


def falling_blocks(score: Array) -> Iterator[tuple[Ints, Bools]]:
    """`falling_order` in cache-sized blocks, and whether each row is the last with its score."""
    values = np.ascontiguousarray(sortable(score))
    if len(values) < _SHORT:
        scores = values.take(order := falling_order(values))
        yield order, np.append(scores[1:] != scores[:-1], True)
        return
    mask = _row_mask(keys := _falling_keys(values))
    for block in blocks(len(keys), BLOCK // 2):
        # One row more shows whether a tie runs on into the next block.
        part, is_last = keys[block.start : block.stop + 1], np.ones(len(keys[block]), np.bool)
        rows, differs = (part & mask).view(np.int64), is_last[: len(part) - 1]
        np.greater(part[1:] ^ part[:-1], mask, out=differs)
        # A key has no room for all of a float64, but fetching scores is as slow as sorting them.
        if values.itemsize > 4 and not differs.all():
            scores = values.take(rows)
            np.not_equal(scores[1:], scores[:-1], out=differs)
        yield rows[: len(is_last)], is_last


def top_of(score: Array) -> tuple[Ints, Array]:
    """The first top class of scores of the shape (classes, rows), and its score."""
    count, rows = score.shape
    found, top = np.empty(rows, code_type(count + 1)), np.empty(rows, score.dtype)
    from_end = np.arange(count, 0, -1, dtype=found.dtype)[:, None]
    for some in blocks(rows, max(BLOCK // count, _FEWEST_COLUMNS)):
        own = score[:, some]
        if count > _FEW_CLASSES and own.strides[0] == own.itemsize:
            found[some] = own.argmax(axis=0)
            top[some] = own[found[some], np.arange(own.shape[1])]
        else:
            # `argmax` would take the rows one by one.
            own = np.ascontiguousarray(own)
            found[some] = count - ((own == own.max(axis=0, out=top[some])) * from_end).max(axis=0)
    return found, top


def block_starts(score: Array, group: Array | None = None) -> Ints:
    """Where each run of tied scores begins, in rows that are already in order."""
    differs = np.ones(len(score), np.bool)
    np.not_equal(score[1:], score[:-1], out=differs[1:])
    if group is not None:
        differs[1:] |= group[1:] != group[:-1]
    return differs.nonzero()[0]


def run_lengths(starts: Ints, end: int) -> Ints:
    """As `np.diff(starts, append=end)`, which would first copy them."""
    lengths = np.empty_like(starts)
    np.subtract(starts[1:], starts[:-1], out=lengths[:-1])
    lengths[-1:] = end - starts[-1:]
    return lengths


def run_numbers(starts: Ints, end: int) -> Ints:
    """Which run each row is in."""
    return np.arange(len(starts)).repeat(run_lengths(starts, end))


def taking_turns(queue: Ints, most: int) -> Ints:
    """The rows that are taken, in their order, if each queue in turn gives up its first."""
    order = queue.argsort(stable=True)
    turn = np.empty_like(order)
    turn[order] = np.arange(len(order)) - queue[order].searchsorted(queue[order])
    return np.sort(turn.argsort(stable=True)[:most])


def sum_runs(values: Array, starts: Ints) -> Array:
    """The sum of each run of values, from one start to the next."""
    if values.dtype.kind == "f" or 16 * len(starts) < len(values):
        return np.add.reduceat(values, starts)
    # For many short runs of integers, differences of a running sum are exact and much faster.
    running = np.empty(len(values) + 1, np.int64)
    running[0] = 0
    values.cumsum(out=running[1:])
    return run_lengths(running.take(starts), running[-1])


def mirror_negatives(bits: Array) -> Array:
    """The bits of negative floats count the wrong way. Flipping them twice restores them."""
    flipped: Array = bits >> (8 * bits.itemsize - 1)
    flipped &= (1 << 8 * bits.itemsize - 1) - 1
    flipped ^= bits
    return flipped


def _falling_keys(values: Array) -> Array:
    """Sort integers that hold a score's leading bits and a row number, which beats argsort."""
    first, last = _falling_integers(np.array([values.max(), values.min()])).tolist()
    row_bits = len(values).bit_length()
    lost_bits = max(0, (last - first).bit_length() + row_bits - 64)
    keys = np.empty(len(values), np.uint64)
    for block in blocks(len(values)):
        part = keys[block]
        np.subtract(
            _falling_integers(values[block]), first, out=part.view(np.int64), dtype=np.int64
        )
        part >>= lost_bits
        part <<= row_bits
    keys = _sorted_with_rows(keys)
    if lost_bits:
        _untangle(keys, values)
    return keys


def _falling_integers(values: Array) -> Array:
    """Signed integers that rise as the floats fall."""
    # Subtracting from zero turns the order round and merges -0.0 with 0.0.
    return mirror_negatives((0 - values).view(f"i{values.itemsize}"))


def _sorted_with_rows(keys: Array) -> Array:
    """Put the row numbers in the keys' free low bits, and sort."""
    for block in blocks(len(keys)):
        keys[block] |= np.arange(*block.indices(len(keys)), dtype=np.uint64)
    return sorted_keys(keys)


def _row_mask(keys: Array) -> int:
    return (1 << len(keys).bit_length()) - 1


def _rows_of(keys: Array) -> Ints:
    keys &= _row_mask(keys)
    return keys.view(np.int64)


def _untangle(keys: Array, values: Array) -> None:
    """Put right the runs in which different scores shared their leading bits."""
    row_mask = _row_mask(keys)

    def scores_of(some_keys: Array) -> Array:
        return values[(some_keys & row_mask).view(np.int64)]

    inverted = []
    for block in blocks(len(keys) - 1):
        part = keys[block.start : block.stop + 1]
        close = (part[1:] ^ part[:-1] <= row_mask).nonzero()[0]
        if 2 * len(close) > len(part):
            scores = scores_of(part)
            inverted.append(part[1:][scores[1:] > scores[:-1]])
        else:
            inverted.append(part[close][scores_of(part[close + 1]) > scores_of(part[close])])
    ceilings = np.concatenate(inverted) | row_mask
    if not len(ceilings):
        return
    ceilings = ceilings[block_starts(ceilings)]
    starts = keys.searchsorted(ceilings ^ row_mask)
    lengths = keys.searchsorted(ceilings, side="right") - starts
    tangled = np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())
    keys[tangled] = keys[tangled[np.argsort(-scores_of(keys[tangled]))]]
