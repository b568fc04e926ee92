"""Curves as score-ordered pieces.

Each piece knows what lies above it, so it can be worked on alone: in the processor's cache, as it
comes off the disk, or on another machine. Areas, intervals and threshold choice fold over pieces.
"""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cutline.formulas.areas import Steps
from cutline.formulas.counts import Counts
from cutline.kernels.blocks import BLOCK, blocks
from cutline.kernels.ordering import block_starts, run_lengths
from cutline.summaries.parts import Columns, InMemory, Parts
from cutline.summaries.tally import Tally
from cutline.types import Array, Ints, Values

T = TypeVar("T")

_PIECE = BLOCK


class GroupSums(NamedTuple):
    """Some quantities (rows of `sums`), summed within each group that a piece holds."""

    groups: Ints
    sums: Array


@dataclass(frozen=True)
class Piece:
    """A stretch of one curve, or of several groups' curves laid end to end."""

    tally: Tally
    above: Array
    """The tally's amounts that come before it in its first group."""
    totals: Array
    """All the positives and negatives: shape (2, groups)."""

    def steps(self) -> Steps:
        _, positives, negatives, *_ = self.tally
        tp, fp = self.running((positives, negatives), self.above[:2])
        return Steps(positives, negatives if self.tally.tied is None else self.tally.tied, tp, fp)

    def condensed(self) -> "Piece":
        return replace(self, tally=self.tally.condensed())

    def counts(self) -> Counts:
        """The confusion counts with each score as the threshold."""
        return self._cells(self.steps()[2:], self.totals)

    def squares(self, totals: Array) -> Counts:
        """The same for the squares of the weights, given their totals."""
        return self._cells(self.running(self.tally.squares, self.above[-2:]), totals)

    def _cells(self, flagged: Sequence[Array], totals: Array) -> Counts:
        tp, fp = flagged
        fn, tn = self.spread(totals[0]) - tp, self.spread(totals[1]) - fp
        # Sums of weights taken in different orders can leave a hair below zero.
        return Counts(tp, fp, np.maximum(fn, 0, out=fn), np.maximum(tn, 0, out=tn))

    def spread(self, by_group: Array) -> Values:
        """One value per group, as one per score."""
        if (group := self.tally.only_group) is not None:
            return by_group[group]
        groups, lengths = self._runs
        return by_group[groups].repeat(lengths, axis=0)

    def running(self, pair: Sequence[Array], carry: Array, *, upward: bool = False) -> list[Array]:
        """Two cumulative sums within each group, where the group met first starts from `carry`."""
        way = slice(None, None, -1 if upward else 1)
        columns = [values[way] for values in pair]
        if self.tally.only_group is None:
            lengths = self._runs[1][way]
            found = zip(columns, carry, strict=True)
            return [_running_in_groups(values, lengths, start)[way] for values, start in found]
        return [sums[way] + start for sums, start in zip(_cumulative(*columns), carry, strict=True)]

    @cached_property
    def _runs(self) -> tuple[Ints, Ints]:
        """Its groups, and the entries of each."""
        group = self.tally.group
        assert group is not None
        return group[starts := block_starts(group)], run_lengths(starts, len(group))


def _cumulative(first: Array, second: Array) -> tuple[Array, Array]:
    if first.dtype.kind != "f":
        return first.cumsum(), second.cumsum()
    # Each addition of floats waits for the last, so as a complex number two take the time of one.
    both = np.empty(len(first), np.complex128)
    both.real, both.imag = first, second
    both.cumsum(out=both)
    return both.real, both.imag


def _running_in_groups(values: Array, lengths: Ints, carry: Values) -> Array:
    """One cumulative sum serves all the groups, less what came before each."""
    starts = lengths.cumsum() - lengths
    if values.dtype.kind == "f":
        # Scaled exactly to like sizes, or a heavy group's rounding would swamp a light one.
        scale = np.ldexp(1.0, np.frexp(np.add.reduceat(values, starts))[1]).repeat(lengths)
        sums = (values / scale).cumsum()
        sums = np.maximum((sums - np.append(0, sums)[starts].repeat(lengths)) * scale, values)
    else:
        sums = values.cumsum()
        sums -= (sums[starts] - values[starts]).repeat(lengths)
    sums[: lengths[0]] += carry
    return sums


def sum_by_group(tally: Tally, columns: Iterable[Array]) -> GroupSums:
    if tally.group is None or tally.only_group is not None:
        return GroupSums(np.array([tally.only_group]), np.array([[x.sum()] for x in columns]))
    starts = block_starts(tally.group)
    sums = [np.add.reduceat(column, starts) for column in columns]
    return GroupSums(tally.group[starts], np.array(sums))


def accumulate(pieces: Sequence[GroupSums], groups: int) -> tuple[Array, list[Array]]:
    """The totals by group, and for each piece what the earlier ones hold of its first group."""
    totals = np.zeros((len(pieces[0].sums), groups), pieces[0].sums.dtype)
    carries = []
    for piece in pieces:
        carries.append(totals[:, piece.groups[0]].copy())
        totals[:, piece.groups] += piece.sums
    return totals, carries


class Place(NamedTuple):
    """Where a part lies in the whole. A run of ties may be shared with the parts beside it."""

    above: Array
    """The amounts that strictly outrank the part's first score."""
    first: Array | None
    """The whole amounts at its first score, if an earlier part has that score too."""
    last: Array | None
    """The same at its last score, if a later part has it too."""

    def piece(self, tally: Tally, totals: Array, *, count_ties_once: bool = True) -> Piece:
        """The part with whole ties. Counted once, a tie belongs to the first part that has it."""
        above, first = self.above, self.first
        if first is None and self.last is None:
            return Piece(tally, above, totals)
        if first is not None and count_ties_once:
            above, first = above + first, np.zeros_like(first)
        amounts = np.array(tally.amounts)
        for end, whole in ((-1, self.last), (0, first)):
            if whole is not None:
                amounts[:, end] = whole
        return Piece(tally.with_amounts(list(amounts)), above, totals)


class Ranking:
    """One curve per group, from tallies that are in order across parts, and none of them empty."""

    def __init__(self, ordered: Parts[Tally], groups: int = 1) -> None:
        ends, sums = zip(*ordered.map(_survey).collect(), strict=True)
        totals, carries = accumulate(sums, groups)
        self.groups = groups
        self.totals, self.squares = totals[:2], totals[-2:]
        self.places = _places(ends, carries)
        self.blocks = sum(end.blocks for end in ends)
        self.top = ends[0].keys[0][1]
        both = self.totals
        self.pieces = ordered.map(lambda tally, place: place.piece(tally, both), self.places)

    @classmethod
    def of(cls, tallies: Tally | Parts[Tally], groups: int = 1) -> "Ranking":
        """Rank the tallies of any batches of rows."""
        if isinstance(tallies, InMemory):
            tallies = Tally.merged(tallies.collect())
        if isinstance(tallies, Tally):
            return cls.in_order([tallies], groups)
        return cls(tallies.map(_as_columns).ordered().map(_from_columns), groups)

    @classmethod
    def in_order(cls, tallies: Iterable[Tally], groups: int) -> "Ranking":
        """From tallies in memory that follow one another."""
        pieces = [each.take(block) for each in tallies for block in blocks(len(each.score), _PIECE)]
        return cls(InMemory(pieces), groups)

    @cached_property
    def condensed(self) -> "Ranking":
        """With only the `stops`, which give the same areas and the same variances."""
        shorter = copy.copy(self)
        shorter.pieces = self.pieces.map(Piece.condensed)
        return shorter

    def fold(self, function: Callable[..., T], *each: Sequence[Any]) -> list[T]:
        """What `function` makes of each piece, from the top of the ranking down."""
        return self.pieces.map(function, *each).collect()


class _Ends(NamedTuple):
    keys: list[tuple[int, Any]]
    amounts: Array
    blocks: int


def _survey(tally: Tally) -> tuple[_Ends, GroupSums]:
    keys = [(0 if tally.group is None else tally.group[end], tally.score[end]) for end in (0, -1)]
    amounts = np.array([[column[end] for column in tally.amounts] for end in (0, -1)])
    sums = sum_by_group(tally, tally.amounts)
    if tally.only_group is not None and tally.positive_squares is not None:
        # Summed as `Piece.running` sums, so that the last score leaves exactly nothing unflagged.
        sums.sums[:2, 0] = [each[-1] for each in _cumulative(tally.positives, tally.negatives)]
    return _Ends(keys, amounts, len(tally.score)), sums


def _places(parts: Sequence[_Ends], carries: Sequence[Array]) -> list[Place]:
    tied: dict[tuple[int, Any], Array] = {}
    above = []
    for part, carry in zip(parts, carries, strict=True):
        earlier = tied.get(part.keys[0])
        above.append(carry if earlier is None else carry - earlier)
        for key, amounts in dict(zip(part.keys, part.amounts, strict=True)).items():
            tied[key] = tied.get(key, 0) + amounts
    seams = [
        tied[after.keys[0]] if before.keys[1] == after.keys[0] else None
        for before, after in pairwise(parts)
    ]
    return list(map(Place, above, [None, *seams], [*seams, None]))


def _as_columns(tally: Tally) -> Columns:
    return {name: column for name, column in tally._asdict().items() if column is not None}


def _from_columns(columns: Columns) -> Tally:
    return Tally(**columns).collapsed()
