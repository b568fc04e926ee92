"""Sorting unsigned integers, by their digits on processors where NumPy's own sort is slow.

On AMD's Zen 4, NumPy partitions with an instruction that makes it five times slower than elsewhere.
Short runs need no partitioning, so there the keys are first dealt into short runs.
"""

from collections.abc import Callable
from functools import cache
from time import perf_counter

import numpy as np

from cutline.kernels.blocks import BLOCK, blocks
from cutline.kernels.threads import WORTH_A_THREAD, in_threads, thread_count
from cutline.types import Array, Ints

_WORTH_DEALING = 1 << 13
_WINDOW = 256
"""NumPy sorts this many in the processor's registers."""
_MOST_PILES, _PILE_DIGITS = 256, 1 << 14
_SAMPLE = 101


def sorted_keys(keys: Array) -> Array:
    """In rising order. The array that is given is used up."""
    if len(keys) < _WORTH_DEALING or _has_many_ties(keys):
        keys.sort()
    elif not _dealing_is_quicker():
        share = max(1.25 * len(keys) / thread_count(), 2 * WORTH_A_THREAD)
        in_threads(np.ndarray.sort, _halves(keys, share))
    else:
        return _in_piles(keys) if len(keys) > 4 * BLOCK else _by_digit(keys)
    return keys


def _has_many_ties(keys: Array) -> bool:
    """They make sorting fast, and partitioning slow."""
    sample = keys[:: len(keys) // _SAMPLE].tolist()
    return len(set(sample)) < 0.9 * len(sample)


@cache
def _dealing_is_quicker() -> bool:
    """NumPy does not say which sort it has, so the two ways are raced, once, on a few keys."""
    keys = np.sin(np.arange(_WORTH_DEALING)).view(np.uint64) << np.uint64(12)

    def seconds(sort: Callable[[Array], Array]) -> float:
        start = perf_counter()
        sort(keys)
        return perf_counter() - start

    numpys, dealing = zip(*((seconds(np.sort), seconds(_by_digit)) for _ in range(3)), strict=True)
    return bool(min(dealing) < min(numpys))


def _halves(keys: Array, most: float) -> list[Array]:
    """Views of at most so many keys, each of which sorts wholly before the next."""
    if len(keys) <= most:
        return [keys]
    middle = len(keys) // 2
    keys.partition(middle)
    return _halves(keys[:middle], most) + _halves(keys[middle:], most)


def _in_piles(keys: Array) -> Array:
    """Deal the keys into cache-sized piles of like values, and sort each pile."""
    piles = np.arange(min(len(keys) // BLOCK, _MOST_PILES), dtype=np.uint8)
    sample = np.sort(keys[:: len(keys) // (32 * len(piles))])
    digits = _digits(sample, _PILE_DIGITS)
    firsts = digits(sample[np.arange(1, len(piles)) * len(sample) // len(piles)])
    pile_of = piles.repeat(np.diff(firsts, prepend=0, append=_PILE_DIGITS))

    def deal(block: slice) -> Array:
        pile = pile_of.take(digits(keys[block]))
        order = pile.argsort(stable=True)
        keys[block] = keys[block].take(order, mode="clip")
        return np.append(pile.searchsorted(piles, sorter=order), len(pile))

    edges = np.array(in_threads(deal, [*blocks(len(keys))])).T
    places, result = edges.sum(axis=1), np.empty_like(keys)
    edges += np.arange(0, len(keys), BLOCK)

    def sort(pile: int) -> None:
        shares = [keys[start:stop] for start, stop in edges[pile : pile + 2].T.tolist()]
        _by_digit(np.concatenate(shares), result[places[pile] : places[pile + 1]])

    in_threads(sort, np.flatnonzero(np.diff(places)).tolist())
    return result


def _by_digit(keys: Array, out: Array | None = None) -> Array:
    """A radix sort on one 16-bit digit, and then a sort of each run that shares a digit."""
    sample = np.sort(keys[:: len(keys) // (2 * _SAMPLE) + 1])
    digits = _digits(sample, 1 << 16)(keys).astype(np.uint16)
    order = digits.argsort(stable=True)
    out = keys.take(order, out=out, mode="clip")
    # A run as long as half a window is seen twice here. Any shorter one lies whole in a window.
    seen = digits.take(order[:: _WINDOW // 4])
    long = np.array([*{*seen[1:][seen[1:] == seen[:-1]].tolist()}], np.uint16)
    starts, stops = (digits.searchsorted(long, side, order) for side in ("left", "right"))
    for run in map(slice, starts.tolist(), stops.tolist()):
        out[run].sort()
    for rest in out, out[_WINDOW // 2 :]:
        whole = len(rest) // _WINDOW * _WINDOW
        rest[:whole].reshape(-1, _WINDOW).sort()
        rest[whole:].sort()
    return out


def _digits(sample: Array, base: int) -> Callable[[Array], Ints]:
    """What gives keys a digit that rises with them, and spreads those like the sorted `sample`."""
    low, high = sample[0], sample[-1]
    shift = (int(high - low) // base).bit_length()

    def digits(keys: Array) -> Ints:
        found: Array = keys.clip(low, high)
        found -= low
        found >>= shift
        return found.view(f"i{keys.itemsize}")

    return digits
