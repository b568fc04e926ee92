"""Flag the high scores, pass the low ones, and send those between to a person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from cutline.analysis.rules.rule import SavedRule, as_stored, from_stored
from cutline.sources.rows import Rows
from cutline.summaries.thresholds import flags, threshold_text
from cutline.types import Array, Bools, Label


@dataclass(frozen=True)
class ReviewBand(SavedRule):
    lower: float
    upper: float

    kind = "band"
    has_review = True

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        rule = cls(*(from_stored(stored["threshold"][key]) for key in ("review", "flag")))
        if rule.lower > rule.upper:
            raise ValueError("it reviews from a higher score than it flags")
        return rule

    @property
    def threshold(self) -> dict[Label, float]:
        return {"review": self.lower, "flag": self.upper}

    def answers(self, rows: Rows, model: int) -> Bools:
        score = rows.score(model)
        return np.asarray(flags(score, self.upper) | (rows.truth & flags(score, self.lower)))

    def reviews(self, rows: Rows, model: int) -> Bools:
        return self.review([rows.score(model)])

    def apply(self, columns: Sequence[Array]) -> Bools:
        return flags(columns[0], self.upper)

    def review(self, columns: Sequence[Array]) -> Bools:
        return flags(columns[0], self.lower) ^ flags(columns[0], self.upper)

    def named_thresholds(self) -> dict[str, float]:
        return {"Review from": self.lower, "Flag from": self.upper}

    def describe(self) -> str:
        return f"at {threshold_text(self.upper)} (review from {threshold_text(self.lower)})"

    def to_dict(self) -> dict[str, Any]:
        ends = {"review": as_stored(self.lower), "flag": as_stored(self.upper)}
        return {"rule": self.kind, "threshold": ends}
