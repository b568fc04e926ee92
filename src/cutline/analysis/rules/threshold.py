"""Flag the rows with `score >= threshold`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from cutline.analysis.rules.rule import SavedRule, as_stored, from_stored
from cutline.sources.rows import Rows
from cutline.summaries.thresholds import flags, threshold_text
from cutline.types import Array, Bools


@dataclass(frozen=True)
class Threshold(SavedRule):
    value: float

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        return cls(from_stored(stored["threshold"]))

    @property
    def threshold(self) -> float:
        return self.value

    def answers(self, rows: Rows, model: int) -> Bools:
        return flags(rows.score(model), self.value)

    def apply(self, columns: Sequence[Array]) -> Bools:
        return flags(columns[0], self.value)

    def describe(self) -> str:
        return f"at {threshold_text(self.value)}"

    def to_dict(self) -> dict[str, Any]:
        return {"threshold": as_stored(self.value)}
