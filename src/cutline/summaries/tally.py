"""The positives and negatives at each distinct score: the arrays behind a curve."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from cutline.kernels.blocks import dot
from cutline.kernels.ordering import block_starts, falling_order, sum_runs
from cutline.kernels.sweeping import count_by_score
from cutline.types import Array, Bools, Floats, Ints, Values


class BySide(NamedTuple):
    """Something for each kind of row at an entry."""

    positive: Values
    above: Values
    """The negatives that condensing brought down to it."""
    tied: Values
    """The negatives with the entry's own score."""


class Tally(NamedTuple):
    """One entry per block of tied scores, by rising group and then by falling score."""

    score: Array
    positives: Array
    negatives: Array
    positive_squares: Array | None = None
    """Sums of squared weights, which variances need. None where every weight is 1."""
    negative_squares: Array | None = None
    group: Ints | None = None
    tied: Array | None = None
    """If it is `condensed`, those of the negatives that have the entry's own score."""
    tied_squares: Array | None = None

    @classmethod
    def of(
        cls,
        truth: Bools,
        score: Array,
        weight: Floats | None = None,
        group: Ints | None = None,
        count: Array | None = None,
        *,
        keep_weightless: bool = False,
    ) -> Self:
        """Reduce rows. By default one that weighs nothing leaves no trace, not even a threshold."""
        if weight is None and group is None and count is None:
            return cls(*count_by_score(truth, score))
        order = falling_order(score, group)
        if weight is not None and not keep_weightless and not weight.all():
            order = order[weight[order] > 0]
        columns = (truth, score, weight, group, count)
        return cls.by_row(*(_taken(column, order) for column in columns)).collapsed()

    @classmethod
    def by_row(
        cls,
        truth: Bools,
        score: Array,
        weight: Floats | None,
        group: Ints | None,
        count: Array | None = None,
    ) -> Self:
        """One entry per row, for rows that are already in order. Each stands for `count` rows."""
        if weight is None:
            positives: Array = truth.astype(np.int64) if count is None else truth * count
            return cls(score, positives, (1 if count is None else count) - positives, group=group)
        whole = weight if count is None else weight * count
        positives = whole * truth
        negatives = whole - positives
        return cls(score, positives, negatives, positives * weight, negatives * weight, group)

    @classmethod
    def joined(cls, tallies: Sequence[Self]) -> Self:
        """Their entries end to end."""
        if any(tally.positive_squares is not None for tally in tallies):
            tallies = [
                tally.with_amounts([*tally.amounts[:2], *tally.squares]) for tally in tallies
            ]
        columns = zip(*tallies, strict=True)
        return cls._make(None if parts[0] is None else np.concatenate(parts) for parts in columns)

    @classmethod
    def merged(cls, tallies: Sequence[Self]) -> Self:
        """The tally of all their rows."""
        if len(tallies) == 1:
            return tallies[0]
        joined = cls.joined(tallies)
        return joined.take(falling_order(joined.score, joined.group)).collapsed()

    @property
    def squares(self) -> tuple[Array, Array]:
        if self.positive_squares is None or self.negative_squares is None:
            return self.positives, self.negatives
        return self.positive_squares, self.negative_squares

    @property
    def sides(self) -> BySide:
        """The `squares` of each."""
        positives, negatives = self.squares
        tied = self.tied if self.tied_squares is None else self.tied_squares
        return (
            BySide(positives, 0, negatives)
            if tied is None
            else BySide(positives, negatives - tied, tied)
        )

    @property
    def only_group(self) -> int | None:
        """None if it has several."""
        if self.group is None:
            return 0
        return int(self.group[0]) if self.group[0] == self.group[-1] else None

    @property
    def amounts(self) -> list[Array]:
        """The columns that add up."""
        return [column for column in self[1:5] if column is not None]

    def squared_error(self) -> float:
        """That of the scores as probabilities, summed over the rows."""
        chance, positives, negatives = (x.astype(np.float64, copy=False) for x in self[:3])
        return dot(positives, np.square(1 - chance)) + dot(negatives, np.square(chance))

    def with_amounts(self, amounts: Sequence[Array]) -> Self:
        return self._replace(**dict(zip(self._fields[1:], amounts, strict=False)))

    def take(self, blocks: Ints | slice) -> Self:
        return type(self)(*(_taken(column, blocks) for column in self))

    def collapsed(self) -> Self:
        """With neighbouring entries that tie made into one."""
        starts = block_starts(self.score, self.group)
        return self if len(starts) == len(self.score) else self.pooled(starts, starts)

    def stops(self) -> Bools:
        """The entries that have a positive, or end a group."""
        is_stop = self.positives > 0
        is_stop[-1] = True
        if self.group is not None:
            is_stop[:-1] |= self.group[1:] != self.group[:-1]
        return is_stop

    def condensed(self) -> Self:
        """Only for the areas: each entry is pooled with the next of the `stops`."""
        if self.tied is not None:
            return self
        ends = np.flatnonzero(self.stops())
        kept, starts = self.take(ends), np.append(0, ends[:-1] + 1)
        negatives = (sum_runs(column, starts) for column in self.amounts[1::2])
        pooled = dict(zip(("negatives", "negative_squares"), negatives, strict=False))
        return kept._replace(tied=kept.negatives, tied_squares=kept.negative_squares, **pooled)

    def pooled(self, starts: Ints, named_by: Ints) -> Self:
        """With each run from one start to the next made into one, under a score from within it."""
        keys = self._replace(score=self.score[named_by], group=_taken(self.group, named_by))
        return keys.with_amounts([sum_runs(column, starts) for column in self.amounts])


def _taken(column: Array | None, rows: Ints | slice) -> Array:
    return None if column is None else column[rows]  # type: ignore[return-value]
