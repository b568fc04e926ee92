"""Rows in the order of their scores, wherever they are kept."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, Self

import numpy as np

from cutline.kernels.ordering import block_starts, run_numbers
from cutline.summaries.parts import Columns, Parts
from cutline.summaries.ranking import Place, Ranking
from cutline.summaries.tally import Tally
from cutline.types import Bools, Floats, Ints
from cutline.uncertainty.areas import ScoreInfluence
from cutline.uncertainty.row_areas import CurvePlan, RankedRows, one_score_each
from cutline.uncertainty.unit_sums import UnitSums


class SortedRows(RankedRows):
    def __init__(self, rows: Parts[Columns], plan: CurvePlan) -> None:
        self.plan, self._is_condensed = plan, False
        self._sizes = plan.sizes(rows) if plan.counts_units else None
        cells = rows.map(lambda part: one_score_each(plan.numbered(part)))
        kept = cells.ordered().map(lambda part: (part, _pooled(part)))
        self._ordered = kept.streamed().map(lambda x: (x[0], x[1] or _by_row(x[0])))
        self.ranking = Ranking(self._ordered.map(lambda both: both[1]), plan.curves)

    def condensed(self) -> Self:
        """Good only for the areas, and quicker."""
        shorter = copy(self)
        shorter.ranking, shorter._is_condensed = self.ranking.condensed, True
        return shorter

    def scattered(
        self, of_scores: Callable[..., ScoreInfluence], *each: Sequence[Any], apart: bool = False
    ) -> Parts[UnitSums]:
        """A row's classes are summed, unless they are kept `apart`."""
        plan, totals, condense = self.plan, self.ranking.totals, self._is_condensed

        def scattered(both: tuple[Columns, Tally], place: Place, *own: Any) -> UnitSums:
            rows, tally = both
            piece = place.piece(tally, totals, count_ties_once=False)
            is_stop = piece.tally.stops() if condense else np.ones(len(tally.score), np.bool)
            quantities = of_scores(piece.condensed() if condense else piece, *own)
            slots, sums = _slots(rows, is_stop), np.empty((len(quantities), len(rows["score"])))
            for sides, found in zip(quantities, sums, strict=True):
                np.concatenate(sides).take(slots, out=found, mode="clip")
            return plan.unit_sums(rows, sums, apart=apart)

        return self._ordered.map(scattered, self.ranking.places, *each)

    def variances(self, of_scores: Callable[..., ScoreInfluence], *each: Sequence[Any]) -> Floats:
        return self.plan.sampling.gathered(self.scattered(of_scores, *each, apart=True)).variances()


def _slots(rows: Columns, is_stop: Bools) -> Ints:
    """Each row's place among the stops' three sides, laid end to end."""
    score = rows["score"]
    entry: Ints | slice = slice(None)
    if len(score) > len(is_stop):
        entry = run_numbers(block_starts(score, rows.get("group")), len(score))
    stop = np.zeros(len(is_stop), np.intp)
    is_stop[:-1].cumsum(out=stop[1:])
    slots: Ints = (~rows["truth"] * (is_stop[entry] + np.int8(1))).astype(np.intp)
    slots *= stop[-1] + 1
    slots += stop[entry]
    return slots


def _by_row(rows: Columns) -> Tally:
    weight, group, count = map(rows.get, ("weight", "group", "count"))
    return Tally.by_row(rows["truth"], rows["score"], weight, group, count)


def _pooled(rows: Columns) -> Tally | None:
    """None if no scores tie, since the tally is then quicker to make again than to keep."""
    score = rows["score"]
    return _by_row(rows).collapsed() if (score[1:] == score[:-1]).any() else None
