"""Data in parts, wherever they are kept.

Analyses only map functions over parts and combine the small results. That is why one piece of
code serves arrays in memory, files larger than memory, and a cluster.
"""

import functools
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import starmap
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np

from cutline.kernels.blocks import blocks
from cutline.kernels.ordering import falling_order
from cutline.types import Array, Ints

T = TypeVar("T")
U = TypeVar("U")
V = TypeVar("V")

Columns: TypeAlias = dict[str, Array]
"""Numeric or boolean arrays of one length. One is "score", and one may be "group"."""


class Parts(ABC, Generic[T]):
    """A sequence of values that need not fit in memory together. It can be read many times."""

    @abstractmethod
    def map(self, function: Callable[..., U], *each: Sequence[Any]) -> "Parts[U]":
        """`function(part, *arguments)` for every part; `each` holds one argument per part."""

    @abstractmethod
    def __iter__(self) -> Iterator[T]:
        """The parts in order, one at a time."""

    @abstractmethod
    def ordered(self: "Parts[Columns]") -> "Parts[Columns]":
        """The same rows by rising group, then falling score, in new parts of which none is empty.

        A run of tied rows may be cut across parts, so that no part has to be large.
        """

    @abstractmethod
    def exchange(
        self, split: Callable[[T], Mapping[int, U]], combine: Callable[[list[U]], V]
    ) -> "Parts[V]":
        """Regroup: `split` cuts each part into keyed pieces, and `combine` joins those of a key.

        There is one new part for each key that occurs, by rising key. Pieces come in part order.
        """

    @abstractmethod
    def chain(self, others: Sequence["Parts[T]"]) -> "Parts[T]":
        """These parts and then the others', which must come from the same dataset."""

    @abstractmethod
    def persist(self) -> "Parts[T]":
        """The same parts, computed once and then cheap to read again."""

    def finer(self, cut: Callable[[T], Sequence[T]]) -> "Parts[T]":
        """The same rows, in the pieces that `cut` makes of each part where that is quicker."""
        return self

    def streamed(self) -> "Parts[T]":
        """The same parts, for a `map` whose results are large and are read only once."""
        return self

    def collect(self) -> list[T]:
        """All the parts. They must be small."""
        return list(self)

    def total(self) -> T:
        """The sum of the parts."""
        # Sums of equally many parts are added together, so a large one is not added to each time.
        sums: list[Any] = []
        for number, part in enumerate(self, 1):
            sums.append(part)
            for _ in range((number & -number).bit_length() - 1):
                sums[-2:] = [sums[-2] + sums[-1]]
        total: T = functools.reduce(operator.add, sums)
        return total


class InMemory(Parts[T]):
    def __init__(self, parts: Sequence[T]) -> None:
        self._parts = parts

    def map(self, function: Callable[..., U], *each: Sequence[Any]) -> "InMemory[U]":
        return InMemory([*starmap(function, zip(self, *each, strict=True))])

    def __iter__(self) -> Iterator[T]:
        return iter(self._parts)

    def exchange(
        self, split: Callable[[T], Mapping[int, U]], combine: Callable[[list[U]], V]
    ) -> "InMemory[V]":
        pieces: dict[int, list[U]] = {}
        for part in self:
            for key, piece in split(part).items():
                pieces.setdefault(key, []).append(piece)
        return InMemory([combine(pieces.pop(key)) for key in sorted(pieces)])

    def chain(self, others: Sequence[Parts[T]]) -> "InMemory[T]":
        return InMemory([part for parts in (self, *others) for part in parts])

    def persist(self) -> "InMemory[T]":
        return self

    def finer(self, cut: Callable[[T], Sequence[T]]) -> "InMemory[T]":
        pieces = [piece for part in self for piece in cut(part)]
        return InMemory(pieces).streamed() if len(pieces) > len(self._parts) else self

    def streamed(self) -> "InMemory[T]":
        return Streamed(self.__iter__)

    def ordered(self: "Parts[Columns]") -> "InMemory[Columns]":
        return InMemory(in_blocks(in_score_order(self.collect())))


class Streamed(InMemory[T]):
    """`map` is lazy, so a small part takes every step while it is in the processor's cache."""

    def __init__(self, read: Callable[[], Iterator[T]]) -> None:
        self._read = read

    def __iter__(self) -> Iterator[T]:
        return self._read()

    def finer(self, cut: Callable[[T], Sequence[T]]) -> "Streamed[T]":
        return self

    def map(self, function: Callable[..., U], *each: Sequence[Any]) -> "Streamed[U]":
        return Streamed(lambda: starmap(function, zip(self, *each, strict=True)))


def in_score_order(tables: Sequence[Columns]) -> Columns:
    """The rows of all the tables as one, by rising group and then by falling score."""
    whole = concatenated(tables)
    return taken(whole, falling_order(whole["score"], whole.get("group")))


def in_blocks(table: Columns) -> list[Columns]:
    """In parts that fit the processor's cache, where the work that follows is twice as fast."""
    length = table["score"].shape[-1]
    return [{name: each[..., block] for name, each in table.items()} for block in blocks(length)]


def concatenated(tables: Sequence[Columns]) -> Columns:
    if len(tables) == 1:
        return tables[0]
    return {name: np.concatenate([x[name] for x in tables], axis=-1) for name in tables[0]}


def taken(table: Columns, rows: Ints) -> Columns:
    return {name: column.take(rows, axis=-1) for name, column in table.items()}
