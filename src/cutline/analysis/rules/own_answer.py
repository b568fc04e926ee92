"""The answer that the model itself gives."""

from dataclasses import dataclass

from cutline.analysis.rules.rule import DecisionRule
from cutline.kernels.ordering import top_of
from cutline.sources.rows import Rows
from cutline.types import Array


@dataclass(frozen=True)
class OwnAnswer(DecisionRule):
    """Its predicted labels if it has any, and otherwise its top-scoring class."""

    def answers(self, rows: Rows, model: int) -> Array:
        predicted = rows.outputs[model].predicted
        return top_of(rows.score(model))[0] if predicted is None else predicted
