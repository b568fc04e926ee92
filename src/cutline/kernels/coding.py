"""Turning fixed-width values into small integer codes without sorting them."""

import numpy as np

from cutline.kernels.blocks import blocks
from cutline.types import Array, Ints

_MAX_DIRECT_RANGE = 1 << 17
_FIRST_TABLE_BITS = 14
_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}
_SHORT = 1 << 12
"""Up to this many rows, the cost of a call outweighs the cost of the rows."""


def code_type(count: int) -> type[np.signedinteger]:
    """The narrowest type that holds the codes 0 to `count` - 1, and -1 for a missing value."""
    return np.int8 if count <= 1 << 7 else np.int16 if count <= 1 << 15 else np.int32


def narrow(values: Ints) -> tuple[Ints, range] | None:
    """Integers as offsets into their own range, or None if that range is too wide to list."""
    if small := _small_codes(values):
        return small
    low, high = int(values.min()), int(values.max())
    if high - low >= max(min(_MAX_DIRECT_RANGE, len(values)), len(values) // 4, 3):
        return None
    if low == 0:
        return values.astype(code_type(high + 1)), range(high + 1)
    codes = np.empty(len(values), code_type(high - low + 1))
    # Widening first keeps the difference from wrapping in a narrow type.
    wide = values.dtype if values.itemsize == 8 else np.int64
    np.subtract(values, low, out=codes, dtype=wide, casting="unsafe")
    return codes, range(low, high + 1)


def factorize(values: Array) -> tuple[Ints, Array]:
    """Codes, and the distinct values that they index. Values are equal when their bytes are.

    Rows are hashed to slots and each slot is given to one of its rows. Rows that differ from
    their slot's owner go round again with another hash, so a collision costs time, never truth.
    """
    codes, distinct, strays = _claim_slots(values, _FIRST_TABLE_BITS, seed=0)
    seed = 0
    while len(strays):
        seed += 1
        bits = (4 * len(strays)).bit_length()
        more_codes, more, still = _claim_slots(values[strays], bits, seed)
        codes[strays] = more_codes + len(distinct)
        distinct, strays = np.concatenate([distinct, more]), strays[still]
    return codes.astype(code_type(len(distinct))), distinct


def _small_codes(values: Ints) -> tuple[Ints, range] | None:
    """Integers from 0 to 127 as they are, checked and narrowed in one read."""
    # Read as unsigned, a negative number is huge, so one maximum checks both ends.
    unsigned = values.view(_UNSIGNED[values.itemsize])
    if 0 < len(values) <= _SHORT:
        top = unsigned.item(unsigned.argmax())
        return (values.astype(np.int8), range(max(top, 1) + 1)) if top <= 127 else None
    codes = np.empty(len(values), np.int8)
    top = 1
    for block in blocks(len(values)):
        top = max(top, int(unsigned[block].max()))
        if top > 127:
            return None
        codes[block] = values[block]
    return codes, range(top + 1)


def _claim_slots(values: Array, bits: int, seed: int) -> tuple[Ints, Array, Ints]:
    word = np.gcd(values.itemsize, 8)
    words = np.ascontiguousarray(values).view(f"u{word}").reshape(len(values), -1)
    multipliers = _odd_numbers(words.shape[1], seed)
    code_of_slot = np.full(1 << bits, -1, np.int32)
    codes = np.empty(len(values), np.int32)
    owners = words[:0]
    strays = [np.empty(0, np.intp)]
    for block in blocks(len(values), max(1 << 13, len(code_of_slot) // 2)):
        rows = words[block]
        hashes = rows[:, 0] * multipliers[0] if len(multipliers) == 1 else rows @ multipliers
        slots = (hashes >> np.uint64(64 - bits)).view(np.int64)
        found = code_of_slot.take(slots)
        if found.min() < 0:
            new = np.flatnonzero(found < 0)
            code_of_slot[slots[new]] = new
            new = new[code_of_slot[slots[new]] == new]
            code_of_slot[slots[new]] = np.arange(len(owners), len(owners) + len(new))
            owners = np.concatenate([owners, rows[new]])
            found = code_of_slot.take(slots)
        codes[block] = found
        differs = rows != owners.take(found, axis=0)
        if differs.any():
            strays.append(block.start + np.flatnonzero(differs.any(axis=1)))
    return codes, owners.view(values.dtype).ravel(), np.concatenate(strays)


def _odd_numbers(count: int, seed: int) -> Array:
    """Well-mixed 64-bit multipliers, without the cost of importing `numpy.random`."""
    mixed = np.arange(1 + seed * count, 1 + (seed + 1) * count, dtype=np.uint64)
    for _ in range(2):
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return mixed | np.uint64(1)
