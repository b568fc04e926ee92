"""The search for how sure of its answer the model must be, to give it without a person."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cutline.analysis.measures.goal import Goal
from cutline.analysis.rows.chances import in_range
from cutline.analysis.rows.data import Data
from cutline.analysis.rows.subsets import right_against_wrong
from cutline.analysis.rules.abstention import Abstention, top_answer
from cutline.analysis.rules.band import ReviewBand
from cutline.analysis.rules.rule import SavedRule
from cutline.analysis.tuning.found import Found, Unmet
from cutline.analysis.tuning.regions import regions_for
from cutline.errors import InputError
from cutline.sources.rows import Rows
from cutline.summaries.search import best_point, gap_below
from cutline.summaries.thresholds import flags, shortest_between
from cutline.types import Array, Bools


class SurestRows:
    """Accuracy where answered is the precision of "the answer is right", ranked by sureness."""

    thresholds = 1

    def __init__(self, data: Data, goal: Goal) -> None:
        self._layout, model, self._goal = data.layout, data.layout.models[0], goal
        if {wanted.metric for wanted in goal.requirements} - {"accuracy"} or goal.is_tuned:
            raise InputError(
                "With many classes, or with a requirement on accuracy, review= (--review) takes "
                "only 'accuracy >= TARGET' and a budget. Leave out the rest of the goal."
            )
        self._middle = model.even_odds
        is_binary = data.layout.task == "binary"
        if is_binary and not in_range(model):
            raise InputError(
                "Reviewing for accuracy needs probabilities or log-odds, to tell how sure an "
                "answer is. Declare log-odds with logits=True (--logits), or require precision "
                "and npv."
            )
        judged = right_against_wrong(
            data, partial(_side_and_sureness, self._middle) if is_binary else top_answer
        )
        require = tuple(text.replace("accuracy", "precision") for text in goal.require)
        goal = replace(goal, require=require)
        try:
            self._regions = regions_for(judged, goal, [goal.requirements])
        except Unmet as unmet:
            certifiable, attainable = map(_of_accuracy, (unmet.certifiable, unmet.attainable))
            raise replace(unmet, certifiable=certifiable, attainable=attainable) from None
        self._ranking = judged.ranking()

    def best(self, most: float) -> Found | None:
        way = 1 if self._goal.objective == "fewest_reviews" else -1
        point = best_point(
            self._ranking,
            lambda at: np.where(at.fn + at.tn <= most, way * (at.tp + at.fp), -np.inf),
            self._regions,
        )
        return point and Found(self._rule(*gap_below(self._ranking, point)))

    def _rule(self, below: Any, lowest: Any) -> SavedRule:
        if self._layout.task != "binary":
            scored = () if self._layout.models[0].has_top_score else self._layout.classes
            return Abstention(shortest_between(below, lowest), scored)
        if below is None:
            return ReviewBand(self._middle, self._middle)
        # Well inside the gap, so that its mirror image parts the same rows.
        inset = (min(lowest, 2 * below + 1) - below) / 4
        upper = shortest_between(below + inset, below + 3 * inset)
        return ReviewBand(round(2 * self._middle - upper, 16 if self._middle else 17), upper)


def _of_accuracy(requirements: Sequence[str]) -> tuple[str, ...]:
    return tuple(text.replace("precision", "accuracy") for text in requirements)


def _side_and_sureness(middle: float, rows: Rows) -> tuple[Bools, Array]:
    """As `top_answer`, for two classes, and rounded so that 0.1 and 0.9 are equally sure."""
    score = rows.score()
    sure = middle + np.abs(score.astype(np.float64) - middle)
    digits = np.finfo(np.promote_types(score.dtype, np.float16)).precision
    return flags(score, middle) == rows.truth, sure.round(digits) if middle else sure
