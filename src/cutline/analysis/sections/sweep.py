"""The curve of a binary model that has scores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from cutline.analysis.measures.estimate import Estimate
from cutline.analysis.measures.job import Job
from cutline.analysis.measures.scorecard import Scorecard
from cutline.analysis.measures.wording import counted
from cutline.analysis.sections.section import Section
from cutline.formulas.counts import Counts, precision, ratio, recall
from cutline.render.charts import (
    Band,
    Chart,
    Point,
    PrecisionRecallChart,
    RocChart,
    ScoreChart,
    Sweep,
    ThresholdChart,
)
from cutline.render.text import number
from cutline.sources.rows import Model
from cutline.summaries.outline import Outline
from cutline.summaries.ranking import Ranking
from cutline.summaries.search import ROUNDING, knee, threshold_of
from cutline.summaries.thresholds import threshold_text
from cutline.types import Array, Floats, Ints
from cutline.uncertainty.areas import AREAS
from cutline.uncertainty.bands import GRID, band, best_beyond
from cutline.uncertainty.limits import cell_limits
from cutline.uncertainty.sampling import Sampling

_FEW_POSITIVES = 30
_SUSPECT_AUC = 0.4
_LOOKS = 10
"""About how many separate chances noise has to put one curve above another."""


@dataclass(frozen=True, eq=False)
class CurveSection(Section):
    outline: Outline | None
    """None in a slice."""
    sampling: Sampling
    design_effect: float = 1.0
    """How many rows of the rarer class count as one, were a unit's rows all alike."""

    @classmethod
    def of(cls, job: Job, card: Scorecard) -> Self | None:
        if "roc_auc" not in card.estimates:
            return None
        data, model, effect = job.data, job.decision.model, 1.0
        if card.by is not None:
            return cls(card, None, data.sampling)
        if data.sampling.has_units:
            rows = ratio(data.ranking(model).totals ** 2.0, data.ranking(model).squares).min()
            effect = np.fmax(ratio(rows, job.family("ranking", None).sizes[0, 0]), 1)
        return cls(card, data.outline(model, threshold_in(card)), data.sampling, float(effect))

    @property
    def threshold(self) -> float | None:
        return threshold_in(self.card)

    @property
    def model(self) -> Model:
        return self.card.layout.models[self.card.decision.model]

    def tables(self, blocks: Ints) -> tuple[Array, Array, Floats]:
        """What intervals need of the tables down to those entries, where -1 flags nothing."""
        assert self.outline is not None
        tally = self.outline.tally
        counts, squares = (_table_at(*sides, blocks) for sides in (tally[1:3], tally.squares))
        return counts, squares, self.sampling.unseen(counts, squares)

    @property
    def tail(self) -> float | None:
        """None with units or strata: their intervals need the rows, which are gone."""
        return None if self.sampling.needs_rows else self.card.options.tail

    def notes(self) -> list[str]:
        return [*self.cautions()]

    def cautions(self, whose: str = "") -> Iterator[str]:
        card, auc = self.card, self.card.metrics["roc_auc"]
        if auc.value < _SUSPECT_AUC or auc.high < 0.5:
            yield (
                f"ROC AUC{whose} is {number(auc.value)}, worse than chance. Check that "
                f"{card.positive!r} is the positive class, the one that a high score stands for. "
                "Nothing was flipped."
            )
        if 0 < card.positive_rows < _FEW_POSITIVES:
            few = counted(card.positive_rows, "positive row")
            yield f"With only {few}, average precision tends to come out too high."

    def charts(self, *, with_cut: bool = True) -> dict[str, Chart]:
        if self.outline is None:
            return {}
        sweep = self.sweep(with_cut=with_cut)
        negative, positive = (f"Actual {label}" for label in self.card.layout.classes)
        return {
            "pr": PrecisionRecallChart([sweep]),
            "thresholds": ThresholdChart(sweep),
            "roc": RocChart([sweep]),
            "scores": ScoreChart(sweep, positive, negative),
        }

    def sweep(self, name: str = "", *, with_cut: bool = True) -> Sweep:
        """The curve, with its threshold and its knee."""
        assert self.outline is not None
        metrics, counts, threshold = self.card.metrics, self.card.counts, self.threshold
        sweep, ranking = sweep_of(self.outline, name, metrics), Ranking.of(self.outline.tally)
        if (tail := self.card.options.tail) is not None:
            sweep = replace(sweep, band=partial(self.band, tail))
        if ranking.totals.all() and (corner := knee(ranking)):
            sweep = replace(sweep, knee=Point(threshold_of(ranking, corner), corner.counts))
        if not with_cut or threshold is None or counts is None:
            return sweep
        spans = ((metrics[name].low, metrics[name].high) for name in ("precision", "recall"))
        return replace(sweep, cut=Point(threshold, counts, threshold_text(threshold), *spans))

    def band(self, tail: float, across: str, up: str) -> Band:
        """Around the curve of one count metric against another."""
        return Band(GRID, *band(*self._limits(tail, across, up)))

    @cached_property
    def best_precision(self) -> Floats:
        """With at least each recall of `GRID`: what is sure, what was seen, and what may be."""
        assert self.outline is not None
        assert self.card.options.tail is not None
        recalls, precisions = self._limits(
            self.card.options.tail / _LOOKS, "recall", "precision", rough=True
        )
        seen = Counts.from_running(*(side.cumsum() for side in self.outline.tally[1:3]))
        low, high = map(best_beyond, recalls, precisions)
        return np.array([low, best_beyond(recall(seen) + ROUNDING, precision(seen)), high])

    def _limits(self, tail: float, *names: str, rough: bool = False) -> list[tuple[Floats, Floats]]:
        """Those of some count metrics, at each of the outline's thresholds."""
        assert self.outline is not None
        counts, squares, unseen = self.tables(np.arange(len(self.outline.tally.score)))
        tables = counts, self.design_effect * squares, self.design_effect * unseen
        return [cell_limits(self.card.metric(name), *tables, tail, rough) for name in names]


def sweep_of(
    outline: Outline, name: str = "", metrics: Mapping[str, Estimate] | None = None
) -> Sweep:
    score, positives, negatives, *_ = outline.tally
    areas: dict[str, Any] = {}
    for area, found in {area: metrics[area] for area in AREAS}.items() if metrics else ():
        areas |= {area: found.value, f"{area}_interval": (found.low, found.high)}
    return Sweep(score, positives.cumsum(), negatives.cumsum(), name, **areas)


def overlaid(sweeps: Sequence[Sweep], of: int = 0) -> dict[str, Chart]:
    """Several curves in each chart: the worst `of` that many, if they are fewer."""
    which = f", worst {len(sweeps)}" if len(sweeps) < of else ""
    charts: dict[str, Chart] = {
        "pr": PrecisionRecallChart(sweeps, f"Precision against recall{which}"),
        "roc": RocChart(sweeps, f"ROC curves{which}"),
    }
    return charts if sweeps else {}


def threshold_in(card: Scorecard) -> float | None:
    threshold = card.decision.rule.threshold
    return None if isinstance(threshold, dict) else threshold


def _table_at(positives: Array, negatives: Array, blocks: Array) -> Array:
    running = (np.append(0, side.cumsum()) for side in (positives, negatives))
    return np.array(Counts.from_running(*running)).take(blocks + 1, axis=1)
