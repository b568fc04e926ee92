"""Scores in memory, placed among their positives instead of sorted.

Between one positive and the next, the negatives all move an area alike. So it is enough to find
each score's place among the positives, which is much quicker than a sort where those are few.
"""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import chain
from typing import Any

import numpy as np

from cutline.kernels.blocks import blocks
from cutline.kernels.ordering import sortable
from cutline.kernels.placing import Stops
from cutline.kernels.threads import in_threads
from cutline.summaries.parts import Columns, InMemory, Parts
from cutline.summaries.ranking import Ranking
from cutline.summaries.tally import Tally
from cutline.types import Array, Floats
from cutline.uncertainty.areas import ScoreInfluence
from cutline.uncertainty.influence import UnitSums
from cutline.uncertainty.row_areas import CurvePlan, RankedRows, one_score_each

_TILE = 1 << 16


class PlacedRows(RankedRows):
    """Its ranking is good only for the areas, and has mere numbers for scores.

    A score's slot is its place among the positives' scores, or the next if it is a positive.
    """

    def __init__(
        self, parts: Parts[Columns], plan: CurvePlan, falling: Array | None = None
    ) -> None:
        """With one curve, the distinct scores of its positives may be given, `falling`."""
        super().__init__(parts, plan)
        (rows,) = parts
        self._rows = {x: rows[x] for x in rows.keys() - {"score", "truth", "known"}}
        score, truth = np.atleast_2d(sortable(rows["score"]), rows["truth"])
        curve = np.broadcast_to(plan.numbered(rows).get("group", 0), score.shape)
        if falling is None or falling.dtype != score.dtype:
            positives = np.divmod(np.flatnonzero(truth), truth.shape[1])
            stops = Stops(score[positives], curve[positives], plan.curves, score.size)
        else:
            stops = Stops(falling, np.zeros(len(falling), np.int8), 1, score.size)
        self._unknown = stops.places
        self._slots = np.empty(score.shape, np.min_scalar_type(self._unknown))

        def place(tile: tuple[slice, slice]) -> None:
            slots = stops.place(score[tile], curve[tile][:, : None if "group" in rows else 1])
            slots += truth[tile]
            if "known" in rows:
                slots[~rows["known"][tile]] = self._unknown
            self._slots[tile] = slots

        in_threads(place, [tile for strip in self._strips() for tile in strip])
        self.ranking = Ranking.of(self._tally(stops), plan.curves)

    def scattered(
        self, of_scores: Callable[..., ScoreInfluence], *each: Sequence[Any], apart: bool = False
    ) -> Parts[UnitSums]:
        table, rows = self._by_slot(of_scores, *each), self._rows
        if apart and self.plan.classes > 1:
            rows = one_score_each(self.plan.numbered(rows) | {"slot": self._slots})
            sums = table.take(rows["slot"], axis=0).T
        else:
            sums = np.empty((table.shape[1], self._slots.shape[1]))

            def add_up(strip: list[tuple[slice, slice]]) -> None:
                found = (table.take(self._slots[tile], axis=0) for tile in strip)
                each = (values[0] if len(values) == 1 else values.sum(axis=0) for values in found)
                sums[:, strip[0][1]] = reduce(operator.iadd, each).T

            in_threads(add_up, self._strips())
        return InMemory([self.plan.unit_sums(rows, sums, apart=apart)])

    def _tally(self, stops: Stops) -> Tally:
        weight, count = self._rows.get("weight"), self._rows.get("count")
        whole = count if weight is None else weight if count is None else weight * count
        amounts = [self._summed(whole), *([] if weight is None else [self._summed(whole * weight)])]
        # Positives share an entry with the negatives that are level with them.
        occupied = (amounts[0] > 0).reshape(-1, 3)
        occupied[:, 1] |= occupied[:, 2]
        occupied[:, 2] = False
        self._places = at = np.flatnonzero(occupied)
        is_level = np.tile([False, True, False], len(occupied)).take(at)
        sums = [side for each in amounts for side in (each.take(at + 1) * is_level, each.take(at))]
        group = stops.groups_of(at) if self.plan.curves > 1 else None
        return Tally(at[::-1], sums[0], sums[1], group=group).with_amounts(sums)

    def _summed(self, values: Array | None) -> Array:
        """In each slot."""
        sums = np.zeros(self._unknown + 1, np.int64 if values is None else values.dtype)
        for tile in chain.from_iterable(self._strips()):
            slots = self._slots[tile].astype(np.intp)
            each = 1 if values is None else np.tile(values[tile[1]], len(slots))
            np.add.at(sums, slots.ravel(), each)
        return sums[:-1]

    def _by_slot(self, of_scores: Callable[..., ScoreInfluence], *each: Sequence[Any]) -> Floats:
        """Shape (slots, quantities), so that one look-up fetches all of a score's."""
        table: Floats = np.empty(0)
        start = 0
        for piece, *own in zip(self.ranking.pieces, *each, strict=True):
            sides, at = of_scores(piece, *own), self._places[start : start + len(piece.tally.score)]
            table = table if start else np.zeros((self._unknown + 1, len(sides)))
            for column, (of_positive, of_negative) in zip(table.T, sides, strict=True):
                # In this order, since the slot after an entry with no positive is not its own.
                column[1:][at] = of_positive
                column[at] = of_negative
            start += len(at)
        return table

    def _strips(self) -> list[list[tuple[slice, slice]]]:
        """Cache-sized tiles of the scores, for each range of rows. Wide ones touch few classes."""
        classes, rows = self._slots.shape
        width = min(rows if classes * rows <= _TILE else rows // 2 + 1, _TILE)
        return [
            [(some, strip) for some in blocks(classes, _TILE // width)]
            for strip in blocks(rows, width)
        ]
