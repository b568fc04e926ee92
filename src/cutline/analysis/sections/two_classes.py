"""The confusion matrix and the metrics of a binary task."""

from typing import Any, Self

import numpy as np

from cutline.analysis.measures.estimate import defined
from cutline.analysis.measures.job import Job
from cutline.analysis.measures.scorecard import Scorecard
from cutline.analysis.measures.wording import finding, for_scale, matrix_block, metric_table
from cutline.analysis.sections.section import Section
from cutline.formulas.counts import Counts, ratio
from cutline.render.charts import Chart, MatrixChart
from cutline.render.document import Block
from cutline.summaries.thresholds import threshold_text
from cutline.types import Array, Label


class MatrixSection(Section):
    @classmethod
    def of(cls, job: Job, card: Scorecard) -> Self | None:
        return cls(card) if card.layout.task == "binary" else None

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.card.layout.classes

    @property
    def matrix(self) -> Array:
        tp, fp, fn, tn = self.card.counts or Counts()
        return np.array([[tn, fp], [fn, tp]])

    @property
    def majority(self) -> tuple[Label, float]:
        support = self.matrix.sum(axis=1)
        return self.labels[support.argmax()], float(ratio(support.max(), support.sum()))

    def to_dict(self) -> dict[str, Any]:
        card, counts = self.card, self.card.counts
        assert counts is not None
        found = {"positive": card.positive, "prevalence": defined(card.prevalence)}
        return found | {"counts": counts._asdict()}

    def headline(self) -> str:
        card, threshold = self.card, self.card.decision.rule.threshold
        # A metric that was asked for and needs no threshold is the answer, so it goes first.
        asked = card.main_metric
        lead = "" if asked.needs == "answers" else f"{asked.title} is {card.metrics[asked.name]}. "
        if not isinstance(threshold, int | float):
            return f"{lead}The model {finding(card)}."
        return f"{lead}At threshold {threshold_text(threshold)}, the model {finding(card)}."

    def blocks(self) -> list[Block]:
        matrix = matrix_block(self.card, [*map(str, self.labels)], self.matrix)
        return [matrix, metric_table(self.card), for_scale(*self.majority)]

    def charts(self) -> dict[str, Chart]:
        return {"confusion": MatrixChart([*map(str, self.labels)], self.matrix)}
