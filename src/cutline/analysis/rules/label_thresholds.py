"""A threshold for each label of a multilabel task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from cutline.analysis.rules.rule import SavedRule, as_stored, from_stored
from cutline.errors import InputError
from cutline.inputs.classes import find_label, listed
from cutline.sources.rows import Layout, Rows
from cutline.summaries.thresholds import flags, flags_each
from cutline.types import Array, Bools, Label


@dataclass(frozen=True)
class LabelThresholds(SavedRule):
    labels: tuple[Label, ...]
    values: tuple[float, ...]

    task = "multilabel"

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        each = stored["labels"]
        values = tuple(from_stored(own["threshold"]) for own in each)
        rule = cls(tuple(own["positive"] for own in each), values)
        if [*rule.to_dict()["threshold"].values()] != [*stored["threshold"].values()]:
            raise ValueError("its thresholds disagree with those under 'labels'")
        return rule

    @property
    def threshold(self) -> dict[Label, float]:
        return dict(zip(self.labels, self.values, strict=True))

    def answers(self, rows: Rows, model: int) -> Bools:
        return flags_each(rows.score(model).T, self.values).T

    def apply(self, columns: Sequence[Array]) -> Bools:
        if isinstance(columns, np.ndarray):
            return flags_each(columns.T, self.values)
        return np.column_stack([*map(flags, columns, self.values)])

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.labels

    def fitted_to(self, layout: Layout) -> Self:
        if layout.task == "binary":
            raise InputError("That is one threshold per label, but this job is binary. Give one.")
        given = self.threshold
        keys = {label: find_label(label, given) for label in layout.classes}
        if absent := [label for label, key in keys.items() if key is None]:
            raise InputError(
                f"There is no threshold for {listed(absent)}. Give one for every label."
            )
        values = tuple(given[key] for key in keys.values() if key is not None)
        return type(self)(layout.classes, values)

    def describe(self) -> str:
        return "label by label"

    def to_dict(self) -> dict[str, Any]:
        each = map(as_stored, self.values)
        return {"threshold": dict(zip(map(str, self.labels), each, strict=True))}
