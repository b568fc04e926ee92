"""Walking an array in pieces that stay in the processor's cache."""

from collections.abc import Iterator

import numpy as np

from cutline.types import Array

BLOCK = 1 << 16
_SERIAL_DOT, _STRIP = 10_000, 512


def blocks(length: int, size: int = BLOCK) -> Iterator[slice]:
    """Slices that cover `length` rows, `size` at a time."""
    return (slice(start, start + size) for start in range(0, length, size))


def contiguous(matrix: Array) -> Array:
    """As `np.ascontiguousarray`, which reads a transposed matrix again for each of its rows."""
    if matrix.ndim < 2 or matrix.flags.c_contiguous:
        return np.ascontiguousarray(matrix)
    copy = np.empty(matrix.shape, matrix.dtype)
    for strip in blocks(matrix.shape[1], max(_STRIP, BLOCK // len(matrix))):
        copy[:, strip] = matrix[:, strip]
    return copy


def dot(first: Array, second: Array) -> float:
    """The sum of products, in pieces too short for BLAS to start threads of its own."""
    if len(first) <= _SERIAL_DOT:
        return float(first.dot(second))
    whole = len(first) // _SERIAL_DOT * _SERIAL_DOT
    pieces = (each[:whole].reshape(-1, _SERIAL_DOT) for each in (first, second))
    return float(np.vecdot(*pieces).sum() + first[whole:].dot(second[whole:]))
