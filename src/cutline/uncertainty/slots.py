"""Where each of some classes' scores lies among their positives."""

import numpy as np

from cutline.kernels.blocks import blocks, contiguous
from cutline.kernels.ordering import sortable
from cutline.kernels.placing import Stops
from cutline.kernels.threads import in_threads
from cutline.summaries.parts import Columns
from cutline.summaries.tally import Tally
from cutline.types import Array, Floats, Ints
from cutline.uncertainty.row_areas import CurvePlan

_TILE, _NARROWEST = 1 << 16, 1 << 9
_POSITIVE, _LEVEL, _ABOVE = range(3)
"""As a tally's `sides`."""


class Slots:
    """A slot is a side and a stop, side by side. One more, at the end, is for unknown cells."""

    def __init__(self, rows: Columns, plan: CurvePlan, first_curve: int) -> None:
        """The scores and truth have the shape (classes, rows)."""
        score, truth, self.plan = sortable(rows["score"]), rows["truth"], plan
        score = score if plan.pooled else contiguous(score)
        curve = np.broadcast_to(plan.numbered(rows).get("group", np.int8(0)), score.shape)
        positives = np.flatnonzero(truth)
        cells = np.unravel_index(positives, truth.shape)
        stops = Stops(score[cells], curve[cells], plan.curves, score.size)
        del cells
        self.stops = count = len(stops.group)
        self.slots = np.empty(score.shape, np.min_scalar_type(3 * count))

        def place(tile: tuple[slice, slice]) -> None:
            own = curve[tile][:, : None if "group" in rows else 1]
            stop, level = stops.place(np.ascontiguousarray(score[tile]), own, truth[tile])
            slots = np.multiply(
                np.uint8(_ABOVE) - level, self.slots.dtype.type(count), out=self.slots[tile]
            )
            np.add(slots, stop, out=slots, dtype=slots.dtype, casting="unsafe")
            if "known" in rows:
                slots[~rows["known"][tile]] = 3 * count

        in_threads(place, [tile for strip in self._strips() for tile in strip])
        self.slots.reshape(-1)[positives] = stops.own + _POSITIVE * count
        group = stops.group + np.int32(first_curve) if first_curve else stops.group
        self.tally = self._tally(rows, group)

    def add_to(self, sums: Floats, table: Floats) -> None:
        """Give each row, of the shape (rows, quantities), what the table has for its slots."""

        def add(strip: list[tuple[slice, slice]]) -> None:
            for tile in strip:
                values = table.take(self.slots[tile], axis=0)
                sums[tile[1]] += values[0] if len(values) == 1 else values.sum(axis=0)

        in_threads(add, self._strips())

    def _tally(self, rows: Columns, group: Ints) -> Tally:
        """It is condensed, and has mere numbers for scores."""
        weight, count = rows.get("weight"), rows.get("count")
        whole = count if weight is None else weight if count is None else weight * count
        positives, tied, negatives = self._summed(whole)
        numbers = np.arange(self.stops, 0, -1, dtype=self.slots.dtype)
        tally = Tally(numbers, positives, negatives, group=group, tied=tied)
        if weight is None:
            return tally
        positives, tied, negatives = self._summed(whole * weight)
        return tally._replace(
            positive_squares=positives, negative_squares=negatives, tied_squares=tied
        )

    def _summed(self, values: Array | None) -> Array:
        """At each stop: of the positives, the negatives that are level, and all the negatives."""
        sums = np.zeros(3 * self.stops + 1, np.int64 if values is None else values.dtype)
        for tile in (tile for strip in self._strips() for tile in strip):
            slots = self.slots[tile].astype(np.intp)
            each = 1 if values is None else np.tile(values[tile[1]], len(slots))
            np.add.at(sums, slots.ravel(), each)
        sides = sums[:-1].reshape(3, -1)
        sides[_ABOVE] += sides[_LEVEL]
        return sides

    def _strips(self) -> list[list[tuple[slice, slice]]]:
        """Cache-sized tiles for each range of rows. Wide ones touch few classes' stops."""
        classes, rows = self.slots.shape
        width = max(_TILE // classes, _NARROWEST) if self.plan.pooled else rows // 2 + 1
        width = rows if classes * rows <= _TILE else min(width, _TILE)
        return [
            [(some, strip) for some in blocks(classes, max(_TILE // width, 1))]
            for strip in blocks(rows, width)
        ]
