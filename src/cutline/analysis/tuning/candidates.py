"""A few of a curve's thresholds, for searches that weigh several thresholds at once."""

from typing import NamedTuple, Self

import numpy as np

from cutline.analysis.tuning.tuner import Tuner
from cutline.formulas.counts import Counts
from cutline.summaries.outline import Outline
from cutline.summaries.search import Region
from cutline.summaries.stops import corners, deepest_within, outline_at
from cutline.summaries.thresholds import shortest_between
from cutline.types import Array, Bools, Floats


class Candidates(NamedTuple):
    """Position 0 flags nothing, and position `i` flags down to the stop `i - 1`."""

    outline: Outline
    """With any per-row costs multiplied in."""
    flagged: Floats
    top: Array

    @classmethod
    def at(cls, tuner: Tuner, scores: Array) -> Self:
        outline = plain = outline_at(tuner.searched, scores := np.unique(scores))
        if tuner.searched is not tuner.ranking:
            plain = outline_at(tuner.ranking, np.union1d(scores, outline.tally.score[-1:]))
        weight = plain.tally.positives + plain.tally.negatives
        return cls(outline, np.append(0.0, weight.cumsum()), tuner.searched.top)

    def counts(self) -> Counts:
        return Counts.from_running(*(np.append(0, x.cumsum()) for x in self.outline.tally[1:3]))

    def inside(self, region: Region) -> Bools:
        return np.append(
            region.at_top and self.top != np.inf, region.holds(self.outline.tally.score)
        )

    def threshold(self, position: int) -> float:
        if not position:
            return shortest_between(self.top, None)
        lowest, below = self.outline.tally.score[position - 1], self.outline.following[position - 1]
        return shortest_between(below if below < lowest else None, lowest)


def worth_trying(tuner: Tuner, region: Region, count: int, most: float = np.inf) -> Array:
    """The region's corners, and that many scores spread over the rows up to `most`, or all."""
    ranking = tuner.ranking
    if ranking.blocks <= count:
        return np.concatenate(ranking.fold(lambda piece: piece.tally.score))
    evenly = np.linspace(0, min(most, ranking.totals.sum()), count)
    spread = deepest_within(ranking, Region.everywhere(), evenly)
    return np.append(corners(tuner.searched, region), spread)
