"""What a threshold is being chosen for."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from cutline.analysis.measures.requirements import Requirement, parse_requirements
from cutline.errors import InputError
from cutline.formulas.counts import Counts
from cutline.formulas.names import find, lookup
from cutline.formulas.registry import Metric
from cutline.sources.rows import Rows
from cutline.summaries.search import ROUNDING, Objective
from cutline.types import Floats, Values

LANDMARKS = ("knee", "break_even")
PER_ROW = "per row"
"""Stands for an array of costs, which is not saved."""

OF_FLAGS, OF_PASSES = ("precision", "specificity", "fpr"), ("recall", "npv")
"""With a review band, what depends on its upper end alone, and what on its lower."""
IMPLIED = ("cost", "most_recall", "fewest_false_alarms", "fewest_reviews", "fewest_errors")
"""The objectives that follow from the other options."""


@dataclass(frozen=True)
class Goal:
    """An objective, and the limits within which it is sought."""

    objective: str
    """A count metric, a landmark, or one of `IMPLIED`."""
    beta: float | None = None
    require: tuple[str, ...] = ()
    cost_fp: float | str | None = None
    """A number, or the name of a column."""
    cost_fn: float | str | None = None
    budget: float | None = None
    """A number of rows if it is an int, and otherwise a share."""
    confidence: float | None = None
    review: bool = False
    """Whether some rows may go to a person. The budget is then for those."""
    by: tuple[str, ...] = ()
    """The slicings in whose every group the requirements must hold."""
    per: str | None = None
    """The column whose groups each get a threshold."""

    def only(self, wanted: Sequence[Requirement], looks: int = 1) -> Self:
        """Some of its requirements, with their share of its risk, split among so many looks."""
        confidence = self.confidence
        if confidence is not None and wanted:
            confidence = 1 - (1 - confidence) * len(wanted) / len(self.limits) / looks
        return replace(self, require=tuple(map(str, wanted)), budget=None, confidence=confidence)

    def to_dict(self) -> dict[str, Any]:
        """Without the options for groups and review, where they are not used."""
        found = asdict(self) | {"require": list(self.require), "by": list(self.by)}
        return {key: x for key, x in found.items() if x or key not in ("review", "by", "per")}

    @property
    def grouped_by(self) -> tuple[str, ...]:
        return self.by if self.per is None else (self.per,)

    @property
    def is_one_threshold(self) -> bool:
        return not self.review and self.per is None

    @property
    def spent_on(self) -> str:
        """The metric that a budget limits."""
        return "reviewed" if self.review else "flagged"

    @property
    def is_tuned(self) -> bool:
        """Whether it seeks the best of a metric or a cost, and not just the edge of its limits."""
        return self.metric is not None or self.objective == "cost"

    @property
    def ties_go_low(self) -> bool:
        """Of thresholds that tie on one kind of error, take the one that is better on the other.

        But go as far as a guarantee or a budget lets: on new rows the last step gains too.
        """
        to_the_limit = self.certifies or not self.require
        return {"most_recall": to_the_limit, "fewest_false_alarms": not to_the_limit}.get(
            self.objective,
            self.objective in ("precision", "lift", "specificity", "fpr") or self.cost_fn == 0,
        )

    @property
    def measure(self) -> str:
        """The metric that shows how well the objective is met, or "cost"."""
        implied = {"most_recall": "recall", "fewest_false_alarms": "specificity"}
        return implied.get(self.objective, self.objective)

    def measured(self, counts: Counts) -> Values:
        if self.objective == "cost":
            return self.cost(counts)
        return lookup(self.measure, "binary", self.beta).formula(counts)

    @property
    def requirements(self) -> tuple[Requirement, ...]:
        return parse_requirements(self.require)

    @property
    def limits(self) -> tuple[Requirement, ...]:
        """What must hold on new rows: the requirements, and a budget that is a share."""
        share = self.budget if isinstance(self.budget, float) and self.budget < 1 else None
        return (*self.requirements, *([] if share is None else [Requirement(self.spent_on, share)]))

    @property
    def binds(self) -> bool:
        """Whether it makes a promise, which rows with no score must then count against."""
        return bool(self.require) or self.budget is not None or self.objective == "cost"

    @property
    def certifies(self) -> bool:
        return self.confidence is not None and bool(self.limits)

    @property
    def metric(self) -> Metric | None:
        """The count metric that is being tuned, if one is."""
        return find(self.objective, "binary", self.beta)

    @property
    def per_row_costs(self) -> bool:
        return isinstance(self.cost_fp, str) or isinstance(self.cost_fn, str)

    @property
    def cost_columns(self) -> dict[str, str]:
        costs = {"cost_fp": self.cost_fp, "cost_fn": self.cost_fn}
        return {key: x for key, x in costs.items() if isinstance(x, str) and x != PER_ROW}

    def cost(self, counts: Counts) -> Values:
        """The total cost. Per-row costs must already be multiplied into the counts."""
        if self.per_row_costs:
            return counts.fp + counts.fn
        return self.cost_fp * counts.fp + self.cost_fn * counts.fn

    def stakes(self, rows: Rows) -> Floats:
        """What it costs to get each row wrong."""
        missed, alarm = (
            rows.amounts.get(name, getattr(self, name)) for name in ("cost_fn", "cost_fp")
        )
        return np.where(rows.truth, missed, alarm)

    def to_maximise(self) -> Objective:
        if (metric := self.metric) is not None:
            return metric.formula if metric.higher_is_better else lambda at: -metric.formula(at)
        objectives: dict[str, Objective] = {
            "cost": lambda at: -self.cost(at),
            "break_even": lambda at: np.where(at.tp > 0, -abs(at.fp - at.fn), -np.inf),
            "most_recall": lambda at: at.tp,
            "fewest_errors": lambda at: -at.fp - at.fn,
            "fewest_false_alarms": lambda at: -at.fp,
        }
        return objectives[self.objective]

    def within_budget(self, counts: Counts) -> Values:
        return counts.tp + counts.fp <= self._allowance(sum(counts))

    def most(self, total: float, rows: int) -> float:
        """The weight that the budget allows, of so many rows with that total."""
        if isinstance(self.budget, int) and total <= self.budget < rows:
            raise InputError(
                f"A budget of {self.budget:,} rows counts them by weight, and all the weights come "
                f"to only {total:.4g}. Give the budget as a share, such as 5%."
            )
        return float(self._allowance(total))

    def _allowance(self, total: Values) -> Values:
        if self.budget is None:
            return math.inf
        return self.budget * (1 if isinstance(self.budget, int) else total) * (1 + ROUNDING)
