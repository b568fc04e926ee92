"""Where each of some classes' scores lies among their positives."""

from collections.abc import Iterator

import numpy as np

from cutline.kernels.blocks import blocks, contiguous
from cutline.kernels.coding import code_type
from cutline.kernels.counting import unflattened
from cutline.kernels.ordering import sortable
from cutline.kernels.placing import Stops
from cutline.kernels.threads import in_threads
from cutline.summaries.parts import Columns
from cutline.summaries.tally import Tally
from cutline.types import Array, Floats, Ints
from cutline.uncertainty.areas import ScoreInfluence
from cutline.uncertainty.row_areas import CurvePlan

_TILE, _NARROWEST = 1 << 16, 1 << 9
_UNKNOWN = 0


class Slots:
    """Scores that move the areas alike share a slot.

    After one for unknown cells come the stops' three sides, end to end. The last side has slots
    only for the stops that some negative ties with.
    """

    def __init__(self, rows: Columns, plan: CurvePlan, first_curve: int) -> None:
        """The scores and truth have the shape (classes, rows)."""
        self.plan, self._shape = plan, rows["score"].shape
        self.slots, group = self._placed(rows)
        self._stops = len(group)
        self.tally = self._tally(rows, group + code_type(first_curve + plan.curves)(first_curve))
        self._tied = self._close_gaps()

    def table(self, pieces: Iterator[ScoreInfluence]) -> Floats:
        """From as many pieces as its tally has. One look-up then fetches all of a score's."""
        stops, start, table = self._stops, 0, np.empty((0, 0))
        while start < stops:
            quantities = next(pieces)
            table = table if start else np.zeros((1 + 2 * stops + len(self._tied), len(quantities)))
            own = slice(start, start := start + len(quantities[0].positive))
            ties = slice(*self._tied.searchsorted([own.start, own.stop]))
            for column, sides in zip(table.T, quantities, strict=True):
                positive, above, tied = np.split(column[1:], [stops, 2 * stops])
                positive[own], above[own] = sides.positive, sides.above
                tied[ties] = sides.tied.take(self._tied[ties] - own.start)
        return table

    def added(self, table: Floats, onto: Floats | None = None) -> Floats:
        """What the table has for each row's slots, summed: shape (rows, quantities)."""
        sums = np.zeros((self._shape[1], table.shape[1])) if onto is None else onto

        def add(strip: list[tuple[slice, slice]]) -> None:
            for tile in strip:
                values = table.take(self.slots[tile], axis=0)
                sums[tile[1]] += values[0] if len(values) == 1 else values.sum(axis=0)

        in_threads(add, self._strips())
        return sums

    def _placed(self, rows: Columns) -> tuple[Ints, Ints]:
        """Each score's slot, and each stop's curve."""
        score, truth, plan = sortable(rows["score"]), rows["truth"], self.plan
        score = score if plan.pooled else contiguous(score)
        curve = np.broadcast_to(plan.numbered(rows).get("group", np.int8(0)), score.shape)
        cells = unflattened(positives := np.flatnonzero(truth), truth.shape)
        stops = Stops(score[cells], curve[cells], plan.curves, score.size)
        count = len(stops.group)
        slots = np.empty(score.shape, np.min_scalar_type(3 * count))

        def place(tile: tuple[slice, slice]) -> None:
            own = curve[tile][:, : None if "group" in rows else 1]
            slot, tied = stops.place(np.ascontiguousarray(score[tile]), own, truth[tile])
            slot += 1 + count
            slot += tied * slot.dtype.type(count)
            slots[tile] = np.where(rows["known"][tile], slot, _UNKNOWN) if "known" in rows else slot

        in_threads(place, self._tiles())
        slots.reshape(-1)[positives] = 1 + stops.own
        return slots, stops.group

    def _tally(self, rows: Columns, group: Ints) -> Tally:
        """It is condensed, and has mere numbers for scores."""
        weight, count = rows.get("weight"), rows.get("count")
        whole = count if weight is None else weight if count is None else weight * count
        positives, negatives, tied = self._summed(whole)
        numbers = np.arange(self._stops, 0, -1, dtype=self.slots.dtype)
        tally = Tally(numbers, positives, negatives, group=group, tied=tied)
        if weight is None:
            return tally
        positives, negatives, tied = self._summed(whole * weight)
        return tally._replace(
            positive_squares=positives, negative_squares=negatives, tied_squares=tied
        )

    def _summed(self, values: Array | None) -> Array:
        """At each stop: of the positives, of all the negatives, and of those that tie."""
        # No count can pass the number of scores, and `Ranking` adds them up in int64.
        counts = np.dtype(np.int32 if self.slots.size < 1 << 31 else np.int64)
        kind = counts if values is None else values.dtype
        sums = np.zeros(1 + 3 * self._stops, kind)
        for tile in self._tiles():
            slots = self.slots[tile].astype(np.intp)
            each = kind.type(1) if values is None else np.tile(values[tile[1]], len(slots))
            np.add.at(sums, slots.ravel(), each)
        runs = sums[1:].reshape(3, -1)
        runs[1] += runs[2]
        return runs

    def _close_gaps(self) -> Ints:
        """Few stops have a negative that ties with them. It returns those that do."""
        first, tied = 1 + 2 * self._stops, np.flatnonzero(np.asarray(self.tally.tied))
        # Rows that weigh nothing may tie with any other.
        closed = np.full(self._stops, _UNKNOWN, self.slots.dtype)
        closed[tied] = np.arange(first, first + len(tied))
        for block in blocks(self.slots.size):
            slots = self.slots.reshape(-1)[block]
            at = np.flatnonzero(slots >= first)
            slots[at] = closed.take(slots.take(at) - first)
        return tied

    def _tiles(self) -> list[tuple[slice, slice]]:
        return [tile for strip in self._strips() for tile in strip]

    def _strips(self) -> list[list[tuple[slice, slice]]]:
        """Cache-sized tiles for each range of rows. Wide ones touch few classes' stops."""
        classes, rows = self._shape
        width = max(_TILE // classes, _NARROWEST) if self.plan.pooled else rows // 2 + 1
        width = rows if classes * rows <= _TILE else min(width, _TILE)
        return [
            [(some, strip) for some in blocks(classes, max(_TILE // width, 1))]
            for strip in blocks(rows, width)
        ]
