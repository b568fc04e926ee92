"""Walking an array in pieces that stay in the processor's cache."""

from collections.abc import Iterator

import numpy as np

from cutline.types import Array

BLOCK = 1 << 16


def blocks(length: int, size: int = BLOCK) -> Iterator[slice]:
    """Slices that cover `length` rows, `size` at a time."""
    return (slice(start, start + size) for start in range(0, length, size))


def dot(first: Array, second: Array) -> float:
    """The sum of products. Long vectors avoid BLAS, whose threads stall on a busy machine."""
    return float(first.dot(second) if len(first) < 10_000 else np.einsum("i,i", first, second))
