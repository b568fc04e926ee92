"""All the slices that a scan looks at, and each one's share of the risk."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from cutline.analysis.scanning.conditions import Conditions
from cutline.analysis.scanning.outcomes import Members
from cutline.kernels.blocks import blocks
from cutline.types import Array, Floats, Ints

MOST_SLICES_OF_A_PAIR = 20_000
_RISK_FOR_SINGLE_COLUMNS = 0.05

Where: TypeAlias = tuple[tuple[int, int], ...]
"""One or two columns, each with the number of one of its conditions."""


class Catalogue:
    """A slice is two conditions, which are numbered through all the columns.

    A column alone is paired with an extra last one, whose only condition always holds.
    """

    def __init__(self, columns: Sequence[Conditions]) -> None:
        self.members = [*(column.members for column in columns), np.ones((1, 1), np.bool)]
        """For each column, which codes each of its conditions takes."""
        self._sizes, self._extra = np.array([len(each) for each in self.members]), len(columns)
        self._column_of = np.arange(len(self._sizes)).repeat(self._sizes)
        pairs = np.transpose(np.triu_indices(len(self._sizes), 1))
        slices = self._sizes[pairs].prod(axis=1)
        fits = slices <= MOST_SLICES_OF_A_PAIR
        self.pairs, self.slices = pairs[fits], int(slices[fits].sum())
        self.wide_pairs = len(pairs) - len(self.pairs)

    def pairs_of(self, slices: Ints) -> Ints:
        return self._column_of[slices]

    def slices_of(self, column: int, others: Sequence[int]) -> Ints:
        """Each condition of the column with each of the others': shape (slices, 2)."""
        first, second = (np.flatnonzero(np.isin(self._column_of, x)) for x in (column, others))
        return np.column_stack([first.repeat(len(second)), np.tile(second, len(first))])

    def batches(self, pairs: Ints, slices: int) -> Iterator[tuple[int, list[int]]]:
        """The pairs, as a column and as many of its partners as make about so many slices."""
        for column in np.unique(pairs[:, 0]).tolist():
            others = pairs[pairs[:, 0] == column, 1]
            widest = self._sizes[column] * self._sizes[others].max()
            for block in blocks(len(others), slices // widest + 1):
                yield column, others[block].tolist()

    def share_of_risk(self, pairs: Ints) -> Floats:
        """That of one slice of each pair. Columns with many values get no more than others."""
        crossed = len(self.pairs) - self._extra
        singles = _RISK_FOR_SINGLE_COLUMNS if crossed else 1.0
        shares = singles / self._extra, (1 - singles) / max(crossed, 1)
        each = np.where(pairs[:, 1] == self._extra, *shares)
        return np.asarray(each / self._sizes[pairs].prod(axis=1))

    def slices_like(self, pairs: Ints) -> Array:
        """About how many slices have as many columns as those of each pair."""
        return np.where(pairs[:, 1] == self._extra, len(self._column_of), self.slices)

    def where(self, conditions: Ints) -> Where:
        columns = self._column_of[conditions]
        numbers = conditions - self._column_of.searchsorted(columns)
        each = zip(columns.tolist(), numbers.tolist(), strict=True)
        return tuple((column, number) for column, number in each if column != self._extra)

    def members_of(self, conditions: Ints) -> Members:
        return {column: self.members[column][number] for column, number in self.where(conditions)}
