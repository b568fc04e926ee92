"""The thresholds at which a goal's limits hold on new rows."""

from collections.abc import Sequence
from functools import cache

from cutline.analysis.measures.goal import Goal
from cutline.analysis.measures.requirements import Requirement
from cutline.analysis.rows.data import Data
from cutline.formulas.counts import Share
from cutline.formulas.names import lookup
from cutline.sources.rows import Rows
from cutline.summaries.ranking import Ranking
from cutline.summaries.search import Region
from cutline.summaries.tally import Tally
from cutline.types import Array, Floats
from cutline.uncertainty.evidence import Evidence
from cutline.uncertainty.guarantees import Guarantee


class Certifier:
    """Certifies a goal's limits together, by splitting the risk evenly among them."""

    def __init__(self, data: Data, goal: Goal) -> None:
        assert goal.confidence is not None
        self._risk, self._evidence = 1 - goal.confidence, _evidence(data)
        self._region = cache(self._certified)

    def regions(
        self, limits: Sequence[Requirement], *, looks: int = 1, growth: float = 1.0
    ) -> list[Region]:
        """One for each limit, with the risk shared by so many searches like this one.

        With `growth`, where that many times the rows would probably certify it.
        """
        return [self._region(limit, self._risk / len(limits) / looks, growth) for limit in limits]

    def _certified(self, limit: Requirement, risk: float, growth: float) -> Region:
        share, target = lookup(limit.metric).formula, limit.target
        assert isinstance(share, Share)
        if not limit.at_least:
            share, target = share.complement, 1 - target
        return Guarantee(share, target, risk).region(self._evidence, growth)


def _evidence(data: Data) -> Evidence:
    sampling, weight, units = data.sampling, data.heaviest_row, data.layout.units
    curves, of_band = units, None
    if (strata := sampling.strata) is not None:
        # Where strata overlap, any row might as well have come from the heaviest of them.
        bands = strata.bands[0]
        curves, of_band = len(bands), ((bands == bands[:, None]) * strata.weights).max(axis=1)

    def weights(rows: Rows) -> tuple[Array, Floats]:
        return rows.score(), weight(rows) if of_band is None else of_band[rows.stratum]

    def by_curve(rows: Rows) -> Tally:
        curve = rows.unit if units else rows.stratum
        return Tally.of(rows.truth, rows.score(), rows.weight, curve, rows.count)

    uneven = None if sampling.even else data.parts.map(weights)
    ranked = None if curves is None else Ranking.of(data.parts.map(by_curve), curves)
    return Evidence(data.ranking(), sampling, uneven, ranked)
