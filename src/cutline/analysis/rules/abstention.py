"""Answer with the top class where the model is sure enough, and leave the rest to a person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from cutline.analysis.rules.rule import SavedRule, as_stored, from_stored
from cutline.errors import InputError
from cutline.inputs.classes import listed, match_labels
from cutline.kernels.ordering import top_of
from cutline.sources.rows import Layout, Rows
from cutline.summaries.thresholds import flags, threshold_text
from cutline.types import Array, Bools, Label


@dataclass(frozen=True)
class Abstention(SavedRule):
    value: float
    labels: tuple[Label, ...] = ()
    """The classes that were scored. None were if the model gave a label and its top score."""

    kind = "abstention"
    task = "multiclass"
    has_review = True

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        labels = stored["classes"]
        if type(labels) is not list or not {*map(type, labels)} <= {bool, int, str}:
            raise TypeError("its classes are not a list of labels")
        if len(labels) == 1 or len({*labels}) < len(labels):
            raise ValueError("its classes are impossible")
        return cls(from_stored(stored["threshold"]), tuple(labels))

    @property
    def threshold(self) -> float:
        return self.value

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.labels

    def answers(self, rows: Rows, model: int) -> Array:
        return np.where(self.reviews(rows, model), rows.truth, _top(rows, model)[0])

    def reviews(self, rows: Rows, model: int) -> Bools:
        return ~flags(_top(rows, model)[1], self.value)

    def apply(self, columns: Sequence[Array]) -> Array:
        if not self.labels:
            raise InputError(
                "This cut was chosen on top scores, so its answers are the model's own labels. "
                "Call review(top_scores) for the rows that go to a person."
            )
        return np.asarray(self._names.take(np.asarray(columns).argmax(axis=0)))

    def review(self, columns: Sequence[Array]) -> Bools:
        return ~flags(np.maximum.reduce(columns) if self.labels else columns[0], self.value)

    def fitted_to(self, layout: Layout) -> Self:
        if layout.task != "multiclass":
            raise InputError(
                "This cut is for many classes. Give a score for each, or list them all with "
                "classes= (--classes) beside a label and its top score."
            )
        known = match_labels(layout.classes, self.labels)
        if self.labels and not len(known) == len(self.labels) == len(layout.classes):
            raise InputError(
                f"The cut was chosen on the classes {listed(self.labels)}, and these rows have "
                f"{listed(layout.classes)}. Give the same classes, or choose it again."
            )
        return self

    def named_thresholds(self) -> dict[str, float]:
        return {"Answer from": self.value}

    def describe(self) -> str:
        return f"to answer from a top score of {threshold_text(self.value)}"

    def to_dict(self) -> dict[str, Any]:
        found = {"rule": self.kind, "threshold": as_stored(self.value)}
        return found | {"classes": list(self.labels)}

    @cached_property
    def _names(self) -> Array:
        """NumPy would turn numbers into text if they were mixed with it."""
        return np.array(self.labels, object if len({*map(type, self.labels)}) > 1 else None)


def top_answer(rows: Rows, model: int = 0) -> tuple[Bools, Array]:
    """Whether it is right, and its score."""
    answer, score = _top(rows, model)
    return answer == rows.truth, score


def _top(rows: Rows, model: int) -> tuple[Array, Array]:
    """Each row's top class, and its score."""
    score, predicted, top, _ = rows.outputs[model]
    return (np.asarray(predicted), np.asarray(top)) if score is None else top_of(score)
