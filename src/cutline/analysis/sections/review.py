"""What goes to a person, and how the rest turns out."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from cutline.analysis.families.reviews import sent_to_review
from cutline.analysis.measures.job import Job
from cutline.analysis.measures.scorecard import Scorecard
from cutline.analysis.measures.wording import by_weight, percent, table
from cutline.analysis.rows.data import Answers
from cutline.analysis.rows.subsets import right_against_wrong
from cutline.analysis.rules.abstention import top_answer
from cutline.analysis.sections.section import Section
from cutline.analysis.sections.sweep import sweep_of
from cutline.formulas.counts import Counts, flagged, precision, recall
from cutline.kernels.counting import sum_into
from cutline.render.charts import Chart, Line, LineChart, Sweep
from cutline.render.document import Block
from cutline.render.text import count_text
from cutline.summaries.outline import Outline
from cutline.summaries.thresholds import threshold_text
from cutline.types import Array


@dataclass(frozen=True, eq=False)
class ReviewSection(Section):
    counts: Array
    """Shape (fates, classes, groups). With many classes: right, reviewed and wrong, of any."""
    outline: Outline | None
    """Of the scores, or with many classes of right against wrong. None in a slice."""

    @classmethod
    def of(cls, job: Job, card: Scorecard) -> Self | None:
        data, decision, outline = job.data, job.decision, None
        if not decision.rule.has_review:
            return None
        is_binary = card.layout.task == "binary"
        if card.by is None and is_binary:
            outline = data.outline(decision.model, None)
        elif card.by is None:
            judged = partial(top_answer, model=decision.model)
            outline = right_against_wrong(data, judged).outline(0, None)
        cells = data.answers([decision, sent_to_review(decision)], card.by)
        return cls(card, cells.map(partial(_fates, is_binary)).total(), outline)

    @property
    def fates(self) -> dict[str, list[float]]:
        binary = self.card.layout.task == "binary"
        names = ("flagged", "reviewed", "passed") if binary else ("right", "reviewed", "wrong")
        return dict(zip(names, self.counts[..., self.card.group].tolist(), strict=True))

    def after(self) -> Counts:
        """With many classes, a row is positive if it ends up right, and flagged if answered."""
        if (counts := self.card.counts) is not None:
            return counts
        (right,), (reviewed,), (wrong,) = self.fates.values()
        return Counts(right, wrong, reviewed, 0)

    def to_dict(self) -> dict[str, Any]:
        sides = "positive", "negative"
        return {
            "review": {
                fate: dict(zip(sides, counts, strict=True)) if counts[1:] else counts[0]
                for fate, counts in self.fates.items()
            }
        }

    def headline(self) -> str:
        share = percent(self.card.metrics["reviewed"].value)
        return f"The cut sends {share} of the rows to review."

    def blocks(self) -> list[Block]:
        card, binary = self.card, self.card.layout.task == "binary"
        classes = [f"Actual {label}" for label in card.layout.classes[::-1]] if binary else ["Rows"]
        rows = [
            [fate.capitalize(), *map(count_text, counts), percent(sum(counts) / card.total_weight)]
            for fate, counts in self.fates.items()
        ]
        title = "Where the rows go" + by_weight(card).replace(" by", ", by")
        return [table(title, ["", *classes, "Share"], rows, "lrrr")]

    def notes(self) -> list[str]:
        return [review_note(is_binary=self.card.layout.task == "binary")]

    def charts(self) -> dict[str, Chart]:
        if self.outline is None:
            return {}
        sweep, named = sweep_of(self.outline), self.card.decision.rule.named_thresholds()
        guides = [_upright(name, threshold) for name, threshold in named.items()]
        if self.card.layout.task == "binary":
            return {"review": _band_chart(sweep, guides)}
        answered = 1 - self.card.metrics["reviewed"].value
        return {"review": _accuracy_chart(sweep.counts(), guides, answered)}


def review_note(*, is_binary: bool) -> str:
    return (
        f"{'Precision, NPV and accuracy are' if is_binary else 'Accuracy is'} of the rows that the "
        "model decides alone. The other counts take the person who reviews to be right."
    )


def _band_chart(sweep: Sweep, guides: list[Line]) -> LineChart:
    counts, shown = sweep.counts(), np.isfinite(sweep.thresholds)
    lines = [
        Line(name, sweep.thresholds[shown], share(counts)[shown])
        for name, share in (("Precision", precision), ("Recall", recall), ("Rows", flagged))
    ]
    return LineChart(lines, guides, "Score", "Share, from that score up", "Review band")


def _accuracy_chart(counts: Counts, guides: list[Line], answered: float) -> LineChart:
    accuracy, guides = precision(counts), [x._replace(x=np.full(2, answered)) for x in guides]
    least = min(np.nanmin(accuracy[flagged(counts) >= min(answered, 0.02)]), 0.99)
    span = least - 0.1 * (1 - least), 1 + 0.05 * (1 - least)
    axes = "Share of rows answered", "Accuracy where answered", "Accuracy by share answered"
    return LineChart([Line("Model", flagged(counts), accuracy)], guides, *axes, span)


def _upright(name: str, threshold: float) -> Line:
    ends = np.full(2, threshold if np.isfinite(float(threshold)) else np.nan, np.float64)
    return Line(f"{name} {threshold_text(threshold)}", ends, np.array([-1.0, 2.0]))


def _fates(is_binary: bool, part: Answers) -> Array:
    rows, (answer, is_reviewed), classes = part.rows, part.answers, 1 + is_binary
    fate = np.where(is_reviewed, 1, 2 * (answer == 0 if is_binary else answer != part.truth))
    cell = (fate * classes + (is_binary & (part.truth == 0))) * rows.groups + rows.group
    return sum_into(cell, rows.weight, 3 * classes * rows.groups).reshape(3, classes, -1)
