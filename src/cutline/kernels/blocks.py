"""Walking an array in pieces that stay in the processor's cache."""

from collections.abc import Iterator

BLOCK = 1 << 16


def blocks(length: int, size: int = BLOCK) -> Iterator[slice]:
    """Slices that cover `length` rows, `size` at a time."""
    return (slice(start, start + size) for start in range(0, length, size))
