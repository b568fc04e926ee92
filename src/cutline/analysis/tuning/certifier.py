"""The thresholds at which a goal's limits hold on new rows, and what to say when there are none."""

import bisect
import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from cutline.analysis.data import Data
from cutline.analysis.requirements import Requirement
from cutline.analysis.tuning.goal import Goal
from cutline.analysis.weighing import score_of
from cutline.formulas.counts import Share
from cutline.formulas.names import lookup
from cutline.sources.rows import Rows
from cutline.summaries.ranking import Ranking
from cutline.summaries.search import Region, best_point, region_where
from cutline.summaries.tally import Tally
from cutline.types import Array, Floats
from cutline.uncertainty.evidence import Evidence
from cutline.uncertainty.guarantees import Guarantee

_GROWTHS = (1.02 ** np.arange(1, 500)).tolist()
"""The multiples of today's rows that are tried, up to about 20,000."""


class Certifier:
    """Certifies a goal's limits together, by splitting the risk evenly among them."""

    def __init__(self, data: Data, goal: Goal) -> None:
        assert goal.confidence is not None
        self._ranking, self._rows, self._limits = data.ranking(), data.layout.rows, goal.limits
        self._risk = 1 - goal.confidence
        self._region = cache(self._certified)
        self._evidence = _evidence(data)
        self._count_budget: list[Region] = []
        if isinstance(goal.budget, int):
            self._count_budget = [region_where(self._ranking, goal.within_budget)]

    def regions_among(self, looks: int) -> list[Region]:
        """One for each limit, with the risk shared by so many searches like this one."""
        return [self._region(x, self._risk / len(self._limits) / looks, 1.0) for x in self._limits]

    def can_certify(self, limits: Sequence[Requirement]) -> bool:
        """Whether these rows would certify other limits in place of the goal's."""
        return self._leave_a_threshold(self._regions(limits))

    def more_rows_needed(self) -> int | None:
        """Roughly how many more rows like these would certify the goal four times in five."""

        def enough(growth: float) -> bool:
            return self._leave_a_threshold(self._regions(self._limits, growth))

        index = bisect.bisect_left(_GROWTHS, True, key=enough)
        return _roughly((_GROWTHS[index] - 1) * self._rows) if index < len(_GROWTHS) else None

    def _regions(self, limits: Sequence[Requirement], growth: float = 1.0) -> list[Region]:
        return [self._region(limit, self._risk / len(limits), growth) for limit in limits]

    def _certified(self, limit: Requirement, risk: float, growth: float) -> Region:
        share, target = lookup(limit.metric).formula, limit.target
        assert isinstance(share, Share)
        if not limit.at_least:
            share, target = share.complement, 1 - target
        return Guarantee(share, target, risk).region(self._evidence, growth)

    def _leave_a_threshold(self, regions: Sequence[Region]) -> bool:
        within = [*regions, *self._count_budget]
        return best_point(self._ranking, lambda counts: counts.tp, within) is not None


def _evidence(data: Data) -> Evidence:
    sampling, weight, units = data.sampling, data.heaviest_row, data.layout.units
    curves, of_band = units, None
    if (strata := sampling.strata) is not None:
        # Where strata overlap, any row might as well have come from the heaviest of them.
        bands = strata.bands[0]
        curves, of_band = len(bands), ((bands == bands[:, None]) * strata.weights).max(axis=1)

    def weights(rows: Rows) -> tuple[Array, Floats]:
        return score_of(rows), weight(rows) if of_band is None else of_band[rows.stratum]

    def by_curve(rows: Rows) -> Tally:
        curve = rows.unit if units else rows.stratum
        return Tally.of(rows.truth, score_of(rows), rows.weight, curve, rows.count)

    uneven = None if sampling.even else data.parts.map(weights)
    ranked = None if curves is None else Ranking.of(data.parts.map(by_curve), curves)
    return Evidence(data.ranking(), sampling, uneven, ranked)


def _roughly(count: float) -> int:
    """Rounded up to two significant digits."""
    step = 10 ** max(math.floor(math.log10(max(count, 1))) - 1, 0)
    return int(math.ceil(count / step) * step)
