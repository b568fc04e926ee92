"""Whether probabilities mean what they say. With many classes, those of each row's top class."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from cutline.analysis.measures.job import Job
from cutline.analysis.measures.scorecard import Scorecard
from cutline.analysis.measures.wording import percent
from cutline.analysis.rows.chances import as_chance
from cutline.analysis.rows.subsets import right_against_wrong
from cutline.analysis.rows.weighing import weighted
from cutline.analysis.rules.abstention import top_answer
from cutline.analysis.sections.section import Section
from cutline.analysis.sections.sweep import threshold_in
from cutline.formulas.means import errors
from cutline.kernels.ordering import block_starts
from cutline.render.document import Block
from cutline.render.text import number
from cutline.sources.rows import Model, Rows
from cutline.summaries.tally import Tally
from cutline.uncertainty.influence import Terms
from cutline.uncertainty.reliability import Reliability
from cutline.uncertainty.row_means import RowMeans

_SHARE_OF_BRIER, _TIMES_THE_ODDS, _BEYOND_CHANCE = 0.1, 2, 0.99
"""To be plainly off is to be off by either of the first two, and by more than most chance draws."""


@dataclass(frozen=True, eq=False)
class CalibrationSection(Section):
    tally: Tally
    """An outline of the curve, with probabilities for scores."""
    mean: float
    negatives_kept: float
    design_effect: float

    @classmethod
    def of(cls, job: Job, card: Scorecard) -> Self | None:
        if card.by is not None or all(metric.needs != "probabilities" for metric in job.metrics):
            return None
        data, index = job.data, job.decision.model
        model, sampling = data.layout.models[index], data.sampling
        if data.layout.task == "binary":
            tally = data.outline(index, threshold_in(card)).tally
        else:
            data, index = right_against_wrong(data, partial(top_answer, model=index)), 0
            tally = data.outline(index, None).tally
        terms = data.small_parts.map(partial(_gaps, index, model))
        gaps = RowMeans.of(terms, sampling, sized=False)
        tally = tally._replace(score=as_chance(tally.score, model))
        mean = float(np.clip(_share_of_hits(tally) + gaps.values.item(), 0, 1))
        return cls(card, tally, mean, sampling.negatives_kept, gaps.design_effects.item())

    @cached_property
    def reliability(self) -> Reliability:
        return Reliability(self.tally, self.negatives_kept, self.design_effect)

    @cached_property
    def is_plainly_off(self) -> bool:
        brier = self.tally.squared_error() / self.card.total_weight
        found = self.reliability.miscalibration
        matters = found > _SHARE_OF_BRIER * brier or self._is_off_on_average()
        return bool(matters and self.reliability.is_beyond_chance(_BEYOND_CHANCE))

    def to_dict(self) -> dict[str, Any]:
        found = {"mean": self.mean, "observed": _share_of_hits(self.tally)}
        if "miscalibration" in self.card.estimates:
            found["miscalibration_by_chance"] = self._by_chance(0.5)
        return {"calibration": found | {"plainly_off": self.is_plainly_off}}

    def blocks(self) -> list[Block]:
        if "miscalibration" not in self.card.estimates:
            return []
        usual, most = (number(self._by_chance(share)) for share in (0.5, 0.95))
        return [
            f"By chance alone, right probabilities would show a miscalibration of about {usual} on "
            f"this many rows, and over {most} one time in twenty."
        ]

    def notes(self) -> list[str]:
        card, found = self.card, []
        if self.negatives_kept != 1:
            found.append(
                f"Probabilities are judged against the population's prevalence of "
                f"{percent(card.prevalence)}, not the {percent(card.positive_rows / card.rows)} "
                "of these rows."
            )
        if self.is_plainly_off:
            found.append(f"As probabilities, the scores are plainly off: {self._evidence()}.")
        return found

    def _by_chance(self, quantile: float) -> float:
        return max(self.reliability.quantile_by_chance(quantile), 0.0)

    def _is_off_on_average(self) -> bool:
        share = _share_of_hits(self.tally)
        lower, higher = sorted([self.mean * (1 - share), share * (1 - self.mean)])
        return higher > _TIMES_THE_ODDS * lower

    def _evidence(self) -> str:
        """All the rows if their average is much of the fault, or else the worst stretch of them."""
        said, seen, where = self.mean, _share_of_hits(self.tally), ""
        if (said - seen) ** 2 < self.reliability.miscalibration / 3:
            chance, hits, misses, *_ = self.reliability.bins
            starts, weight = block_starts(chance > self.reliability.fitted), hits + misses
            claimed, hits, weight = np.add.reduceat([weight * chance, hits, weight], starts, axis=1)
            worst = ((claimed - hits) ** 2 / weight).argmax()
            said, seen = claimed[worst] / weight[worst], hits[worst] / weight[worst]
            where = "over one range "
        is_binary = self.card.layout.task == "binary"
        whose, outcome = ("they", "positive") if is_binary else ("the top ones", "right")
        rows = f"{percent(seen)} of {'those' if where else 'the'} rows"
        return f"{where}{whose} average {number(said)}, but {rows} are {outcome}"


def _share_of_hits(tally: Tally) -> float:
    return float(tally.positives.sum() / (tally.positives.sum() + tally.negatives.sum()))


def _gaps(index: int, model: Model, rows: Rows) -> Terms:
    gaps = errors(rows.truth, as_chance(rows.score(index), model))
    return Terms(weighted(rows, None, 1), gaps[None])
