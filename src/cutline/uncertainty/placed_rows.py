"""Scores in memory, placed among their positives instead of sorted.

Between one positive and the next, the negatives all move an area alike. So it is enough to find
each score's place among the positives, which is much quicker than a sort where those are few.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cutline.kernels.blocks import blocks
from cutline.kernels.threads import in_threads
from cutline.summaries.parts import Columns, InMemory, Parts
from cutline.summaries.ranking import Ranking
from cutline.types import Floats
from cutline.uncertainty.areas import ScoreInfluence
from cutline.uncertainty.row_areas import CurvePlan, RankedRows, one_score_each
from cutline.uncertainty.slots import Slots
from cutline.uncertainty.unit_sums import UnitSums

_BLOCK_OF_SCORES = 1 << 20
"""Fewer with units or strata, where each score has sums of its own."""
_OF_CELLS = {"score", "truth", "known"}


class PlacedRows(RankedRows):
    """Its ranking is good only for the areas. It works on a few classes at a time."""

    def __init__(self, parts: Parts[Columns], plan: CurvePlan) -> None:
        (rows,), self.plan = parts, plan
        self._rows = {name: rows[name] for name in rows.keys() - _OF_CELLS}
        cells = {name: np.atleast_2d(rows[name]) for name in rows.keys() & _OF_CELLS}
        classes, length = cells["score"].shape
        scores = _BLOCK_OF_SCORES // (16 if plan.sampling.needs_rows else 1)

        def placed(some: slice) -> tuple[Slots, Floats | None]:
            own = self._rows | {name: each[some] for name, each in cells.items()}
            part = plan if plan.pooled else plan._replace(classes=len(own["score"]))
            sizes = part.sizes(InMemory([own])) if plan.counts_units else None
            return Slots(own, part, some.start * plan.groups), sizes

        some = blocks(classes, classes if plan.pooled else max(scores // length, 1))
        self._blocks, sizes = zip(*in_threads(placed, [*some]), strict=True)
        self._sizes = np.hstack(sizes) if plan.counts_units else None
        self.ranking = Ranking.in_order((block.tally for block in self._blocks), plan.curves)

    def scattered(
        self, of_scores: Callable[..., ScoreInfluence], *each: Sequence[Any]
    ) -> Parts[UnitSums]:
        pieces, (first, *others) = map(of_scores, self.ranking.pieces, *each), self._blocks
        sums = first.added(first.table(pieces))
        for block in others:
            block.added(block.table(pieces), sums)
        return InMemory([self.plan._replace(classes=1).unit_sums(self._rows, sums.T, apart=False)])

    def variances(self, of_scores: Callable[..., ScoreInfluence], *each: Sequence[Any]) -> Floats:
        pieces = map(of_scores, self.ranking.pieces, *each)

        def within(block: Slots) -> Floats:
            rows = one_score_each(block.plan.numbered(self._rows) | {"slot": block.slots})
            sums = block.table(pieces).take(rows["slot"], axis=0).T
            parts = InMemory([block.plan.unit_sums(rows, sums, apart=True)])
            return self.plan.sampling.gathered(parts).variances()

        return np.hstack([*map(within, self._blocks)])
