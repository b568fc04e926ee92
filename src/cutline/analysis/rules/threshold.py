"""Flag the rows with `score >= threshold`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from cutline.analysis.rules.rule import SavedRule
from cutline.analysis.weighing import score_of
from cutline.sources.rows import Rows
from cutline.summaries.thresholds import flags, threshold_text
from cutline.types import Array, Bools

_INFINITIES = {math.inf: "Infinity", -math.inf: "-Infinity"}
"""Strict JSON has no infinity, so it is written as text which `float` reads back."""


@dataclass(frozen=True)
class Threshold(SavedRule):
    value: float

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        value = stored["threshold"]
        value = float(value) if value in _INFINITIES.values() else value
        if type(value) not in (int, float) or value != value:
            raise ValueError("it has no threshold")
        return cls(value)

    @property
    def threshold(self) -> float:
        return self.value

    def answers(self, rows: Rows, model: int) -> Bools:
        return flags(score_of(rows, model), self.value)

    def apply(self, columns: Sequence[Array]) -> Bools:
        return flags(columns[0], self.value)

    def describe(self) -> str:
        return f"at {threshold_text(self.value)}"

    def to_dict(self) -> dict[str, Any]:
        return {"threshold": _INFINITIES.get(self.value, self.value)}
