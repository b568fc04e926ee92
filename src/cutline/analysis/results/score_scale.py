"""The scale of the scores that a cut was chosen on, and refusing scores on another."""

from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np

from cutline.analysis.rows.data import Data
from cutline.errors import InputError
from cutline.sources.rows import Rows
from cutline.types import Array

ScaleName: TypeAlias = Literal["probability", "log_odds", "other"]

_ROUNDING = 1e-3
"""How far outside [0, 1] arithmetic in half precision can put a probability."""
_IMPOSSIBLE = 1e-30
"""So small a chance that no service will see it, even if its batches are far from random."""


class ScoreScale(NamedTuple):
    name: ScaleName
    share_in_0_to_1: float

    @classmethod
    def of(cls, data: Data) -> Self:
        model = data.layout.models[0]
        low, high = model.score_range or (0, 1)
        if model.logits is None and _could_be_probabilities(low, high):
            return cls("probability", 1.0)
        inside, scores = data.parts.map(_inside_and_all).total()
        return cls("other" if model.logits is None else "log_odds", float(inside / scores))

    def check(self, low: float, high: float, rows: int) -> None:
        """Refuse that many rows of scores, from `low` to `high`, if they are on another scale."""
        if not _could_be_probabilities(low, high):
            if self.name == "probability":
                kind = "logits" if low < 0 else "percentages" if high <= 100 else "raw scores"
                raise InputError(
                    f"The cut was chosen on scores from 0 to 1, and these reach "
                    f"{low if low < -_ROUNDING else high:.4g}, as {kind} would. Convert them to "
                    "the cut's scale; if they are on it and only overshoot, clip them to [0, 1]."
                )
        elif high - low > 0.5 and self.share_in_0_to_1**rows < _IMPOSSIBLE and rows >= 20:
            raise InputError(
                "These scores all lie from 0 to 1, as probabilities do, but only "
                f"{self.share_in_0_to_1:.0%} of those that the cut was chosen on did. Give the "
                "model's scores on that scale, or choose the cut again on these."
            )


def _could_be_probabilities(low: float, high: float) -> bool:
    return low >= -_ROUNDING and high <= 1 + _ROUNDING


def _inside_and_all(rows: Rows) -> Array:
    score = np.atleast_2d(rows.score(0))
    inside = (score >= 0) & (score <= 1)
    if rows.count is None:
        return np.array([np.count_nonzero(inside), inside.size])
    return np.array([inside.sum(axis=0) @ rows.count, len(inside) * rows.count.sum()])
