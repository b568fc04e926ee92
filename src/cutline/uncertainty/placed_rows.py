"""Class scores in memory, placed among their positives instead of sorted.

Between one positive and the next, the negatives all move an area alike. With many classes few
scores are positives, so finding each score's place among them is much quicker than a sort.
"""

from collections.abc import Callable, Iterator, Sequence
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
from cutline.uncertainty.areas import Sides
from cutline.uncertainty.influence import Influence
from cutline.uncertainty.row_areas import CurvePlan, RankedRows, one_score_each

_TILE = 1 << 17
_NARROWEST_STRIP = 1 << 12


class PlacedRows(RankedRows):
    """Its ranking is good only for the areas, and has mere numbers for scores.

    A score's slot is twice its place among the positives' scores, and one more if it is a positive.
    """

    def __init__(self, parts: Parts[Columns], plan: CurvePlan) -> None:
        (rows,), self.plan = parts, plan
        self._rows = {name: column for name, column in rows.items() if column.ndim == 1}
        score, truth = sortable(rows["score"]), rows["truth"]
        curve = np.broadcast_to(plan.numbered(rows).get("group", 0), score.shape)
        positives = np.divmod(np.flatnonzero(truth), truth.shape[1])
        stops = Stops(score[positives], curve[positives], plan.curves, score.size)
        self._unknown = 2 * stops.places
        self._slots = np.empty(score.shape, np.min_scalar_type(self._unknown))

        def place(strip: slice) -> None:
            for tile in self._tiles(strip):
                slots = stops.place(score[tile], curve[tile][:, : None if "group" in rows else 1])
                slots += slots
                slots += truth[tile]
                if "known" in rows:
                    slots[~rows["known"][tile]] = self._unknown
                self._slots[tile] = slots

        in_threads(place, self._strips())
        self.ranking = Ranking.of(self._tally(stops), plan.curves)

    def influence(
        self, of_scores: Callable[..., Sides], *each: Sequence[Any], apart: bool = False
    ) -> Influence:
        table, rows = self._by_slot(of_scores, *each), self._rows
        if apart:
            rows = one_score_each(self.plan.numbered(rows) | {"slot": self._slots})
            sums = table.take(rows["slot"], axis=0).T
        else:
            sums = np.zeros((table.shape[1], self._slots.shape[1]))

            def add_up(strip: slice) -> None:
                for tile in self._tiles(strip):
                    sums[:, strip] += table.take(self._slots[tile], axis=0).sum(axis=0).T

            in_threads(add_up, self._strips())
        return Influence.gathered(InMemory([self.plan.unit_sums(rows, sums, apart=apart)]), 1)

    def _tally(self, stops: Stops) -> Tally:
        weight, count = self._rows.get("weight"), self._rows.get("count")
        whole = count if weight is None else weight if count is None else weight * count
        amounts = [self._summed(whole), *([] if weight is None else [self._summed(whole * weight)])]
        self._places = at = np.flatnonzero(amounts[0][0] + amounts[0][1])
        group = stops.groups_of(at) if self.plan.curves > 1 else None
        sums = [side.take(at) for each in amounts for side in each]
        return Tally(at[::-1], *sums[:2])._replace(group=group).with_amounts(sums)

    def _summed(self, values: Array | None) -> tuple[Array, Array]:
        """Over the positives at each place, and over the negatives."""
        sums = np.zeros(self._unknown + 1, np.int64 if values is None else values.dtype)
        for strip in self._strips():
            for tile in self._tiles(strip):
                slots = self._slots[tile].astype(np.intp)
                each = 1 if values is None else np.tile(values[strip], len(slots))
                np.add.at(sums, slots.ravel(), each)
        return sums[1::2], sums[:-1:2]

    def _by_slot(self, of_scores: Callable[..., Sides], *each: Sequence[Any]) -> Floats:
        """Shape (slots, quantities), so that one look-up fetches all of a score's."""
        table: Floats = np.empty(0)
        start = 0
        for piece, *own in zip(self.ranking.pieces, *each, strict=True):
            sides = np.array(of_scores(piece, *own))[:, ::-1].T
            if not start:
                table = np.zeros((self._unknown // 2 + 1, *sides.shape[1:]))
            table[self._places[start : start + len(sides)]] = sides
            start += len(sides)
        return table.reshape(-1, table.shape[2])

    def _strips(self) -> list[slice]:
        """Ranges of rows, each of which is one thread's task."""
        classes, rows = self._slots.shape
        return [*blocks(rows, max(_TILE // classes, _NARROWEST_STRIP))]

    def _tiles(self, strip: slice) -> Iterator[tuple[slice, slice]]:
        classes, rows = self._slots[:, strip].shape
        return ((some, strip) for some in blocks(classes, _TILE // rows))
