"""The thresholds that requirements and a budget leave open, and what to say when there are none."""

import bisect
import math
from collections.abc import Mapping, Sequence

import numpy as np

from cutline.analysis.goal import Goal
from cutline.analysis.requirements import Requirement
from cutline.analysis.study import Study, score_of
from cutline.errors import InputError
from cutline.formulas.counts import ratio
from cutline.formulas.registry import count_metric
from cutline.summaries.outline import outline
from cutline.summaries.ranking import Ranking
from cutline.summaries.search import Region, best_point, region_where
from cutline.summaries.tally import Tally
from cutline.uncertainty.guarantees import Sample, certified_region
from cutline.uncertainty.thinning import independent_rows

_TARGET_STEPS = 1000
_GROWTHS = 1.02 ** np.arange(1, 500)
"""The multiples of today's rows that are tried, up to about 20,000."""


def observed_regions(ranking: Ranking, goal: Goal) -> list[Region]:
    """Where these rows themselves meet the requirements and the budget."""

    def region(requirement: Requirement) -> Region:
        formula = count_metric(requirement.metric, goal.beta).formula
        return region_where(ranking, lambda counts: requirement.met_by(formula(counts)))

    regions = [region(requirement) for requirement in goal.requirements]
    return regions if goal.budget is None else [*regions, region_where(ranking, goal.within_budget)]


class Certifier:
    """Certifies a goal's requirements together, by splitting the risk evenly among them."""

    def __init__(self, study: Study, goal: Goal) -> None:
        assert goal.confidence is not None
        self._ranking = ranking = study.ranking()
        self._rows = study.layout.rows
        self._risk = (1 - goal.confidence) / len(goal.require)
        self._samples = {wanted: _sample(study, wanted.metric) for wanted in goal.requirements}
        self._budget = [] if goal.budget is None else [region_where(ranking, goal.within_budget)]
        self.thinned = any(sample.ranking is not ranking for sample in self._samples.values())

    def regions(self, samples: Mapping[Requirement, Sample] | None = None) -> list[Region]:
        pairs = (samples or self._samples).items()
        return [certified_region(*wanted, sample, self._risk) for wanted, sample in pairs]

    def certifiable(self) -> list[Requirement]:
        """For each requirement, the most that can be certified with the others left as they are."""
        found = []
        for wanted, sample in self._samples.items():
            rest = {other: rows for other, rows in self._samples.items() if other != wanted}
            fixed = [*self._budget, *(self.regions(rest) if rest else [])]
            fixed = fixed if self._leave_a_threshold(self._ranking, fixed) else self._budget
            if (weaker := self._strongest(wanted, sample, fixed)) is not None:
                found.append(weaker)
        return found

    def more_rows_needed(self) -> int | None:
        """Roughly how many more rows, all just like these, would certify the goal."""
        thin = {wanted: outline(sample.ranking).tally for wanted, sample in self._samples.items()}

        def enough(growth: float) -> bool:
            grown = {
                wanted: _grown(self._samples[wanted], tally, growth)
                for wanted, tally in thin.items()
            }
            return self._leave_a_threshold(self._ranking, [*self._budget, *self.regions(grown)])

        index = bisect.bisect_left(_GROWTHS.tolist(), True, key=enough)
        return _roughly((_GROWTHS[index] - 1) * self._rows) if index < len(_GROWTHS) else None

    def _strongest(
        self, wanted: Requirement, sample: Sample, fixed: Sequence[Region]
    ) -> Requirement | None:
        shares = [step / _TARGET_STEPS for step in range(1, _TARGET_STEPS)]
        by_strength = shares if wanted.at_least else shares[::-1]
        weaker = [t for t in by_strength if Requirement(wanted.metric, t).met_by(wanted.target)]

        def too_strong(target: float) -> bool:
            region = certified_region(wanted.metric, target, sample, self._risk)
            return not self._leave_a_threshold(self._ranking, [region, *fixed])

        index = bisect.bisect_left(weaker, True, key=too_strong)
        return Requirement(wanted.metric, weaker[index - 1]) if index else None

    @staticmethod
    def _leave_a_threshold(ranking: Ranking, regions: Sequence[Region]) -> bool:
        return best_point(ranking, lambda counts: counts.tp, regions) is not None


def _sample(study: Study, metric: str) -> Sample:
    """Rows on which the exact tests are valid: all of them if possible, else a random few."""
    layout, ranking = study.layout, study.ranking()
    totals, squares = ranking.totals[:, 0], ranking.squares[:, 0]
    rows = [layout.positive_rows, layout.rows - layout.positive_rows]
    evenly_weighted = np.isclose(ratio(1.0 * totals * totals, squares), rows, rtol=1e-9, atol=0)
    counted = [metric in ("precision", "recall"), metric != "recall"]
    if layout.units is None and evenly_weighted[counted].all():
        positive, negative = np.where(totals > 0, ratio(totals, np.array(rows)), 1.0)
        return Sample(ranking, (positive, negative), positive / negative)

    if study.whole is None:
        raise InputError(
            "With unequal weights, a guarantee needs the rows in memory. Pass Predictions that fit "
            "in memory_limit, declare plain down-sampling with negatives_kept= (--negatives-kept), "
            "or do without a guarantee: confidence=None (--no-guarantee)."
        )
    truth, score, kept = study.whole.truth, score_of(study.whole), layout.negatives_kept or 1.0
    weight = np.where(truth, counted[0], counted[1] * kept)
    if study.whole.weight is not None:
        weight *= study.whole.weight
    drawn = independent_rows(truth, score, weight, study.whole.unit)
    nothing = Tally(score[:1], *np.zeros((2, 1), np.int64))
    tally = Tally.of(truth[drawn], score[drawn]) if len(drawn) else nothing
    return Sample(Ranking.of(tally), negatives_kept=kept)


def _grown(sample: Sample, tally: Tally, growth: float) -> Sample:
    running = sample.rows(tally.positives.cumsum() * growth, tally.negatives.cumsum() * growth)
    grown = Tally(tally.score, *(np.diff(side, prepend=0) for side in running))
    return Sample(Ranking.of(grown), negatives_kept=sample.negatives_kept)


def _roughly(count: float) -> int:
    """Rounded up to two significant digits."""
    step = 10 ** max(math.floor(math.log10(max(count, 1))) - 1, 0)
    return int(math.ceil(count / step) * step)
