"""Sums that put off merging, so that adding many small batches takes time in step with the rows."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Generic, TypeVar

T = TypeVar("T")

_MOST_PENDING = 64


class Pile(Generic[T]):
    """Parts, in order, that stand for their merged whole."""

    def __init__(
        self, parts: Sequence[T], size: Callable[[T], int], merge: Callable[[Sequence[T]], T]
    ) -> None:
        self._parts, self._size, self._merge = tuple(parts), size, merge

    def __add__(self, other: "Pile[T]") -> "Pile[T]":
        parts = self._parts + other._parts
        if len(parts) > _MOST_PENDING:
            parts = self._with_small_ones_merged(parts)
        return Pile(parts, self._size, self._merge)

    def whole(self) -> T:
        if len(self._parts) > 1:
            self._parts = (self._merge(self._parts),)
        return self._parts[0]

    def _with_small_ones_merged(self, parts: Sequence[T]) -> tuple[T, ...]:
        """Leave alone each part that outweighs all the smaller ones: rows are seldom re-merged."""
        sizes = sorted(map(self._size, parts))
        while len(sizes) > 1 and 2 * sizes[-1] > sum(sizes):
            sizes.pop()
        kept: list[T] = []
        for is_small, run in groupby(parts, lambda part: self._size(part) <= sizes[-1]):
            alike = [*run]
            kept += [self._merge(alike)] if is_small else alike
        return tuple(kept)
